"""How each column is compared, as told by its values and its header."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from verifuse.inference.arrays import Floats, Ints
from verifuse.linkage.text import word_list
from verifuse.tables.names import split
from verifuse.values import Meanings

Kind = Literal["text", "number", "symbol"]
Role = Literal["name", "birth", "identifier", "serial", "attribute"]

KINDS: Mapping[str, Kind] = {
    "number": "number",
    "date": "number",
    "time": "number",
    "phone": "symbol",
    "boolean": "symbol",
    "country": "symbol",
}
"""The kinds of value that are compared by their meaning. The others are compared as text."""
QUANTILES = 256
MOST_FIELDS = 32
"""Of a wider table, the columns that tell the most records apart are compared."""
NEARLY_ALL = 0.9
IDENTIFIER = r"^(?:[A-Z]{3,4}|[A-Z\d-]*(?:[A-Z]-?\d|\d-?[A-Z])[A-Z\d-]*|\d{12,}|\w+_\d+)$|://"
"""Short capital codes, capitals with digits, very long numbers, numbered labels and web addresses."""
LONGEST_NAME = 100
"""A column whose texts are longer on average holds descriptions."""


@dataclass(frozen=True)
class Field:
    """A column that is compared."""

    name: str
    kind: Kind
    """Text is compared by its words and letters, a number or date by its distance, and a symbol as a whole."""
    role: Role
    """A `serial` number counts the rows of each source, so equal ones may be a coincidence."""
    entropy: float
    """Of its values, in nats, times the share of its sources' records that have one."""
    quantiles: tuple[float, ...] = ()

    def rank(self, numbers: Floats) -> Floats:
        """The share of the column's values that lie below each number."""
        if not self.quantiles:
            return np.full(len(numbers), np.nan)
        return np.interp(numbers, self.quantiles, np.linspace(0, 1, len(self.quantiles)))


def describe_fields(columns: Mapping[str, Meanings], source: Ints) -> tuple[Field, ...]:
    """The columns worth comparing, by name. Blank columns and each file's own row ids are left out."""
    profiles = [_ColumnStatistics(name, columns[name], source) for name in sorted(columns)]
    profiles = [each for each in profiles if each.filled and not each.is_row_id]
    profiles = sorted(profiles, key=lambda each: -each.entropy)[:MOST_FIELDS]
    fields = {each.name: each.field() for each in profiles}
    shared = [each for each in profiles if each.sources > 1] or profiles
    if not any(fields[each.name].role == "name" for each in shared):
        for leading in [each for each in shared if each.is_wording][:1]:
            fields[leading.name] = replace(fields[leading.name], role="name")
    return tuple(fields[name] for name in sorted(fields))


class _ColumnStatistics:
    def __init__(self, name: str, column: Meanings, source: Ints) -> None:
        said = column.codes >= 0
        codes = column.codes[said]
        by_source = np.bincount(source[said], minlength=int(source.max(initial=0)) + 1)
        self.name = name
        self.kind = KINDS.get(column.kind, "text")
        self.is_date = column.kind in ("date", "time")
        self.filled = len(codes)
        self.sources = np.count_nonzero(by_source)
        self.fill = self.filled / max(int((by_source[source] > 0).sum()), 1)
        self.counts = np.bincount(codes)
        self.numbers = column.values["number"].to_numpy()[codes]
        self.unrepeated = pl.Series(source[said].astype(np.int64) << 32 | codes).n_unique() / max(self.filled, 1)
        """The share of its cells that do not repeat another of their source."""
        self.texts = column.spellings.gather(column.spelling[said][:: self.filled // 2000 + 1])
        self.header = [word.lower() for word in split(name)]

    @property
    def entropy(self) -> float:
        shares = self.counts[self.counts > 0] / self.filled
        return round(float(-shares @ np.log(shares)) * self.fill, 4)

    @property
    def is_serial(self) -> bool:
        """Whole numbers that leave few gaps and do not repeat within a source."""
        if self.kind != "number" or self.is_date or self.unrepeated < 1 or (self.numbers % 1 != 0).any():
            return False
        return bool(np.ptp(self.numbers) < 2 * np.count_nonzero(self.counts))

    @property
    def is_identifier(self) -> bool:
        if self.unrepeated < NEARLY_ALL or self.is_date or self.kind == "symbol":
            return False
        called_id = bool(set(self.header[-1:]) & set(word_list("id_headers")))
        return called_id or self._share(IDENTIFIER) > NEARLY_ALL

    @property
    def is_row_id(self) -> bool:
        """Every row has its own value, so the column says nothing about which rows belong together."""
        return self.counts.max() == 1 and self.fill == 1 and (self.is_serial or self.is_identifier)

    @property
    def is_wording(self) -> bool:
        """Short texts that begin with a letter, other than email and web addresses."""
        short = self.texts.str.len_chars().to_numpy().mean() < LONGEST_NAME
        return self.kind == "text" and short and self._share(r"^\W*\d|@|://") < 0.5 and not self.is_identifier

    def field(self) -> Field:
        numbers = self.numbers[~np.isnan(self.numbers)]
        ordered = self.kind == "number" and len(numbers) > 0 and not self.is_serial
        quantiles = np.quantile(numbers, np.linspace(0, 1, min(QUANTILES, len(numbers) + 1))) if ordered else []
        return Field(self.name, self.kind, self._role(), self.entropy, tuple(map(float, quantiles)))

    def _role(self) -> Role:
        if self.is_serial:
            return "serial"
        if self.kind == "number" and set(self.header) & set(word_list("birth_headers")):
            return "birth"
        if self.is_identifier:
            return "identifier"
        if self.is_wording and set(self.header) & set(word_list("name_headers")):
            return "name"
        return "attribute"

    def _share(self, pattern: str) -> float:
        return float(self.texts.str.contains(pattern).sum()) / len(self.texts)
