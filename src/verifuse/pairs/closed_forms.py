"""The formulas of Nguyen, Nguyen, Miklós and Aberer (2014), under their numbers there.

`strength` is the paper's Δ: the chance that is left to an exception. At 0 a constraint is hard, and at 1 it is void.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.grouped import group_sum


@dataclass(frozen=True)
class PublishedParameters:
    first_strength: float = 0.5
    """The paper's Δ before it is learned."""
    fewest_answers: int = 20
    """From which the paper learns it."""
    spam_threshold: float = 0.6
    """The paper's, on a worker's violation rate."""
    error_threshold: float = 0.1
    """The paper asks about a pair until its error is below this."""
    group_prior: float = 0.3
    """The chance, before any evidence, that two workers are a group, as in the paper's example 1."""
    group_threshold: float = 0.9
    """On equation 13. This and the next two are our own choices."""
    smoothing: float = 0.5
    """Added to each count of EM: Jeffreys' prior."""
    rounds: int = 20


PARAMETERS = PublishedParameters()
EDGE = 1e-9
"""Chances are kept this far from 0 and 1, where the formulas would divide by zero."""


def given_one_to_one(chance: Floats, slot: Ints, strength: float) -> Floats:
    """Equation 16: each pair's chance, given the constraint on the pairs of its slot."""
    chance = chance.clip(EDGE, 1 - EDGE)
    none = np.exp(group_sum(slot, np.log1p(-chance)))
    at_most_one = none * (1 + group_sum(slot, chance / (1 - chance)))
    no_other = none / (1 - chance)
    numerator = chance * (no_other + strength * (1 - no_other))
    return numerator / np.maximum(at_most_one + strength * (1 - at_most_one), 1e-300)


def given_cycle(chance: Floats, strength: float) -> Floats:
    """Equation 17: each pair's chance, given the constraint on its cycle. A row is one cycle."""
    chance = chance.clip(EDGE, 1 - EDGE)
    all_hold = chance.prod(axis=1, keepdims=True)
    others_hold = all_hold / chance
    odds_against = (1 - chance) / chance
    summed = odds_against.sum(axis=1, keepdims=True)
    at_most_one_fails = all_hold * (1 + summed)
    at_most_one_other_fails = others_hold * (1 + summed - odds_against)
    numerator = chance * (others_hold + strength * (1 - at_most_one_other_fails))
    return numerator / (all_hold + strength * (1 - at_most_one_fails))


def imitation(violations: Floats, pairs: Floats, prior: float) -> Floats:
    """Equation 13: the least chance that two workers are a group, given disjoint shared violations over some pairs."""
    rest = pairs - violations
    by_chance = np.exp(xlogy(violations, violations) + xlogy(rest, rest) - xlogy(pairs, pairs))
    return 1 / (1 + (1 - prior) / prior * by_chance)
