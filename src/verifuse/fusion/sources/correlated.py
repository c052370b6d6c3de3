"""Fitting the model of correlated errors: each source's standing is a power of its accuracy relative to the others.

    standing = (expected right votes / right votes expected of an average source) ^ exponent

This is iterated like EM, in two versions whose beliefs are averaged, since either can side with the wrong camp. The
average source is that of the whole table in the first, and that of the source's own columns in the second.
"""

import logging
from dataclasses import dataclass

import numpy as np

from verifuse.fusion.sources import copiers
from verifuse.fusion.sources.independent import IndependentFit, SourceKnowledge, accuracies, column_accuracy
from verifuse.fusion.sources.models import CorrelatedErrors
from verifuse.fusion.sources.sample import CellSample
from verifuse.inference.arrays import Floats, logit
from verifuse.inference.copying import CopyLinks

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CorrelatedParameters:
    """Chosen on the five fusion sets of the benchmarks."""

    rounds: int = 8
    copy_every: int = 2
    """Copiers are looked for anew every so many rounds."""
    exponent: float = 5.0
    prior_votes: float = 5.0
    """So many average votes are added to each source's own."""


PARAMETERS = CorrelatedParameters()


def fit_correlated(
    sample: CellSample, test: copiers.CopyTest, known: SourceKnowledge
) -> tuple[list[CorrelatedErrors], CopyLinks]:
    """Copying is judged by the first version alone, so that the two do not drag each other to one side."""
    votes = sample.votes
    neutral = np.full(len(votes), 0.5)
    fits = [CorrelatedErrors(np.ones_like(votes), neutral)] * 2
    for number in range(PARAMETERS.rounds):
        log.info("Weighing sources that err together, round %d", number + 1)
        if number % PARAMETERS.copy_every == 0:
            links = copiers.near_copies(test.links(copiers.losers(fits[0].belief(sample.cells))))
            sample = sample.discounted(links)
        plain, adjusted = (sample.credit(np.exp(fit.belief(sample.cells).score)) for fit in fits)
        of_table = np.full(len(votes), plain.sum() / votes.sum())
        of_columns = adjusted.sum(axis=1) / (votes.sum(axis=1) + 1e-9)
        standings = _standing(plain, votes, of_table, known), _standing(adjusted, votes, of_columns, known)
        fits = [CorrelatedErrors(np.broadcast_to(standing, votes.shape), neutral) for standing in standings]
    # A source's lead in one column is measured once, at the end: fed back, it lets the larger camp confirm itself.
    right = (plain + adjusted) / 2
    predicted, accuracy = accuracies(right, votes, known)
    in_column = np.sqrt(accuracy / predicted)
    return [CorrelatedErrors(fit.standing * in_column, column_accuracy(right, votes)) for fit in fits], links


def with_stated_standing(fit: IndependentFit, known: SourceKnowledge) -> CorrelatedErrors:
    """For when the correlation is in doubt, and a standing fitted to it would be noise.

    Sources count alike, but for those of which something else is known. Their standing is their odds of being right
    against an average source's.
    """
    votes = fit.sample.votes
    accuracy = column_accuracy(fit.model.accuracy * votes, votes)
    standing = np.exp(np.where(np.isnan(known.stated), known.lead, logit(known.stated) - logit(accuracy.mean())))
    return CorrelatedErrors(np.broadcast_to(standing, votes.shape), accuracy)


def _standing(right: Floats, votes: Floats, average: Floats, known: SourceKnowledge) -> Floats:
    """Of each source, 1 on average. `average` is the accuracy to compare with in each column."""
    mean = right.sum() / votes.sum()
    imagined = PARAMETERS.prior_votes * mean
    relative = (right.sum(axis=0) + imagined) / (average @ votes + imagined)
    relative = np.where(np.isnan(known.stated), relative, np.sqrt(relative * known.stated / mean))
    standing = relative**PARAMETERS.exponent
    return standing / np.average(standing, weights=votes.sum(axis=0))
