"""How many cells are wrong, within what range, and what more answers should gain.

The expected number is the sum of 1 - confidence over the cells. It can be off for two reasons, whose margins add in
squares:

    chance    variance = sum of confidence x (1 - confidence), if every confidence is right;
    bias      all confidences are off together: logit(error rate) has the variance 1 / t + floor^2.

1 / t is the doubt about a log-rate after t events. Here t counts the errors by which the confidences have been tested
(`Calibration.tested`).
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from verifuse.inference.arrays import Floats, Ints, expit, logit

LOGISTIC_VARIANCE = np.pi**2 / 3


@dataclass(frozen=True)
class EstimateParameters:
    coverage: float = 0.9
    floor: float = 0.15
    """Checks are no random sample, so some doubt stays. Chosen on the fusion sets of the benchmarks."""
    next_answers: int = 50
    nodes: int = 40
    """Of the numerical integration."""


PARAMETERS = EstimateParameters()


@dataclass(frozen=True)
class Outlook:
    """What the next answers should do."""

    answers: int
    gain: float
    """The wrong cells that they remove: themselves, and others through what they teach."""


def error_range(expected: float, variance: float, cells: int, tested: float) -> tuple[int, int]:
    """`variance` is that of chance.

    >>> error_range(20, 15, 400, tested=4), error_range(20, 15, 400, tested=40)
    ((7, 46), (11, 31))
    """
    if not 0 < expected < cells:
        return round(expected), round(expected)
    deviations = NormalDist().inv_cdf((1 + PARAMETERS.coverage) / 2)
    bias = deviations * math.sqrt(1 / tested + PARAMETERS.floor**2)
    if_biased = cells * expit(logit(expected / cells) + np.array([-bias, bias]))
    below, above = np.hypot(if_biased - expected, deviations * math.sqrt(variance))
    return max(math.floor(expected - below), 0), min(math.ceil(expected + above), cells)


def mended_by_teaching(best: Floats, runner_up: Floats, covariance: Floats, asked: Ints) -> Floats:
    """For each cell, the fall in its chance of being wrong once the `asked` cells are known: a preposterior analysis.

    `best` and `runner_up` are the probabilities of its two likeliest values, and `covariance` is that of the cells'
    log-odds between the two. The answers explain a share r of a cell's variance, the logistic noise included. In the
    probit approximation, a lead of Phi(z) then becomes Phi((z + sqrt(r) e) / sqrt(1 - r)) with e standard normal,
    and the cell gains where that falls below a half, since its value changes.
    """
    from scipy.special import ndtr, ndtri  # slow to import

    both = best + runner_up + 1e-12
    lead = np.clip(best / both, 0.5, 1 - 1e-9)
    noise = np.diag(1 / (lead * (1 - lead))[asked])
    with_asked = covariance[asked]
    explained = np.sum(with_asked * np.linalg.solve(with_asked[:, asked] + noise, with_asked), axis=0)
    share = (explained / (np.diag(covariance) + LOGISTIC_VARIANCE)).clip(0)[:, None]
    surprise = ndtri((np.arange(PARAMETERS.nodes) + 0.5) / PARAMETERS.nodes)
    later = ndtr((ndtri(lead)[:, None] + np.sqrt(share) * surprise) / np.sqrt(1 - share))
    return both * np.maximum(1 - 2 * later, 0).mean(axis=1)
