"""Constraints that the user has declared to hold without exception."""

import heapq
from collections import defaultdict

import numpy as np
from scipy.special import logit

from verifuse.inference.arrays import TIE, Floats
from verifuse.inference.grouped import group_sum
from verifuse.pairs.features import CERTAIN, LARGEST
from verifuse.pairs.graph import Graph

STEPS = 30


def one_to_one(graph: Graph, log_odds: Floats) -> Floats:
    """Belief propagation for a matching. Rivals' chances then add up to at most 1, so two never both pass a half."""
    odds = np.exp(np.clip(log_odds, -LARGEST, LARGEST))
    odds[graph.rivals((log_odds >= CERTAIN).astype(float)).any(axis=0)] = 0
    against = np.zeros(graph.ends.shape)
    for _ in range(STEPS):
        against = (against + np.log1p(graph.rivals(odds * np.exp(-against[::-1])))) / 2
    odds *= np.exp(-against.sum(axis=0))
    chance = odds / (1 + odds)
    chance /= np.maximum((graph.rivals(chance) + chance).max(axis=0), 1)
    return np.where(np.abs(log_odds) >= CERTAIN, log_odds, logit(np.clip(chance, 1e-12, 1 - 1e-12)))


def transitive(graph: Graph, log_odds: Floats, one_each: bool) -> Floats:
    """Make the matches a partition, by joining clusters greedily while the evidence between them is positive.

    A pair that is overruled takes the evidence between the two clusters as its log-odds. With `one_each`, a cluster
    holds one item of a source at most.
    """
    clusters = _Clusters(graph, log_odds, one_each)
    clusters.join_all()
    left, right = clusters.label[graph.ends]
    between = np.unique(np.minimum(left, right) * len(graph.source) + np.maximum(left, right), return_inverse=True)[1]
    apart = -np.minimum(np.abs(group_sum(between, log_odds)), np.abs(log_odds))
    overruled = np.where(left == right, clusters.joined_on[graph.ends].min(axis=0), apart)
    return np.where((log_odds > TIE) == (left == right), log_odds, np.clip(overruled, -LARGEST, LARGEST))


class _Clusters:
    def __init__(self, graph: Graph, log_odds: Floats, one_each: bool) -> None:
        self.label = np.arange(len(graph.source))
        self.joined_on = np.full(len(graph.source), np.inf)
        self.members = {item: [item] for item in range(len(graph.source))}
        self.sources = [{source} if one_each else set() for source in graph.source.tolist()]
        self.between: defaultdict[int, dict[int, float]] = defaultdict(dict)
        # A check outweighs any amount of other evidence.
        weights = np.where(np.abs(log_odds) >= CERTAIN, np.where(log_odds > 0, 1e9, -np.inf), log_odds.round(9))
        pairs = list(zip((-weights).tolist(), *graph.ends.tolist(), strict=True))
        for against, a, b in pairs:
            self.between[a][b] = self.between[b][a] = -against
        self.queue = sorted(pair for pair in pairs if pair[0] < -TIE)

    def join_all(self) -> None:
        while self.queue:
            against, a, b = heapq.heappop(self.queue)
            if self.between[a].get(b) == -against and self.sources[a].isdisjoint(self.sources[b]):
                kept, gone = sorted((a, b), key=lambda cluster: -len(self.between[cluster]))
                self._join(kept, gone, -against)

    def _join(self, kept: int, gone: int, evidence: float) -> None:
        self.label[self.members[gone]] = kept
        self.members[kept] += self.members.pop(gone)
        self.joined_on[self.members[kept]] = np.minimum(self.joined_on[self.members[kept]], evidence)
        self.sources[kept] |= self.sources[gone]
        for other, weight in self.between.pop(gone).items():
            del self.between[other][gone]
            if other != kept:
                total = self.between[kept].get(other, 0) + weight
                self.between[kept][other] = self.between[other][kept] = total
                if total > TIE:
                    heapq.heappush(self.queue, (-total, min(kept, other), max(kept, other)))
