"""Greedy correlation clustering: two clusters are joined while the log-odds between their items add up to over 0.

The sum runs over all pairs of their items, also those that were never compared. The cost follows the given pairs.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from verifuse.inference.arrays import TIE, Floats, Ints

FORCED = 1e9
"""Log-odds that outweigh any others but minus infinity, which forbids."""


@dataclass(frozen=True, slots=True)
class _Edge:
    """The given pairs between two clusters."""

    log_odds: float
    pairs: int
    within_source: int

    def __add__(self, other: "_Edge") -> "_Edge":
        return _Edge(self.log_odds + other.log_odds, self.pairs + other.pairs, self.within_source + other.within_source)


class Agglomeration:
    """`uncompared` is the log-odds of two items with no given pair, and `same_source` of two such in one source."""

    def __init__(
        self, left: Ints, right: Ints, log_odds: Floats, source: Ints, *, uncompared: float, same_source: float
    ) -> None:
        self.cluster = np.arange(len(source))
        """Of each item: the number of one of its members."""
        self.weakest_join = np.full(len(source), np.inf)
        """For each item, the least evidence on which one of its clusters was formed."""
        self._uncompared = uncompared
        self._same_source = same_source
        self._edges: defaultdict[int, dict[int, _Edge]] = defaultdict(dict)
        within = (source[left] == source[right]).tolist()
        for one, other, odds, is_within in zip(left.tolist(), right.tolist(), log_odds.tolist(), within, strict=True):
            self._edges[one][other] = self._edges[other][one] = _Edge(odds, 1, is_within)
        self._members = {item: [item] for item in self._edges}
        self._sources = {item: Counter([int(source[item])]) for item in self._edges}

    def join_in_order(self, pairs: Iterable[Sequence[int]]) -> None:
        """Try each of these pairs once. It joins two lone items unless it is forbidden."""
        for pair in pairs:
            one, other = (int(self.cluster[item]) for item in pair)
            if one != other:
                are_lone = len(self._members[one]) == len(self._members[other]) == 1
                if self._evidence(one, other) > (-np.inf if are_lone else 0):
                    self._join(one, other)

    def join_best_first(self) -> None:
        """Always join the two clusters with the most evidence, as in greedy additive edge contraction."""
        pairs = ((one, other) for one, edges in self._edges.items() for other in edges if one < other)
        queue = sorted(self._candidates(pairs))
        while queue:
            queued, one, other = heapq.heappop(queue)
            if other in self._edges[one] and self._evidence(one, other) == -queued:
                for candidate in self._candidates(self._join(one, other)):
                    heapq.heappush(queue, candidate)

    def _candidates(self, pairs: Iterable[tuple[int, int]]) -> list[tuple[float, int, int]]:
        return [(-evidence, min(pair), max(pair)) for pair in pairs if (evidence := self._evidence(*pair)) > TIE]

    def _evidence(self, one: int, other: int) -> float:
        edge = self._edges[one][other]
        fewer, more = sorted((self._sources[one], self._sources[other]), key=len)
        within = sum(count * more[source] for source, count in fewer.items()) - edge.within_source
        across = len(self._members[one]) * len(self._members[other]) - edge.pairs - within
        return edge.log_odds + across * self._uncompared + (within * self._same_source if within else 0)

    def _join(self, one: int, other: int) -> list[tuple[int, int]]:
        """Gives the pairs of clusters whose given pairs have changed."""
        evidence = self._evidence(one, other)
        kept, gone = sorted((one, other), key=lambda cluster: -len(self._edges[cluster]))
        self.cluster[self._members[gone]] = kept
        self._members[kept] += self._members.pop(gone)
        self._sources[kept].update(self._sources.pop(gone))
        members = self._members[kept]
        self.weakest_join[members] = np.minimum(self.weakest_join[members], evidence)
        moved = self._edges.pop(gone)
        for neighbour, edge in moved.items():
            del self._edges[neighbour][gone]
            if neighbour != kept:
                joined = edge + self._edges[kept][neighbour] if neighbour in self._edges[kept] else edge
                self._edges[kept][neighbour] = self._edges[neighbour][kept] = joined
        return [(kept, neighbour) for neighbour in moved if neighbour != kept]
