"""Spammers: workers whose answers do not follow the truth, whether they guess or always say the same.

A worker's answers, as indicators y[task, label], are regressed on the beliefs p[task, label] that leave them out:

    slope = sum y (p - mean p) / sum (p - mean p)^2.

The slope is the informedness. With two labels it is sensitivity + specificity - 1, which is near 0 for a spammer
(Raykar and Yu, 2012).
"""

from dataclasses import dataclass

import numpy as np

from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.crowd.confusion import ConfusionEntries, WorkerSkill
from verifuse.crowd.expectation import log_joint
from verifuse.inference.arrays import Bools, Floats, softmax
from verifuse.inference.grouped import group_sum, sum_by
from verifuse.inference.partitions import Sums


@dataclass(frozen=True)
class SpamParameters:
    """Chosen on simulated crowds with the five types of worker in `simulation.workers`."""

    spammer_slope: float = 0.25
    """A spammer's slope is within this of 0."""
    ordinary_slope: float = 0.55
    standard_errors: float = 2.5
    """By which a spammer must fall short of the ordinary slope."""
    explained_entropy: float = 0.15
    """If the truth explains this share of the entropy of a worker's answers, they inform, however biased or wrong."""
    answer_variance: float = 0.5
    """Of the indicators, summed over the labels. Derived: that of a fair coin."""


PARAMETERS = SpamParameters()


@dataclass(frozen=True)
class LeftOutBeliefs(Sums):
    """What everything but the worker's own answer says about the tasks that a worker saw."""

    beliefs: Floats
    """Summed for each entry."""
    squares: Floats
    """Summed for each worker."""


def left_out_beliefs(answers: AnswerMatrix, skill: WorkerSkill) -> LeftOutBeliefs:
    # These are options by votes, the largest arrays of the model, so they are in single precision.
    scores = log_joint(answers, skill).astype(np.float32).T.repeat(np.diff(answers.bounds), axis=1)
    own = skill.log_chance[answers.entry].astype(np.float32).T.take(answers.pattern, axis=1)
    own *= answers.weight.astype(np.float32)
    scores -= own
    beliefs = softmax(scores.T).T
    by_pattern = np.array([sum_by(answers.pattern, answers.share * option, len(answers.entry)) for option in beliefs])
    by_entry = sum_by(answers.entry, by_pattern.T, len(skill.recall))
    return LeftOutBeliefs(by_entry, answers.per_worker(np.einsum("ij,ij->j", beliefs, beliefs)))


@dataclass(frozen=True)
class SpamTest:
    """Each field has a value for each worker."""

    answers: Floats
    slope: Floats
    """How much likelier the worker is to give a label where it is true than where it is not: -1 to 1."""
    error: Floats
    """The slope's standard error."""
    favourite_share: Floats
    """Of the worker's answers, those that give their commonest label."""
    spammer: Bools


def spam_test(entries: ConfusionEntries, skill: WorkerSkill, left_out: LeftOutBeliefs) -> SpamTest:
    """Tasks that nobody else settles show nothing."""
    beliefs = left_out.beliefs
    answers = entries.per_worker(beliefs)
    total = np.maximum(answers, 1e-9)[entries.worker]
    times_given = group_sum(entries.worker_given, beliefs)
    mean_belief = group_sum(entries.worker_true, beliefs) / total
    variation = np.maximum(left_out.squares - entries.per_worker(beliefs * mean_belief), 1e-9)
    slope = entries.per_worker(entries.is_right * (beliefs - times_given * mean_belief)) / variation
    error = np.sqrt(PARAMETERS.answer_variance / variation)

    entropy = -entries.per_worker(beliefs * np.log(np.maximum(times_given, 1e-9) / total))
    information = entropy + entries.per_worker(beliefs * skill.log_chance)
    is_uninformed = (np.abs(slope) < PARAMETERS.spammer_slope) & (information <= PARAMETERS.explained_entropy * entropy)
    is_significant = np.abs(slope) + PARAMETERS.standard_errors * error < PARAMETERS.ordinary_slope

    favourite_share = np.zeros(entries.workers)
    np.maximum.at(favourite_share, entries.worker, times_given / total)
    return SpamTest(answers, slope, error, favourite_share, is_uninformed & is_significant)
