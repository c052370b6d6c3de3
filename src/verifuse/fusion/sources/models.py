"""Two accounts of how sources err, and their mixture. Each turns votes into probabilities.

Independent errors (Dong, Berti-Equille and Srivastava, 2009). A source is right with its accuracy a, and else gives
one of n wrong values at random. So each vote adds log(n a / (1 - a)) to its value's log-odds.

Correlated errors. Sources share feeds, delays and definitions, so a wrong value that one gives is likely to come
again. In a Pólya urn, in which each claim makes its own value likelier and the truth starts with k balls, the odds of
a value with m votes grow as m^k, and not exponentially. A source's vote counts by its standing.

In both, a value's prior (`fusion.prior`) then shifts the odds among the claimed values.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verifuse.fusion.beliefs import Belief
from verifuse.fusion.similarity import with_similar
from verifuse.fusion.sources.votes import CellVotes
from verifuse.inference.arrays import Floats, logit

TINY = 1e-30


@dataclass(frozen=True)
class ErrorModelParameters:
    """All but the first were chosen on the five fusion sets of the benchmarks."""

    least_weight: float = 0.05
    """Support never hurts: even a source that is worse than chance adds this much to the log-odds."""
    urn_exponent: float = 2.0
    """k above."""
    unclaimed: float = 0.2
    """With correlated errors, a value that nobody gave has at most these odds against one that one source gave."""


PARAMETERS = ErrorModelParameters()


@dataclass(frozen=True)
class IndependentErrors:
    accuracy: Floats
    """Columns by sources."""
    ways: Floats
    """For each column, the effective number of wrong values: n above."""

    @cached_property
    def weights(self) -> Floats:
        """Columns by sources."""
        are_alike = not self.accuracy.strides[1]  # one number for all, as for the million rows of a repair
        accuracy = self.accuracy[:, :1] if are_alike else self.accuracy
        weights = np.maximum(logit(accuracy) + np.log(self.ways)[:, None], PARAMETERS.least_weight)
        return np.broadcast_to(weights, self.accuracy.shape) if are_alike else weights

    def belief(self, cells: CellVotes) -> Belief:
        ways = self.ways[cells.column]
        # `ways` is an average, so a cell with more values than that may still lack the true one.
        unclaimed = np.maximum(ways + 1 - cells.ballots.sizes, (ways - 1) / 2 + 1e-3)
        return _belief(cells, with_similar(cells.weighted(self.weights), cells.similarity), np.log(unclaimed))


@dataclass(frozen=True)
class CorrelatedErrors:
    standing: Floats
    """Columns by sources."""
    accuracy: Floats
    """Of each column. Where sources mostly agree, a lone claim is likelier right."""

    def belief(self, cells: CellVotes) -> Belief:
        """Standing divides a cell's votes among its values. Only their number says how likely all are to be wrong."""
        ballots = cells.ballots
        weighted = cells.weighted(self.standing)
        votes = weighted * (cells.voices / (ballots.total(weighted) + TINY))[ballots.item]
        score = PARAMETERS.urn_exponent * np.log(with_similar(votes, cells.similarity) + TINY)
        unclaimed = np.minimum(1 / self.accuracy - 1, PARAMETERS.unclaimed)
        return _belief(cells, score, np.log(unclaimed)[cells.column])


@dataclass(frozen=True)
class ErrorModel:
    """A mixture of the two. The correlated model may come in several fits, which share its weight equally."""

    independent: IndependentErrors
    correlated: Sequence[CorrelatedErrors] = ()
    correlated_share: float = 0.0
    doubt: float = 0.0
    """The chance that the fit trusts the wrong sources. See `fusion.calibration`."""

    def weights(self, column: int) -> Floats:
        """The weight of each source's vote, to show."""
        if self.correlated_share < 1:
            return self.independent.weights[column]
        return np.mean([fit.standing[column] for fit in self.correlated], axis=0)

    def components(self, cells: CellVotes) -> tuple[list[Belief], list[float]]:
        """The beliefs that have any weight, and their weights."""
        beliefs = [fit.belief(cells) for fit in self.correlated]
        shares = [self.correlated_share / len(beliefs) for _ in beliefs]
        if self.correlated_share == 1:
            return beliefs, shares
        return [self.independent.belief(cells), *beliefs], [1 - self.correlated_share, *shares]


def plain_vote(cells: CellVotes) -> Belief:
    """Each value's share of the votes, whoever cast them."""
    support = with_similar(cells.support, cells.similarity)
    return Belief.of(cells.ballots, np.log(support), np.log(PARAMETERS.unclaimed / 2))


def mixture(beliefs: Sequence[Belief], shares: Sequence[float]) -> Belief:
    if len(beliefs) == 1:
        return beliefs[0]
    listed = np.dot(shares, [np.exp(belief.score) for belief in beliefs])
    rest = np.dot(shares, [np.exp(belief.rest) for belief in beliefs])
    smallest = np.finfo(float).tiny
    return beliefs[0].scored(np.log(listed + smallest), np.log(rest + smallest))


def _belief(cells: CellVotes, score: Floats, rest: Floats) -> Belief:
    """The prior moves probability among the claimed values, and leaves the chance that all are wrong as it is."""
    belief = Belief.of(cells.ballots, score, rest)
    if cells.prior is None:
        return belief
    shifted = belief.score + cells.prior
    excess = belief.log_total(shifted) - belief.log_total(belief.score)
    return belief.scored(shifted - excess[belief.item], belief.rest)
