"""Choosing the questions that remove the most expected error."""

import numpy as np
from scipy.special import logit

from verifuse.inference.arrays import Floats, Ints

TEACHING_PICKS = 100
"""After this many picks the weights are as good as known, and the other questions go by their own gain."""


def expected_gain(confidence: Floats, accuracy: float = 1.0) -> Floats:
    """The fall in an item's expected error that one more answer brings, from someone who is right at this rate.

    Error is measured as twice the Brier score, because plain error does not fall until an answer could flip the
    decision. For a perfect answer on an even chance, both are one half.
    """
    doubt = confidence * (1 - confidence)
    agrees = confidence * accuracy + (1 - confidence) * (1 - accuracy)
    return 2 * (doubt * (2 * accuracy - 1)) ** 2 / np.maximum(agrees * (1 - agrees), 1e-12)


def select_batch(
    gain: Floats, confidence: Floats, covariance: Floats, stands_for: Floats, count: int
) -> tuple[Ints, Floats]:
    """Pick items greedily for their own gain plus what their answers teach about the others; give picks and gains.

    `covariance` is that of the items' log-odds under the model's doubt about its weights, and `stands_for` says how
    many items of the whole data each one represents. Each pick updates the covariance as if it had been answered, so
    that a batch does not ask the same thing many times.
    """
    confidence = np.clip(confidence, 1e-6, 1 - 1e-6)
    information = confidence * (1 - confidence)
    variance = np.diag(covariance)
    # How far an item's expected error falls per unit of variance removed from its log-odds.
    stake = stands_for * 2 * information**2 * np.exp(-(logit(confidence) ** 2) / (8 + 8 * variance))
    covariance, worth, picks = covariance.copy(), gain.copy(), list[int]()
    for _ in range(min(count, len(gain), TEACHING_PICKS)):
        learned = information / (1 + information * np.diag(covariance))
        total = gain + learned * (stake @ covariance**2)
        total[picks] = -np.inf
        pick = int(np.argmax(total.round(9)))
        covariance -= np.outer(covariance[pick], covariance[pick]) * learned[pick]
        worth[pick] = total[pick]
        picks.append(pick)
    others = np.argsort(-gain.round(9), kind="stable")
    order = np.concatenate([picks, others[~np.isin(others, picks)]]).astype(int)[:count]
    return order, worth[order]


own_gain, choose = expected_gain, select_batch  # former name
