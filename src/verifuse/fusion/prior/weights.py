"""The prior log-odds of a claimed value: a weighted sum of its features, with weights for each column.

No labels are needed. Claims that other sources confirm show what right values look like, and claims that they
dispute are a mix of right and wrong ones. So the weights w are those of the logistic regression

    logit P(claim is right) = logit(its source's accuracy) + intercept + w . features,

whose labels are the current probabilities of the claims: the M step of EM, as in Raykar et al., "Learning from
crowds" (2010). A normal prior holds each weight near its default, which is all that a small table has.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from verifuse.fusion.claims import Claims
from verifuse.fusion.prior.features import FEATURES, ColumnCounts, features_of, is_described
from verifuse.fusion.sources.sample import CellSample
from verifuse.inference.arrays import Floats, Ints, expit, logit
from verifuse.inference.grouped import sum_by


@dataclass(frozen=True)
class ValuePriorParameters:
    """Each feature's default weight, and the standard deviation around it.

    They are round figures, chosen on the sets with two or three sources and on generated errors.
    """

    frequency: tuple[float, float] = (0.15, 0.3)
    track_record: tuple[float, float] = (0.3, 0.3)
    shape: tuple[float, float] = (0.15, 0.3)
    size: tuple[float, float] = (0.15, 0.3)
    spelling: tuple[float, float] = (1.0, 0.7)
    length: tuple[float, float] = (0.0, 0.5)
    fullness: tuple[float, float] = (1.0, 3.0)
    half_credible: float = 10.0
    """A column of so many cells gives half the log-odds, since a few values say little about what is usual."""

    def normal(self) -> Floats:
        """Two rows, the means and the standard deviations, with a last column for the intercept."""
        return np.array([*(getattr(self, name.replace(" ", "_")) for name in FEATURES), (0.0, 1.0)]).T


PARAMETERS = ValuePriorParameters()


@dataclass(frozen=True)
class ValuePrior:
    weights: Floats
    """For each column, the weights of the features and then the intercept."""

    @classmethod
    def default(cls, columns: int) -> Self:
        return cls(np.tile(PARAMETERS.normal()[0], (columns, 1)))

    def on(self, sample: CellSample) -> CellSample:
        """The sample with this prior."""
        if not len(sample.described):
            return sample
        ballots = sample.cells.ballots
        prior = np.zeros(len(ballots.item))
        prior[sample.described] = self._log_odds(sample.column[ballots.item[sample.described]], sample.features)
        return replace(sample, cells=replace(sample.cells, prior=prior))

    def for_claims(self, claims: Claims, counts: ColumnCounts) -> list[Floats | None]:
        """For each column, every option's log-odds. Only rivals need any."""
        options = []
        for n, column in enumerate(claims.columns):
            disputed = is_described(claims, n) & (column.ballots.sizes > 1)
            options.append(np.flatnonzero(disputed[column.ballots.item]))
        sizes = list(map(len, options))
        number = np.repeat(np.arange(len(sizes)), sizes)
        credibility = counts.cells / (counts.cells + PARAMETERS.half_credible)
        log_odds = credibility[number] * self._log_odds(number, features_of(claims, options, counts))
        priors: list[Floats | None] = []
        for column, some, found in zip(claims.columns, options, np.split(log_odds, np.cumsum(sizes)), strict=False):
            priors.append(sum_by(some, found, len(column.ballots.item)) if len(some) else None)
        return priors

    def refitted(self, sample: CellSample, chance: Floats, accuracy: Floats) -> Self:
        """One step of Newton's method for each column, given each option's `chance` of being right."""
        cells = sample.cells
        mean, spread = PARAMETERS.normal()
        claims = cells.support[sample.described]
        offset = cells.weighted(logit(accuracy))[sample.described] / claims
        column = sample.column[cells.ballots.item[sample.described]]
        weights = self.weights.copy()
        order = np.argsort(column, kind="stable")
        for number, rows in enumerate(np.split(order, np.searchsorted(column[order], np.arange(1, len(weights))))):
            if not len(rows):
                continue
            count = claims[rows]
            centred = sample.features[rows] - count @ sample.features[rows] / count.sum()
            design = np.column_stack([centred, np.ones(len(rows))])
            predicted = expit(offset[rows] + design @ weights[number])
            residual = chance[sample.described[rows]] - predicted
            gradient = design.T @ (count * residual) - (weights[number] - mean) / spread**2
            curvature = (design.T * (count * predicted * (1 - predicted))) @ design + np.diag(spread**-2)
            step = np.linalg.solve(curvature, gradient)
            weights[number] += step / max(1, np.abs(step / spread).max())  # damped, so that it cannot overshoot far
        return type(self)(weights)

    def _log_odds(self, column: Ints, features: Floats) -> Floats:
        return np.einsum("ij,ij->i", features, self.weights[column, :-1])
