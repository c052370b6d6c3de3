"""Fitting the link model to a table without answers, on a sample of its records.

It alternates the two steps of expectation-maximisation, but for a fixed number of rounds, each with coefficients of
its own. With one set of coefficients run to convergence, a single file's duplicate rate could feed on itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from verifuse.inference.arrays import Bools, Ints
from verifuse.linkage.coefficients import Coefficients, default_coefficients
from verifuse.linkage.comparisons import Comparisons
from verifuse.linkage.fields import Field
from verifuse.linkage.model import LinkModel
from verifuse.linkage.neighbours import FLOOR, ScoredPairs, among_neighbours
from verifuse.linkage.statistics import MatchStatistics

SAMPLED_RECORDS = 12_000


@dataclass(frozen=True)
class TrainingSample:
    """Some records, their candidates, and all candidate pairs among these. Records are numbered within the sample."""

    pairs: Comparisons
    source: Ints
    sampled: Bools
    """False for the records that are only there as another's candidate."""
    sizes: Ints
    """The records of each source, in the whole data."""

    @classmethod
    def of(cls, pairs: Comparisons, source: Ints, sampled: Bools, sizes: Ints) -> Self:
        """From pairs that include those of the `sampled` records, and those among their candidates.

        Without the latter, the third side of each triangle would be missing, which speaks against the other two.
        """
        touching = sampled[pairs.left] | sampled[pairs.right]
        needed = sampled.copy()
        needed[pairs.left[touching]] = needed[pairs.right[touching]] = True
        pairs = pairs.take(np.flatnonzero(needed[pairs.left] & needed[pairs.right]))
        number = needed.cumsum() - 1
        pairs = replace(pairs, left=number[pairs.left], right=number[pairs.right])
        return cls(pairs, source[needed], sampled[needed], sizes)


def sample_records(source: Ints) -> Bools:
    """An even sample of each source. A small source is taken whole."""
    sizes = np.bincount(source)
    share = SAMPLED_RECORDS / len(sizes) / np.maximum(sizes, 1)
    return np.random.default_rng(0).random(len(source)) < share[source]


def fit(fields: Sequence[Field], sample: TrainingSample, rounds: Sequence[Coefficients] = ()) -> LinkModel:
    first, *later = rounds or default_coefficients()
    model = LinkModel(tuple(fields), MatchStatistics.default(fields, sample.sizes), first)
    for coefficients in later:
        model = LinkModel(model.fields, reestimated(model, sample), coefficients)
    return model


def reestimated(model: LinkModel, sample: TrainingSample) -> MatchStatistics:
    """One round: the chance of each pair under the model, and the statistics that follow from those chances."""
    scored = ScoredPairs(sample.pairs.left, sample.pairs.right, model.log_odds(sample.pairs))
    possible = np.flatnonzero(scored.log_odds > FLOOR)
    judged = among_neighbours(scored.take(possible), sample.source, model.statistics.partnered, model.coefficients)
    chance = np.zeros(len(scored))
    chance[possible] = judged.probability
    prior = MatchStatistics.default(model.fields, sample.sizes)
    return prior.updated(model.fields, sample.pairs, chance, sample.source, sample.sampled)
