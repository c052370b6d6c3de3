"""What a column's values and header tell about it, as far as linking is concerned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process, utils

from verifuse.inference.arrays import Floats, Ints, run_starts
from verifuse.linkage.text import word_list
from verifuse.tables.names import split
from verifuse.values import Meanings

FieldKind = Literal["text", "number", "symbol"]

KINDS: Mapping[str, FieldKind] = {
    "number": "number",
    "date": "number",
    "time": "number",
    "phone": "symbol",
    "boolean": "symbol",
    "country": "symbol",
}
"""The kinds of value that are compared by their meaning. The others are compared as text."""
IDENTIFIER = r"^(?:[A-Z]{3,4}|[A-Z\d-]*(?:[A-Z]-?\d|\d-?[A-Z])[A-Z\d-]*|\d{12,}|\w+_\d+)$|://"
"""Short capital codes, capitals with digits, very long numbers, numbered labels and web addresses."""


@dataclass(frozen=True)
class ProfileParameters:
    """Round numbers, set by judgement."""

    sample: int = 2000
    nearly_all: float = 0.9
    longest_name: int = 100
    """A column whose texts are longer on average holds descriptions."""
    new_values: float = 0.03
    """A column holds categories if a smaller share of its cells have a value of their own."""
    named: float = 0.4
    """The least share of records that a column of names fills."""
    alike: float = 70
    """Rows with one serial number bear it out if their other cells are this alike, in percent."""
    borne_out: float = 0.25
    """A serial number is evidence if this share of such rows bear it out."""
    placeholder_names: int = 6
    """A contact is a placeholder if records with this many different names have it."""


PARAMETERS = ProfileParameters()


class FieldProfile:
    def __init__(self, name: str, column: Meanings, source: Ints) -> None:
        self.name = name
        self.column = column
        self.kind = KINDS.get(column.kind, "text")
        self.is_date = column.kind in ("date", "time")
        self._header = [word.lower() for word in split(name)]
        said = np.flatnonzero(column.codes >= 0)
        self._codes = column.codes[said]
        self._source = source[said]
        self.filled = len(said)
        self.counts = np.bincount(self._codes)
        fills = np.bincount(self._source, minlength=int(source.max(initial=0)) + 1) > 0
        self.sources = int(fills.sum())
        self._fill = self.filled / max(int(np.bincount(source, minlength=1)[fills].sum()), 1)
        self._texts = self.texts(said[:: self.filled // PARAMETERS.sample + 1])

    def texts(self, records: Ints) -> pl.Series:
        return self.column.spellings.gather(self.column.spelling[records])

    @cached_property
    def numbers(self) -> Floats:
        return self.column.values["number"].to_numpy()[self._codes]

    @cached_property
    def entropy(self) -> float:
        shares = self.counts[self.counts > 0] / self.filled
        return round(float(-shares @ np.log(shares)) * self._fill, 4)

    @property
    def categories(self) -> int:
        """The number of its values if a new record would hardly bring another (Good and Turing), or else 0."""
        is_closed = np.count_nonzero(self.counts == 1) < PARAMETERS.new_values * self.filled
        return int(np.count_nonzero(self.counts)) if is_closed else 0

    @cached_property
    def unrepeated(self) -> float:
        """The share of its cells that do not repeat another of their source."""
        return float(run_starts(np.sort(self._source.astype(np.int64) << 32 | self._codes)).mean())

    @cached_property
    def is_serial(self) -> bool:
        """Whole numbers, perhaps after one prefix, that leave few gaps and do not repeat within a source."""
        if self.is_date or self._share(r"^\D*\d{1,15}$") < 1 or self.unrepeated < 1:
            return False
        numbers = self._texts.str.extract(r"(\d+)$").cast(pl.Int64, strict=False).to_numpy()
        prefixes = self._texts.str.replace(r"\d+$", "").n_unique()
        return prefixes <= self.sources and bool(np.ptp(numbers) < 2 * np.count_nonzero(self.counts))

    @cached_property
    def is_identifier(self) -> bool:
        if self.is_date or self.kind == "symbol":
            return False
        is_called_id = bool(set(self._header[-1:]) & set(word_list("id_headers")))
        looks_so = is_called_id or self._share(IDENTIFIER) > PARAMETERS.nearly_all
        return looks_so and self.unrepeated >= PARAMETERS.nearly_all

    @property
    def is_row_id(self) -> bool:
        """Every row has its own value, so the column says nothing about which rows belong together."""
        return self.counts.max() == 1 and self._fill == 1 and (self.is_serial or self.is_identifier)

    @property
    def is_email(self) -> bool:
        return self._share(r"^\S+@\S+$") > 0.5

    @property
    def is_contact(self) -> bool:
        """A phone number, a long id, an email or web address, which few records can rightly share."""
        if self.kind == "number":
            return False
        return self.column.kind == "phone" or self._share(r"@|://|^\+?[\d() -]{9,}$") > 0.5

    @cached_property
    def is_wording(self) -> bool:
        """Short texts that begin with a letter, other than email and web addresses."""
        is_short = self._texts.str.len_chars().to_numpy().mean() < PARAMETERS.longest_name
        return self.kind == "text" and is_short and self._share(r"^\W*\d|@|://") < 0.5 and not self.is_identifier

    @property
    def is_name(self) -> bool:
        """A column that is mostly blank does not say what things are called, whatever its header."""
        return self.is_wording and self.is_called("name_headers") and self._fill >= PARAMETERS.named

    def is_called(self, words: str) -> bool:
        """Whether the header has a word of this list."""
        return not set(self._header).isdisjoint(word_list(words))

    def _share(self, pattern: str) -> float:
        return float(self._texts.str.contains(pattern).sum()) / len(self._texts)


def is_borne_out(serial: FieldProfile, others: Sequence[FieldProfile]) -> bool:
    """Whether records with the same serial number agree elsewhere too, or have nothing else to compare."""
    codes = serial.column.codes
    order = np.argsort(codes, kind="stable")
    same = np.flatnonzero((codes[order[1:]] == codes[order[:-1]]) & (codes[order[1:]] >= 0))
    same = same[:: len(same) // PARAMETERS.sample + 1]
    left, right = order[same], order[same + 1]
    agreement = np.zeros(len(same))
    compared = np.zeros(len(same))
    for other in others:
        one, another = other.column.codes[left], other.column.codes[right]
        both = np.flatnonzero((one >= 0) & (another >= 0))
        alike = 100.0 * (one[both] == another[both])
        if other.kind == "text":
            texts = other.texts(left[both]).to_list(), other.texts(right[both]).to_list()
            alike = process.cpdist(*texts, scorer=fuzz.token_set_ratio, processor=utils.default_process)
        weight = other.entropy**2
        agreement[both] += weight * alike
        compared[both] += weight
    return bool(np.count_nonzero(agreement >= PARAMETERS.alike * compared) >= PARAMETERS.borne_out * len(same))


def placeholders(profile: FieldProfile, names: Sequence[FieldProfile]) -> tuple[str, ...]:
    """The values that far more records have than is usual in the column, when those have all sorts of names."""
    if not names or profile.is_date or profile is names[0] or not profile.is_contact:
        return ()
    codes = profile.column.codes
    usual = np.median(profile.counts[profile.counts > 0])
    is_frequent = np.append(profile.counts >= PARAMETERS.placeholder_names * usual, False)
    holders = np.flatnonzero(is_frequent[codes] & (names[0].column.codes >= 0))
    frame = pl.DataFrame({"code": codes[holders], "name": names[0].column.codes[holders]})
    is_varied = pl.col("name").n_unique() >= PARAMETERS.placeholder_names
    is_spread = pl.col("name").unique_counts().max() * 3 <= pl.len()
    found = frame.group_by("code").agg(is_dummy=is_varied & is_spread).filter("is_dummy")["code"]
    return tuple(sorted(profile.column.values["meaning"].gather(found)))
