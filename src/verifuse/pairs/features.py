"""What is known about each pair, and how far each kind of evidence is to be believed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from verifuse.inference.arrays import Floats
from verifuse.inference.regression import Posterior, fit_weights

WeightPrior = tuple[float, float]
"""A weight before anything is learned, and the standard deviation of its normal prior."""
Terms = dict[str, tuple[Floats, WeightPrior]]
"""By name, each kind of evidence: its value for each pair, and its default weight."""
CERTAIN, LARGEST = 60.0, 25.0
"""The log-odds of a checked pair, and the most that any other gets."""
ENOUGH = 30_000
"""Answered pairs that fix a few weights well. Of more, an even sample is used."""


@dataclass(frozen=True)
class PairFeatures:
    """A pair's log-odds are `offset + values @ weights` until answers and checks teach other weights."""

    names: Sequence[str]
    values: Floats
    """Pairs by kinds of evidence."""
    weights: Floats
    spread: Floats
    offset: Floats | float = 0.0

    @classmethod
    def of(cls, terms: Mapping[str, tuple[Floats, WeightPrior]]) -> Self:
        weights, spread = np.array([default for _, default in terms.values()], dtype=float).T
        return cls(list(terms), np.column_stack([values for values, _ in terms.values()]), weights, spread)

    def plus(self, terms: Mapping[str, tuple[Floats, WeightPrior]]) -> "PairFeatures":
        if not terms:
            return self
        more = PairFeatures.of(terms)
        weights, spread = np.append(self.weights, more.weights), np.append(self.spread, more.spread)
        return PairFeatures(
            [*self.names, *more.names], np.hstack([self.values, more.values]), weights, spread, self.offset
        )

    def log_odds(self, weights: Floats) -> Floats:
        return self.offset + self.values @ weights

    def taught(self, heard: Floats) -> Posterior:
        """The weights that best explain what was heard: for each pair, the log-likelihood ratio of its answers."""
        rows = np.flatnonzero(heard)
        rows = rows[(np.arange(len(rows)) % (len(rows) // ENOUGH + 1) == 0) | (np.abs(heard[rows]) >= CERTAIN)]
        lessons = Hearsay(self.values[rows], np.broadcast_to(self.offset, len(heard))[rows], heard[rows])
        return fit_weights(lessons, self.weights, self.spread)


@dataclass(frozen=True)
class Hearsay:
    """Logistic regression on labels that may be wrong. With overwhelming answers it is the plain one."""

    features: Floats
    offset: Floats
    heard: Floats

    def log_likelihood(self, weights: Floats) -> float:
        prior = self.offset + self.features @ weights
        return float(np.sum(softplus(prior + self.heard) - softplus(prior)))

    def slope_and_curvature(self, weights: Floats) -> tuple[Floats, Floats]:
        prior = self.offset + self.features @ weights
        before, after = expit(prior), expit(prior + self.heard)
        curvature = (self.features.T * (before * (1 - before) - after * (1 - after))) @ self.features
        sizes, axes = np.linalg.eigh(curvature)  # far from the best weights it can be negative, and would lead away
        return self.features.T @ (after - before), (axes * np.abs(sizes)) @ axes.T


def softplus(x: Floats) -> Floats:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
