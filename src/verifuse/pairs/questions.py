"""Choosing pairs to ask about, so that no answer follows from the others."""

import numpy as np
import polars as pl

from verifuse.feedback import PAIR
from verifuse.inference.arrays import Bools, Ints, components
from verifuse.inference.grouped import group_sum
from verifuse.pairs import PairDecisions

SURE, PLAUSIBLE = 0.99, 0.3
"""A pair this sure is as good as checked; and one this plausible is expected to join its groups once it is asked."""


def choose(settled: PairDecisions, left: Ints, right: Ints, ask: int, kind: str) -> pl.DataFrame:
    """The questions, best first, with each one's place among the pairs as `pair`.

    One answer settles all pairs between two groups, so their likeliest pair is asked with the gain of them all. A pair
    that would close a circle of likely answers waits until the others are used up.
    """
    chance, checked = settled.matches["probability"].to_numpy(), settled.matches["checked"].to_numpy()
    size, gain = int(right.max(initial=0)) + 1, settled.gain * ~checked
    sure = (chance >= SURE) & (checked | (settled.matches["answers"].to_numpy() > 0) | (kind == "records"))
    group = components(left[sure], right[sure], size)
    one, other = np.minimum(group[left], group[right]), np.maximum(group[left], group[right])
    bundle = np.unique(np.where(one == other, -1 - np.arange(len(one)), one * size + other), return_inverse=True)[1]
    total = group_sum(bundle, gain)
    order = np.lexsort((-chance, -total.round(9)))
    order = order[~checked[order]]
    leaders = order[np.sort(np.unique(bundle[order], return_index=True)[1])]  # the first pair of each bundle
    picked = _spanning(leaders, one, other, chance > PLAUSIBLE, ask)
    waiting = order[~np.isin(order, picked)][: ask - len(picked)]
    pairs = np.r_[picked, waiting].astype(int)
    questions = settled.matches[pl.Series(pairs)].select(
        *PAIR,
        label=pl.lit(None, pl.String),
        kind=pl.lit(kind),
        gain=pl.Series(np.r_[total[picked], np.minimum(gain[waiting], total[picked].min(initial=np.inf))].round(6)),
        probability="probability",
        pair=pl.Series(pairs),
    )
    return questions.sort("gain", descending=True, maintain_order=True)


def _spanning(order: Ints, one: Ints, other: Ints, plausible: Bools, count: int) -> Ints:
    """The first pairs in this order whose groups are not yet joined by the plausible pairs before them."""
    parent: dict[int, int] = {}

    def root(group: int) -> int:
        while group in parent:
            parent[group] = parent.get(parent[group], parent[group])
            group = parent[group]
        return group

    picked: list[int] = []
    for pair in order:
        if len(picked) == count:
            break
        first, second = root(one[pair]), root(other[pair])
        if first != second or one[pair] == other[pair]:
            picked.append(pair)
        if first != second and plausible[pair]:
            parent[first] = second
    return np.array(picked, dtype=int)
