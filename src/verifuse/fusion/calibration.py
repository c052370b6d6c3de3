"""Allowing for the model itself being wrong, and learning from checks how much allowance it needs.

The final probability is a linear opinion pool of the tempered model and the plain vote:

    P(value) = (1 - s) x P_model(value)^b / Z + s x P_vote(value).

Before any check, s and b are defaults. After, they are posterior means over a grid, given how well each checked cell
is predicted by a model that has not seen it (leave-one-out cross-validation, approximated by one Newton step as in
Rad and Maleki, 2020). A model that keeps predicting its checks so stops hedging.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from verifuse.fusion.beliefs import Belief
from verifuse.fusion.sources.models import ErrorModel, mixture, plain_vote
from verifuse.fusion.sources.votes import CellVotes
from verifuse.inference.arrays import Floats, softmax
from verifuse.inference.regression import ConditionalLogit, Posterior


@dataclass(frozen=True)
class CalibrationParameters:
    """Chosen on the five fusion sets of the benchmarks."""

    vote_share: float = 0.15
    """s where the sources may be misjudged."""
    sharpening: float = 3.0
    """For the model of correlated errors, b = 1 + this x s."""
    share_spread: float = 1.0
    temperature_spread: float = 0.1
    """The standard deviations of log s and log b around these defaults."""
    tested: float = 4.0
    """Without checks, the real errors are within a factor of about e^(1 / sqrt(this)) of the expected ones..."""
    tested_by_fit: float = 25.0
    """...and closer where the claims bear out that errors are independent, as on generated sources."""
    grid: int = 9
    """Points for each of the two, within two standard deviations."""
    most_options: int = 100
    """Bounds cost: a cell with more is left out."""


PARAMETERS = CalibrationParameters()
BLOCK = 5000
"""Options whose features are held as a dense matrix at once."""


@dataclass(frozen=True)
class Calibration:
    vote_share: float
    inverse_temperature: float
    tested: float
    """The errors that the model expected among the checked cells, and some for what is known of it without any."""

    @classmethod
    def before_checks(cls, model: ErrorModel) -> Self:
        share = PARAMETERS.vote_share
        inverse_temperature = 1 + PARAMETERS.sharpening * share * (model.correlated_share == 1)
        fits = not model.doubt and not model.correlated_share
        return cls(share * model.doubt, inverse_temperature, PARAMETERS.tested_by_fit if fits else PARAMETERS.tested)

    def applied(self, belief: Belief, cells: CellVotes) -> Belief:
        if self.inverse_temperature != 1:
            belief = Belief.of(belief, self.inverse_temperature * belief.score, self.inverse_temperature * belief.rest)
        if not self.vote_share:
            return belief
        return mixture([belief, plain_vote(cells)], [1 - self.vote_share, self.vote_share])


def held_out_scores(known: ConditionalLogit, fit: Posterior) -> Floats:
    """Each option's score under weights that were fitted without its cell.

    With V the covariance of the cell's scores, p their probabilities and t the truth, the fit moved them by about
    (I - V W)^-1 V (t - p), where W = diag(p) - p p'.
    """
    cells = known.choices
    features = sparse.csr_array(known.features)
    scores = known.offset + features @ fit.weights
    chance = cells.softmax(scores)
    for size in np.unique(cells.sizes[cells.sizes <= PARAMETERS.most_options]):
        options = cells.options_of(np.flatnonzero(cells.sizes == size))[1].reshape(-1, size)
        for some in np.array_split(options, options.size // BLOCK + 1):
            rows = features[some.ravel()]
            shape = (*some.shape, -1)
            covariance = (rows @ fit.covariance).reshape(shape) @ rows.toarray().reshape(shape).swapaxes(1, 2)
            likely = chance[some][:, :, None]
            information = likely * np.eye(size) - likely * likely.swapaxes(1, 2)
            pull = covariance @ (known.target[some][:, :, None] - likely)
            scores[some] -= np.linalg.solve(np.eye(size) - covariance @ information, pull)[:, :, 0]
    return scores


def fit_calibration(known: ConditionalLogit, held_out: Floats, plain: Floats, model: ErrorModel) -> Calibration:
    cells = known.choices
    usual = Calibration.before_checks(model)
    deviations = np.linspace(-2, 2, PARAMETERS.grid)
    shares = np.minimum(usual.vote_share * np.exp(PARAMETERS.share_spread * deviations), 0.9)
    inverse_temperatures = usual.inverse_temperature * np.exp(PARAMETERS.temperature_spread * deviations)
    log_posterior = -np.add.outer(deviations**2, deviations**2) / 2
    for column, power in enumerate(inverse_temperatures):
        pooled = np.outer(1 - shares, cells.softmax(power * held_out)) + np.outer(shares, np.exp(plain))
        log_posterior[:, column] += np.log(pooled + np.finfo(float).tiny) @ known.target
    posterior = softmax(log_posterior.ravel()).reshape(log_posterior.shape)
    tested = usual.tested + float(np.sum(1 - cells.highest(cells.softmax(held_out))))
    return Calibration(
        float(posterior.sum(axis=1) @ shares), float(posterior.sum(axis=0) @ inverse_temperatures), tested
    )
