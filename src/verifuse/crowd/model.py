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
ANCHOR = 0.2
"""Times the hardness: the share by which workers are judged against the plain vote. Where tasks are hard, EM alone
takes a mistake that many make for the truth, and rewards those who make it."""


@dataclass(frozen=True)
class Crowd:
    sheets: Partitions[Sheet]
    cells: Cells
    skill: Skill
    hardness: float = 0.0
    """The correlation between two workers' mistakes on one task."""
    links: Links | None = None

    @classmethod
    def start(cls, sheets: Partitions[Sheet], workers: int) -> Self:
        """Workers are judged by the checked tasks alone at first, so that a wrong majority cannot vouch for itself."""
        keys = reduce(np.union1d, sheets.gather(Sheet.distinct_keys))
        sheets, cells = sheets.derive(Sheet.numbered, keys), Cells.of(keys, workers, added(sheets.gather(Sheet.uses)))
        tally = added(sheets.gather(_tally_checked, len(keys)))
        return cls(sheets, cells, estimate(cells, tally, FIRMNESS[0]))

    def learn(self, rounds: int = ROUNDS) -> Self:
        skill = self.skill
        for number in range(rounds):
            tally = added(self.sheets.gather(_tally, skill, ANCHOR * self.hardness))
            skill = estimate(self.cells, tally, None if number == rounds - 1 else skill.firmness)
        return replace(self, skill=skill)

    def with_copiers(self) -> Self:
        """Find the copiers, and let each group count as about one worker."""
        links = residuals.copiers(added(self.sheets.gather(_believing, residuals.overlap, self.skill)))
        sheets = self.sheets.derive(residuals.discounted, links) if len(links.left) else self.sheets
        return replace(self, sheets=sheets, links=links)

    def with_hardness(self) -> Self:
        sums = added(self.sheets.gather(_believing, residuals.agreement, self.skill))
        return replace(self, hardness=sums.hardness)

    def conduct(self) -> spammers.Conduct:
        return spammers.judge(self.cells, self.skill, added(self.sheets.gather(_outlook, self.skill)))


def heard(sheet: Sheet, skill: Skill) -> Floats:
    """Tasks by options: the log-chance of the answers."""
    return sheet.per_task(sheet.weight, skill.log_chance[sheet.cell])


def scores(sheet: Sheet, skill: Skill) -> Floats:
    return sheet.log_prior(skill.frequency) + heard(sheet, skill)


def _believing(sheet: Sheet, step: Callable[[Sheet, Skill, Floats], R], skill: Skill) -> R:
    return step(sheet, skill, softmax(scores(sheet, skill)))


def _tally(sheet: Sheet, skill: Skill, anchor: float) -> Tally:
    beliefs = softmax(scores(sheet, skill))
    if anchor:  # a lone answer is no vote, and a check needs none
        share = anchor * np.maximum(1 - 2 / (sheet.answers + 1), 0) * (sheet.checked < 0)
        beliefs = beliefs + share[:, None] * (sheet.vote_shares - beliefs)
    tasks = np.bincount(sheet.options.ravel(), beliefs.ravel(), minlength=sheet.labels + 1)
    return Tally(sheet.per_cell(beliefs[sheet.task], len(skill.hit)), tasks[:-1])


def _tally_checked(sheet: Sheet, cells: int) -> Tally:
    certain = (sheet.options == sheet.checked[:, None]).astype(float)
    return Tally(sheet.per_cell(certain[sheet.task], cells), np.zeros(sheet.labels))


def _outlook(sheet: Sheet, skill: Skill) -> spammers.Outlook:
    return spammers.outlook(sheet, skill, scores(sheet, skill))
