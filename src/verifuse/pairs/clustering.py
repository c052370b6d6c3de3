"""From decided pairs to groups by the correlation clustering of `agglomeration`, which forms no long chains."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Floats, Ints, components, logit, run_starts
from verifuse.pairs.agglomeration import FORCED, Agglomeration


@dataclass(frozen=True)
class ClusteringParameters:
    """Chosen on the merge sets of the benchmarks."""

    largest_log_odds: float = 5.0
    """One pair counts no more than this when two groups are weighed."""
    uncompared: float = -1.0
    """The log-odds that count for two items that were never candidates."""


PARAMETERS = ClusteringParameters()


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
    part = components(left[joins], right[joins], len(source))
    # A part in which every two items are joined is a group as it is. The others are taken pair by pair.
    members = np.bincount(part)
    is_clique = np.bincount(part[left[joins]], minlength=len(members)) >= members * (members - 1) // 2
    inside = np.flatnonzero((part[left] == part[right]) & ~is_clique[part[left]])
    inside = inside[np.argsort(-probability[inside].round(9), kind="stable")]
    left, right, probability, joins = left[inside], right[inside], probability[inside], joins[inside]

    log_odds = logit(probability).clip(-PARAMETERS.largest_log_odds, PARAMETERS.largest_log_odds)
    log_odds = np.select([probability == 0, probability == 1], [-np.inf, FORCED], log_odds)
    clusters = Agglomeration(left, right, log_odds, source, uncompared=PARAMETERS.uncompared, same_source=same_source)
    clusters.join_in_order(zip(left[joins], right[joins], strict=True))
    _, lowest, cluster = np.unique(clusters.cluster, return_index=True, return_inverse=True)
    return np.where(is_clique[part], part, lowest[cluster])


def confidence(left: Ints, right: Ints, probability: Floats, groups: Ints) -> Floats:
    """The chance that each item is rightly placed: the odds of its group against its best rival and against none."""
    odds = probability / np.maximum(1 - probability, 1e-12)
    is_inside = groups[left] == groups[right]
    best = np.zeros((2, len(groups)))
    for ends in (left, right):
        np.maximum.at(best, (is_inside.astype(int), ends), odds)
    outside, inside = best
    is_grouped = np.bincount(groups)[groups] > 1
    return np.where(is_grouped, inside, 1) / (1 + outside + inside)


def extend_labels(given: pl.Series, group: Ints, source: Ints) -> pl.Series:
    """Give each item that the user did not place the label of its inferred group, unless its source has that."""
    items = pl.DataFrame({"given": given, "group": group, "source": source})
    items = items.with_columns(label=pl.coalesce("given", pl.col("given").min().over("group")))
    return items.select(pl.coalesce("given", pl.when(pl.len().over("source", "label") == 1).then("label"))).to_series()
