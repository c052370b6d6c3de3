"""The features of pairs, each with a prior on its weight in the pair's log-odds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from verifuse.inference.arrays import Floats
from verifuse.inference.regression import NoisyLogit, Posterior, fit_weights

WeightPrior = tuple[float, float]
"""The mean and the standard deviation of a weight's normal prior."""
Terms = dict[str, tuple[Floats, WeightPrior]]
"""By name, each feature: its value for each pair, and the prior on its weight."""

CERTAIN = 60.0
"""The log-odds of a checked pair."""
LARGEST = 25.0
"""The most that any other pair gets."""
MOST_EXAMPLES = 30_000
"""Answered pairs that fix a few weights well. Of more, an even sample is used."""


@dataclass(frozen=True)
class PairFeatures:
    """A pair's log-odds are `offset + values @ weights` until answers and checks teach other weights."""

    names: Sequence[str]
    values: Floats
    """Pairs by features."""
    weights: Floats
    spread: Floats
    offset: Floats | float = 0.0

    @classmethod
    def of(cls, terms: Mapping[str, tuple[Floats, WeightPrior]]) -> Self:
        weights, spread = np.array([prior for _, prior in terms.values()], dtype=float).T
        return cls(list(terms), np.column_stack([values for values, _ in terms.values()]), weights, spread)

    def plus(self, terms: Mapping[str, tuple[Floats, WeightPrior]]) -> "PairFeatures":
        if not terms:
            return self
        more = PairFeatures.of(terms)
        return PairFeatures(
            [*self.names, *more.names],
            np.hstack([self.values, more.values]),
            np.append(self.weights, more.weights),
            np.append(self.spread, more.spread),
            self.offset,
        )

    def log_odds(self, weights: Floats) -> Floats:
        return self.offset + self.values @ weights

    def fit(self, log_ratio: Floats) -> Posterior:
        """The weights that best explain the answers, given as each pair's log-likelihood ratio."""
        answered = np.flatnonzero(log_ratio)
        is_sampled = np.arange(len(answered)) % (len(answered) // MOST_EXAMPLES + 1) == 0
        rows = answered[is_sampled | (np.abs(log_ratio[answered]) >= CERTAIN)]
        offset = np.broadcast_to(self.offset, len(log_ratio))
        return fit_weights(NoisyLogit(self.values[rows], offset[rows], log_ratio[rows]), self.weights, self.spread)
