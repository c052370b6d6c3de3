"""Two accounts of how sources err, each turning votes into beliefs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from verifuse.fusion.beliefs import Belief
from verifuse.fusion.claims import Column
from verifuse.fusion.support import with_loans
from verifuse.trust.arrays import Floats, logit

LEAST_WEIGHT = 0.05
"""Support never hurts: even a source that is worse than chance adds this much to the log-odds."""
SHARPNESS = 1.5
"""Among sources that err together, the odds of two values are the ratio of their support to this power."""
UNCLAIMED = 0.15
"""There, a value that nobody gave has these odds against one that an average source gave."""


class Model(Protocol):
    def views(self, column: Column, number: int) -> Sequence[Belief]:
        """One or more readings of the votes, which `believe` averages."""

    def weights(self, number: int) -> Floats:
        """The weight of each source's vote in a column."""


@dataclass(frozen=True)
class Independent:
    """Copying aside, sources err independently, so their log-odds add up."""

    accuracy: Floats
    """Columns by sources."""
    ways: Floats
    """For each column, the effective number of ways to be wrong."""

    def weights(self, number: int) -> Floats:
        return np.maximum(logit(self.accuracy[number]) + np.log(self.ways[number]), LEAST_WEIGHT)

    def views(self, column: Column, number: int) -> Sequence[Belief]:
        score = with_loans(column.own @ self.weights(number), column.loans)
        ways = self.ways[number]
        unclaimed = np.maximum(ways + 1 - column.ballots.sizes, (ways - 1) / 2 + 1e-3)
        return [Belief.of(column.ballots, score, np.log(unclaimed))]


@dataclass(frozen=True)
class Herd:
    """Sources err together, so more votes add little: only shares count, and the best sources count by far the most."""

    standing: Floats
    """Views by sources: each source's weight, 1 on average."""
    talent: Floats | None = None
    """Columns by sources: how much better a source is in a column than it is overall."""

    def weights(self, number: int) -> Floats:
        return np.asarray(self._by_view(number).mean(axis=0))

    def views(self, column: Column, number: int) -> Sequence[Belief]:
        supports = (with_loans(column.own @ weights, column.loans) for weights in self._by_view(number))
        return [Belief.of(column.ballots, SHARPNESS * np.log(s + 1e-30), np.log(UNCLAIMED)) for s in supports]

    def _by_view(self, number: int) -> Floats:
        return self.standing if self.talent is None else self.standing * self.talent[number]


def believe(views: Sequence[Belief]) -> Belief:
    if len(views) == 1:
        return views[0]
    score, rest = (np.logaddexp.reduce([getattr(view, name) for view in views]) for name in ("score", "rest"))
    return Belief.of(views[0], score, rest)
