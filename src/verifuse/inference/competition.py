"""One-to-one as belief propagation on a matching (Bayati, Shah and Sharma, 2008, in its sum-product form).

Each end of a pair has a slot, such as "this item's partner in that source", which one pair at most may take. A slot
tells each of its pairs how free the others leave it:

    free[end, pair] = 1 / (1 + sum over the slot's other pairs of odds[other] * free[opposite end, other]).

A pair's odds under the constraint are its own times both its ends' `free`. On a forest of rivals that is exact.
"""

import numpy as np

from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.grouped import sum_of_others


def rival_penalty(slots: Ints, odds: Floats, steps: int) -> Floats:
    """What each pair's log-odds lose to its rivals. `slots` has two rows, with the slot at each end of each pair."""
    penalty = np.zeros(slots.shape)  # -log(free)
    for _ in range(steps):
        claims = odds * np.exp(-penalty[::-1])
        penalty = (penalty + np.log1p(sum_of_others(slots, claims))) / 2  # damped, so that equal rivals do not swing
    return penalty.sum(axis=0)
