"""From pairs to groups by average linkage: two groups join while the pairs between them are likely on average.

Unlike `pairs.clustering`, it joins all mutual nearest neighbours at once, for speed, and allows for the pairs that
blocking leaves out of a large group.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from verifuse.inference.arrays import Bools, Floats, Ints, components, run_starts
from verifuse.inference.grouped import sum_by
from verifuse.linkage.neighbours import ScoredPairs
from verifuse.linkage.text import mix


@dataclass(frozen=True)
class LinkageParameters:
    """Chosen on the sets of `benchmarks/linking.py`."""

    sure: float = 0.99
    """Pairs this probable are joined first, unless that breaks a constraint."""
    unscored: float = 0.3
    """A pair that has no score counts as this share of a pair with probability 0."""
    most_unscored: float = 2.0
    """No more of those count than this many for each record of the smaller group."""
    counted_members: int = 20
    """Nor do more members of that group count, since blocking lets each record meet only so many."""
    large: int = 50
    """A group of this size takes in any number of groups in one round."""


PARAMETERS = LinkageParameters()
FORCED = 1e12
"""What a pair with infinite log-odds adds to a sum of probabilities, so that it is joined before any other."""
NO_PAIRS = np.zeros((2, 0), np.int64)


@dataclass(frozen=True)
class LinkConstraints:
    together: Ints
    """Two rows, with the ends of the pairs that must be in one group."""
    apart: Ints
    """The same for those that must not."""
    labels: Ints
    """Rows of a number for each record, or -1. Records that have different numbers in a row stay apart."""
    exclusive: Ints
    """Each record's source if that has no duplicates, or else -1."""

    @classmethod
    def none(cls, size: int) -> Self:
        return cls(NO_PAIRS, NO_PAIRS, np.zeros((0, size), np.int64), np.full(size, -1))

    def forbid(self, left: Ints, right: Ints) -> Bools:
        """Whether the labels or the source of each pair keep it apart."""
        one, other = self.labels[:, left], self.labels[:, right]
        labelled_apart = ((one != other) & (one >= 0) & (other >= 0)).any(axis=0)
        return labelled_apart | ((self.exclusive[left] >= 0) & (self.exclusive[left] == self.exclusive[right]))

    def broken(self, group: Ints) -> Bools:
        """For each group's number, whether it holds records that must stay apart."""
        broken = np.zeros(len(group), bool)
        one, other = group[self.apart]
        broken[one[one == other]] = True
        for labels in self.labels:
            labelled = np.flatnonzero(labels >= 0)
            some_label = np.zeros(len(group), labels.dtype)
            some_label[group[labelled]] = labels[labelled]
            broken[group[labelled[some_label[group[labelled]] != labels[labelled]]]] = True
        bound = np.flatnonzero(self.exclusive >= 0)
        places = np.sort(group[bound].astype(np.int64) << 32 | self.exclusive[bound])
        broken[places[~run_starts(places)] >> 32] = True
        return broken


@dataclass(frozen=True)
class ClusterEdges:
    """The pairs of groups that have scored pairs between them."""

    ends: Ints
    total: Floats
    """The sum of those pairs' probabilities."""
    scored: Floats

    @classmethod
    def of(cls, pairs: ScoredPairs) -> Self:
        total = np.where(np.isposinf(pairs.log_odds), FORCED, pairs.probability.astype(float))
        return cls(pairs.ends, total, np.ones(len(pairs)))

    def contracted(self, group: Ints) -> Self:
        one, other = group[self.ends].astype(np.int64)
        between = np.flatnonzero(one != other)
        codes = np.minimum(one, other)[between] << 32 | np.maximum(one, other)[between]
        codes, place = np.unique(codes, return_inverse=True)
        ends = np.array([codes >> 32, codes & 0xFFFFFFFF])
        return type(self)(ends, sum_by(place, self.total[between]), sum_by(place, self.scored[between]))

    def take(self, chosen: Ints | Bools) -> Self:
        return type(self)(self.ends[:, chosen], self.total[chosen], self.scored[chosen])

    def linkage(self, sizes: Ints) -> Floats:
        return average_linkage(self.total, self.scored, sizes[self.ends[0]], sizes[self.ends[1]])


