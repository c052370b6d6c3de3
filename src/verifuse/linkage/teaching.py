"""Learning from answers: a correction to the log-odds of all pairs, by Bayesian logistic regression.

    log-odds(pair) = log-odds without answers + correction . features(pair),    correction ~ Normal(0, spread^2).

Fits under several spreads are averaged by their marginal likelihood. One spread is next to nothing, so the model stays
as it was until the answers show that it is wrong.
"""

from dataclasses import dataclass, replace

import numpy as np

from verifuse.inference.arrays import Floats, softmax
from verifuse.inference.regression import NoisyLogit, fit_weights
from verifuse.linkage.coefficients import INTERCEPT
from verifuse.linkage.comparisons import Comparisons
from verifuse.linkage.model import LinkModel


@dataclass(frozen=True)
class TeachingParameters:
    """Chosen on the sets of `benchmarks/linking.py`."""

    spreads: tuple[float, ...] = (0.02, 0.4, 1.2)
    priors: tuple[float, ...] = (0.9, 0.07, 0.03)
    """The chance of each spread before any answer: most tables need no correction."""
    largest_offset: float = 5.0
    """The unaided log-odds are cut here, so that one surprising answer does not pull too hard."""
    damping: float = 0.7
    """A pair's neighbours are corrected too and pass that on, so this share of the correction has its full effect."""


PARAMETERS = TeachingParameters()


@dataclass(frozen=True)
class TaughtModel:
    model: LinkModel
    covariance: Floats
    """Of the correction's weights, in the order of `design_matrix`, under the middle spread."""


def design_matrix(model: LinkModel, pairs: Comparisons) -> tuple[list[str], Floats]:
    features = {INTERCEPT: np.ones(len(pairs)), **model.correction_features(pairs)}
    return list(features), np.column_stack(list(features.values()))


def teach(model: LinkModel, pairs: Comparisons, unaided: Floats, log_ratio: Floats) -> TaughtModel:
    """From the answered pairs, their log-odds without answers, and the log-likelihood ratios of the answers."""
    names, features = design_matrix(model, pairs)
    offset = unaided.clip(-PARAMETERS.largest_offset, PARAMETERS.largest_offset).astype(float)
    likelihood = NoisyLogit(features, offset, log_ratio)
    fits = [fit_weights(likelihood, np.zeros(len(names)), np.full(len(names), each)) for each in PARAMETERS.spreads]
    shares = softmax(np.log(PARAMETERS.priors) + [each.evidence for each in fits])
    weights = PARAMETERS.damping * shares @ [each.weights for each in fits]
    correction = {name: weight for name, weight in zip(names, weights.round(4).tolist(), strict=True) if weight}
    return TaughtModel(replace(model, correction=correction), fits[1].covariance)
