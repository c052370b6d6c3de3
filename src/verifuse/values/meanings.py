"""A column's claims as integer-coded meanings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Ints
from verifuse.values.evidence import Conventions
from verifuse.values.profiles import ColumnProfile

SEPARATOR = "\x1f"
"""Between the core, the details and the variations in a meaning."""


@dataclass(frozen=True)
class Meanings:
    profile: ColumnProfile
    conventions: Conventions
    codes: Ints
    """Each row's meaning, as a row of `values`; -1 where it says nothing."""
    values: pl.DataFrame
    """Sorted by number and then by meaning.

    | Column | Holds |
    |---|---|
    | `meaning` | A text that is equal for equal values, in every partition |
    | `core` | The meaning without details and variations. A list's items and a name's words are joined by `\\|` |
    | `number` | For ordering and closeness; null for an amount in another currency than the column's |
    | `amount`, `unit` | Only where there are currencies or units: the number, and any that is not the column's unit |
    """
    spellings: pl.Series
    spelling: Ints
    """Each row's text, as a row of `spellings`."""
    awkward: Bools
    """Rows whose text would serve a result badly, such as one in another form than the column's or with a remark."""
    missing: Bools
    """Rows that are not blank, but were read as missing."""
    stand_in: Bools
    """Rows that only hold the place of a value. Their code is -1 if their key has a real one."""

    @property
    def kind(self) -> str:
        return self.profile.kind

    @property
    def varied(self) -> bool:
        """Whether some value has several spellings."""
        said = self.codes >= 0
        one = np.zeros(self.values.height + 1, dtype=self.spelling.dtype)
        one[self.codes] = self.spelling
        return bool((said & (one[self.codes] != self.spelling)).any())

    def named(self) -> pl.DataFrame:
        """The `meaning` of each value, with one of its spellings as its `name`: if it can be, not an awkward one."""
        unnamed = len(self.spellings)
        best = np.full(self.values.height + 1, 2 * unnamed + 1)
        np.minimum.at(best, self.codes, self.spelling % (unnamed + 1) + self.awkward * np.int64(unnamed + 1))
        spelling = best[:-1] % (unnamed + 1)
        names = (self.spellings.extend_constant(None, 1) if (spelling == unnamed).any() else self.spellings)[spelling]
        return pl.DataFrame({"meaning": self.values["meaning"], "name": names})

    def texts(self) -> pl.Series:
        """Each row's meaning as a text, or null."""
        return self.values["meaning"].extend_constant(None, 1).gather(self.codes)


def levels(profile: ColumnProfile, conventions: Conventions) -> list[str]:
    """The columns of a parse that make a meaning, in their order."""
    variations = (each.name for each in profile.parser.variations if each.name not in conventions.ignored)
    return ["core", *profile.parser.details, *variations]


def meaning_texts(parsed: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    given = [name in parsed.columns and parsed[name].count() > 0 for name in names]
    if not any(given[1:]):
        return parsed["core"].alias("meaning")
    last = max(place for place, is_given in enumerate(given) if is_given)
    parts = [pl.col(name).cast(pl.String).fill_null("") if given[n] else pl.lit("") for n, name in enumerate(names)]
    meaning = pl.concat_str(parts[: last + 1], separator=SEPARATOR).str.strip_chars_end(SEPARATOR)
    return parsed.select(meaning=meaning).to_series()


def number_values(parsed: pl.DataFrame, names: Sequence[str], used: Bools) -> tuple[pl.DataFrame, Ints, Ints]:
    """The table of the values of the used rows of a parse; each row's value, or -1; and a row for each value."""
    rows = np.flatnonzero(used)
    some = parsed if len(rows) == parsed.height else parsed[rows]
    meaning = meaning_texts(some, names)
    rank = meaning.rank("dense").to_numpy().astype(np.int32) - 1
    example = np.zeros(rank.max(initial=-1) + 1, dtype=np.int32)
    example[rank] = np.arange(len(rank))
    number = np.full(len(example), np.nan)
    if "number" in some.columns:
        np.fmin.at(number, rank, some["number"].to_numpy())
        order = np.argsort(number, kind="stable")
        number = number[order]
        example = example[order]
        place = np.empty(len(order), dtype=np.int32)
        place[order] = np.arange(len(order))
        rank = place[rank]
    others = [some[name] for name in ("core", "amount", "unit") if name in some.columns]
    values = pl.DataFrame([meaning, *others])[example].hstack([pl.Series("number", number, nan_to_null=True)])
    code = np.full(parsed.height + 1, -1, dtype=np.int32)
    code[rows] = rank
    return values, code, rows[example]
