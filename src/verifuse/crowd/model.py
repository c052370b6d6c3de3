"""The joint model of a crowd, in rounds: each partition of the tasks gives small sums, and the sums give skills."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self, TypeVar

import numpy as np

from verifuse.crowd import residuals, spammers
from verifuse.crowd.confusion import FIRMNESS, Cells, Skill, Tally, estimate
from verifuse.crowd.sheet import Sheet, softmax
from verifuse.trust.arrays import Floats
from verifuse.trust.copying import Links
from verifuse.trust.partitions import Partitions, added

R = TypeVar("R")

ROUNDS = 5
"""Before copiers are looked for, and again after. Running on to convergence makes real crowds' labels worse."""


@dataclass(frozen=True)
class Crowd:
    sheets: Partitions[Sheet]
    cells: Cells
    skill: Skill

    @classmethod
    def start(cls, sheets: Partitions[Sheet], workers: int, labels: int) -> Self:
        """Workers are judged by the checked tasks alone at first, so that a wrong majority cannot vouch for itself."""
        keys = reduce(np.union1d, sheets.gather(Sheet.distinct_keys))
        sheets, cells = sheets.derive(Sheet.numbered, keys), Cells.of(keys, workers, labels)
        tally = added(sheets.gather(_tally_checked, len(keys)))
        return cls(sheets, cells, estimate(cells, tally, FIRMNESS[0]))

    def learn(self, rounds: int = ROUNDS) -> Self:
        skill = self.skill
        for number in range(rounds):
            tally = added(self.sheets.gather(_believing, _tally, skill))
            skill = estimate(self.cells, tally, None if number == rounds - 1 else skill.firmness)
        return replace(self, skill=skill)

    def copiers(self) -> Links:
        return residuals.copiers(added(self.sheets.gather(_believing, residuals.overlap, self.skill)))

    def discounting(self, links: Links) -> Self:
        return replace(self, sheets=self.sheets.derive(residuals.discounted, links)) if len(links.left) else self

    def hardness(self) -> float:
        """The correlation between two workers' mistakes on one task."""
        return added(self.sheets.gather(_believing, residuals.agreement, self.skill)).hardness

    def conduct(self) -> spammers.Conduct:
        return spammers.judge(self.cells, self.skill, added(self.sheets.gather(_outlook, self.skill)))


def heard(sheet: Sheet, skill: Skill) -> Floats:
    """Tasks by options: the log-chance of the answers."""
    return sheet.per_task(sheet.weight, skill.log_chance[sheet.cell])


def scores(sheet: Sheet, skill: Skill) -> Floats:
    return sheet.log_prior(skill.frequency) + heard(sheet, skill)


def caution(sheet: Sheet, skill: Skill, hardness: float) -> Floats:
    """The factor on each task's log-odds: answers that fail together are worth fewer than their number."""
    return 1 / (1 + hardness * residuals.voices(sheet, skill))


def _believing(sheet: Sheet, step: Callable[[Sheet, Skill, Floats], R], skill: Skill) -> R:
    return step(sheet, skill, softmax(scores(sheet, skill)))


def _tally(sheet: Sheet, skill: Skill, beliefs: Floats) -> Tally:
    tasks = np.bincount(sheet.options.ravel(), beliefs.ravel(), minlength=sheet.labels + 1)
    return Tally(sheet.per_cell(beliefs[sheet.task], len(skill.hit)), tasks[:-1])


def _tally_checked(sheet: Sheet, cells: int) -> Tally:
    certain = (sheet.options == sheet.checked[:, None]).astype(float)
    return Tally(sheet.per_cell(certain[sheet.task], cells), np.zeros(sheet.labels))


def _outlook(sheet: Sheet, skill: Skill) -> spammers.Outlook:
    return spammers.outlook(sheet, skill, scores(sheet, skill))
