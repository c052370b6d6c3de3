"""Choosing pairs to ask about, so that no answer follows from the others by transitivity.

The gains are those of `inference.questions`. Unlike `linkage.questions`, it leaves out what answers teach a model.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.feedback import PAIR
from verifuse.inference.arrays import Bools, Ints, components
from verifuse.inference.grouped import group_sum
from verifuse.pairs import PairDecisions


@dataclass(frozen=True)
class PairQuestionParameters:
    """Chosen on the schema networks of the benchmarks."""

    sure: float = 0.99
    """An answered pair this probable is as good as checked."""
    plausible: float = 0.3
    """A pair this probable is expected to join its groups once it is asked."""


PARAMETERS = PairQuestionParameters()


def choose(decisions: PairDecisions, left: Ints, right: Ints, ask: int, kind: str) -> pl.DataFrame:
    """The questions, best first, with each one's place among the pairs as `pair`.

    One answer settles the bundle of all pairs between two groups, so its likeliest pair is asked with the gain of them
    all. A pair that would close a cycle of likely answers waits until the others are used up.
    """
    chance, checked, answers = (decisions.matches[name].to_numpy() for name in ("probability", "checked", "answers"))
    items = int(right.max(initial=0)) + 1
    is_sure = (chance >= PARAMETERS.sure) & (checked | (answers > 0))
    group = components(left[is_sure], right[is_sure], items)
    low, high = np.sort([group[left], group[right]], axis=0)
    own_bundle = -1 - np.arange(len(low))  # of each pair within a group
    bundle = np.unique(np.where(low == high, own_bundle, low * items + high), return_inverse=True)[1]
    gain = decisions.gain * ~checked
    total = group_sum(bundle, gain)

    order = np.lexsort((-chance, -total.round(9)))
    order = order[~checked[order]]
    first_of_bundle = order[np.sort(np.unique(bundle[order], return_index=True)[1])]
    picked = _spanning_forest(first_of_bundle, low, high, chance > PARAMETERS.plausible, ask)
    waiting = order[~np.isin(order, picked)][: ask - len(picked)]
    pairs = np.r_[picked, waiting].astype(int)
    gains = np.r_[total[picked], np.minimum(gain[waiting], total[picked].min(initial=np.inf))]
    questions = decisions.matches[pl.Series(pairs)].select(
        *PAIR,
        label=pl.lit(None, pl.String),
        kind=pl.lit(kind),
        gain=pl.Series(gains.round(6)),
        probability="probability",
        pair=pl.Series(pairs),
    )
    return questions.sort("gain", descending=True, maintain_order=True)


def _spanning_forest(order: Ints, one: Ints, other: Ints, plausible: Bools, count: int) -> Ints:
    """Kruskal's: the first pairs in this order whose groups are not yet joined by the plausible pairs before them."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    joined = DisjointSet(np.union1d(one[order], other[order]).tolist())
    picked: list[int] = []
    for pair in order:
        if len(picked) == count:
            break
        if one[pair] == other[pair] or not joined.connected(one[pair], other[pair]):
            picked.append(pair)
            if plausible[pair]:
                joined.merge(one[pair], other[pair])
    return np.array(picked, dtype=int)
