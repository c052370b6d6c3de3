"""Evidence about a column's cells, in a form that simply adds up."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from verifuse.inference.arrays import Bools, Choices, Floats, Ints
from verifuse.inference.votes import with_data

Odds: TypeAlias = sparse.csr_array
"""Items by values: the log-odds of each listed value against any one that is not listed. The last is never listed."""

LARGEST = 240.0
"""Log-odds are cut off here, so that products of their exponentials stay finite."""


def summed(item: Ints, value: Ints, entries: Floats, shape: tuple[int, int]) -> Odds:
    """From entries in any order, of which those for one value of one item add up."""
    return Odds((entries, (item.astype(np.int32, copy=False), value.astype(np.int32, copy=False))), shape=shape)


def in_order(listed: Choices, value: Ints, entries: Floats, domain: int) -> Odds:
    """The same for entries that are in the order of their items."""
    bounds = np.append(np.int32(0), listed.sizes.cumsum(dtype=np.int32))
    odds = Odds((entries, value.astype(np.int32), bounds), shape=(listed.items, domain))
    odds.sum_duplicates()
    return odds


def choices(odds: Odds) -> Choices:
    """The item of each listed value."""
    items = odds.shape[0]
    return Choices(np.arange(items).repeat(np.diff(odds.indptr)), items)


def kept(odds: Odds, keep: Bools) -> Odds:
    if keep.all():
        return odds
    bounds = np.append(np.int32(0), keep.cumsum(dtype=np.int32))[odds.indptr]
    return Odds((odds.data[keep], odds.indices[keep], bounds), shape=odds.shape)


def at(odds: Odds, item: Ints, value: Ints) -> Floats:
    """The log-odds of these values; 0 for one that is not listed, and for -1."""
    return odds[item, value] if len(item) else np.empty(0)


def weights(log_odds: Floats) -> Floats:
    return np.exp(np.minimum(log_odds, LARGEST))


def total_weight(listed: Choices, weight: Floats, domain: int) -> Floats:
    """Each item's summed weight over all the values that it could take, of which an unlisted one weighs 1."""
    return np.maximum(domain + listed.total(weight - 1), 1)


def probabilities(odds: Odds) -> Odds:
    """Of the listed values. None is 0, so each stays listed."""
    listed = choices(odds)
    weight = weights(odds.data)
    return with_data(odds, np.maximum(weight / total_weight(listed, weight, odds.shape[1])[listed.item], 1e-100))


def best_values(odds: Odds) -> Ints:
    """Each item's likeliest listed value, or -1."""
    return np.append(odds.indices, np.int32(-1))[choices(odds).best(odds.data)[0]]
