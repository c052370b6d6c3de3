"""Consistency across the network: how far two columns prefer each other, and the same partners in all other tables.

A column a spreads its preference over its candidates b in one table, and over having none there, by a softmax:

    share(a -> b) = e(a, b) / (1 + sum over b' of e(a, b')),    e = exp(sharpness * (similarity - no_partner))

A pair's preference lies between its two shares. The consistency of two columns is the cosine of their rows in the
matrix of preferences, in which each column also prefers itself.

Unlike `inference.competition`, this takes one step and lets a column have several partners: it is a feature of the
match model, and no constraint.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.grouped import group_sum
from verifuse.inference.tfidf import Sparse, normalized


@dataclass(frozen=True)
class ConsistencyParameters:
    """Round numbers, chosen on the six schema networks of docs/benchmarks.md."""

    no_partner: float = 2.5
    """The similarity at which a column's only candidate in a table is as good as having no partner there."""
    sharpness: float = 2.0
    larger_share: float = 0.25
    """The weight of the larger of a pair's two shares, which lets a column have several partners."""
    least_preference: float = 0.05
    """Smaller ones are dropped, which keeps the matrix sparse."""


PARAMETERS = ConsistencyParameters()


def preference(left: Ints, right: Ints, similarity: Floats, source: Ints) -> Floats:
    """For each pair, from 0 to 1, how far each end prefers it to its other candidates in that table."""
    chooser = np.concatenate([left, right])
    table_chosen_from = source[np.concatenate([right, left])]
    choice = chooser * (source.max() + 1) + table_chosen_from
    appeal = np.tile(np.exp(PARAMETERS.sharpness * (similarity - PARAMETERS.no_partner)), 2)
    shares = (appeal / (group_sum(choice, appeal) + 1)).reshape(2, -1)
    return PARAMETERS.larger_share * shares.max(axis=0) + (1 - PARAMETERS.larger_share) * shares.min(axis=0)


def consistency(left: Ints, right: Ints, preferences: Floats, size: int) -> Sparse:
    """A matrix of columns by columns."""
    kept = preferences * (preferences > PARAMETERS.least_preference)
    rows = normalized(symmetric(left, right, kept, size) + sparse.eye_array(size))
    return Sparse(rows @ rows.T)


def symmetric(left: Ints, right: Ints, values: Floats, size: int) -> Sparse:
    """Values on pairs as a matrix of columns by columns."""
    some = values != 0
    upper = Sparse((values[some].astype(float), (left[some], right[some])), shape=(size, size))
    return Sparse(upper + upper.T)


def entries(matrix: Sparse, left: Ints, right: Ints) -> Floats:
    """A matrix's entries for the given pairs."""
    matrix.sort_indices()
    return np.asarray(matrix[left, right], dtype=float) if len(left) else np.zeros(0)
