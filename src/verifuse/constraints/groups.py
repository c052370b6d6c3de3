"""How far rows that agree on some columns agree on another. Values are integer codes, and -1 is a blank."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from verifuse.inference.arrays import Bools, Ints

LARGEST_CODE = 1 << 31


def combine(columns: Sequence[Ints]) -> Ints:
    """One code for each combination of values, or -1 where one of them is blank."""
    combined = columns[0].astype(np.int64)
    for column in columns[1:]:
        blank = (combined < 0) | (column < 0)
        combined = combined * (int(column.max(initial=0)) + 1) + column
        if combined.max(initial=0) >= LARGEST_CODE:
            combined = np.unique(combined, return_inverse=True)[1]
        combined[blank] = -1
    return combined


@dataclass(frozen=True)
class Groups:
    """The rows with equal left sides, in the order of those. Rows with a blank are in no group."""

    left: Ints
    size: Ints
    usual: Ints
    """The commonest value on the right."""
    agreeing: Ints
    """How many rows have it."""
    tied: Bools

    @classmethod
    def of(cls, left: Ints, right: Ints) -> Self:
        values = int(right.max(initial=0)) + 1
        pairs = (left.astype(np.int64) * values + right)[(left >= 0) & (right >= 0)]
        pairs, counts = np.unique(pairs, return_counts=True)
        lefts, rights = np.divmod(pairs, values)
        starts = np.flatnonzero(np.diff(lefts, prepend=-1))
        # With the count as the high digit and the value as the low one, one maximum finds the commonest value.
        ranked = counts * values
        agreeing, last_commonest = np.divmod(np.maximum.reduceat(ranked + rights, starts), values)
        first_commonest = -np.maximum.reduceat(ranked - rights, starts) % values
        sizes = np.add.reduceat(counts, starts)
        return cls(lefts[starts], sizes, last_commonest, agreeing, tied=first_commonest != last_commonest)

    @property
    def support(self) -> int:
        """The rows that have another to be compared with."""
        return int(self.size[self.size > 1].sum())

    @property
    def comparisons(self) -> int:
        """A group's first row can break no rule, so it does not count. That keeps near-keys from looking good."""
        return int(self.size.sum()) - len(self.size)

    @property
    def exceptions(self) -> int:
        return int((self.size - self.agreeing).sum())

    @property
    def error(self) -> float:
        return self.exceptions / self.comparisons if self.comparisons else 1.0

    def expected(self, left: Ints) -> Ints:
        """For each row, the usual value of its group; -1 if that is tied."""
        if not len(self.left):
            return np.full(len(left), -1)
        group = np.searchsorted(self.left, left).clip(max=len(self.left) - 1)
        return np.where((self.left[group] == left) & ~self.tied[group], self.usual[group], -1)
