"""Distinct values of several kinds, each in one or more spellings."""

import numpy as np
import polars as pl

SYLLABLES = pl.Series([first + second for first in "bdfghklmnprstvwz" for second in "aeiou"])
DATES = ("%Y-%m-%d", "%d/%m/%Y", "%B %-d, %Y", "%-d %b %Y")
TIMES = ("%Y-%m-%d %H:%M", "%m/%d/%Y %-I:%M %p", "%d.%m.%Y %H:%M:%S", "%b %-d, %Y %-I:%M%P")
Spellings = list[pl.Series]
"""The same values in each of several formats."""


def words(count: int, rng: np.random.Generator) -> pl.Series:
    digits = np.unravel_index(rng.choice(len(SYLLABLES) ** 4, count, replace=False), [len(SYLLABLES)] * 4)
    return pl.select(pl.concat_str(SYLLABLES.gather(digit) for digit in digits).str.to_titlecase()).to_series()


def plain(column: int, count: int, rng: np.random.Generator) -> Spellings:
    """Words and prices by turns."""
    if column % 2 == 0:
        return [words(count, rng)]
    cents = pl.Series(rng.choice(max(count * 10, 100_000), count, replace=False) + 100)
    return [(cents // 100).cast(str) + "." + (cents % 100).cast(str).str.zfill(2)]


def varied(column: int, count: int, rng: np.random.Generator) -> Spellings:
    """Times, people's names and dates by turns, in four formats each."""
    if column % 3 == 1:
        first, last = words(count, rng), words(count, rng)
        name = first + " " + last
        return [name, last + ", " + first, name.str.to_uppercase(), name.str.to_lowercase()]
    unit, span, formats = ("D", 25_000, DATES) if column % 3 else ("m", 30_000_000, TIMES)
    moments = rng.choice(span, count, replace=count > span).astype(f"datetime64[{unit}]")
    return [pl.Series(moments.astype("datetime64[ms]")).dt.to_string(form) for form in formats]


def skewed(options: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draws with a long tail: a few options are common and most are rare, as with names, sellers and workers."""
    weights = (np.arange(options) + 10.0) ** -0.8
    return rng.choice(options, size, p=weights / weights.sum())
