"""Learning from answers: a correction to the log-odds of all pairs, by Bayesian logistic regression.

    log-odds(pair) = log-odds without answers + correction . features(pair),    correction ~ Normal(0, spread^2).

The prior holds the model near the unaided fit, so that a few answers about unusual pairs cannot wreck it.
"""

from dataclasses import dataclass, replace

import numpy as np

from verifuse.inference.arrays import Floats
from verifuse.inference.regression import NoisyLogit, fit_weights
from verifuse.linkage.coefficients import INTERCEPT
from verifuse.linkage.comparisons import Comparisons
from verifuse.linkage.model import LinkModel


@dataclass(frozen=True)
class TeachingParameters:
    """Chosen on the sets of `benchmarks/linking.py`."""

    intercept_spread: float = 1.0
    spread: float = 0.6
    largest_offset: float = 5.0
    """The unaided log-odds are cut here, so that one surprising answer does not pull too hard."""


PARAMETERS = TeachingParameters()


@dataclass(frozen=True)
class TaughtModel:
    model: LinkModel
    covariance: Floats
    """Of the correction's weights, in the order of `design_matrix`."""


def design_matrix(model: LinkModel, pairs: Comparisons) -> tuple[list[str], Floats]:
    features = {INTERCEPT: np.ones(len(pairs)), **model.correction_features(pairs)}
    return list(features), np.column_stack(list(features.values()))


def teach(model: LinkModel, pairs: Comparisons, unaided: Floats, log_ratio: Floats) -> TaughtModel:
    """From the answered pairs, their log-odds without answers, and the log-likelihood ratios of the answers."""
    names, features = design_matrix(model, pairs)
    spread = np.array([PARAMETERS.intercept_spread if name == INTERCEPT else PARAMETERS.spread for name in names])
    offset = unaided.clip(-PARAMETERS.largest_offset, PARAMETERS.largest_offset).astype(float)
    posterior = fit_weights(NoisyLogit(features, offset, log_ratio), np.zeros(len(names)), spread)
    correction = {
        name: weight for name, weight in zip(names, posterior.weights.round(4).tolist(), strict=True) if weight
    }
    return TaughtModel(replace(model, correction=correction), posterior.covariance)
