"""Fitting the model of independent errors by EM.

The E step gives each claimed value its probability. The M step sets

    accuracy = (expected right votes + k x predicted) / (votes + k)     for each source and column,
    1 / ways = the share of the pairs of wrong votes on a cell that agree,

and refits the value prior. `predicted` adds, on the logit scale, the column's accuracy and the source's lead over all
sources. That lead is itself shrunk by an empirical Bayes prior, so sources with one claim do no harm.
"""

import logging
from dataclasses import dataclass

import numpy as np

from verifuse.fusion.prior.weights import ValuePrior
from verifuse.fusion.sources import copiers
from verifuse.fusion.sources.models import IndependentErrors
from verifuse.fusion.sources.sample import CellSample
from verifuse.inference.arrays import Floats, expit, logit
from verifuse.inference.copying import CopyLinks
from verifuse.inference.reliability import fit_beta_prior, shrink

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class IndependentParameters:
    """Round figures, checked on generated sources and on the fusion sets of the benchmarks."""

    rounds: int = 6
    """Stopping early also keeps two sources from drifting apart on noise."""
    tolerance: float = 0.002
    """EM stops when the accuracies move by less than this on average."""
    copy_rounds: tuple[int, ...] = (0, 3)
    """The rounds that look for copiers."""
    start: float = 0.8
    """The accuracy assumed before anything is learned."""
    usual_ways: float = 10.0
    """The number of wrong values that is assumed until wrong claims show it."""
    prior_votes: float = 10.0
    """k above. It also holds the ways near the usual number."""
    stated_votes: float = 50.0
    """The user's trust in a source counts as this many checked claims, on top of as many as the source has."""


PARAMETERS = IndependentParameters()


@dataclass(frozen=True)
class SourceKnowledge:
    """What is known of the sources and columns apart from their agreement."""

    stated: Floats
    """The user's trust in each source, or NaN."""
    lead: Floats
    """The log-odds by which each source is expected to be more accurate than the others."""
    most_ways: Floats
    """For each column, the number of its values less one."""


@dataclass(frozen=True)
class IndependentFit:
    model: IndependentErrors
    prior: ValuePrior
    links: CopyLinks
    sample: CellSample
    """With the prior, and with copied votes discounted."""


def fit_independent(sample: CellSample, test: copiers.CopyTest, known: SourceKnowledge) -> IndependentFit:
    votes = sample.votes
    usual_ways = np.minimum(known.most_ways, PARAMETERS.usual_ways)
    start = np.where(np.isnan(known.stated), expit(logit(PARAMETERS.start) + known.lead), known.stated)
    model = IndependentErrors(np.broadcast_to(start, votes.shape), usual_ways)
    prior = ValuePrior.default(len(votes))
    sample = prior.on(sample)
    for number in range(PARAMETERS.rounds):
        log.info("Weighing the sources, round %d", number + 1)
        if number in PARAMETERS.copy_rounds:
            by_chance = float(np.average(1 / model.ways, weights=votes.sum(axis=1) + 1e-9))
            links = copiers.copying(test.links(copiers.losers(model.belief(sample.cells)), by_chance))
            sample = sample.discounted(links)
        chance = np.exp(model.belief(sample.cells).score)
        accuracy = accuracies(sample.credit(chance), votes, known)[1]
        agreeing, pairs = _wrong_pairs(sample, chance)
        ways = 1 / shrink(agreeing, pairs, 1 / usual_ways, PARAMETERS.prior_votes)
        moved = np.average(np.abs(accuracy - model.accuracy), weights=votes + 1e-9)
        model = IndependentErrors(accuracy, ways.clip(1, known.most_ways))
        prior = prior.refitted(sample, chance, accuracy)
        sample = prior.on(sample)
        if moved < PARAMETERS.tolerance:
            break
    return IndependentFit(model, prior, links, sample)


def accuracies(right: Floats, votes: Floats, known: SourceKnowledge) -> tuple[Floats, Floats]:
    """Columns by sources: what a source's overall record predicts for each column, and its accuracy there."""
    of_column = column_accuracy(right, votes)
    hits = right.sum(axis=0)
    total = votes.sum(axis=0)
    mean, strength = fit_beta_prior(hits, total)
    observed = shrink(hits, total, expit(logit(mean) + known.lead), strength)
    as_stated = shrink(hits, total, known.stated, PARAMETERS.stated_votes + total)
    overall = np.where(np.isnan(known.stated), observed, as_stated)
    expected = shrink(of_column @ votes, total, mean, strength)  # of an average source in the same columns
    predicted = expit(logit(of_column)[:, None] + logit(overall) - logit(expected))
    return predicted, shrink(right, votes, predicted, PARAMETERS.prior_votes).clip(1e-4, 1 - 1e-4)


def column_accuracy(right: Floats, votes: Floats) -> Floats:
    overall = shrink(right.sum(), votes.sum(), PARAMETERS.start, PARAMETERS.prior_votes)
    return shrink(right.sum(axis=1), votes.sum(axis=1), overall, PARAMETERS.prior_votes).clip(0.01, 0.999)


def _wrong_pairs(sample: CellSample, chance: Floats) -> tuple[Floats, Floats]:
    """For each column, the expected pairs of wrong votes on one cell that agree, and all such pairs."""
    cells = sample.cells
    ballots = cells.ballots

    def pairs(count: Floats) -> Floats:
        return count * np.maximum(count - 1, 0)

    agreeing = ballots.total((1 - chance) * pairs(cells.support))
    if_claimed = ballots.total(chance * pairs(cells.voices[ballots.item] - cells.support))
    if_unclaimed = (1 - ballots.total(chance)) * pairs(cells.voices)
    return sample.by_column(agreeing), sample.by_column(if_claimed + if_unclaimed)
