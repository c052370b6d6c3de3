"""Copiers who have taken over: a group that is large enough becomes the truth, and then seems to make no mistakes.

Seeming experts who stray from the plain vote together are therefore put on trial. The crowd is fitted again with each
such group as one worker. Real experts stay right; copiers turn out wrong, and the others' answers make more sense.
"""

from dataclasses import replace

import numpy as np

from verifuse.crowd import residuals
from verifuse.crowd.answer_matrix import AnswerMatrix, softmax
from verifuse.crowd.confusion import Skill
from verifuse.inference import copying
from verifuse.inference.arrays import Bools, Floats
from verifuse.inference.grouped import group_sum

EXPERT = 0.88
"""The reliability that a suspect seems to have."""
PLAIN = 0.7
"""Against a false truth, honest workers seem to err together, but less strongly than this."""
FALL = 0.12
"""A real expert loses less reliability than this on trial."""
CONVINCING, HARD_TASKS = 8.0, 0.025
"""The log-likelihood by which the trial must explain the others' answers better: in all, and for each of them."""


def overlap(sheet: AnswerMatrix, even: Skill, experts: Bools) -> copying.Overlap:
    """The experts, compared under the beliefs of a skill that trusts all workers alike."""
    beliefs = softmax(sheet.scores(sheet.matrix(sheet.share) @ even.log_chance[sheet.cell], even.frequency))
    beliefs = beliefs * (np.bincount(sheet.task, experts[sheet.worker], len(beliefs)) > 1)[:, None]
    return residuals.overlap(sheet, even, beliefs, experts)


def on_trial(found: copying.CopyLinks, suspects: copying.CopyLinks) -> copying.CopyLinks:
    """The suspects as exact copies, and the links found so far that do not rest on the suspects' being right."""
    found, suspects = found.where(found.strength >= PLAIN), replace(suspects, strength=np.ones(len(suspects.left)))
    both = (found, suspects)
    left, right, strength, shared, met = (
        np.concatenate([getattr(links, name) for links in both])
        for name in ("left", "right", "strength", "shared", "met")
    )
    return copying.CopyLinks(left, right, strength, shared, met, found.voters)


def lead(sheet: AnswerMatrix, before: Skill, trial: Skill, suspects: Bools) -> float:
    """How much better the trial predicts the others' answers from the suspects', beyond what hard tasks would give."""

    def likelihood(skill: Skill, weight: Floats) -> float:
        scores = sheet.scores(sheet.matrix(weight) @ skill.log_chance[sheet.cell], skill.frequency)
        return float(np.logaddexp.reduce(scores, axis=1).sum())

    theirs = sheet.weight * suspects[sheet.worker]
    worse, better = (likelihood(skill, sheet.weight) - likelihood(skill, theirs) for skill in (before, trial))
    others = (sheet.weight - theirs) @ (group_sum(sheet.task, theirs) > 0)
    return better - worse - HARD_TASKS * float(others)
