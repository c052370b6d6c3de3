"""What workers' surprises have in common: hard tasks mislead everyone a little, and copiers err as one."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.crowd.confusion import Skill
from verifuse.inference import copying
from verifuse.inference.arrays import Bools, Floats
from verifuse.inference.grouped import sum_by
from verifuse.inference.partitions import Sums

CLEAR_CORRELATION = 0.03
"""Real crowds show 0.02 to 0.12 and independent workers 0. From here on, tasks are taken to differ in difficulty."""
HARDNESS = 0.6
"""The true correlation of mistakes that this signals. Most of it is unseen: a task that fools all looks easy."""
CORRELATIONS = np.append(np.zeros(40), np.linspace(0, 0.12, 40))
"""Equally likely before any two answers meet: half of all crowds are independent."""

UNLIKELY = 0.02
"""Options with a smaller chance are left out of the search for copiers."""
LEAST_STRENGTH = 0.35
"""Hard tasks alone give two honest workers a correlation of up to about 0.3."""
FEWEST_SHARED = 8
SURPRISE, FEW_PAIRS = 3, 1000
"""A link must be this many times likelier than chance, for each pair of workers tried. A small crowd gets no easier
test, since hard tasks make its links a little likelier too."""


@dataclass(frozen=True)
class Agreement(Sums):
    """Over all pairs of answers to one task: the product of their residuals, and the most that it could be."""

    shared: float
    most: float
    noise: float
    """The variance of `shared` where workers are independent."""

    @property
    def hardness(self) -> float:
        misfit = (self.shared - CORRELATIONS * self.most) ** 2 / (2 * self.noise + 1e-12)
        weight = np.exp(misfit.min() - misfit)
        return HARDNESS * float(np.average(np.minimum(CORRELATIONS / CLEAR_CORRELATION, 1), weights=weight))


def agreement(sheet: AnswerMatrix, skill: Skill, beliefs: Floats) -> Agreement:
    def over_pairs(weight: Floats, values: Floats) -> float:
        together, alone = sheet.matrix(weight) @ values, sheet.matrix(weight**2) @ values**2
        return float(np.einsum("ij,ij", beliefs, together**2 - alone)) / 2

    weight, hit = _say(sheet, skill, power=2), skill.hit[sheet.cell]
    shared, most = over_pairs(weight, sheet.is_right - hit), over_pairs(weight, np.sqrt(hit * (1 - hit)))
    return Agreement(shared, most, abs(over_pairs(weight**2, hit * (1 - hit))))


def voices(sheet: AnswerMatrix, skill: Skill) -> Floats:
    """How many workers each task's decision really rests on: ten spammers beside one expert are about one."""
    weight = _say(sheet, skill, power=3)
    total, squares = (sum_by(sheet.task, each, len(sheet.checked)) for each in (weight, weight**2 / sheet.weight))
    return total**2 / np.maximum(squares, 1e-300)


def overlap(sheet: AnswerMatrix, skill: Skill, beliefs: Floats, among: Bools | None = None) -> copying.Overlap:
    """Workers compared by their residuals, under each likely truth in proportion to its chance."""
    task, option = np.nonzero(beliefs > UNLIKELY)
    votes = np.diff(sheet.bounds)[task]
    bounds = np.append(0, np.cumsum(votes))
    vote = np.arange(bounds[-1]) + (sheet.bounds[task] - bounds[:-1]).repeat(votes)
    values = (sheet.is_right - skill.hit[sheet.cell])[sheet.remark[vote], option.repeat(votes)]
    values *= np.sqrt(beliefs[task, option]).repeat(votes) * sheet.share[vote]
    matrix = sparse.csr_array((values, sheet.worker[vote], bounds), shape=(len(task), len(skill.reliability)))
    if among is not None:
        matrix = matrix @ sparse.diags_array(among.astype(float))
    return copying.overlap(matrix, task, len(beliefs))


def copiers(sums: copying.Overlap) -> copying.CopyLinks:
    """The pairs of workers whose shared mistakes are too many for chance and for hard tasks."""
    links = copying.correlate(sums)
    links = links.where((links.strength - links.met**-0.5 >= LEAST_STRENGTH) & (links.met >= FEWEST_SHARED))
    if not len(links.left):
        return links
    tried = np.count_nonzero(sums.met.data >= FEWEST_SHARED) / 2
    a, b = (_rare_rate(sums.alone[ends] / links.met) for ends in ((links.left, links.right), (links.right, links.left)))
    both = np.minimum(a * b + links.shared / links.met, np.minimum(a, b))
    # A G-test on the two-by-two table of mistakes, since an expert's few mistakes are far from normally distributed.
    observed = np.maximum([both, a - both, b - both, 1 - a - b + both], 1e-12)
    by_chance = np.array([a * b, a * (1 - b), (1 - a) * b, (1 - a) * (1 - b)])
    surprise = links.met * np.sum(observed * np.log(observed / by_chance), axis=0)
    return links.where(surprise > np.log(SURPRISE * max(tried, FEW_PAIRS)))


def discounted(sheet: AnswerMatrix, links: copying.CopyLinks) -> AnswerMatrix:
    return replace(sheet, weight=sheet.share * copying.independence(sheet.ballots.votes, links))


def _say(sheet: AnswerMatrix, skill: Skill, power: int) -> Floats:
    """A weight for each vote that rises steeply with its worker's distance from chance."""
    return sheet.weight * np.power(skill.informedness + 0.01, power)[sheet.worker]


def _rare_rate(variance: Floats) -> Floats:
    """The smaller rate at which a yes-or-no event has this variance."""
    return np.maximum(0.5 - np.sqrt(np.maximum(0.25 - variance, 0)), 1e-9)
