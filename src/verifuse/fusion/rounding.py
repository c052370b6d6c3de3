"""A rounded number agrees with its longer form: `47.3636` and `47.3636016846` are one value, written in full.

A number may also end early by chance, as 199.00 does beside 198.99. So it counts as rounded only if its source never
writes a finer digit in the column, or if it is too long for chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.similarity import rival_pairs
from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.partitions import Partitions
from verifuse.values.rounding import is_rounded, last_place


@dataclass(frozen=True)
class RoundingParameters:
    least_digits: int = 3
    """With fewer significant digits, another measurement falls within the rounding too often."""
    sure_digits: int = 5
    dropped_digits: int = 2
    """So many digits kept and so many dropped are rounding, whatever the source writes elsewhere."""


PARAMETERS = RoundingParameters()


def join_rounded(claims: Partitions[Claims], columns: Sequence[int], *, by_source: bool) -> Partitions[Claims]:
    """`columns` hold numbers. Unless `by_source`, all rows count as written by one hand."""
    if not columns:
        return claims
    found = np.any(claims.gather(_has_roundings, columns), axis=0)
    columns = [number for number, has_any in zip(columns, found, strict=True) if has_any]
    if not columns:
        return claims
    finest = np.min(claims.gather(_finest_places, columns), axis=0)
    if not by_source:
        finest = np.broadcast_to(finest.min(axis=1, keepdims=True), finest.shape)
    return claims.derive(_joined, dict(zip(columns, finest, strict=True)))


def _has_roundings(claims: Claims, columns: Sequence[int]) -> list[bool]:
    return [len(_roundings(claims.columns[number])[0]) > 0 for number in columns]


def _roundings(column: ClaimColumn) -> tuple[Ints, Ints]:
    """The pairs of options of which the first is the second, rounded. What people said about a cell stays exact."""
    ballots = column.ballots
    number = column.numbers[ballots.value]
    # Options are in the order of their numbers, so a cell with a rounding has two close neighbours.
    is_close = np.abs(np.diff(number)) <= np.abs(number[1:]) * 10.0 ** (1 - PARAMETERS.least_digits)
    suspect = np.zeros(ballots.items, dtype=bool)
    suspect[ballots.item[1:][is_close & (np.diff(ballots.item) == 0)]] = True
    suspect[column.said["item"].to_numpy()] = False
    if not suspect.any():
        return np.empty(0, dtype=int), np.empty(0, dtype=int)
    short, long = rival_pairs(ballots, suspect)
    is_long_enough = _digits(number[short]) >= PARAMETERS.least_digits
    found = is_long_enough & is_rounded(number[short], number[long])
    return short[found], long[found]


def _digits(numbers: Floats) -> Floats:
    """The significant digits, with the zeros of a small whole number."""
    size = np.abs(numbers)
    place = np.where(size < 10_000, np.minimum(last_place(numbers), 1), last_place(numbers))
    return np.floor(np.log10(np.maximum(size / place, 1)) + 1e-9) + 1


def _finest_places(claims: Claims, columns: Sequence[int]) -> Floats:
    """Columns by sources: the place value of the finest digit that the source writes."""
    finest = np.full((len(columns), claims.voters.count), np.inf)
    for row, number in zip(finest, columns, strict=True):
        column = claims.columns[number]
        place = np.where(np.nan_to_num(column.numbers) == 0, np.inf, last_place(column.numbers))
        np.minimum.at(row, column.source, np.append(place, np.inf)[column.value])
    return finest


def _joined(claims: Claims, finest: dict[int, Floats]) -> Claims:
    def join(column: ClaimColumn, number: int) -> ClaimColumn:
        return _in_full(column, finest[number]) if number in finest else column

    return replace(claims, columns=claims.each(join))


def _in_full(column: ClaimColumn, finest: Floats) -> ClaimColumn:
    """A short number that fits two different long ones stays a value of its own."""
    ballots = column.ballots
    short, long = _roundings(column)
    number = column.numbers[ballots.value[[short, long]]]
    kept, all_digits = _digits(number)
    is_sure = (kept >= PARAMETERS.sure_digits) & (all_digits - kept >= PARAMETERS.dropped_digits)
    voters = ballots.votes[short]
    coarsest = np.maximum.reduceat(finest[voters.indices], voters.indptr[:-1]) if len(short) else np.empty(0)
    supported = is_sure | (coarsest > 2 * last_place(number[1]))
    short, long = short[supported], long[supported]
    is_fullest = ~np.isin(long, short)
    short, long = short[is_fullest], long[is_fullest]
    is_clear = np.bincount(short)[short] == 1
    if not is_clear.any():
        return column
    full = np.append(ballots.value, -1)
    full[short[is_clear]] = ballots.value[long[is_clear]]
    return column.with_values(full[column.options()].astype(column.value.dtype))
