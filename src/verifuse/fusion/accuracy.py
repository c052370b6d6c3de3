"""Learning from the claims alone who is reliable, who copies, and what right values look like.

The model of independent errors is fitted first. How far its errors still correlate gives the weight of the second
model. See `sources.models` for both.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from verifuse.fusion.claims import Claims
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.policies import source_number
from verifuse.fusion.prior.features import ColumnCounts, count_columns
from verifuse.fusion.prior.weights import ValuePrior
from verifuse.fusion.sources import copiers, correlation, independent
from verifuse.fusion.sources.correlated import fit_correlated, with_stated_standing
from verifuse.fusion.sources.independent import SourceKnowledge, column_accuracy, fit_independent
from verifuse.fusion.sources.models import ErrorModel, IndependentErrors
from verifuse.fusion.sources.sample import CellSample, draw_sample
from verifuse.inference.arrays import Floats
from verifuse.inference.copying import CopyLinks
from verifuse.inference.partitions import Partitions, add_up

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MixtureParameters:
    negligible: float = 0.05
    """A model with less weight than this is left out, which saves its cost."""
    twins: float = 0.93
    """Sources that side together this closely in disputes all but never differ. Chosen on generated sources."""
    unseen_values: float = 100.0
    """A sample of n texts is taken to miss this / n of its column's values."""


PARAMETERS = MixtureParameters()


@dataclass(frozen=True)
class SourceModel:
    model: ErrorModel
    links: CopyLinks

    def copying(self) -> CopyLinks:
        return copiers.copying(self.links)


def fit_sources(
    claims: Partitions[Claims], encoding: Encoding, trust: Mapping[str, float], lead: Floats | None = None
) -> tuple[Partitions[Claims], SourceModel]:
    """`trust` is how often the user believes some sources to be right, and `lead` adds to each source's log-odds.

    The claims come back with copied votes discounted, and with their values' priors.
    """
    stated = np.full(len(encoding.sources), np.nan)
    for name, accuracy in trust.items():
        stated[source_number(name, encoding)] = accuracy
    counts = count_columns(claims)
    known = SourceKnowledge(stated, np.zeros(len(stated)) if lead is None else lead, _most_ways(encoding))
    fitted, prior = _fit(draw_sample(claims, counts), known)
    return claims.derive(_prepared, fitted.links, prior, counts), fitted


def fit_alike(claims: Partitions[Claims], encoding: Encoding) -> SourceModel:
    """The rows of one table are equally reliable: one that is at odds with its group may just be in the wrong group."""
    right, votes = add_up(claims.gather(_agreement)).T[:, :, None]
    accuracy = np.broadcast_to(column_accuracy(right, votes)[:, None], (len(votes), len(encoding.sources)))
    ways = np.minimum(_most_ways(encoding), independent.PARAMETERS.usual_ways)
    return SourceModel(ErrorModel(IndependentErrors(accuracy, ways)), CopyLinks.none(len(encoding.sources)))


def _fit(sample: CellSample, known: SourceKnowledge) -> tuple[SourceModel, ValuePrior]:
    log.info("Looking for sources that copy")
    test = copiers.CopyTest(sample)
    suspected = test.links(copiers.minority(sample))
    fit = fit_independent(sample.discounted(copiers.near_copies(suspected)), test, known)
    chance = correlation.chance_of_correlation(fit)
    share = correlation.PARAMETERS.prior if chance is None else chance
    if share > 1 - PARAMETERS.negligible:
        fits, links = fit_correlated(sample, test, known)
        return SourceModel(ErrorModel(fit.model, fits, 1.0, 1.0), links), fit.prior
    is_copier = fit.links.groups() > 0
    # Twins that the fit takes to be right might as well be copies.
    twins = suspected.where(suspected.strength > PARAMETERS.twins)
    doubt = float(not is_copier[twins.left].all())
    votes = sample.votes.sum(axis=0)
    copied = votes[is_copier].sum() / max(votes.sum(), 1)
    share = max(share, correlation.PARAMETERS.prior * copied)  # where some copy, others may share sources unseen
    model = ErrorModel(fit.model, doubt=doubt)
    if share >= PARAMETERS.negligible:
        model = replace(model, correlated=[with_stated_standing(fit, known)], correlated_share=share)
    return SourceModel(model, fit.links), fit.prior


def _prepared(claims: Claims, links: CopyLinks, prior: ValuePrior, counts: ColumnCounts | None) -> Claims:
    priors = [None] * len(claims.columns) if counts is None else prior.for_claims(claims, counts)
    return replace(claims, columns=claims.each(lambda column, number: column.fitted(links, priors[number])))


def _most_ways(encoding: Encoding) -> Floats:
    """A column has no more ways to be wrong than it has other values."""
    distinct, size = np.array(encoding.distinct, dtype=float).T
    return np.maximum(distinct - 1, 1) + PARAMETERS.unseen_values / np.maximum(size, 1)


def _agreement(claims: Claims) -> Floats:
    """For each column, the votes for their item's commonest value, and all votes that can be compared."""
    sums = []
    for column in claims.columns:
        count = column.ballots.votes.sum(axis=1) * column.compared[column.ballots.item]
        sums.append((np.maximum(column.ballots.highest(count), 0).sum(), count.sum()))
    return np.array(sums)
