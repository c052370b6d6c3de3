"""Finding workers whose answers do not follow the truth, whether they guess or always say the same."""

from dataclasses import dataclass

import numpy as np

from verifuse.crowd.answer_matrix import AnswerMatrix, softmax
from verifuse.crowd.confusion import Cells, Skill
from verifuse.inference.arrays import Bools, Floats
from verifuse.inference.grouped import group_sum, sum_by
from verifuse.inference.partitions import Sums

SPAM_SLOPE = 0.25
"""A spammer's answers follow the truth less than this: sensitivity plus specificity is within it of 1."""
HONEST_SLOPE, MARGIN = 0.55, 2.5
"""An ordinary worker's slope, and the standard errors by which a spammer must fall short of it."""
TELLING = 0.15
"""If the truth explains this share of the entropy of a worker's answers, they inform, however biased or wrong."""


@dataclass(frozen=True)
class Outlook(Sums):
    """What everything but the worker's own answer says about the tasks that a worker saw."""

    beliefs: Floats
    """Summed for each cell."""
    squares: Floats
    """Summed for each worker."""


def outlook(sheet: AnswerMatrix, skill: Skill, scores: Floats) -> Outlook:
    own = skill.log_chance[sheet.cell].astype(np.float32).T.take(sheet.remark, axis=1) * sheet.weight.astype(np.float32)
    without = softmax((scores.astype(np.float32).T.repeat(np.diff(sheet.bounds), axis=1) - own).T).T
    sums = np.array([sum_by(sheet.remark, sheet.share * option, len(sheet.cell)) for option in without])
    beliefs = sum_by(sheet.cell, sums.T, len(skill.hit))
    return Outlook(beliefs, sheet.per_worker(np.einsum("ij,ij->j", without, without)))


@dataclass(frozen=True)
class Conduct:
    answers: Floats
    slope: Floats
    """How much likelier a worker is to give a label where it is true than where it is not: -1 to 1."""
    error: Floats
    """The slope's standard error."""
    habit: Floats
    """The share of the worker's answers that give their favourite label."""
    spammer: Bools


def judge(cells: Cells, skill: Skill, sums: Outlook) -> Conduct:
    """Regress each worker's answers on the others' beliefs. Tasks that nobody else settles show nothing."""
    answers, said = cells.per_worker(sums.beliefs), group_sum(cells.voice, sums.beliefs)
    total = np.maximum(answers, 1e-9)[cells.worker]
    mean = group_sum(cells.row, sums.beliefs) / total
    variation = np.maximum(sums.squares - cells.per_worker(sums.beliefs * mean), 1e-9)
    slope = cells.per_worker((cells.said == cells.true) * (sums.beliefs - said * mean)) / variation
    error = np.sqrt(0.5 / variation)
    entropy = -cells.per_worker(sums.beliefs * np.log(np.maximum(said, 1e-9) / total))
    told = entropy + cells.per_worker(sums.beliefs * skill.log_chance)
    habit = np.zeros(cells.workers)
    np.maximum.at(habit, cells.worker, said / total)
    uninformed = (np.abs(slope) < SPAM_SLOPE) & (told <= TELLING * entropy)
    return Conduct(answers, slope, error, habit, uninformed & (np.abs(slope) + MARGIN * error < HONEST_SLOPE))
