"""Evidence about a column's cells, in a form that simply adds up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from verifuse.inference.arrays import Bools, Floats, Ints, run_starts
from verifuse.inference.votes import CandidateValues

LARGEST = 240.0
"""Log-odds are cut off here, so that products of their exponentials stay finite."""


@dataclass(frozen=True)
class Odds(CandidateValues):
    odds: Floats
    """The log-odds of each listed value against any one value that is not listed."""

    @classmethod
    def summed(cls, item: Ints, value: Ints, odds: Floats, items: int) -> Self:
        """From entries in any order, of which those for one value of one item add up."""
        order = np.argsort(packed := item.astype(np.int64) << 32 | value, kind="stable")
        starts = np.flatnonzero(run_starts(packed[order]))
        total = np.add.reduceat(odds[order], starts) if len(starts) else odds
        return cls(item[order[starts]].astype(np.int32), items, value[order[starts]].astype(np.int32), total)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        item, value, odds = (np.concatenate([getattr(p, name) for p in parts]) for name in ("item", "value", "odds"))
        return cls.summed(item, value, odds, parts[0].items)

    def where(self, keep: Bools) -> Self:
        return self if keep.all() else type(self)(self.item[keep], self.items, self.value[keep], self.odds[keep])

    def at(self, item: Ints, value: Ints) -> Floats:
        return np.append(self.odds, 0)[self.find(item, value)]

    def weights(self) -> Floats:
        return np.exp(np.minimum(self.odds, LARGEST))

    def mass(self, domain: int) -> Floats:
        """Each item's summed weight over all the values that it could take."""
        return np.maximum(domain + self.total(self.weights() - 1), 1)
