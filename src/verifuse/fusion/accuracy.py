"""Learning from the claims alone who is reliable and who copies.

The independent model is fitted first, by EM. If the errors that it finds are still correlated, its assumption is
wrong for this data, and the herd model takes its place.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit, logit

from verifuse.fusion import copiers
from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.correlation import errors_correlate
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.models import CorrelatedErrors, ErrorModel, IndependentErrors, believe
from verifuse.fusion.policies import source_number
from verifuse.inference.arrays import Floats
from verifuse.inference.copying import CopyLinks
from verifuse.inference.partitions import Partitions, Sums, add_up
from verifuse.inference.reliability import fit_beta_prior, shrink

log = logging.getLogger(__name__)

ROUNDS = 8
SETTLED = 0.002
"""EM stops when no accuracy moves by more than this."""
START = 0.8
"""The accuracy assumed before anything is learned."""
USUAL_WAYS = 10
"""The number of ways to be wrong that is assumed until wrong claims show it."""
PRIOR_VOTES = 10.0
"""How many votes it takes to move a source's accuracy in one column, or the ways to be wrong, halfway."""
STATED_VOTES = 50.0
"""The user's trust in a source counts as this many checked claims."""
COPYING = 0.3
"""Weaker links are not taken for copying by the independent model, nor reported."""
TWINS = 0.93
"""Sources that side together this closely in disputes all but never differ."""
STANDING_POWER, LINK_POWER = 5, 3
"""In a herd, weight rises with this power of accuracy, and only near-copies are discounted."""


@dataclass(frozen=True)
class SourceModel:
    model: ErrorModel
    links: CopyLinks

    def copying(self) -> CopyLinks:
        return self.links.where(self.links.strength >= COPYING)


@dataclass(frozen=True)
class ExpectedCounts(Sums):
    right: Floats
    """Views by columns by sources: the votes that are expected to be right."""
    collisions: Floats
    """For each column, the pairs of wrong votes that agree, and all pairs of wrong votes on one cell."""


def fit_sources(
    claims: Partitions[Claims], encoding: Encoding, trust: Mapping[str, float]
) -> tuple[Partitions[Claims], SourceModel]:
    """`trust` is how often the user believes some sources to be right. Copied votes come back discounted."""
    stated = np.full(len(encoding.sources), np.nan)
    for name, accuracy in trust.items():
        stated[source_number(name, encoding)] = accuracy
    votes = add_up(claims.gather(_votes))
    share = copiers.sample_share(claims, votes.sum(axis=0))
    log.info("Looking for sources that copy")
    suspected = copiers.find_links(claims, copiers.minority, share, 0.0)
    apart = claims.derive(copiers.discount, _near_copies(suspected))
    apart, model, links = _fit_independent(apart, encoding, votes, stated, share)
    if votes.any() and errors_correlate(apart, model, links, votes.sum(axis=0)):
        return _fit_correlated(claims, votes, stated, share)
    twins = suspected.where(suspected.strength > TWINS)
    return apart, SourceModel(replace(model, camp=bool((links.groups()[twins.left] == 0).any())), links)


def accuracies(right: Floats, votes: Floats, stated: Floats) -> tuple[Floats, Floats]:
    """Columns by sources: what a source's overall record predicts for each column, and its accuracy there."""
    usual = _by_column(right, votes)
    hits, total = right.sum(axis=0), votes.sum(axis=0)
    mean, strength = fit_beta_prior(hits, total)
    overall = shrink(hits, total, mean, strength)
    overall = np.where(np.isnan(stated), overall, shrink(hits, total, stated, STATED_VOTES + total))
    lift = logit(overall) - logit(shrink(usual @ votes, total, mean, strength))
    predicted = expit(logit(usual)[:, None] + lift)
    return predicted, shrink(right, votes, predicted, PRIOR_VOTES).clip(1e-4, 1 - 1e-4)


def _by_column(right: Floats, votes: Floats) -> Floats:
    overall = shrink(right.sum(), votes.sum(), START, PRIOR_VOTES)
    return shrink(right.sum(axis=1), votes.sum(axis=1), overall, PRIOR_VOTES).clip(0.01, 0.999)


def _most_ways(encoding: Encoding) -> Floats:
    """A column has no more ways to be wrong than it has other values; a small sample may not show them all."""
    return np.array([max(distinct - 1, 1) + 100 / max(size, 1) for distinct, size in encoding.distinct])


def fit_alike(claims: Partitions[Claims], encoding: Encoding) -> SourceModel:
    """The rows of one table are equally reliable: one that is at odds with its group may just be in the wrong group."""
    right, votes = add_up(claims.gather(_agreement)).T[:, :, None]
    accuracy = np.broadcast_to(_by_column(right, votes)[:, None], (len(votes), len(encoding.sources)))
    return SourceModel(
        IndependentErrors(accuracy, np.minimum(_most_ways(encoding), USUAL_WAYS)), CopyLinks.none(len(encoding.sources))
    )


