"""Logistic models under independent normal priors, fitted by Newton's method.

The weights maximise  log L(w) - sum ((w - mean) / spread)^2 / 2.  Their covariance, and the marginal likelihood, are
those of the Laplace approximation. With few examples the weights stay near the prior's mean.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from verifuse.inference.arrays import Choices, Floats, expit, softplus

MOST_STEPS = 30
TOLERANCE = 1e-6
"""Of the log-posterior."""


class Likelihood(Protocol):
    def log_likelihood(self, weights: Floats) -> float: ...

    def derivatives(self, weights: Floats) -> tuple[Floats, Floats]:
        """The gradient, and the negative Hessian."""
        ...


@dataclass(frozen=True)
class ConditionalLogit:
    """McFadden's (1974) model: among an item's options, P(option) is the softmax of `offset + features @ weights`."""

    choices: Choices
    features: sparse.csr_array | Floats
    """Options by features."""
    offset: Floats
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

    def derivatives(self, weights: Floats) -> tuple[Floats, Floats]:
        item = self.choices.item
        chance = self.choices.softmax(self.offset + self.features @ weights)
        averaging = sparse.csr_array((chance, (item, np.arange(len(item)))), shape=(self.choices.items, len(item)))
        centred = self.features - (averaging @ self.features)[item]
        count = self.choices.total(self.target)[item]
        curvature = centred.T @ (sparse.diags_array(chance * count) @ centred)
        return centred.T @ self.target, curvature.toarray() if sparse.issparse(curvature) else curvature


@dataclass(frozen=True)
class NoisyLogit:
    """Logistic regression on labels that may be wrong.

    With s = offset + features @ weights, and r the log-likelihood ratio of a row's answers, its likelihood is
    (1 + e^(s + r)) / (1 + e^s), up to a constant. With overwhelming answers that is plain logistic regression.
    """

    features: Floats
    offset: Floats
    log_ratio: Floats

    def log_likelihood(self, weights: Floats) -> float:
        log_odds = self.offset + self.features @ weights
        return float(np.sum(softplus(log_odds + self.log_ratio) - softplus(log_odds)))

    def derivatives(self, weights: Floats) -> tuple[Floats, Floats]:
        log_odds = self.offset + self.features @ weights
        before = expit(log_odds)
        after = expit(log_odds + self.log_ratio)
        curvature = (self.features.T * (before * (1 - before) - after * (1 - after))) @ self.features
        sizes, axes = np.linalg.eigh(curvature)  # far from the best weights it can be negative, and would lead away
        return self.features.T @ (after - before), (axes * np.abs(sizes)) @ axes.T


@dataclass(frozen=True)
class Posterior:
    weights: Floats
    covariance: Floats
    evidence: float
    """The log of the marginal likelihood, for comparing priors."""


def fit_weights(likelihood: Likelihood, mean: Floats, spread: Floats) -> Posterior:
    """The most probable weights, under priors with these means and standard deviations."""

    def log_posterior(weights: Floats) -> float:
        return likelihood.log_likelihood(weights) - float(np.sum(((weights - mean) / spread) ** 2)) / 2

    weights = mean
    reached = log_posterior(mean)
    for _ in range(MOST_STEPS):
        gradient, curvature = likelihood.derivatives(weights)
        precision = curvature + np.diag(spread**-2.0)
        step = np.linalg.solve(precision, gradient - (weights - mean) / spread**2)
        while (gain := log_posterior(weights + step) - reached) < -TOLERANCE:
            step = step / 2
        weights = weights + step
        reached += gain
        if gain < TOLERANCE:
            break
    occam_factor = np.linalg.slogdet(precision)[1] / 2 + np.log(spread).sum()
    return Posterior(weights, np.linalg.inv(precision), reached - float(occam_factor))
