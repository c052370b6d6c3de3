"""Values that speak for each other: a partial list for the full one, and a number for a near one.

This is the implication between values of TruthFinder (Yin, Han and Yu, 2008). With s an option's own support and t
the support of the others, each times its similarity, the option counts as s x (1 + t / s)^b.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.encoding import encode
from verifuse.inference.votes import VoteMatrix
from verifuse.values import Meanings

Closeness = Callable[[Ints, Ints], Bools]


@dataclass(frozen=True)
class SimilarityParameters:
    """All but the first were chosen on the fusion sets of the benchmarks."""

    neighbours: int = 24
    """Each option is compared with this many others, which keeps a cell with thousands of values linear."""
    near: float = 0.1
    """Numbers are near within this share of the range that their cell's claims span."""
    partial: float = 0.5
    """How much a vote for a part of a list says for the whole."""
    exponent: float = 0.75
    """b above. It is below 1, so that one garbled list that holds the right one does not take all of its votes."""


PARAMETERS = SimilarityParameters()


def value_similarity(ballots: VoteMatrix, meanings: Meanings) -> sparse.csr_array | None:
    """Options by options: how much of the column option's support also speaks for the row option."""
    if meanings.kind in ("people", "list"):
        first, second = rival_pairs(ballots, ballots.sizes > 1)
        weight = PARAMETERS.partial * _contains(meanings.values["core"], ballots.value[first], ballots.value[second])
    elif meanings.kind in ("number", "time", "date"):
        first, second, weight = _near(ballots, meanings.values["number"].to_numpy()[ballots.value])
    else:
        return None
    keep = weight > 0
    if not keep.any():
        return None
    return sparse.csr_array((weight[keep], (first[keep], second[keep])), shape=(len(ballots.item),) * 2)


def with_similar(support: Floats, similarity: sparse.csr_array | None) -> Floats:
    if similarity is None or not similarity.nnz:
        return support
    return support * (1 + (similarity @ support) / np.maximum(support, 1e-30)) ** PARAMETERS.exponent


def rival_pairs(ballots: VoteMatrix, among: Bools, is_close: Closeness | None = None) -> tuple[Ints, Ints]:
    """Pairs of options of one item, in both orders. An option's pairs end at the first later one that is not close."""
    item = np.append(ballots.item, np.full(PARAMETERS.neighbours, -1))
    options = np.flatnonzero(among[ballots.item])
    low: list[Ints] = []
    high: list[Ints] = []
    for step in range(1, PARAMETERS.neighbours + 1):
        options = options[item[options + step] == item[options]]
        if is_close:
            options = options[is_close(options, options + step)]
        if low and not len(options):
            break
        low.append(options)
        high.append(options + step)
    return np.concatenate(low + high), np.concatenate(high + low)


def _contains(cores: pl.Series, first: Ints, second: Ints) -> Floats:
    sets = cores.str.split("|")
    sizes = sets.list.len().to_numpy().astype(np.int64)
    names, member = encode(sets.explode())
    holds = sparse.csr_array((np.ones(len(member)), member, np.append(0, sizes.cumsum())), (len(sets), len(names)))
    larger = np.flatnonzero(sizes[first] > sizes[second])
    weight = np.zeros(len(first))
    in_common = (holds[first[larger]] * holds[second[larger]]).sum(axis=1)
    weight[larger] = in_common == sizes[second[larger]]
    return weight


def _near(ballots: VoteMatrix, number: Floats) -> tuple[Ints, Ints, Floats]:
    """Pairs of options, and their closeness. A cell's options are in the order of their numbers.

    Support flows only to the better attested of two numbers, so that a cluster has a leader.
    """
    known = ~np.isnan(number)
    largest = ballots.highest(np.where(known, number, -np.inf))
    smallest = -ballots.highest(np.where(known, -number, -np.inf))
    reach = np.maximum(PARAMETERS.near * (largest - smallest), 1e-300)[ballots.item]
    first, second = rival_pairs(ballots, ballots.sizes > 2, lambda low, high: number[high] - number[low] < reach[low])
    closeness = 1 - np.abs(number[first] - number[second]) / reach[first]
    count = ballots.votes.sum(axis=1).round(9)
    return first, second, closeness * (count[first] >= count[second])
