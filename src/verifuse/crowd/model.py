"""The model of a crowd, fitted by EM: each partition of the tasks gives expected counts, and their sums give skills.

The E-step is in `expectation` and the M-step in `confusion`. Between rounds, `copiers` and `collusion` lower the
weights of copied answers, and `difficulty` measures how far the workers' errors correlate.
"""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from verifuse.crowd import collusion, confusion, copiers, difficulty, spammers
from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.crowd.confusion import ConfusionEntries, WorkerSkill
from verifuse.crowd.expectation import checked_counts, expected_counts, log_likelihood
from verifuse.inference.arrays import Floats
from verifuse.inference.copying import CopyLinks
from verifuse.inference.partitions import Partitions, add_up


@dataclass(frozen=True)
class CrowdParameters:
    """Chosen on the label and pair sets of the benchmarks."""

    rounds: int = 5
    """Before copiers are looked for, and again after. Running on to convergence makes real crowds' labels worse."""
    tolerance: float = 0.0025
    """EM stops early when the workers' reliabilities change by less than this, as a root mean square."""
    anchor: float = 0.2
    """Times the error correlation: the share by which workers are judged against the plain vote. Where tasks are hard,
    EM alone takes a mistake that many make for the truth, and rewards those who make it."""
    least_anchor: float = 0.005
    """A smaller one is not worth its time."""
    clear_prior: float = 0.05
    """A task's prior that differs this much from the average one can judge a lone answer."""


PARAMETERS = CrowdParameters()


@dataclass(frozen=True)
class CrowdModel:
    parts: Partitions[AnswerMatrix]
    entries: ConfusionEntries
    skill: WorkerSkill
    first_skill: WorkerSkill
    links: CopyLinks
    error_correlation: float = 0.0
    """Between two workers on one task."""

    @classmethod
    def start(cls, parts: Partitions[AnswerMatrix], workers: int) -> Self:
        """Workers are judged by the checked tasks alone at first, so that a wrong majority cannot vouch for itself."""
        keys = reduce(np.union1d, parts.gather(AnswerMatrix.distinct_keys))
        entries = ConfusionEntries.of(keys, workers, add_up(parts.gather(AnswerMatrix.label_counts)))
        parts = parts.derive(AnswerMatrix.numbered, keys)
        counts = add_up(parts.gather(checked_counts, len(keys)))
        prior = confusion.PARAMETERS
        skill = confusion.estimate(entries, counts, min(prior.concentrations), prior.rarity_effect)
        return cls(parts, entries, skill, skill, CopyLinks.none(workers))

    def learn(self, rounds: int = PARAMETERS.rounds) -> Self:
        """Rounds of EM. The first chooses the prior's concentration."""
        anchor = PARAMETERS.anchor * self.error_correlation
        anchor *= anchor > PARAMETERS.least_anchor
        skill = self.skill
        for number in range(rounds):
            before = skill
            counts = add_up(self.parts.gather(expected_counts, skill, anchor, PARAMETERS.clear_prior))
            skill = confusion.estimate(self.entries, counts, skill.concentration if number else None)
            if np.sqrt(np.mean((skill.reliability - before.reliability) ** 2)) < PARAMETERS.tolerance:
                break
        return replace(self, skill=skill)

    def with_copiers(self) -> Self:
        """Find the copiers, and let each group count as about one worker."""
        crowd = self._discounting(copiers.find_copiers(self.parts, self.skill))
        suspects = collusion.suspects(crowd.parts, crowd.first_skill, crowd.skill, crowd.links)
        if not len(suspects):
            return crowd
        second = replace(crowd, skill=crowd.first_skill)._discounting(collusion.second_links(crowd.links, suspects))
        second = second.learn(collusion.PARAMETERS.rounds)
        if not collusion.is_confirmed(second.parts, crowd.skill, second.skill, suspects.groups() > 0):
            return crowd
        return second._discounting(copiers.find_copiers(second.parts, second.skill))

    def with_difficulty(self) -> Self:
        products = add_up(self.parts.gather(difficulty.residual_products, self.skill))
        return replace(self, error_correlation=products.correlation)

    def log_likelihood(self) -> Floats:
        """Tasks by options: the log-probability of the answers. For a crowd that fits on one machine."""
        return np.concatenate(self.parts.gather(log_likelihood, self.skill))

    def spam_test(self) -> spammers.SpamTest:
        left_out = add_up(self.parts.gather(spammers.left_out_beliefs, self.skill))
        return spammers.spam_test(self.entries, self.skill, left_out)

    def _discounting(self, links: CopyLinks) -> Self:
        if not len(links) and not len(self.links):
            return replace(self, links=links)
        return replace(self, links=links, parts=self.parts.derive(copiers.discounted, links))
