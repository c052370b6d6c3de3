"""Correlated errors: hard tasks mislead all workers a little, so their answers are worth fewer than their number.

An answer's residual is 1 if it is right and 0 if not, less its worker's recall. The intraclass correlation of the
residuals within tasks gives rho. Log-odds that rest on n workers are then divided by 1 + rho * n, a design effect,
with Kish's (1965) effective sample size (sum w)^2 / sum w^2 as n.
"""

from dataclasses import dataclass

import numpy as np

from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.crowd.confusion import WorkerSkill
from verifuse.crowd.expectation import posterior
from verifuse.inference.arrays import Floats
from verifuse.inference.grouped import sum_by
from verifuse.inference.partitions import Sums


@dataclass(frozen=True)
class DifficultyParameters:
    """Fitted on the label sets of the benchmarks, where the observed correlation is from 0.02 to 0.12."""

    largest_observed: float = 0.12
    """A priori half of all crowds are independent, and the others show up to this correlation, all equally likely."""
    clear_observed: float = 0.03
    """From this observed correlation on, tasks are taken to differ in difficulty."""
    correlation: float = 0.6
    """The true correlation that this signals. Most of it is unseen: a task that fools everyone looks easy."""
    absorbed: float = 2.0
    """Of a task's n answers the fit absorbs this many, so only the share 1 - absorbed / n of the correlation shows.
    Two answers show none: nothing tells hard tasks from weak workers then."""
    least_informedness: float = 0.01
    """Added to each worker's, so that a task with spammers alone still has weights."""


PARAMETERS = DifficultyParameters()
GRID = 40
"""The points of each half of the prior."""


@dataclass(frozen=True)
class ResidualProducts(Sums):
    """Sums over all pairs of answers to one task."""

    observed: float
    """Of the products of their residuals."""
    largest: float
    """What that would be at a correlation of 1."""
    variance: float
    """Its variance where workers are independent."""

    @property
    def correlation(self) -> float:
        """The posterior mean of rho."""
        possible = np.append(np.zeros(GRID), np.linspace(0, PARAMETERS.largest_observed, GRID))
        misfit = (self.observed - possible * self.largest) ** 2 / (2 * self.variance + 1e-12)
        clearness = np.minimum(possible / PARAMETERS.clear_observed, 1)
        return PARAMETERS.correlation * float(np.average(clearness, weights=np.exp(misfit.min() - misfit)))


def residual_products(answers: AnswerMatrix, skill: WorkerSkill) -> ResidualProducts:
    beliefs = posterior(answers, skill)

    def over_pairs(weight: Floats, values: Floats, beliefs: Floats = beliefs) -> float:
        """The products of all pairs are half of the squared sum less the summed squares."""
        sums = answers.matrix(weight) @ values
        squares = answers.matrix(weight**2) @ values**2
        return float(np.einsum("ij,ij", beliefs, sums**2 - squares)) / 2

    absorbed = PARAMETERS.absorbed if answers.prior is None else 0  # a prior on the task judges its answers too
    visible = np.maximum(1 - absorbed / np.maximum(answers.answers, 1), 0)
    weight = _influence(answers, skill, power=2)
    recall = skill.recall[answers.entry]
    variance = recall * (1 - recall)
    return ResidualProducts(
        observed=over_pairs(weight, answers.is_right - recall),
        largest=over_pairs(weight, np.sqrt(variance), beliefs * visible[:, None]),
        variance=abs(over_pairs(weight**2, variance)),
    )


def effective_workers(answers: AnswerMatrix, skill: WorkerSkill) -> Floats:
    """How many workers each task's decision really rests on: ten spammers beside one expert are about one."""
    weight = _influence(answers, skill, power=3)
    total = sum_by(answers.task, weight, answers.tasks)
    squares = sum_by(answers.task, weight**2 / answers.weight, answers.tasks)
    return total**2 / np.maximum(squares, 1e-300)


def _influence(answers: AnswerMatrix, skill: WorkerSkill, power: int) -> Floats:
    """A weight for each vote that rises steeply with its worker's distance from chance."""
    return answers.weight * np.power(skill.informedness + PARAMETERS.least_informedness, power)[answers.worker]
