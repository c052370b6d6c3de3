"""Items, the pairs between them, and the shapes that constraints look at."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.feedback.reading import ends
from verifuse.inference.arrays import Bools, Floats, Ints, concatenated_ranges
from verifuse.inference.encoding import encode
from verifuse.inference.grouped import sum_of_others

WEDGE_BUDGET = 3_000_000
"""In a denser network each pair is tried against fewer of its neighbours, which keeps the cost linear."""
FEWEST_TRIES = 6


@dataclass(frozen=True)
class Graph:
    source: Ints
    """Of each item."""
    ends: Ints
    """Two rows: the items of each pair."""
    pooled: bool
    """Whether all items come from one source."""

    @classmethod
    def of(cls, pairs: pl.DataFrame) -> Self:
        """Number the items of a frame of pairs by name, so that the order of the rows has no effect."""
        source, name = (encode(column)[1].astype(np.int64) for column in ends(pairs))
        names = int(name.max(initial=0)) + 1
        items, numbers = np.unique(source * names + name, return_inverse=True)
        return cls(items // names, np.sort(numbers.reshape(2, -1), axis=0), not source.any())

    @property
    def pairs(self) -> int:
        return int(self.ends.shape[1])

    @property
    def items(self) -> int:
        return len(self.source)

    @property
    def sources(self) -> int:
        return int(self.source.max(initial=0)) + 1

    @cached_property
    def slots(self) -> Ints:
        """For each end of each pair, its item and the other end's source. Pairs that share a slot are rivals."""
        key = self.ends * self.sources + self.source[self.ends[::-1]]
        return np.unique(key, return_inverse=True)[1].reshape(2, -1)

    @cached_property
    def contested(self) -> Bools:
        """The pairs that one-to-one speaks about: all but duplicates within one of several sources."""
        return self.pooled | (self.source[self.ends[0]] != self.source[self.ends[1]])

    @cached_property
    def triangles(self) -> Ints:
        """Three rows: the pairs of each triangle, found from its item with the fewest pairs."""
        degree = np.bincount(self.ends.ravel(), minlength=self.items)
        rank = np.argsort(np.argsort(degree, kind="stable"))
        low, high = np.sort(rank[self.ends], axis=0)
        order = np.argsort(low * self.items + high)
        low, high = low[order], high[order]
        first, second = wedges(low, max(WEDGE_BUDGET // max(self.pairs, 1), FEWEST_TRIES))
        existing = low * self.items + high
        closing = high[first] * self.items + high[second]
        third = np.minimum(np.searchsorted(existing, closing), self.pairs - 1)
        is_closed = existing[third] == closing
        return order[np.stack([first, second, third])[:, is_closed]]

    def rivals(self, values: Floats) -> Floats:
        """For each end of each pair, the sum of the values of its rivals there."""
        return sum_of_others(self.slots, values * self.contested) * self.contested

    def matrix(self, values: Floats) -> sparse.csr_array:
        """Items by items, symmetric."""
        where = (self.ends.ravel(), self.ends[::-1].ravel())
        return sparse.csr_array((np.tile(values, 2), where), shape=(self.items, self.items))


def wedges(group: Ints, reach: int) -> tuple[Ints, Ints]:
    """All pairs of places in an ascending array that hold the same number and lie within `reach` of each other."""
    place = np.arange(len(group))
    later = np.minimum(np.searchsorted(group, group, side="right") - place - 1, reach)
    return place.repeat(later), concatenated_ranges(place + 1, later)
