"""Learning which evidence counts: a conditional logit held near its defaults."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from verifuse.inference.arrays import Choices, Floats

STEPS = 30
SETTLED = 1e-6


class Likelihood(Protocol):
    def log_likelihood(self, weights: Floats) -> float: ...

    def slope_and_curvature(self, weights: Floats) -> tuple[Floats, Floats]: ...


@dataclass(frozen=True)
class ConditionalLogit:
    """Items whose right option is known, or believed."""

    choices: Choices
    features: sparse.csr_array | Floats
    """Options by features."""
    offset: Floats
    """Each option's score when all weights are zero."""
    target: Floats
    """Each option's share of the truth. An item's shares add up to how much it counts."""

    @classmethod
    def binary(cls, features: Floats, offset: Floats, yes: Floats, no: Floats) -> "ConditionalLogit":
        """Plain logistic regression: each row has the options yes and no, and no scores zero."""

        def interleave(first: Floats, second: Floats) -> Floats:
            return np.stack([first, second], axis=1).reshape(2 * len(first), *first.shape[1:])

        choices = Choices(np.arange(len(offset)).repeat(2), len(offset))
        both = interleave(features, np.zeros_like(features))
        return cls(choices, both, interleave(offset, np.zeros_like(offset)), interleave(yes, no))

    def log_likelihood(self, weights: Floats) -> float:
        scores = self.offset + self.features @ weights
        return float(self.target @ (scores - self.choices.log_total(scores)[self.choices.item]))

    def slope_and_curvature(self, weights: Floats) -> tuple[Floats, Floats]:
        item, options = self.choices.item, len(self.offset)
        chance = self.choices.softmax(self.offset + self.features @ weights)
        count = self.choices.total(self.target)[item]
        average = sparse.csr_array((chance, (item, np.arange(options))), shape=(self.choices.items, options))
        centred = self.features - (average @ self.features)[item]
        curvature = centred.T @ (sparse.diags_array(chance * count) @ centred)
        return centred.T @ self.target, curvature.toarray() if sparse.issparse(curvature) else curvature


@dataclass(frozen=True)
class Posterior:
    weights: Floats
    covariance: Floats
    evidence: float
    """The log of the lessons' probability under the prior, for comparing priors."""


def fit_weights(lessons: Likelihood, mean: Floats, spread: Floats) -> Posterior:
    """The most probable weights under independent normal priors, by Newton's method, and their Laplace covariance."""

    def merit(weights: Floats) -> float:
        return lessons.log_likelihood(weights) - float(np.sum(((weights - mean) / spread) ** 2)) / 2

    weights, reached = mean, merit(mean)
    for _ in range(STEPS):
        slope, curvature = lessons.slope_and_curvature(weights)
        precision = curvature + np.diag(spread**-2.0)
        step = np.linalg.solve(precision, slope - (weights - mean) / spread**2)
        while (gain := merit(weights + step) - reached) < -SETTLED:
            step = step / 2
        weights, reached = weights + step, reached + gain
        if gain < SETTLED:
            break
    volume = np.linalg.slogdet(precision)[1] / 2 + np.log(spread).sum()
    return Posterior(weights, np.linalg.inv(precision), reached - float(volume))
