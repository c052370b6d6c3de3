"""Empirical Bayes for rates of being right: a Beta prior keeps them honest for voters with one or two votes."""

from dataclasses import dataclass

import numpy as np

from verifuse.inference.arrays import Floats


@dataclass(frozen=True)
class BetaPriorParameters:
    """Chosen on the fusion and label sets of the benchmarks."""

    weakest: float = 2.0
    strongest: float = 50.0
    """Bounds on the prior's strength, in votes."""
    usual_rate: float = 0.7
    """The rate of one imagined voter, which decides where there are no others."""


PARAMETERS = BetaPriorParameters()


def shrink(right: Floats, total: Floats, mean: Floats | float, strength: Floats | float) -> Floats:
    """The posterior mean under a Beta prior: the rate after adding `strength` votes that are right at the `mean`."""
    return (right + strength * mean) / (total + strength)


def fit_beta_prior(right: Floats, total: Floats) -> tuple[float, float]:
    """The mean m and strength of the Beta distribution that the voters' true rates follow, by the method of moments.

    The strength is m (1 - m) / v - 1, where v is the variance of the observed rates less their sampling variance.
    """
    weight = total / (total + PARAMETERS.weakest)  # a busy voter is still one voter
    rate = right / np.maximum(total, 1e-9)
    mean = float((weight @ rate + PARAMETERS.usual_rate) / (weight.sum() + 1))
    sampling_variance = mean * (1 - mean) / np.maximum(total, 1)
    variance = float(weight @ ((rate - mean) ** 2 - sampling_variance)) / max(float(weight.sum()), 1e-9)
    strength = mean * (1 - mean) / max(variance, 1e-9) - 1
    return mean, float(np.clip(strength, PARAMETERS.weakest, PARAMETERS.strongest))
