"""Scores, answers, checks and the network in one model: the prior and the workers' skills are learned in turn."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.crowd.model import CrowdModel, log_likelihood
from verifuse.crowd.residuals import voices
from verifuse.inference.arrays import Floats
from verifuse.inference.grouped import sum_of_others
from verifuse.inference.partitions import Local
from verifuse.pairs.features import CERTAIN, LARGEST, PairFeatures, softplus
from verifuse.pairs.graph import Graph
from verifuse.pairs.prior import Constraints, Prior, learn_prior, shape

PASSES, CROWD_ROUNDS = 4, 2
NETWORK_VOICES, FEW_NEARBY = 3.1, 10
"""Where tasks are hard, the network errs with the workers whose answers it rests on, like this many more of them.
With few answers about the pair's items, it has little to say."""
TO_BASE = 0.65
"""Weakened beliefs fall back towards this share of the average pair's log-odds."""


@dataclass(frozen=True)
class Beliefs:
    log_odds: Floats
    prior: Prior
    crowd: CrowdModel | None = None


def infer(graph: Graph, evidence: PairFeatures, sheet: AnswerMatrix, constraints: Constraints) -> Beliefs:
    """`sheet` has a task for each pair, with the labels 0 and 1."""
    evidence = evidence.plus(shape(graph, constraints))
    certain = np.select([sheet.checked == 1, sheet.checked == 0], [CERTAIN, -CERTAIN])

    def pinned(log_odds: Floats) -> Floats:
        return np.where(certain, certain, log_odds.clip(-LARGEST, LARGEST))

    if not len(sheet.weight):
        prior = learn_prior(graph, evidence, certain, constraints)
        return Beliefs(pinned(prior.log_odds), prior)

    crowd = CrowdModel.start(Local([sheet]), sheet.ballots.votes.shape[1])
    for number in range(PASSES):
        prior = learn_prior(graph, evidence, pinned(_said(crowd)), constraints)
        crowd = replace(crowd, sheets=crowd.sheets.derive(_expecting, prior.log_odds)).learn(CROWD_ROUNDS)
        if number == PASSES - 2:  # late enough for mistakes to show, and with a pass left to profit from it
            crowd = crowd.with_copiers().with_hardness().learn(CROWD_ROUNDS)
    return Beliefs(pinned(_tempered(graph, sheet.answers.astype(float), prior.log_odds, crowd)), prior, crowd)


def _said(crowd: CrowdModel) -> Floats:
    """The log-likelihood ratio of each pair's answers."""
    [chances] = crowd.sheets.gather(log_likelihood, crowd.skill)
    return chances[:, 1] - chances[:, 0]


def _tempered(graph: Graph, answers: Floats, prior: Floats, crowd: CrowdModel) -> Floats:
    """The log-odds after the answers, which are worth fewer than their number where they fail together."""
    [count] = crowd.sheets.gather(voices, crowd.skill)
    base = TO_BASE * logit(np.clip(expit(prior).mean(), 1e-6, 1 - 1e-6))
    near = sum_of_others(graph.ends, answers).sum(axis=0) + np.maximum(answers - 1, 0)
    count = np.maximum(count - 1, 0) + NETWORK_VOICES * near / (near + FEW_NEARBY) * (count > 0)
    return base + (prior + _said(crowd) - base) / (1 + crowd.hardness * count)


def _expecting(sheet: AnswerMatrix, log_odds: Floats) -> AnswerMatrix:
    return replace(sheet, prior=-softplus(np.column_stack([log_odds, -log_odds])))
