"""From scored pairs to groups, with a confidence for each record. Each connected component is resolved by itself."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from verifuse.inference.arrays import Floats, Ints
from verifuse.linkage.clustering import NO_PAIRS, LinkConstraints, cluster
from verifuse.linkage.confidence import record_confidence
from verifuse.linkage.model import LinkModel
from verifuse.linkage.neighbours import FLOOR, ScoredPairs, among_neighbours

CERTAIN = 15.0
"""The log-odds of a pair that is checked, or that an identifier decides."""
SETTLED = 3.0
"""Workers' answers that leave a pair with more log-odds than this, for or against, bind the groups as a check does."""


@dataclass(frozen=True)
class AnsweredPairs:
    """Some of the scored pairs, with what people said."""

    places: Ints
    log_odds: Floats
    """With the answers."""
    log_ratio: Floats
    """The log-likelihood ratio of the answers alone."""

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, np.int64), np.zeros(0), np.zeros(0))


@dataclass(frozen=True)
class Resolution:
    pairs: ScoredPairs
    """Those that are not out of the question, as judged among their neighbours."""
    places: Ints
    """Where they stand among the given pairs."""
    group: Ints
    """For each record, the lowest number in its group."""
    confidence: Floats


def judge_pairs(
    scored: ScoredPairs, source: Ints, model: LinkModel, constraints: LinkConstraints, answered: AnsweredPairs
) -> tuple[ScoredPairs, Ints]:
    """The possible and the answered pairs with their final log-odds, and their places among the scored ones."""
    known = np.full(len(scored), np.nan, np.float32)
    for labels in constraints.labels:
        known[(labels[scored.left] == labels[scored.right]) & (labels[scored.left] >= 0)] = CERTAIN
    known[answered.places] = answered.log_odds
    own = np.where(np.isnan(known), scored.log_odds, np.maximum(known, FLOOR))
    by_workers = np.abs(answered.log_odds) < CERTAIN
    unsure = answered.places[by_workers]
    own[unsure] = np.maximum(scored.log_odds[unsure] + answered.log_ratio[by_workers], FLOOR)
    places = np.flatnonzero(own >= FLOOR)
    places = places[~constraints.forbid(scored.left[places], scored.right[places])]
    possible = ScoredPairs(scored.left, scored.right, own).take(places)
    judged = among_neighbours(possible, source, model.statistics.partnered, model.coefficients).log_odds
    log_odds = np.where(np.isnan(known[places]), judged.clip(-CERTAIN, CERTAIN - 1), known[places])
    return ScoredPairs(possible.left, possible.right, log_odds), places


def resolve(
    scored: ScoredPairs, source: Ints, model: LinkModel, constraints: LinkConstraints, answered: AnsweredPairs
) -> Resolution:
    pairs, places = judge_pairs(scored, source, model, constraints, answered)
    ends = scored.take(answered.places).ends
    together = np.hstack([NO_PAIRS, constraints.together, ends[:, answered.log_odds > SETTLED]])
    apart = np.hstack([NO_PAIRS, constraints.apart, ends[:, answered.log_odds < -SETTLED]])
    group = cluster(pairs, LinkConstraints(together, apart, constraints.labels, constraints.exclusive), model.threshold)

    confidence = record_confidence(pairs, group, model.coefficients)
    certain = np.hstack([constraints.together, ends[:, answered.log_odds >= CERTAIN]])
    confidence[certain[:, group[certain[0]] == group[certain[1]]]] = 1
    return Resolution(pairs, places, group, confidence)
