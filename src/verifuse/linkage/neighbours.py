"""A pair's probability among its neighbours (collective entity resolution; Bhattacharya and Getoor, 2007).

A second logistic model takes the pair's own log-odds, the paths through third records that close or stay open, and,
between two sources, how the pair stands against its rivals. Duplicates within a source are no rivals of each other.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from verifuse.inference.arrays import Bools, Floats, Ints, components, expit
from verifuse.inference.competition import rival_penalty
from verifuse.inference.partitions import map_slices, side_by_side
from verifuse.linkage.coefficients import Coefficients, linear

FLOOR = -7.0
"""Pairs with lower log-odds of their own are dropped before this step."""
CEILING = 12.0
"""Higher ones count as no higher, except against a rival."""
TIED = -0.05
"""The most for a pair that a rival equals, unless a third record speaks for it."""
PLAUSIBLE = 0.05
"""Less probable pairs make no paths."""
WIDEST_MARGIN = 6.0


@dataclass(frozen=True)
class ScoredPairs:
    """Distinct pairs of records with `left < right`."""

    left: Ints
    right: Ints
    log_odds: Floats

    def __len__(self) -> int:
        return len(self.left)

    def take(self, pairs: Ints | Bools) -> "ScoredPairs":
        return ScoredPairs(self.left[pairs], self.right[pairs], self.log_odds[pairs])

    @property
    def ends(self) -> Ints:
        return np.array([self.left, self.right])

    @property
    def probability(self) -> Floats:
        return expit(self.log_odds)


def among_neighbours(pairs: ScoredPairs, source: Ints, partnered: Floats, coefficients: Coefficients) -> ScoredPairs:
    """`partnered` is that of `MatchStatistics`. The result for a connected component depends on no other."""
    within, within_features, across_features = neighbour_features(pairs, source, partnered, coefficients)
    across = linear(coefficients.across, across_features)
    is_tied = (across_features["lead, smaller"] == 0) & (across_features["lag, larger"] == 0)
    is_tied &= across_features["closing paths"] < np.log(1.5)
    log_odds = np.empty(len(pairs), np.float32)
    log_odds[within] = linear(coefficients.within, within_features)
    log_odds[~within] = np.where(is_tied, np.minimum(across, TIED), across)
    return ScoredPairs(pairs.left, pairs.right, log_odds)


def neighbour_features(
    pairs: ScoredPairs, source: Ints, partnered: Floats, coefficients: Coefficients
) -> tuple[Bools, dict[str, Floats], dict[str, Floats]]:
    """Which pairs lie within a source, the features of those, and the features of the others."""
    within = source[pairs.left] == source[pairs.right]
    shared = {"own log-odds": pairs.log_odds.clip(None, CEILING), **_paths(pairs, len(source))}
    inside = pairs.take(within)
    within_features = {name: values[within] for name, values in shared.items()}
    within_features |= _margins(inside.ends, inside.log_odds.clip(None, CEILING))

    duplicates = inside.take(linear(coefficients.within, within_features) > 0)
    entity = components(duplicates.left, duplicates.right, len(source))
    across_features = {name: values[~within] for name, values in shared.items()}
    return within, within_features, across_features | _rivals(pairs.take(~within), entity, source, partnered)


def _paths(pairs: ScoredPairs, size: int) -> dict[str, Floats]:
    """The expected numbers of records that match both ends, and that match one end only."""
    chance = pairs.probability
    chance = np.where(chance > PLAUSIBLE, chance, 0)
    edges = np.flatnonzero(chance)
    ends = pairs.ends[:, edges]
    graph = sparse.csr_array((np.tile(chance[edges], 2), (ends.ravel(), ends[::-1].ravel())), (size, size))
    others = (graph.sum(axis=1)[pairs.ends] - chance).clip(0)
    closing = np.zeros(len(pairs), np.float32)
    possible = np.flatnonzero(others.min(axis=0) > PLAUSIBLE / 2)

    def close(some: slice) -> None:
        chunk = possible[some]
        closing[chunk] = (graph[pairs.left[chunk]] * graph[pairs.right[chunk]]).sum(axis=1)

    map_slices(close, len(possible), 100_000)
    return {
        "closing paths": np.log1p(closing),
        **_both_ends(
            "crowd", np.log1p((np.bincount(pairs.ends.ravel(), minlength=size)[pairs.ends] - 1 - closing).clip(0))
        ),
        **_both_ends("open paths", np.log1p((others - closing).clip(0))),
        **_both_ends("share of paths that close", closing / (others + 0.5)),
    }


def _rivals(pairs: ScoredPairs, entity: Ints, source: Ints, partnered: Floats) -> dict[str, Floats]:
    """All pairs between two sets of duplicates are one bundle, which competes with the log-odds of its best pair."""
    ends = entity[pairs.ends].astype(np.int64)
    bundles, bundle = np.unique(ends[0] << 32 | ends[1], return_inverse=True)
    log_odds = _highest(bundle, pairs.log_odds)[: len(bundles)]
    ends = np.array([bundles >> 32, bundles & 0xFFFFFFFF])
    slots = np.unique(ends * len(partnered) + source[ends[::-1]], return_inverse=True)[1].reshape(ends.shape)
    margins, penalty = side_by_side(lambda: _margins(slots, log_odds), lambda: _penalty(slots, log_odds), len(bundles))
    rate = np.maximum(partnered, partnered.T)[source[ends[0]], source[ends[1]]].clip(0.02, 0.98)
    features = {
        "rivals": penalty,
        **margins,
        "lead where most have a partner": np.minimum(margins["lead, smaller"], 2) * -np.log1p(-rate),
    }
    by_pair = {name: values[bundle] for name, values in features.items()}
    return by_pair | {"behind a duplicate": np.minimum(log_odds[bundle] - pairs.log_odds, WIDEST_MARGIN)}


def _penalty(slots: Ints, log_odds: Floats) -> Floats:
    """What each pair loses to its rivals. Most have none."""
    contested = np.flatnonzero((np.bincount(slots.ravel())[slots] > 1).any(axis=0))
    penalty = np.zeros(len(log_odds))
    penalty[contested] = rival_penalty(slots[:, contested], np.exp(log_odds[contested].astype(float)), steps=4)
    return penalty


def _margins(slots: Ints, log_odds: Floats) -> dict[str, Floats]:
    """How far each pair is ahead of the next best at each of its ends, or behind the best."""
    best = _highest(slots, log_odds)[slots]
    is_best = log_odds == best
    has_tie = np.bincount(slots[is_best], minlength=int(slots.max(initial=0)) + 1)[slots] > 1
    second = _highest(slots, np.where(is_best & ~has_tie, FLOOR, log_odds))[slots]
    margin = (log_odds - np.where(is_best, second, best)).clip(-WIDEST_MARGIN, WIDEST_MARGIN)
    return _both_ends("lead", margin.clip(0)) | _both_ends("lag", -margin.clip(None, 0))


def _highest(group: Ints, log_odds: Floats) -> Floats:
    highest = np.full(int(group.max(initial=0)) + 1, FLOOR, np.float32)
    np.maximum.at(highest, group.ravel(), np.broadcast_to(log_odds, group.shape).astype(np.float32).ravel())
    return highest


def _both_ends(name: str, values: Floats) -> dict[str, Floats]:
    return {f"{name}, smaller": np.minimum(*values), f"{name}, larger": np.maximum(*values)}
