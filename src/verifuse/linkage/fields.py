"""How each column is compared, as told by its values and its header."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from verifuse.inference.arrays import Floats, Ints
from verifuse.linkage.profiles import FieldKind, FieldProfile, is_borne_out, placeholders
from verifuse.values import Meanings

Role = Literal["name", "birth", "date", "identifier", "serial", "email", "contact", "attribute"]

QUANTILES = 256
MOST_FIELDS = 32
"""Of a wider table, the columns that tell the most records apart are compared."""


@dataclass(frozen=True)
class Field:
    """A column that is compared."""

    name: str
    kind: FieldKind
    """Text is compared by its words and letters, a number or date by its distance, and a symbol as a whole."""
    role: Role
    """A `serial` number counts rows, so that close ones mean nothing. An `email` is more personal than a `contact`."""
    entropy: float
    """Of its values, in nats, times the share of its sources' records that have one."""
    quantiles: tuple[float, ...] = ()
    placeholders: tuple[str, ...] = ()
    """Values that count as blank, such as one email address on the rows of many people."""
    categories: int = 0
    """The number of its values, if they come from a fixed list; else 0."""
    unrepeated: float = 0.0
    """The share of its cells that repeat no other of their source."""

    def rank(self, numbers: Floats) -> Floats:
        """The share of the column's values that lie below each number."""
        if not self.quantiles:
            return np.full(len(numbers), np.nan)
        return np.interp(numbers, self.quantiles, np.linspace(0, 1, len(self.quantiles)))


def describe_fields(columns: Mapping[str, Meanings], source: Ints) -> tuple[Field, ...]:
    """The columns worth comparing, by name. Blank columns and each file's own row ids are left out."""
    profiles = [FieldProfile(name, columns[name], source) for name in sorted(columns)]
    profiles = sorted((each for each in profiles if each.filled and not each.is_row_id), key=lambda each: -each.entropy)
    profiles = profiles[:MOST_FIELDS]
    contents = [each for each in profiles if not each.is_serial]
    profiles = [each for each in profiles if not each.is_serial or is_borne_out(each, contents)]
    fields = {each.name: _field(each, profiles) for each in profiles}

    shared = [each for each in profiles if each.sources > 1] or profiles
    if not any(fields[each.name].role == "name" for each in shared):
        for leading in [each for each in shared if each.is_wording][:1]:
            fields[leading.name] = replace(fields[leading.name], role="name")
    return tuple(fields[name] for name in sorted(fields))


def _field(profile: FieldProfile, profiles: list[FieldProfile]) -> Field:
    numbers = profile.numbers[~np.isnan(profile.numbers)]
    is_ordered = profile.kind == "number" and len(numbers) > 0 and not profile.is_serial
    quantiles: Iterable[float] = (
        np.quantile(numbers, np.linspace(0, 1, min(QUANTILES, len(numbers) + 1))) if is_ordered else []
    )
    dummies = placeholders(profile, [each for each in profiles if each.is_wording])
    steps = tuple(map(float, quantiles))
    unrepeated = round(profile.unrepeated, 4)
    return Field(
        profile.name, profile.kind, _role(profile), profile.entropy, steps, dummies, profile.categories, unrepeated
    )


def _role(profile: FieldProfile) -> Role:
    if profile.is_serial:
        return "serial"
    if profile.kind == "number" and profile.is_called("birth_headers"):
        return "birth"
    if profile.is_date:
        return "date"
    if profile.is_identifier:
        return "identifier"
    if profile.is_name:
        return "name"
    if profile.is_email:
        return "email"
    return "contact" if profile.is_contact else "attribute"
