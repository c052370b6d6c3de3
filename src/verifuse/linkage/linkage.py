"""The odds that two records are the same thing, learned from the records themselves.

This is the model of Fellegi and Sunter, fitted by EM, with two additions. A record's candidates in one source compete.
And a difference that tells look-alikes apart within a source (one game on two consoles, one shirt in two sizes) also
tells them apart between sources.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from verifuse.inference.arrays import Floats, components
from verifuse.inference.grouped import sum_of_others
from verifuse.inference.partitions import map_in_threads
from verifuse.linkage.agreement import Agreement, Pairs
from verifuse.linkage.fields import Field
from verifuse.linkage.lookalikes import doubted

ROUNDS, SYNONYM_ROUND = 10, 1
SETTLED = 0.002
"""EM stops when the counts of matches change by less than this share."""
SUSPICION = 1e-3
"""Every difference gets a little of the blame, so that learning can start."""
OVERLAP, DUPLICATES = 0.3, 0.01
"""The first guesses at the share of a source's records that are in another source, and that are twice in itself."""
SPARE = 0.1
"""However many records have a partner, this share is taken to be free, so that the last few are not forced together."""
HOPELESS, CERTAIN = -8.0, 25.0
"""Log-odds below the first are no rivals. They are cut at the second, so that a sum of odds shows its small parts."""


@dataclass(frozen=True)
class Linkage:
    odds: Floats
    """Each pair's log-odds; for a checked pair, without its own check."""
    weights: dict[str, Floats]
    """What each field adds to them."""
    duplicates: Floats
    """For each source, the pairs of duplicates per record."""


def weigh(fields: Sequence[Field], pairs: Pairs, offset: Floats, known: Floats) -> Linkage:
    """`offset` is other evidence on each pair. `known` is 1 or 0 for a checked pair, and otherwise NaN."""
    if not fields or not len(pairs.left):
        return Linkage(np.full(len(pairs.left), HOPELESS), {}, np.zeros(len(pairs.sizes)))
    leading = max(fields, key=lambda field: field.naming_power)
    agreements = map_in_threads(
        lambda n: Agreement(fields[n], pairs, leading=fields[n] is leading), len(fields), len(pairs.left)
    )
    sizes, checked = np.maximum(pairs.sizes, 1), np.flatnonzero(~np.isnan(known))
    found = np.minimum.outer(sizes, sizes) * np.where(np.eye(len(sizes)), DUPLICATES, OVERLAP)
    for number in range(ROUNDS):
        weight = sum((agreement.weights() for agreement in agreements), offset.astype(np.float32))
        alone = _alone(agreements, pairs, weight, found)
        own = alone.copy()
        own[checked] = np.where(known[checked], 2 * CERTAIN, -CERTAIN)
        odds = _compete(pairs, own)
        belief = expit(odds)
        before, found = found, np.bincount(pairs.between, belief, found.size).reshape(found.shape)
        for agreement in agreements:
            if number == SYNONYM_ROUND:
                agreement.learn_synonyms(belief)
            agreement.learn(belief)
        _learn_lookalikes(agreements, pairs, weight)
        if number > SYNONYM_ROUND + 1 and np.abs(found - before).sum() < SETTLED * found.sum():
            break
    odds[checked] = alone[checked]
    odds = doubted(agreements, pairs, odds)
    return Linkage(odds, {each.field.name: each.weights() for each in agreements}, found.diagonal() / sizes)


def _alone(agreements: Sequence[Agreement], pairs: Pairs, weight: Floats, found: Floats) -> Floats:
    """Each pair's log-odds of being a match, against being strangers or look-alikes, before it meets its rivals."""
    sizes = np.maximum(pairs.sizes, 1)
    duplicates = (found.diagonal() + DUPLICATES) / sizes
    stranger = np.exp(-np.clip(weight + _prior(found, sizes, duplicates)[pairs.between], -CERTAIN, CERTAIN))
    lookalike = sum((each.lookalike_odds() for each in agreements), np.zeros_like(stranger))
    lookalike[pairs.within] /= 2 * duplicates[pairs.ends[0][pairs.within]]
    return -np.log(stranger + lookalike)


def _learn_lookalikes(agreements: Sequence[Agreement], pairs: Pairs, weight: Floats) -> None:
    """Share the blame for each resemblance within a source among the fields in which the two records differ."""
    resemblance = expit(weight[pairs.within] - np.log(pairs.sizes[pairs.ends[0][pairs.within]]))
    odds = np.array([each.lookalike_odds(pairs.within) for each in agreements])
    for agreement, blame in zip(agreements, (odds + SUSPICION) / (odds.sum(axis=0) + SUSPICION), strict=True):
        agreement.learn_lookalikes(resemblance, blame)


def _prior(found: Floats, sizes: Floats, duplicates: Floats) -> Floats:
    """The log-odds that two records match when neither has another partner, for each two sources."""
    smaller = np.minimum.outer(sizes, sizes)
    free = SPARE * smaller + 1 - np.minimum(found, smaller)
    prior = (found + OVERLAP) / ((sizes[:, None] + free) * (sizes + free))
    np.fill_diagonal(prior, 2 * duplicates / sizes)
    return np.log(prior).astype(np.float32).ravel()


def _compete(pairs: Pairs, own: Floats) -> Floats:
    """Lower each pair's log-odds by its rivals', passing messages as for a matching. Duplicates are not rivals."""
    size, sources = len(pairs.source), len(pairs.sizes)
    twins = pairs.within[own[pairs.within] > 0]
    twin = components(pairs.left[twins], pairs.right[twins], size)
    live = np.flatnonzero((pairs.ends[0] != pairs.ends[1]) & (own > HOPELESS))
    one, other = twin[pairs.left[live]], twin[pairs.right[live]]
    _, first, bundle = np.unique(one * size + other, return_index=True, return_inverse=True)
    odds, free = np.zeros(len(first)), np.ones((2, len(first)))
    np.maximum.at(odds, bundle, np.exp(own[live].astype(float)))
    slots = (one * sources + pairs.ends[1][live])[first], (other * sources + pairs.ends[0][live])[first]
    for side in (0, 1, 0, 1):
        claim = odds * free[1 - side]
        free[side] = 1 / (1 + sum_of_others(slots[side], claim))
    lowered = own.copy()
    lowered[live] += np.log(free[0] * free[1])[bundle]
    return lowered