def average_linkage(total: Floats, scored: Floats, size: Ints, other_size: Ints) -> Floats:
    """The chance that two groups are one, from the sum of the probabilities of the `scored` pairs between them."""
    smaller = np.minimum(size, other_size).clip(max=PARAMETERS.counted_members)
    unscored = np.minimum(size * other_size - scored, PARAMETERS.most_unscored * smaller)
    return total / (scored + PARAMETERS.unscored * unscored)


def connected(ends: Ints, size: int) -> Ints:
    """`components`, for edges given as two rows."""
    return components(ends[0], ends[1], size)


def cluster(pairs: ScoredPairs, constraints: LinkConstraints, threshold: float) -> Ints:
    """For each record, the lowest number in its group.

    The pairs that must be together are joined last, so that such a pair joins two whole groups. Only where that would
    break a constraint are they joined first.
    """
    size = len(constraints.exclusive)
    group = _agglomerate(pairs, np.arange(size), constraints, threshold)
    if not constraints.together.size:
        return group
    group = connected(group[constraints.together], size)[group]
    again = constraints.broken(group)[group]
    if not again.any():
        return group
    start = connected(constraints.together, size)
    start = np.where(constraints.broken(start)[start], np.arange(size), start)
    left, right = np.hstack([pairs.ends, constraints.together])
    forced = ScoredPairs(left, right, np.append(pairs.log_odds, np.full(constraints.together.shape[1], np.inf)))
    redone = _agglomerate(forced.take(again[left] & again[right]), start, constraints, threshold)
    return np.where(again, redone, group)


def _agglomerate(pairs: ScoredPairs, start: Ints, constraints: LinkConstraints, threshold: float) -> Ints:
    size = len(start)
    chance = pairs.probability
    sure = connected(start[pairs.ends[:, chance > max(PARAMETERS.sure, threshold)]], size)[start]
    group = np.where(constraints.broken(sure)[sure], start, sure)
    reach = connected(group[pairs.ends[:, chance > threshold]], size)[group]
    edges = ClusterEdges.of(pairs).take(reach[pairs.left] == reach[pairs.right]).contracted(group)

    # The rounds work on the groups that can still join, numbered anew.
    members = np.flatnonzero(np.isin(group, edges.ends))
    numbers = np.unique(group[members])
    local: Ints = np.searchsorted(numbers, group[members])
    edges = ClusterEdges(np.searchsorted(numbers, edges.ends), edges.total, edges.scored)
    is_bound = constraints.broken(reach)[reach[numbers]]
    while len(chosen := _nearest(edges, np.bincount(local, minlength=len(numbers)), is_bound, threshold)):
        merged = connected(edges.ends[:, chosen], len(numbers))
        if is_bound.any():
            group[members] = numbers[merged[local]]
            refused = chosen[constraints.broken(group)[numbers[merged[edges.ends[0, chosen]]]]]
            merged[edges.ends[:, refused]] = edges.ends[:, refused]
            edges.total[refused] = -np.inf
        local = merged[local]
        edges = edges.contracted(merged)
    group[members] = numbers[local]
    return group


def _nearest(edges: ClusterEdges, sizes: Ints, is_bound: Bools, threshold: float) -> Ints:
    """The edges to contract: between groups that are each other's nearest, or from a group to a large nearest one."""
    linkage = edges.linkage(sizes)
    likely = np.flatnonzero(linkage > threshold)
    ends = edges.ends[:, likely]
    tie_break = mix((ends[0] << 32 | ends[1]).astype(np.uint64))
    rank = np.empty(len(likely), np.int64)
    rank[np.lexsort((tie_break, linkage[likely].round(6)))] = np.arange(len(likely))
    best = np.zeros(len(sizes), np.int64)
    np.maximum.at(best, ends.ravel(), np.tile(rank, 2))
    is_nearest = best[ends] == rank
    is_large = (sizes[ends] >= PARAMETERS.large) & ~is_bound[ends]
    return likely[is_nearest.all(axis=0) | (is_nearest & ~is_large & is_large[::-1]).any(axis=0)]
