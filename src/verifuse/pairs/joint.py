"""Scores, answers, checks and the network in one model: the prior and the workers' skills are learned in turn.

    log-odds of a pair = b + (prior + log-likelihood ratio of its answers - b) / (1 + rho * n)

The divisor is the design effect of `crowd.difficulty`, and b the log-odds that weakened beliefs fall back to.
"""

from dataclasses import dataclass, replace

import numpy as np

from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.crowd.difficulty import effective_workers
from verifuse.crowd.model import CrowdModel
from verifuse.crowd.priors import with_log_odds
from verifuse.inference.arrays import Floats, expit, logit
from verifuse.inference.grouped import sum_of_others
from verifuse.inference.partitions import Local
from verifuse.pairs.features import CERTAIN, LARGEST, PairFeatures
from verifuse.pairs.graph import Graph
from verifuse.pairs.prior import Constraints, NetworkPrior, learn_prior, structural_terms


@dataclass(frozen=True)
class JointPairParameters:
    """Chosen on the pair sets of the benchmarks; the last three for calibration there."""

    passes: int = 4
    crowd_rounds: int = 2
    """Of EM over the workers, in each pass."""
    network_workers: float = 3.1
    """What the network adds to n: where tasks are hard, it errs with the workers on whose answers it rests."""
    nearby_answers: float = 10.0
    """With this many answers about the pair's items, the network adds half of that."""
    fallback: float = 0.65
    """b, as a share of the average pair's log-odds."""


PARAMETERS = JointPairParameters()


@dataclass(frozen=True)
class PairPosterior:
    log_odds: Floats
    prior: NetworkPrior
    crowd: CrowdModel | None = None


def infer(graph: Graph, features: PairFeatures, answers: AnswerMatrix, constraints: Constraints) -> PairPosterior:
    """`answers` has a task for each pair, with the labels 0 and 1."""
    features = features.plus(structural_terms(graph, constraints))
    certain = np.select([answers.checked == 1, answers.checked == 0], [CERTAIN, -CERTAIN])

    def pinned(log_odds: Floats) -> Floats:
        return np.where(certain, certain, log_odds.clip(-LARGEST, LARGEST))

    if not len(answers.weight):
        prior = learn_prior(graph, features, certain, constraints)
        return PairPosterior(pinned(prior.log_odds), prior)

    crowd = CrowdModel.start(Local([answers]), answers.workers)
    for number in range(PARAMETERS.passes):
        prior = learn_prior(graph, features, pinned(_log_ratio(crowd)), constraints)
        crowd = replace(crowd, parts=crowd.parts.derive(with_log_odds, prior.log_odds)).learn(PARAMETERS.crowd_rounds)
        if number == PARAMETERS.passes - 2:  # late enough for mistakes to show, and with a pass left to profit from it
            crowd = crowd.with_copiers().with_difficulty().learn(PARAMETERS.crowd_rounds)
    return PairPosterior(pinned(_tempered(graph, answers.answers.astype(float), prior.log_odds, crowd)), prior, crowd)


def _log_ratio(crowd: CrowdModel) -> Floats:
    """The log-likelihood ratio of each pair's answers."""
    no, yes = crowd.log_likelihood().T
    return yes - no


def _tempered(graph: Graph, answers: Floats, prior: Floats, crowd: CrowdModel) -> Floats:
    """The formula at the top."""
    [workers] = crowd.parts.gather(effective_workers, crowd.skill)
    nearby = sum_of_others(graph.ends, answers).sum(axis=0) + np.maximum(answers - 1, 0)
    network = PARAMETERS.network_workers * nearby / (nearby + PARAMETERS.nearby_answers) * (workers > 0)
    design_effect = 1 + crowd.error_correlation * (np.maximum(workers - 1, 0) + network)
    fallback = PARAMETERS.fallback * logit(np.clip(expit(prior).mean(), 1e-6, 1 - 1e-6))
    return fallback + (prior + _log_ratio(crowd) - fallback) / design_effect
