"""Dates that a spreadsheet has saved as its day numbers, such as 45322 for 2024-01-31."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from verifuse.values.moments.fields import DAY, NONE, Moments
from verifuse.values.parameters import PARAMETERS

SERIAL = r"^[1-6][0-9]{4}(?:\.[0-9]+)?$"
"""From 1927 to 2091. The decimals are the time of day."""
_UNIX_EPOCH = 25_569
"""The day number of 1970-01-01."""


def are_serials(texts: pl.Series, readings: Sequence[Moments]) -> bool:
    """Whether a sample's numbers are day numbers: several of them are dates that it also has written out."""
    numbers = texts.filter(texts.str.contains(SERIAL)).cast(pl.Float64).to_numpy()
    days = np.unique(numbers.astype(int)) - _UNIX_EPOCH
    dates = np.concatenate([each.days[each.possible & (each.year != NONE) & (each.day != NONE)] for each in readings])
    return int(np.isin(days, dates).sum()) >= PARAMETERS.support


def written_out(texts: pl.Series) -> pl.Series:
    """With each day number in ISO 8601."""
    rows = texts.str.contains(SERIAL).arg_true()
    seconds = ((texts[rows].cast(pl.Float64) - _UNIX_EPOCH) * DAY).round().cast(pl.Int64)
    dates = pl.from_epoch(seconds).dt.to_string("%Y-%m-%d %H:%M:%S").str.strip_suffix(" 00:00:00")
    return texts.clone().scatter(rows, dates)
