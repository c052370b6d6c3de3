"""Fitting the link model to a table without answers, by expectation-maximisation on a sample of its records."""

from collections.abc import Iterator, Sequence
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

ROUNDS = 4
SAMPLED_RECORDS = 12_000


@dataclass(frozen=True)
class TrainingSample:
    """All candidate pairs of some records. Records are numbered within the sample."""

    pairs: Comparisons
    source: Ints
    sampled: Bools
    """False for the records that are only there as another's candidate."""
    sizes: Ints
    """The records of each source, in the whole data."""

    @classmethod
    def of(cls, pairs: Comparisons, source: Ints, sampled: Bools, sizes: Ints) -> Self:
        """From pairs that include all those of the `sampled` records."""
        pairs = pairs.take(np.flatnonzero(sampled[pairs.left] | sampled[pairs.right]))
        needed = sampled.copy()
        needed[pairs.left] = needed[pairs.right] = True
        number = needed.cumsum() - 1
        pairs = replace(pairs, left=number[pairs.left], right=number[pairs.right])
        return cls(pairs, source[needed], sampled[needed], sizes)


def sample_records(source: Ints) -> Bools:
    """An even sample of each source. A small source is taken whole."""
    sizes = np.bincount(source)
    share = SAMPLED_RECORDS / len(sizes) / np.maximum(sizes, 1)
    return np.random.default_rng(0).random(len(source)) < share[source]


def fit(fields: Sequence[Field], sample: TrainingSample, coefficients: Coefficients | None = None) -> LinkModel:
    *_, model = fitting_rounds(fields, sample, coefficients or default_coefficients())
    return model


def fitting_rounds(fields: Sequence[Field], sample: TrainingSample, coefficients: Coefficients) -> Iterator[LinkModel]:
    """The model at the start, and after each round."""
    prior = MatchStatistics.default(fields, sample.sizes)
    model = LinkModel(tuple(fields), prior, coefficients)
    yield model
    pairs = sample.pairs
    for _ in range(ROUNDS):
        log_odds = model.log_odds(pairs)
        possible = np.flatnonzero(log_odds > FLOOR)
        scored = ScoredPairs(pairs.left, pairs.right, log_odds).take(possible)
        chance = among_neighbours(scored, sample.source, model.statistics.partnered, coefficients).probability
        model = replace(model, statistics=prior.updated(pairs.take(possible), chance, sample.source, sample.sampled))
        yield model
