"""Sums over groups, where each value has the number of its group."""

import numpy as np

from verifuse.inference.arrays import Floats, Ints


def sum_by(group: Ints, values: Floats, groups: int = 0) -> Floats:
    """Each group's sum. The arrays may have any shape, the same for both."""
    return np.bincount(group.ravel(), values.ravel(), groups).astype(np.float64, copy=False)


def group_sum(group: Ints, values: Floats) -> Floats:
    """For each value, the sum over its group."""
    return sum_by(group, values)[group]


def sum_of_others(group: Ints, values: Floats) -> Floats:
    """For each value, which must not be negative, the sum over the others of its group."""
    values = np.broadcast_to(values, group.shape)
    return np.maximum(group_sum(group, values) - values, 0)
