"""Rates of being right, honest also for voters with one or two votes."""

import numpy as np

from verifuse.inference.arrays import Floats

WEAKEST_PRIOR, STRONGEST_PRIOR = 2.0, 50.0
"""Bounds, in votes, on how firmly a voter is held to the crowd's mean."""


def shrink(right: Floats, total: Floats, mean: Floats | float, strength: Floats | float) -> Floats:
    """The rate after adding `strength` imagined votes that are right at the rate `mean`."""
    return (right + strength * mean) / (total + strength)


def fit_beta_prior(right: Floats, total: Floats) -> tuple[float, float]:
    """The mean and strength of the Beta distribution that the voters' true rates follow, by the method of moments."""
    weight = total / (total + WEAKEST_PRIOR)  # a busy voter is still one voter
    rate = right / np.maximum(total, 1e-9)
    mean = float((weight @ rate + 0.7) / (weight.sum() + 1))
    variance = mean * (1 - mean)
    noise = variance / np.maximum(total, 1)
    spread = float(weight @ ((rate - mean) ** 2 - noise)) / max(float(weight.sum()), 1e-9)
    return mean, float(np.clip(variance / max(spread, 1e-9) - 1, WEAKEST_PRIOR, STRONGEST_PRIOR))


population = fit_beta_prior  # former name
