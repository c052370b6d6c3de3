"""Two accounts of how sources err, each turning votes into beliefs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import logit

from verifuse.fusion.beliefs import Belief
from verifuse.fusion.claims import ClaimColumn
from verifuse.fusion.similarity import with_similar
from verifuse.inference.arrays import Floats

LEAST_WEIGHT = 0.05
"""Support never hurts: even a source that is worse than chance adds this much to the log-odds."""
SHARPNESS = 2
"""Among sources that err together, the odds of two values are the ratio of their support to this power."""
UNCLAIMED = 0.2
"""There, a value that nobody gave has at most these odds against one that a single source gave."""
HEDGE, HEDGE_CHECKS = 0.15, 50
"""This share of a doubtful model's belief goes to the plain vote, in case it trusts the wrong sources.
So many checks halve it."""
BOLDNESS = 3
"""Having hedged, a herd may be bolder with the rest: its log-odds grow by this many times the hedge."""


class ErrorModel(Protocol):
    def views(self, column: ClaimColumn, number: int) -> Sequence[Belief]:
        """One or more readings of the votes, which `believe` averages."""

    def weights(self, number: int) -> Floats:
        """The weight of each source's vote in a column."""

    def hedged(self, belief: Belief, column: ClaimColumn, checks: int) -> Belief:
        """The final belief, with allowance for the model itself being wrong."""


@dataclass(frozen=True)
class IndependentErrors:
    """Copying aside, sources err independently, so their log-odds add up."""

    accuracy: Floats
    """Columns by sources."""
    ways: Floats
    """For each column, the effective number of ways to be wrong."""
    camp: bool = False
    """Some sources never differ. They are taken to be right, but they might as well be copies."""

    def weights(self, number: int) -> Floats:
        return np.maximum(logit(self.accuracy[number]) + np.log(self.ways[number]), LEAST_WEIGHT)

    def views(self, column: ClaimColumn, number: int) -> Sequence[Belief]:
        score = with_similar(column.own @ self.weights(number), column.similarity)
        ways = self.ways[number]
        unclaimed = np.maximum(ways + 1 - column.ballots.sizes, (ways - 1) / 2 + 1e-3)
        return [Belief.of(column.ballots, score, np.log(unclaimed))]

    def hedged(self, belief: Belief, column: ClaimColumn, checks: int) -> Belief:
        return _hedged(belief, column, checks, boldness=0) if self.camp else belief


@dataclass(frozen=True)
class CorrelatedErrors:
    """Sources err together, so more votes add little: only shares count, and the best sources count by far the most."""

    standing: Floats
    """Views by sources: each source's weight, 1 on average."""
    talent: Floats | None = None
    """Columns by sources: how much better a source is in a column than it is overall."""
    usual: Floats | None = None
    """Each column's accuracy. Where sources mostly agree, a lone claim is likelier right."""

    def weights(self, number: int) -> Floats:
        return self._by_view(number).mean(axis=0)

    def views(self, column: ClaimColumn, number: int) -> Sequence[Belief]:
        return [_by_shares(column, column.own @ weights, self._unclaimed(number)) for weights in self._by_view(number)]

    def hedged(self, belief: Belief, column: ClaimColumn, checks: int) -> Belief:
        return _hedged(belief, column, checks, BOLDNESS)

    def _unclaimed(self, number: int) -> float:
        return UNCLAIMED if self.usual is None else min(1 / self.usual[number] - 1, UNCLAIMED)

    def _by_view(self, number: int) -> Floats:
        return self.standing if self.talent is None else self.standing * self.talent[number]


def believe(views: Sequence[Belief]) -> Belief:
    return views[0] if len(views) == 1 else _mixed(views, [1] * len(views))


def _hedged(belief: Belief, column: ClaimColumn, checks: int, boldness: float) -> Belief:
    plain = Belief.of(belief, np.log(with_similar(column.support, column.similarity)), np.log(UNCLAIMED / 2))
    hedge = HEDGE / (1 + checks / HEDGE_CHECKS)
    bolder = 1 + boldness * hedge
    return _mixed([Belief.of(belief, bolder * belief.score, bolder * belief.rest), plain], [1 - hedge, hedge])


def _mixed(beliefs: Sequence[Belief], shares: Sequence[float]) -> Belief:
    parts = list(zip(shares, beliefs, strict=True))
    score, rest = (np.log(sum(s * np.exp(getattr(b, name)) for s, b in parts) + 1e-300) for name in ("score", "rest"))
    return Belief.of(beliefs[0], score, rest)


def _by_shares(column: ClaimColumn, support: Floats, unclaimed: float) -> Belief:
    """Weights divide a cell's votes among its values. Only their number says how likely all are to be wrong."""
    ballots = column.ballots
    support = support * (column.voices / (ballots.total(support) + 1e-30))[ballots.item]
    return Belief.of(ballots, SHARPNESS * np.log(with_similar(support, column.similarity) + 1e-30), np.log(unclaimed))
