"""Active learning: asking the questions that remove the most expected error.

Every question is scored by `expected_gain`. Batches are then chosen in one of three ways, by how answers bear on each
other: not at all (`top_gains`), through a model's weights (`select_batch`), or by transitivity (`pairs.questions`).
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.inference.arrays import Floats, Ints, logit

WORKER_ACCURACY = 0.75
"""Of the next worker to be asked: the middle of the range of normal workers in Nguyen and others (2014)."""
TEACHING_PICKS = 100
"""After this many picks the weights are as good as known, and the other questions go by their own gain."""


def expected_gain(confidence: Floats, accuracy: float = 1.0) -> Floats:
    """The fall in an item's expected error that one more answer brings, from someone who is right at this rate.

    With confidence p and accuracy a, the answer agrees with probability q = p a + (1 - p)(1 - a), and the gain is
    2 (p (1 - p)(2a - 1))^2 / (q (1 - q)). Error is measured as twice the Brier score, because plain error does not
    fall until an answer could flip the decision. For a perfect answer on an even chance, both are one half.
    """
    variance = confidence * (1 - confidence)
    agrees = confidence * accuracy + (1 - confidence) * (1 - accuracy)
    return 2 * (variance * (2 * accuracy - 1)) ** 2 / np.maximum(agrees * (1 - agrees), 1e-12)


def top_gains(items: pl.DataFrame, count: int, name: Sequence[str]) -> pl.DataFrame:
    """The items that are not `checked` with the most `gain`, and then the fewest `answers`. `name` settles ties."""
    if count < 0:
        raise VerifuseError(f"The number of questions cannot be {count}.")
    unchecked = items.filter(~pl.col("checked")).with_columns(pl.col("gain").round_sig_figs(6))
    by = ["gain", "answers", *name]
    descending = [column == "gain" for column in by]
    return unchecked.bottom_k(count, by=by, reverse=descending).sort(by, descending=descending)


def select_batch(
    gain: Floats, confidence: Floats, covariance: Floats, stands_for: Floats, count: int
) -> tuple[Ints, Floats]:
    """Pick items greedily for their own gain plus what their answers teach about the others; give picks and gains.

    `covariance` is that of the items' log-odds under the model's doubt about its weights, and `stands_for` says how
    many items of the whole data each one represents. Answering item j takes C[i, j]^2 * h / (1 + h C[j, j]) from the
    variance of item i, where h = p (1 - p). Each pick updates the covariance so, and a batch does not ask the same
    thing many times.
    """
    confidence = np.clip(confidence, 1e-6, 1 - 1e-6)
    information = confidence * (1 - confidence)
    # How far an item's expected error falls per unit of variance removed from its log-odds.
    stake = stands_for * 2 * information**2 * np.exp(-(logit(confidence) ** 2) / (8 + 8 * np.diag(covariance)))
    variance = np.diag(covariance).copy()
    reach = stake @ covariance**2
    removed = np.zeros((min(count, len(gain), TEACHING_PICKS), len(gain)))  # C less removed' removed is what is left
    worth = gain.copy()
    picks: list[int] = []
    for row in removed:
        precision = information / (1 + information * variance)
        total = gain + precision * reach
        total[picks] = -np.inf
        pick = int(np.argmax(total.round(9)))
        told = (covariance[pick] - removed[:, pick] @ removed) * np.sqrt(precision[pick])
        staked = stake * told
        reach += told**2 * (staked @ told) - 2 * told * (covariance @ staked - (removed @ staked) @ removed)
        variance -= told**2
        row[:] = told
        worth[pick] = total[pick]
        picks.append(pick)
    by_own_gain = np.argsort(-gain.round(9), kind="stable")
    order = np.concatenate([picks, by_own_gain[~np.isin(by_own_gain, picks)]]).astype(int)[:count]
    return order, worth[order]
