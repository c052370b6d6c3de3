"""From decided pairs to groups, without the chains that join unrelated things."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import logit

from verifuse.inference.arrays import Bools, Floats, Ints, components, run_starts

LOUDEST = 5.0
"""One pair's log-odds count no more than this when two groups are weighed."""
UNCOMPARED = -1.0
"""The log-odds that count for two items that were never candidates."""


def union(size: int, *pairs: Sequence[Ints]) -> tuple[Ints, Ints]:
    """These lists of left and right ends as one: each pair once, with its lower end first, in order."""
    ends = np.hstack(pairs).astype(np.int64)
    codes = np.sort(ends.min(axis=0) * size + ends.max(axis=0))
    return np.divmod(codes[run_starts(codes)], size)


def group(left: Ints, right: Ints, probability: Floats, joins: Bools, source: Ints, *, same_source: float) -> Ints:
    """Give each item the lowest number in its group.

    Pairs that `joins` marks are taken likeliest first. One joins two groups if the pairs between them are in favour
    on the whole; `same_source` is the log-odds for two items of one source that were never candidates. A pair of
    probability 0 keeps its groups apart, and one of 1 joins them unless that, or `same_source`, forbids it.
    """
    size = len(source)
    part = components(left[joins], right[joins], size)
    members = np.bincount(part)
    # A part in which every two items are joined is a group as it is. The others are taken pair by pair.
    tangled = np.bincount(part[left[joins]], minlength=len(members)) < members * (members - 1) // 2
    groups = np.where(tangled[part], np.arange(size), part)

    inside = np.flatnonzero((part[left] == part[right]) & tangled[part[left]])
    inside = inside[np.argsort(-probability[inside].round(9), kind="stable")]
    odds = np.clip(logit(np.clip(probability[inside], 1e-9, 1 - 1e-9)), -LOUDEST, LOUDEST)
    odds[probability[inside] == 0], odds[probability[inside] == 1] = -np.inf, 1e9
    pairs = list(zip(left[inside].tolist(), right[inside].tolist(), strict=True))
    for cluster in _agglomerate(pairs, odds.tolist(), joins[inside].tolist(), source.tolist(), same_source):
        groups[cluster] = min(cluster)
    return groups


def _agglomerate(
    pairs: list[tuple[int, int]], odds: list[float], joins: list[bool], source: list[int], same_source: float
) -> list[list[int]]:
    known: dict[int, dict[int, float]] = defaultdict(dict)
    for (one, other), value in zip(pairs, odds, strict=True):
        known[one][other] = known[other][one] = value
    cluster = {item: [item] for item in known}
    refused = set()
    for (one, other), join in zip(pairs, joins, strict=True):
        big, small = sorted((cluster[one], cluster[other]), key=len, reverse=True)
        state = big[0], len(big), small[0], len(small)
        if not join or big is small or state in refused:
            continue
        votes = (known[a].get(b, same_source if source[a] == source[b] else UNCOMPARED) for a in small for b in big)
        if sum(votes) > (0 if len(big) > 1 else -np.inf):
            big += small
            cluster.update(dict.fromkeys(small, big))
        else:
            refused.add(state)
    return [members for item, members in cluster.items() if members[0] == item]


def confidence(left: Ints, right: Ints, probability: Floats, groups: Ints) -> Floats:
    """The chance that each item is rightly placed: the odds of its group against its best rival and against none."""
    inside, odds = groups[left] == groups[right], probability / np.maximum(1 - probability, 1e-12)
    best = np.zeros((2, len(groups)))
    for ends in (left, right):
        np.maximum.at(best, (inside.astype(int), ends), odds)
    return np.where(np.bincount(groups)[groups] > 1, best[1], 1) / (1 + best.sum(axis=0))


def extend_labels(given: pl.Series, group: Ints, source: Ints) -> pl.Series:
    """Give each item that the user did not place the label of its inferred group, unless its source has that."""
    items = pl.DataFrame({"given": given, "group": group, "source": source})
    items = items.with_columns(label=pl.coalesce("given", pl.col("given").min().over("group")))
    return items.select(pl.coalesce("given", pl.when(pl.len().over("source", "label") == 1).then("label"))).to_series()


impose = extend_labels  # former name
