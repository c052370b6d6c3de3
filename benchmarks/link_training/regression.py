"""Logistic regression with signs fixed in advance, so that more agreement never lowers a pair's chance."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from verifuse.inference.arrays import Bools, Floats, softplus
from verifuse.linkage.coefficients import INTERCEPT, Features, Weights

RIDGE = 2e-5
"""On standardised features. With families left out in turn, it did better than 1e-4."""
EITHER_SIGN = {
    INTERCEPT,
    "tidiness",
    "records",
    "one source",
    "one of several sources",
    "compared",
    "behind a duplicate",
}
AT_MOST = {
    "sign of a relative": -7.5,
    "other name, tidy": -1.8,
    "other code in name, tidy": -2.6,
    "other birth, tidy": -1.5,
}
"""From a fit in which the term for relatives was active. Unbounded, it can rise to where it no longer learns."""
AGAINST = (
    *("conflict", "differs", "distance", "blank", "unusual", "other name", "other code", "other birth"),
    *("code on one", "codes on both", "crowd", "open paths", "rivals", "lag", "best outside"),
)
"""Parts of the names of the features that speak against a match."""


@dataclass(frozen=True)
class Examples:
    features: Features
    is_true: Bools
    weight: Floats


def regress(
    examples: Sequence[Examples], starts: Sequence[Weights], uses: Sequence[Collection[str]] = ()
) -> list[Weights]:
    """The weights w_k of the log-odds -log(sum over k of exp(-w_k . x)). Only those in `uses` leave their start."""
    names = [INTERCEPT, *examples[0].features]
    columns = [np.concatenate([each.features[name] for each in examples]) for name in names[1:]]
    truth = np.concatenate([each.is_true for each in examples]).astype(np.float32)
    weight = np.concatenate([each.weight for each in examples]).astype(np.float32)
    weight /= weight.sum()
    features = np.column_stack([np.ones(len(truth)), *columns])
    mean = np.append(0, features.mean(axis=0)[1:])
    scale = np.append(1, features.std(axis=0)[1:] + 0.05)
    features = (features / scale).astype(np.float32)
    uses = uses or [names] * len(starts)
    centres = np.array([mean / scale * (INTERCEPT in each) for each in uses])  # a free intercept is fitted centred

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(len(starts), -1)
        against = weights.astype(np.float32) @ features.T - (weights * centres).sum(axis=1, dtype=np.float32)[:, None]
        least = against.min(axis=0)
        shares = np.exp(least - against)
        log_odds = least - np.log(shares.sum(axis=0))
        slopes = weights * (np.arange(len(names)) > 0)
        gradient = (weight * (expit(log_odds) - truth) * shares / shares.sum(axis=0)) @ features
        gradient = gradient - gradient[:, :1] * centres
        total = (weight * (softplus(log_odds) - truth * log_odds)).sum(dtype=float)
        return total + RIDGE * (slopes**2).sum(), (gradient + 2 * RIDGE * slopes).ravel()

    start = np.array([[each.get(name, 0) for name in names] for each in starts], float)
    start *= scale
    start[:, 0] += (start * centres).sum(axis=1)
    bounds = [
        _bounds(name, size) if name in each else (value, value)
        for each, row in zip(uses, start, strict=True)
        for name, value, size in zip(names, row, scale, strict=True)
    ]
    options = {"maxiter": 100, "maxcor": 30}
    fitted = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    fitted = fitted.reshape(start.shape)
    fitted[:, 0] -= (fitted * centres).sum(axis=1)
    fitted /= scale
    return [{name: value for name, value in zip(names, row, strict=True) if value} for row in fitted.round(3).tolist()]


def _bounds(name: str, scale: float) -> tuple[float | None, float | None]:
    if name in AT_MOST:
        return None, AT_MOST[name] * scale
    if name in EITHER_SIGN:
        return None, None
    return (None, 0) if name == "like near misses" or any(part in name for part in AGAINST) else (0, None)
