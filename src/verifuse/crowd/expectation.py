"""The E-step on one partition: P(true label t | answers) is proportional to P(t) * prod P(given | t, worker)^weight."""

from dataclasses import replace

import numpy as np

from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.crowd.confusion import ExpectedCounts, WorkerSkill
from verifuse.inference.arrays import Floats, softmax
from verifuse.inference.grouped import sum_by


def log_likelihood(answers: AnswerMatrix, skill: WorkerSkill, weight: Floats | None = None) -> Floats:
    """Tasks by options: the log-probability of the answers, each at its own or at the given `weight`."""
    return answers.matrix(answers.weight if weight is None else weight) @ skill.log_chance[answers.entry]


def log_joint(answers: AnswerMatrix, skill: WorkerSkill, weight: Floats | None = None) -> Floats:
    return answers.log_joint(log_likelihood(answers, skill, weight), skill.frequency)


def posterior(answers: AnswerMatrix, skill: WorkerSkill, weight: Floats | None = None) -> Floats:
    return softmax(log_joint(answers, skill, weight))


def expected_counts(answers: AnswerMatrix, skill: WorkerSkill, anchor: float, clear_prior: float) -> ExpectedCounts:
    """The counts under the posterior, of which the share `anchor` is replaced by the plain vote."""
    beliefs = np.ascontiguousarray(posterior(answers, skill))
    if anchor:
        # A lone answer is no vote, and a check needs none.
        mixing = anchor * np.maximum(1 - 2 / (answers.answers + 1), 0) * (answers.checked < 0)
        votes = answers.matrix(answers.weight)
        beliefs *= 1 - mixing[:, None]
        beliefs += (mixing / np.maximum(votes.sum(axis=1), 1e-9))[:, None] * (votes @ answers.is_right)
    return _counts(answers, beliefs * _comparability(answers, clear_prior)[:, None], len(skill.recall))


def checked_counts(answers: AnswerMatrix, entries: int) -> ExpectedCounts:
    """The counts on the checked tasks alone. People choose what they check, so it tells nothing of the frequencies."""
    counts = _counts(answers, (answers.options == answers.checked[:, None]).astype(float), entries)
    return replace(counts, tasks=np.zeros(answers.labels))


def _comparability(answers: AnswerMatrix, clear_prior: float) -> Floats:
    """How far each task can tell a good answer from a bad one. A lone answer needs a check or a prior to do so.

    Were it counted, a worker who merely meets more rare labels than the others would be overruled.
    """
    is_compared = (answers.answers > 1) | (answers.checked >= 0)
    if answers.prior is None:
        return is_compared.astype(float)
    chance = softmax(answers.prior)
    from_average = np.abs(chance - chance.mean(axis=0)).max(axis=1)
    return np.maximum(is_compared, np.minimum(from_average / clear_prior, 1))


def _counts(answers: AnswerMatrix, beliefs: Floats, entries: int) -> ExpectedCounts:
    tasks = sum_by(answers.options, beliefs, answers.labels + 1)
    return ExpectedCounts(answers.per_entry(beliefs, entries), answers.per_entry(beliefs**2, entries), tasks[:-1])
