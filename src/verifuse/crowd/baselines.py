"""The majority vote, and the EM of Dawid and Skene (1979) with a full confusion matrix for each worker.

E-step: P(t | answers) is proportional to P(t) * prod P(given | t, worker).
M-step: P(g | t, worker) is the share of g among the worker's answers, each weighed by its task's P(t | answers).
"""

import numpy as np
from scipy import sparse

from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.errors import VerifuseError
from verifuse.inference.arrays import Floats, softmax
from verifuse.inference.grouped import sum_by

METHODS = ("dawid-skene", "vote")
MAX_ENTRIES = 100_000_000
"""Of the dense tables of tasks, or of what workers said, by labels."""


def posterior(answers: AnswerMatrix, method: str) -> Floats:
    """Tasks by labels: the probabilities under one of `METHODS`."""
    return vote(answers) if method == "vote" else dawid_skene(answers, vote(answers))


def vote(answers: AnswerMatrix) -> Floats:
    """Tasks by labels: each label's share of the votes."""
    _refuse_large(answers.tasks, answers.labels)
    counts = sum_by(answers.task * answers.labels + answers.given, answers.share, answers.tasks * answers.labels)
    counts = counts.reshape(answers.tasks, answers.labels) + 1e-12
    return _pinned(answers, counts / counts.sum(axis=1, keepdims=True))


def dawid_skene(
    answers: AnswerMatrix, beliefs: Floats, *, smoothing: float = 1e-10, rounds: int = 100, tolerance: float = 1e-5
) -> Floats:
    """Tasks by labels: the probabilities at which EM arrives from `beliefs`. `smoothing` is added to every count."""
    worker_label = answers.worker.astype(np.int64) * answers.labels + answers.given
    patterns, pattern = np.unique(worker_label, return_inverse=True)
    _refuse_large(len(patterns), answers.labels)
    if not len(patterns):
        return beliefs
    _, first_of_worker, worker = np.unique(patterns // answers.labels, return_index=True, return_inverse=True)
    # Single precision halves the memory traffic, which is all that a round costs.
    layout = answers.share.astype(np.float32), pattern.astype(np.int32), answers.bounds.astype(np.int32)
    votes = sparse.csr_array(layout, shape=(answers.tasks, len(patterns)))
    is_answered = (answers.answers > 0).astype(np.float32)
    beliefs = beliefs.astype(np.float32)
    for _ in range(rounds):
        before = beliefs
        counts = votes.T @ beliefs + smoothing
        log_confusion = np.log(counts / np.add.reduceat(counts, first_of_worker)[worker])
        log_prior = np.log(is_answered @ beliefs + smoothing)
        beliefs = _pinned(answers, softmax(votes @ log_confusion, plus=log_prior))
        if tolerance and np.abs(beliefs - before).mean() < tolerance:
            break
    return beliefs.astype(float)


def agreement(answers: AnswerMatrix, beliefs: Floats) -> tuple[Floats, Floats]:
    """Each worker's answers, and the share of them that is right by these beliefs."""
    count = answers.per_worker()
    return count, answers.per_worker(beliefs[answers.task, answers.given]) / np.maximum(count, 1e-9)


def _pinned(answers: AnswerMatrix, beliefs: Floats) -> Floats:
    known = np.flatnonzero(answers.checked >= 0)
    beliefs[known] = np.arange(answers.labels) == answers.checked[known, None]
    return beliefs


def _refuse_large(rows: int, labels: int) -> None:
    if rows * labels > MAX_ENTRIES:
        raise VerifuseError(f"{labels:,} labels are too many for this method on these answers. Use the default, joint.")
