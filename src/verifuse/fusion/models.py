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
SHARPNESS = 2
"""Among sources that err together, the odds of two values are the ratio of their support to this power."""
UNCLAIMED = 0.2
"""There, a value that nobody gave has these odds against one that an average source gave."""
VIEW_SHARES = (2.0, 2.0, 1.0)
"""A herd's two weighted views are averaged with the plain vote, in case both trust the wrong sources."""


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
    """Columns by sources: how much better a source is in a column than it is overall. None while fitting."""

    def weights(self, number: int) -> Floats:
        return np.asarray(self.standing.mean(axis=0) * (1 if self.talent is None else self.talent[number]))

    def views(self, column: Column, number: int) -> Sequence[Belief]:
        if self.talent is None:
            return [_by_shares(column, column.own @ weights) for weights in self.standing]
        supports = [*(column.own @ (weights * self.talent[number]) for weights in self.standing), column.support]
        return [_by_shares(column, support) for support in supports]


def believe(views: Sequence[Belief]) -> Belief:
    if len(views) == 1:
        return views[0]
    shares = list(zip(VIEW_SHARES, views, strict=False))
    score, rest = (np.log(sum(s * np.exp(getattr(v, name)) for s, v in shares)) for name in ("score", "rest"))
    return Belief.of(views[0], score, rest)


def _by_shares(column: Column, support: Floats) -> Belief:
    """Weights divide a cell's votes among its values. Only their number says how likely all are to be wrong."""
    ballots = column.ballots
    support = support * (column.voices / (ballots.total(support) + 1e-30))[ballots.item]
    return Belief.of(ballots, SHARPNESS * np.log(with_loans(support, column.loans) + 1e-30), np.log(UNCLAIMED))
