"""Array types, and arithmetic over runs of equal ids."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

TIE = 1e-7
"""Scores this close are equal: sums taken in another order differ by less."""
FEW_EDGES = 20_000
"""Up to this many, finding components takes less time than importing SciPy's search, which loads `scipy.linalg`."""


def run_starts(ordered: Ints) -> Bools:
    """Where each run of equal numbers begins."""
    first = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    return first


def distinct(numbers: Ints) -> Ints:
    """Ascending. `np.unique` hashes them first, which takes several times as long as sorting."""
    ordered = np.sort(numbers)
    return ordered[run_starts(ordered)]


def concatenated_ranges(starts: Ints, sizes: Ints) -> Ints:
    """The numbers from each start on, so many of each, one range after the other."""
    before = np.cumsum(sizes) - sizes
    return np.arange(sizes.sum()) + (starts - before).repeat(sizes)


def search_in_order(ordered: Ints, wanted: Ints) -> Ints:
    """`np.searchsorted`, which is several times as fast if the wanted numbers are taken in ascending order."""
    if (wanted[1:] >= wanted[:-1]).all():
        return np.searchsorted(ordered, wanted)
    order = np.argsort(wanted)
    place = np.empty(len(wanted), np.intp)
    place[order] = np.searchsorted(ordered, wanted[order])
    return place


def places_among(ordered: Ints, wanted: Ints) -> Ints:
    """Where each wanted number stands among ascending ones; for one that is not there, their count."""
    place = np.searchsorted(ordered, wanted)
    return np.where(np.append(ordered, -1)[place] == wanted, place, len(ordered))


def expit(log_odds: Floats | float) -> Floats:
    """1 / (1 + e^-x). Importing SciPy's would add a twentieth to a small run."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.negative(log_odds)))


def logit(chance: Floats | float) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(np.divide(chance, np.subtract(1, chance)))


def log_expit(log_odds: Floats) -> Floats:
    return -softplus(-log_odds)


def softplus(x: Floats) -> Floats:
    """log(1 + e^x). NumPy's `logaddexp` takes several times as long."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def softmax(scores: Floats, plus: Floats | None = None) -> Floats:
    """Log-weights, or rows of them, as probabilities, after adding `plus` to each row. SciPy's is slower."""
    columns = np.array(scores.T, order="C")
    if plus is not None:
        columns += plus[:, None]
    columns -= columns.max(axis=0)
    np.exp(columns, out=columns)
    columns /= columns.sum(axis=0)
    return columns.T


def components(left: Ints, right: Ints, count: int) -> Ints:
    """For each of `count` nodes, the lowest node that the edges connect it with."""
    if len(left) <= FEW_EDGES:
        return _spread_lowest(left, right, count)
    from scipy.sparse.csgraph import connected_components

    edges = sparse.coo_array((np.ones(len(left), dtype=bool), (left, right)), shape=(count, count))
    total, component = connected_components(edges, directed=False)
    lowest = np.full(total, count)
    np.minimum.at(lowest, component, np.arange(count))
    return lowest[component]


def _spread_lowest(left: Ints, right: Ints, count: int) -> Ints:
    lowest = np.arange(count)
    while ((one := lowest[left]) != (other := lowest[right])).any():
        np.minimum.at(lowest, np.maximum(one, other), np.minimum(one, other))
        while ((further := lowest[lowest]) != lowest).any():
            lowest = further
    return lowest


@dataclass(frozen=True)
class Choices:
    """Items that each have any number of options, held in one flat array so that memory follows the options."""

    item: Ints
    """The item of each option, ascending."""
    items: int

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.item, minlength=self.items).astype(np.int32)

    def options_of(self, items: Ints) -> tuple[Ints, Ints]:
        """Every option of each of these items: the item's place in `items`, and the option."""
        sizes = self.sizes[items]
        starts = self.sizes.cumsum()[items] - sizes
        return np.repeat(np.arange(len(items)), sizes), concatenated_ranges(starts, sizes)

    def total(self, values: Floats) -> Floats:
        return np.bincount(self.item, values, minlength=self.items).astype(np.float64, copy=False)

    def highest(self, values: Floats) -> Floats:
        top = np.full(self.items, -np.inf)
        np.maximum.at(top, self.item, values)
        return top

    def log_total(self, scores: Floats, rest: Floats | float = -np.inf) -> Floats:
        """Each item's log of summed exponentials. `rest` is the score of "none of these options"."""
        top = np.maximum(self.highest(scores), rest)
        top[np.isneginf(top)] = 0
        total = self.total(np.exp(scores - top[self.item])) + np.exp(rest - top)
        return top + np.log(np.maximum(total, np.finfo(float).tiny))

    def softmax(self, scores: Floats, rest: Floats | float = -np.inf) -> Floats:
        return np.exp(scores - self.log_total(scores, rest)[self.item])

    def best(self, scores: Floats) -> tuple[Ints, Bools]:
        """Each item's best option (-1 if it has none; the first of equals), and whether that was a tie."""
        leaders = np.flatnonzero(scores >= self.highest(scores)[self.item] - TIE)
        first = leaders[run_starts(self.item[leaders])]
        best = np.full(self.items, -1)
        best[self.item[first]] = first
        return best, np.bincount(self.item[leaders], minlength=self.items) > 1
