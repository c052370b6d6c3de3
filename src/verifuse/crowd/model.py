"""The joint model of a crowd, in rounds: each partition of the tasks gives small sums, and the sums give skills."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self, TypeVar

import numpy as np

from verifuse.crowd import residuals, spammers, takeover
from verifuse.crowd.answer_matrix import AnswerMatrix, softmax
from verifuse.crowd.confusion import FIRMNESS, RARITY, Cells, Skill, Tally, estimate
from verifuse.inference.arrays import Floats
from verifuse.inference.copying import CopyLinks
from verifuse.inference.grouped import sum_by
from verifuse.inference.partitions import Partitions, add_up

R = TypeVar("R")

ROUNDS = 5
"""Before copiers are looked for, and again after. Running on to convergence makes real crowds' labels worse."""
ANCHOR = 0.2
"""Times the hardness: the share by which workers are judged against the plain vote. Where tasks are hard, EM alone
takes a mistake that many make for the truth, and rewards those who make it."""
TELLING = 0.05
"""A prior that differs this much from the average one can judge a lone answer."""
FAINT = 0.005
"""An anchor, or a change in the workers' reliability, that is not worth its time."""


@dataclass(frozen=True)
class CrowdModel:
    sheets: Partitions[AnswerMatrix]
    cells: Cells
    skill: Skill
    first_skill: Skill
    hardness: float = 0.0
    """The correlation between two workers' mistakes on one task."""
    links: CopyLinks | None = None

    @classmethod
    def start(cls, sheets: Partitions[AnswerMatrix], workers: int) -> Self:
        """Workers are judged by the checked tasks alone at first, so that a wrong majority cannot vouch for itself."""
        keys = reduce(np.union1d, sheets.gather(AnswerMatrix.distinct_keys))
        sheets, cells = (
            sheets.derive(AnswerMatrix.numbered, keys),
            Cells.of(keys, workers, add_up(sheets.gather(AnswerMatrix.uses))),
        )
        tally = add_up(sheets.gather(_tally_checked, len(keys)))
        skill = estimate(cells, tally, FIRMNESS[0], RARITY)
        return cls(sheets, cells, skill, skill)

    def learn(self, rounds: int = ROUNDS) -> Self:
        skill = self.skill
        for number in range(rounds):
            tally = add_up(self.sheets.gather(_tally, skill, ANCHOR * self.hardness))
            before, skill = skill, estimate(self.cells, tally, skill.firmness if number else None)
            if np.sqrt(np.mean((skill.reliability - before.reliability) ** 2)) < FAINT / 2:
                break
        return replace(self, skill=skill)

    def with_copiers(self) -> Self:
        """Find the copiers, and let each group count as about one worker."""
        crowd = self._discounting(self._links())
        trial = crowd._without_takeover()
        return trial._discounting(trial._links()) if trial else crowd

    def _links(self) -> CopyLinks:
        return residuals.copiers(add_up(self.sheets.gather(_believing, residuals.overlap, self.skill)))

    def _discounting(self, links: CopyLinks) -> Self:
        unchanged = self.links is None and not len(links.left)
        return replace(
            self, links=links, sheets=self.sheets if unchanged else self.sheets.derive(residuals.discounted, links)
        )

    def _without_takeover(self) -> Self | None:
        """The crowd fitted anew, if a trial shows that some of its seeming experts are copiers."""
        assert self.links is not None
        experts, group = self.skill.reliability >= takeover.EXPERT, self.links.groups()
        suspects = residuals.copiers(add_up(self.sheets.gather(takeover.overlap, self.first_skill, experts)))
        suspects = suspects.where((group[suspects.left] == 0) | (group[suspects.left] != group[suspects.right]))
        if not len(suspects.left):
            return None
        trial = replace(self, skill=self.first_skill)._discounting(takeover.on_trial(self.links, suspects))
        trial, accused = trial.learn(3 * ROUNDS), suspects.groups() > 0
        fallen = self.skill.reliability - trial.skill.reliability > takeover.FALL
        lead = sum(trial.sheets.gather(takeover.lead, self.skill, trial.skill, accused))
        return trial if (fallen & accused).any() and lead > takeover.CONVINCING else None

    def with_hardness(self) -> Self:
        sums = add_up(self.sheets.gather(_believing, residuals.agreement, self.skill))
        return replace(self, hardness=sums.hardness)

    def conduct(self) -> spammers.Conduct:
        return spammers.judge(self.cells, self.skill, add_up(self.sheets.gather(_outlook, self.skill)))


def log_likelihood(sheet: AnswerMatrix, skill: Skill) -> Floats:
    """Tasks by options: the log-chance of the answers."""
    return sheet.matrix(sheet.weight) @ skill.log_chance[sheet.cell]


def scores(sheet: AnswerMatrix, skill: Skill) -> Floats:
    return sheet.scores(log_likelihood(sheet, skill), skill.frequency)


def _believing(sheet: AnswerMatrix, step: Callable[[AnswerMatrix, Skill, Floats], R], skill: Skill) -> R:
    return step(sheet, skill, softmax(scores(sheet, skill)))


def _tally(sheet: AnswerMatrix, skill: Skill, anchor: float) -> Tally:
    beliefs = np.ascontiguousarray(softmax(scores(sheet, skill)))
    if anchor > FAINT:  # a lone answer is no vote, and a check needs none
        share = anchor * np.maximum(1 - 2 / (sheet.answers + 1), 0) * (sheet.checked < 0)
        votes = sheet.matrix(sheet.weight)
        beliefs *= 1 - share[:, None]
        beliefs += (share / np.maximum(votes.sum(axis=1), 1e-9))[:, None] * (votes @ sheet.is_right)
    return _counted(sheet, beliefs * _telling(sheet)[:, None], len(skill.hit))


def _telling(sheet: AnswerMatrix) -> Floats:
    """How far each task can tell a good answer from a bad one. A lone answer needs a check or a prior to do so.

    Were it counted, a worker who merely meets more rare labels than the others would be overruled.
    """
    compared = (sheet.answers > 1) | (sheet.checked >= 0)
    if sheet.prior is None:
        return compared.astype(float)
    chance = softmax(sheet.prior)
    return np.maximum(compared, np.minimum(np.abs(chance - chance.mean(axis=0)).max(axis=1) / TELLING, 1))


def _tally_checked(sheet: AnswerMatrix, cells: int) -> Tally:
    tally = _counted(sheet, (sheet.options == sheet.checked[:, None]).astype(float), cells)
    return replace(tally, tasks=np.zeros(sheet.labels))  # people choose what they check


def _counted(sheet: AnswerMatrix, beliefs: Floats, cells: int) -> Tally:
    tasks = sum_by(sheet.options, beliefs, sheet.labels + 1)
    return Tally(sheet.per_cell(beliefs, cells), sheet.per_cell(beliefs**2, cells), tasks[:-1])


def _outlook(sheet: AnswerMatrix, skill: Skill) -> spammers.Outlook:
    return spammers.outlook(sheet, skill, scores(sheet, skill))
