"""A rounded number agrees with its longer form: `47.3636` and `47.3636016846` are one value, written in full.

A number may also end early by chance, as 199.00 does beside 198.99. So it counts as rounded only if its source never
writes a finer digit in the column, or if it is too long for chance.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.similarity import rival_pairs
from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.partitions import Partitions
from verifuse.values.rounding import is_rounded, last_place


@dataclass(frozen=True)
class RoundingParameters:
    """Round figures, by how often a number falls within another's rounding by chance."""

    least_digits: int = 3
    """With fewer significant digits, another measurement does so too often."""
    sure_digits: int = 5
    dropped_digits: int = 2
    """So many digits kept and so many dropped are rounding, whatever the source writes elsewhere."""


PARAMETERS = RoundingParameters()
SMALL = 10_000
"""Below this, the zeros at the end of a whole number are digits, as in `is_rounded`."""


def join_rounded(claims: Partitions[Claims], columns: Sequence[int], *, by_source: bool) -> Partitions[Claims]:
    """`columns` hold numbers. Unless `by_source`, all rows count as written by one hand."""
    found = np.any(claims.gather(_have_close_rivals, columns), axis=0) if columns else []
    columns = [number for number, has_any in zip(columns, found, strict=True) if has_any]
    if not columns:
        return claims
    finest = np.min(claims.gather(_finest_places, columns), axis=0)
    if not by_source:
        finest = np.broadcast_to(finest.min(axis=1, keepdims=True), finest.shape)
    return claims.derive(_joined, dict(zip(columns, finest, strict=True)))


def _have_close_rivals(claims: Claims, columns: Sequence[int]) -> list[bool]:
    return [bool(_close_rivals(claims.columns[number]).any()) for number in columns]


def _close_rivals(column: ClaimColumn) -> Bools:
    """The cells that may hold a rounding. Those that people spoke about stay exact."""
    ballots = column.ballots
    later = np.flatnonzero(np.diff(ballots.item) == 0) + 1  # a cell's options are in the order of their numbers
    low, high = column.numbers[ballots.value[[later - 1, later]]]
    is_close = high - low <= np.abs(high) * 10.0 ** (1 - PARAMETERS.least_digits)
    is_small_and_whole = (np.abs(high) < SMALL) & (low == np.rint(low)) & (high == np.rint(high))
    close = np.zeros(ballots.items, dtype=bool)
    close[ballots.item[later[is_close & ~is_small_and_whole]]] = True
    close[column.said["item"].to_numpy()] = False
    return close


def _places(numbers: Floats) -> Floats:
    """The place value of each number's last digit."""
    place = last_place(numbers)
    return np.where(np.abs(numbers) < SMALL, np.minimum(place, 1), place)


def _finest_places(claims: Claims, columns: Sequence[int]) -> Floats:
    """Columns by sources: the place value of the finest digit that the source writes."""
    finest = np.full((len(columns), claims.voters.count), np.inf)
    for of_sources, number in zip(finest, columns, strict=True):
        column = claims.columns[number]
        place = np.where(np.nan_to_num(column.numbers) == 0, np.inf, _places(column.numbers))
        np.minimum.at(of_sources, column.source, np.append(place, np.inf)[column.value])
    return finest


def _joined(claims: Claims, finest: Mapping[int, Floats]) -> Claims:
    def join(column: ClaimColumn, number: int) -> ClaimColumn:
        return _in_full(column, *_roundings(column, finest[number])) if number in finest else column

    return replace(claims, columns=claims.each(join))


def _roundings(column: ClaimColumn, finest: Floats) -> tuple[Ints, Ints]:
    """The pairs of options of which the first is the second, rounded."""
    ballots = column.ballots
    place = _places(column.numbers)
    digits = np.floor(np.log10(np.maximum(np.abs(column.numbers) / place, 1)) + 1e-9) + 1
    coarsest = np.maximum.reduceat(finest[ballots.votes.indices], ballots.votes.indptr[:-1])
    pairs = np.stack(rival_pairs(ballots, _close_rivals(column)))
    short, long = ballots.value[pairs]
    is_sure = (digits[short] >= PARAMETERS.sure_digits) & (digits[long] - digits[short] >= PARAMETERS.dropped_digits)
    is_habit = (digits[short] >= PARAMETERS.least_digits) & (coarsest[pairs[0]] > 2 * place[long])
    pairs = pairs[:, (is_sure | is_habit) & (digits[short] < digits[long])]
    short, long = pairs[:, is_rounded(*column.numbers[ballots.value[pairs]])]
    return short, long


def _in_full(column: ClaimColumn, short: Ints, long: Ints) -> ClaimColumn:
    """A short number that fits two different long ones stays a value of its own."""
    is_fullest = ~np.isin(long, short)
    short, long = short[is_fullest], long[is_fullest]
    is_clear = np.bincount(short)[short] == 1
    if not is_clear.any():
        return column
    full = column.ballots.value.copy()
    full[short[is_clear]] = full[long[is_clear]]
    rows, option = column.rows_of(np.bincount(column.ballots.item[short], minlength=column.ballots.items) > 0)
    value = column.value.copy()
    value[rows] = full[option]
    return column.with_values(value)
