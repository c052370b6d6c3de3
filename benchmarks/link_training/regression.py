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
    """The weights w_k of the log-odds -log(sum over k of exp(-w_k . x)). `uses` may limit each w_k's features."""
    names = [INTERCEPT, *examples[0].features]
    columns = [np.concatenate([each.features[name] for each in examples]) for name in names[1:]]
    truth = np.concatenate([each.is_true for each in examples]).astype(np.float32)
    weight = np.concatenate([each.weight for each in examples]).astype(np.float32)
    weight /= weight.sum()
    features = np.column_stack([np.ones(len(truth)), *columns])
    mean = np.append(0, features.mean(axis=0)[1:])
    scale = np.append(1, features.std(axis=0)[1:] + 0.05)
    features = ((features - mean) / scale).astype(np.float32)

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(len(starts), -1)
        against = weights.astype(np.float32) @ features.T
        least = against.min(axis=0)
        shares = np.exp(least - against)
        log_odds = least - np.log(shares.sum(axis=0))
        slopes = weights * (np.arange(len(names)) > 0)
        gradient = (weight * (expit(log_odds) - truth) * shares / shares.sum(axis=0)) @ features
        total = (weight * (softplus(log_odds) - truth * log_odds)).sum(dtype=float)
        return total + RIDGE * (slopes**2).sum(), (gradient + 2 * RIDGE * slopes).ravel()

    start = np.array([[each.get(name, 0) for name in names] for each in starts], float)
    start[:, 0] += start @ mean
    allowed = [{INTERCEPT, *each} for each in uses or [names] * len(starts)]
    bounds = [_bounds(name) if name in each else (0, 0) for each in allowed for name in names]
    options = {"maxiter": 100, "maxcor": 30}
    best = minimize(loss, (start * scale).ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    fitted = best.x.reshape(start.shape) / scale
    fitted[:, 0] -= fitted @ mean
    return [{name: value for name, value in zip(names, row, strict=True) if value} for row in fitted.round(3).tolist()]


def _bounds(name: str) -> tuple[float | None, float | None]:
    if name in EITHER_SIGN:
        return None, None
    return (None, 0) if name == "like near misses" or any(part in name for part in AGAINST) else (0, None)
