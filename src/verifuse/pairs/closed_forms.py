"""The formulas of Nguyen, Nguyen, Miklós and Aberer (2014), under their numbers there.

`strength` is the paper's Δ: the chance that is left to an exception. At 0 a constraint is hard, and at 1 it is void.
"""

import numpy as np
from scipy.special import xlogy

from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.grouped import group_sum

EDGE = 1e-9
"""Chances are kept this far from 0 and 1, where the formulas would divide by zero."""


def given_one_to_one(chance: Floats, slot: Ints, strength: float) -> Floats:
    """Equation 16: each pair's chance, given the constraint on the pairs of its slot."""
    chance = chance.clip(EDGE, 1 - EDGE)
    none = np.exp(group_sum(slot, np.log1p(-chance)))
    at_most_one = none * (1 + group_sum(slot, chance / (1 - chance)))
    no_other = none / (1 - chance)
    return (
        chance * (no_other + strength * (1 - no_other)) / np.maximum(at_most_one + strength * (1 - at_most_one), 1e-300)
    )


def given_cycle(chance: Floats, strength: float) -> Floats:
    """Equation 17: each pair's chance, given the constraint on its cycle. A row is one cycle."""
    chance = chance.clip(EDGE, 1 - EDGE)
    every, against = chance.prod(axis=1, keepdims=True), (1 - chance) / chance
    misses = against.sum(axis=1, keepdims=True)
    rest = every / chance
    x, y = rest * (1 + misses - against), every * (1 + misses)
    return chance * (rest + strength * (1 - x)) / (every + strength * (1 - y))


def imitation(violations: Floats, pairs: Floats, prior: float) -> Floats:
    """Equation 13: the least chance that two workers are a group, given disjoint shared violations over some pairs."""
    rest = pairs - violations
    by_chance = np.exp(xlogy(violations, violations) + xlogy(rest, rest) - xlogy(pairs, pairs))
    return 1 / (1 + (1 - prior) / prior * by_chance)
