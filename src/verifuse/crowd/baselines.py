"""The majority vote, and the EM of Dawid and Skene (1979) with a full confusion matrix for each worker."""

import numpy as np
from scipy import sparse

from verifuse.crowd.answer_matrix import AnswerMatrix, softmax
from verifuse.errors import VerifuseError
from verifuse.inference.arrays import Floats
from verifuse.inference.grouped import sum_by

METHODS = ("dawid-skene", "vote")
MOST_ROUNDS, SETTLED = 100, 1e-5
MAX_ENTRIES = 100_000_000
"""Of the dense tables of tasks, or of what workers said, by labels."""


def believe(sheet: AnswerMatrix, method: str) -> Floats:
    """Tasks by labels: the chances under one of `METHODS`."""
    return vote(sheet) if method == "vote" else dawid_skene(sheet, vote(sheet))


def vote(sheet: AnswerMatrix) -> Floats:
    """Tasks by labels: each label's share of the votes."""
    tasks = len(sheet.checked)
    _refuse_large(tasks, sheet.labels)
    counts = sum_by(sheet.task * sheet.labels + sheet.said, sheet.share, tasks * sheet.labels)
    counts = counts.reshape(tasks, sheet.labels) + 1e-12
    return _pinned(sheet, counts / counts.sum(axis=1, keepdims=True))


def dawid_skene(
    sheet: AnswerMatrix,
    beliefs: Floats,
    *,
    imagined: float = 1e-10,
    rounds: int = MOST_ROUNDS,
    settled: float = SETTLED,
) -> Floats:
    """Tasks by labels: the chances at which EM arrives from `beliefs`. `imagined` is added to every count."""
    voices, voice = np.unique(sheet.worker.astype(np.int64) * sheet.labels + sheet.said, return_inverse=True)
    _refuse_large(len(voices), sheet.labels)
    if not len(voices):
        return beliefs
    # Single precision halves the memory traffic, which is all that a round costs.
    layout = (sheet.share.astype(np.float32), voice.astype(np.int32), sheet.bounds.astype(np.int32))
    said = sparse.csr_array(layout, shape=(len(beliefs), len(voices)))
    _, starts, worker = np.unique(voices // sheet.labels, return_index=True, return_inverse=True)
    answered, beliefs = (sheet.answers > 0).astype(np.float32), beliefs.astype(np.float32)
    for _ in range(rounds):
        counts = said.T @ beliefs + imagined
        scores = said @ np.log(counts / np.add.reduceat(counts, starts)[worker])
        before, beliefs = beliefs, _pinned(sheet, softmax(scores, np.log(answered @ beliefs + imagined)))
        if settled and np.abs(beliefs - before).mean() < settled:
            break
    return beliefs.astype(float)


def agreement(sheet: AnswerMatrix, beliefs: Floats) -> tuple[Floats, Floats]:
    """Each worker's answers, and the share of them that is right by these beliefs."""
    answers = sheet.per_worker(np.ones(len(sheet.task)))
    return answers, sheet.per_worker(beliefs[sheet.task, sheet.said]) / np.maximum(answers, 1e-9)


def _pinned(sheet: AnswerMatrix, beliefs: Floats) -> Floats:
    known = np.flatnonzero(sheet.checked >= 0)
    beliefs[known] = np.arange(sheet.labels) == sheet.checked[known, None]
    return beliefs


def _refuse_large(rows: int, labels: int) -> None:
    if rows * labels > MAX_ENTRIES:
        raise VerifuseError(f"{labels:,} labels are too many for this method on these answers. Use the default, joint.")