def _agreement(claims: Claims) -> Floats:
    """For each column, the votes for their item's commonest value, and all votes that can be compared."""
    counts = ((column.ballots, column.ballots.votes.sum(axis=1) * column.compared) for column in claims.columns)
    return np.array([(np.maximum(ballots.highest(count), 0).sum(), count.sum()) for ballots, count in counts])


def _fit_independent(
    claims: Partitions[Claims], encoding: Encoding, votes: Floats, stated: Floats, share: float
) -> tuple[Partitions[Claims], IndependentErrors, CopyLinks]:
    most = _most_ways(encoding)
    usual = np.minimum(most, USUAL_WAYS)
    model = IndependentErrors(np.broadcast_to(np.nan_to_num(stated, nan=START), votes.shape), usual)
    for round_ in range(ROUNDS):
        log.info("Weighing the sources, round %d", round_ + 1)
        if round_ in (0, 3):
            chance = float(np.average(1 / model.ways, weights=votes.sum(axis=1) + 1e-9))
            links = copiers.find_links(claims, partial(_losers, model), share, chance)
            links = links.where(links.strength >= COPYING)
            claims = claims.derive(copiers.discount, links)
        tally, before = add_up(claims.gather(_tally, model)), model
        agree, pairs = tally.collisions.T
        ways = (1 / shrink(agree, pairs, 1 / usual, PRIOR_VOTES)).clip(1, most)
        model = IndependentErrors(accuracies(tally.right[0], votes, stated)[1], ways)
        if np.average(np.abs(model.accuracy - before.accuracy), weights=votes + 1e-9) < SETTLED:
            break
    return claims, model, links


def _fit_correlated(
    claims: Partitions[Claims], votes: Floats, stated: Floats, share: float
) -> tuple[Partitions[Claims], SourceModel]:
    """Two views of a source's standing: its plain accuracy, and its accuracy given how hard its columns are.

    Copying is judged by the first view alone, so that the two do not drag each other to one side.
    """
    total = votes.sum(axis=0)
    model = CorrelatedErrors(np.ones((2, len(total))))
    for round_ in range(ROUNDS):
        log.info("Weighing sources that err together, round %d", round_ + 1)
        if round_ % 2 == 0:
            links = _near_copies(
                copiers.find_links(claims, partial(_losers, CorrelatedErrors(model.standing[:1])), share, 0.0)
            )
            claims = claims.derive(copiers.discount, links)
        right = add_up(claims.gather(_tally, model)).right
        hits, mean = right.sum(axis=1), right.sum(axis=(1, 2))[:, None] / total.sum()
        expected = np.stack([total * mean[0], (right[1].sum(axis=1) / (votes.sum(axis=1) + 1e-9)) @ votes])
        lift = (hits + PRIOR_VOTES / 2 * mean) / (expected + PRIOR_VOTES / 2 * mean)
        standing = np.where(np.isnan(stated), lift, np.sqrt(lift * stated / mean)) ** STANDING_POWER
        model = CorrelatedErrors(standing / (standing @ total / total.sum())[:, None])
    # Talent is measured once, at the end: fed back, it lets the larger camp in a column confirm itself.
    predicted, accuracy = accuracies(right.mean(axis=0), votes, stated)
    return claims, SourceModel(
        CorrelatedErrors(model.standing, np.sqrt(accuracy / predicted), _by_column(right.mean(axis=0), votes)), links
    )


def _near_copies(links: CopyLinks) -> CopyLinks:
    links = replace(links, strength=links.strength**LINK_POWER)
    return links.where(links.strength > 0.02)


def _votes(claims: Claims) -> Floats:
    return np.stack([column.ballots.votes.T @ column.compared.astype(float) for column in claims.columns])


def _losers(model: ErrorModel, column: ClaimColumn, number: int) -> Floats:
    return copiers.losers(column, believe(model.views(column, number)).score)


def _tally(claims: Claims, model: ErrorModel) -> ExpectedCounts:
    def tally(column: ClaimColumn, number: int) -> tuple[list[Floats], Sequence[float]]:
        chances = [np.exp(view.score) for view in model.views(column, number)]
        collisions = _collisions(column, chances[0]) if isinstance(model, IndependentErrors) else (0, 0)
        return [column.ballots.votes.T @ (chance * column.compared) for chance in chances], collisions

    right, collisions = zip(*claims.each(tally), strict=True)
    return ExpectedCounts(np.array(right).swapaxes(0, 1), np.array(collisions))


def _collisions(column: ClaimColumn, chance: Floats) -> Sequence[float]:
    ballots, count = column.ballots, column.support

    def pairs(n: Floats) -> Floats:
        return n * np.maximum(n - 1, 0)

    everyone = column.voices
    wrong = chance @ pairs(everyone[ballots.item] - count) + (1 - ballots.total(chance)) @ pairs(everyone)
    return float((1 - chance) @ pairs(count)), float(wrong)
