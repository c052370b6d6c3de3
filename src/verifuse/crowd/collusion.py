"""Collusion: a group of copiers that is large enough becomes the truth, and then seems to make no mistakes.

Seeming experts who depart from the plain vote together are suspects. A second model is fitted, with each such group
as one worker. Real experts stay right under it; copiers turn out wrong. It is taken if also

    log P(others' answers | suspects' answers)

is clearly higher under it than under the first.
"""

from dataclasses import dataclass, replace

import numpy as np

from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.crowd.confusion import WorkerSkill
from verifuse.crowd.copiers import find_copiers
from verifuse.crowd.expectation import log_joint
from verifuse.inference.arrays import Bools, Floats
from verifuse.inference.copying import CopyLinks
from verifuse.inference.grouped import group_sum
from verifuse.inference.partitions import Partitions


@dataclass(frozen=True)
class CollusionParameters:
    """Chosen on simulated crowds and on the label sets of the benchmarks."""

    expert: float = 0.88
    """The reliability that a suspect seems to have."""
    plain_copy: float = 0.7
    """Against a false truth, honest workers seem to err together, but with a lower correlation than this."""
    fall: float = 0.12
    """A real expert loses less reliability than this under the second model."""
    margin: float = 8.0
    """The log-likelihood by which the second model must lead."""
    margin_per_answer: float = 0.025
    """Its further lead for each of the others' answers, since hard tasks alone give it a little."""
    rounds: int = 15
    """Of EM, for the second model."""


PARAMETERS = CollusionParameters()


def suspects(parts: Partitions[AnswerMatrix], first: WorkerSkill, fitted: WorkerSkill, known: CopyLinks) -> CopyLinks:
    """Links between seeming experts under the `first` skill, which trusts all alike, beyond the `known` groups."""
    found = find_copiers(parts, first, among=fitted.reliability >= PARAMETERS.expert)
    group = known.groups()
    return found.where((group[found.left] == 0) | (group[found.left] != group[found.right]))


def second_links(known: CopyLinks, suspected: CopyLinks) -> CopyLinks:
    """The suspects as exact copies, and the known links that do not rest on the suspects' being right."""
    exact = replace(suspected, strength=np.ones(len(suspected)))
    return known.joined([known.where(known.strength >= PARAMETERS.plain_copy), exact])


def is_confirmed(parts: Partitions[AnswerMatrix], fitted: WorkerSkill, second: WorkerSkill, suspect: Bools) -> bool:
    has_fallen = fitted.reliability - second.reliability > PARAMETERS.fall
    return bool((has_fallen & suspect).any()) and sum(parts.gather(_lead, fitted, second, suspect)) > PARAMETERS.margin


def _lead(answers: AnswerMatrix, fitted: WorkerSkill, second: WorkerSkill, suspect: Bools) -> float:
    theirs = answers.weight * suspect[answers.worker]

    def log_evidence(skill: WorkerSkill, weight: Floats) -> float:
        return float(np.logaddexp.reduce(log_joint(answers, skill, weight), axis=1).sum())

    def conditional(skill: WorkerSkill) -> float:
        return log_evidence(skill, answers.weight) - log_evidence(skill, theirs)

    other_answers = (answers.weight - theirs) @ (group_sum(answers.task, theirs) > 0)
    return conditional(second) - conditional(fitted) - PARAMETERS.margin_per_answer * float(other_answers)
