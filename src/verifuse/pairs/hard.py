"""Constraints that the user has declared to hold without exception."""

import numpy as np

from verifuse.inference.arrays import TIE, Floats, logit
from verifuse.inference.competition import rival_penalty
from verifuse.inference.grouped import group_sum
from verifuse.pairs.agglomeration import FORCED, Agglomeration
from verifuse.pairs.features import CERTAIN, LARGEST
from verifuse.pairs.graph import Graph

STEPS = 30
"""Of belief propagation."""


def one_to_one(graph: Graph, log_odds: Floats) -> Floats:
    """The log-odds in a matching. Rivals' probabilities add up to at most 1, so two never both pass a half."""
    odds = np.exp(np.clip(log_odds, -LARGEST, LARGEST))
    has_checked_rival = graph.rivals((log_odds >= CERTAIN).astype(float)).any(axis=0)
    odds[has_checked_rival] = 0
    odds[graph.contested] *= np.exp(-rival_penalty(graph.slots[:, graph.contested], odds[graph.contested], STEPS))
    chance = odds / (1 + odds)
    fuller_slot = (graph.rivals(chance) + chance).max(axis=0)  # over 1 only where cycles make the messages inexact
    chance /= np.maximum(fuller_slot, 1)
    return np.where(np.abs(log_odds) >= CERTAIN, log_odds, logit(np.clip(chance, 1e-12, 1 - 1e-12)))


def transitive(graph: Graph, log_odds: Floats, one_each: bool) -> Floats:
    """Make the matches a partition. With `one_each`, a cluster holds one item of a source at most.

    A pair that is overruled takes the evidence between the two clusters as its log-odds.
    """
    weights = np.select([log_odds >= CERTAIN, log_odds <= -CERTAIN], [FORCED, -np.inf], log_odds.round(9))
    if one_each:
        weights[~graph.contested] = -np.inf
    same_source = -np.inf if one_each else 0
    clusters = Agglomeration(graph.ends[0], graph.ends[1], weights, graph.source, uncompared=0, same_source=same_source)
    clusters.join_best_first()

    low, high = np.sort(clusters.cluster[graph.ends], axis=0)
    between = np.unique(low * graph.items + high, return_inverse=True)[1]
    apart = -np.minimum(np.abs(group_sum(between, log_odds)), np.abs(log_odds))
    together = clusters.weakest_join[graph.ends].min(axis=0)
    is_overruled = (log_odds > TIE) != (low == high)
    return np.where(is_overruled, np.clip(np.where(low == high, together, apart), -LARGEST, LARGEST), log_odds)
