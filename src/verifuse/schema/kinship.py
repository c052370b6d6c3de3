"""How far two columns choose each other and the same partners in all other tables."""

import numpy as np
from scipy import sparse

from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.grouped import group_sum
from verifuse.inference.tfidf import Sparse, normalized

NO_PARTNER = 2.5
"""The likeness at which a column's only candidate in a table is as good as having no partner there."""
SHARPNESS = 2.0
ONE_SIDED = 0.25
"""The weight of the end that wants the pair more, which lets a column have several partners."""
FAINT = 0.05


def choice(left: Ints, right: Ints, alike: Floats, source: Ints) -> Floats:
    """For each pair, from 0 to 1, how far each end prefers it to its other candidates in that table."""
    slots = np.r_[left, right] * (source.max() + 1) + source[np.r_[right, left]]
    appeal = np.tile(np.exp(SHARPNESS * (alike - NO_PARTNER)), 2)
    shares = (appeal / (group_sum(slots, appeal) + 1)).reshape(2, -1)
    return ONE_SIDED * shares.max(axis=0) + (1 - ONE_SIDED) * shares.min(axis=0)


def symmetric(left: Ints, right: Ints, values: Floats, size: int) -> Sparse:
    """Values on pairs as a matrix of items by items."""
    some = values != 0
    upper = Sparse((values[some].astype(float), (left[some], right[some])), shape=(size, size))
    return Sparse(upper + upper.T)


def kinship(left: Ints, right: Ints, chosen: Floats, size: int) -> Sparse:
    """The cosine between any two columns' choices, each column choosing itself too."""
    choices = normalized(symmetric(left, right, chosen * (chosen > FAINT), size) + sparse.eye_array(size))
    return Sparse(choices @ choices.T)


def at(matrix: Sparse, left: Ints, right: Ints) -> Floats:
    """A matrix's entries for the given pairs."""
    matrix.sort_indices()
    return np.asarray(matrix[left, right], dtype=float) if len(left) else np.zeros(0)
