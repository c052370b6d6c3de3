"""Learning from checked and answered cells whom and what to trust, so that one check mends many cells.

A conditional logit (McFadden, 1974) corrects the sources' model. With x the features of an option (see `traits`):

    P(option) is proportional to P_sources(option) x exp(w . x),    w ~ Normal(0, (scale x spread)^2).

Three scales are averaged by their marginal likelihood, so a model that the checks bear out is hardly changed.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from verifuse.fusion.beliefs import Belief
from verifuse.fusion.calibration import Calibration, fit_calibration, held_out_scores
from verifuse.fusion.claims import Claims
from verifuse.fusion.sources.models import ErrorModel, mixture
from verifuse.fusion.traits import TRAITS, column_traits, spreads
from verifuse.inference.arrays import Floats, Ints, softmax
from verifuse.inference.regression import ConditionalLogit, fit_weights


@dataclass(frozen=True)
class CorrectionParameters:
    scales: tuple[float, ...] = (0.25, 1.0, 4.0)
    """Their logarithm has a standard normal prior. Chosen on the fusion sets of the benchmarks."""
    most_weights: int = 1000
    """Bounds cost: only the features that the checked cells have most often get a weight."""


PARAMETERS = CorrectionParameters()


@dataclass(frozen=True)
class Correction:
    """What the checks taught: the weights that were learned, by feature number, and how well."""

    features: Ints
    weights: Floats
    covariance: Floats
    scale: float
    """The likeliest one."""
    calibration: Calibration

    @classmethod
    def none(cls, model: ErrorModel) -> "Correction":
        return cls(np.empty(0, dtype=int), np.empty(0), np.empty((0, 0)), 1.0, Calibration.before_checks(model))

    def covariance_of(self, rows: sparse.csr_array, sources: int) -> Floats:
        """The covariance of the scores that these rows of features give."""
        unseen = np.setdiff1d(rows.indices, self.features)
        by_prior = _columns(rows, unseen) @ sparse.diags_array(self.scale * spreads(unseen, sources))
        seen = _columns(rows, self.features).toarray()
        return (by_prior @ by_prior.T).toarray() + seen @ self.covariance @ seen.T

    def in_column(self, number: int, sources: int) -> Floats:
        """The weights that apply in one column: those of the traits, then those of the sources."""
        block, feature = np.divmod(self.features, len(TRAITS) + sources)
        applies = (block == 0) | (block == number + 1)
        return np.bincount(feature[applies], self.weights[applies], len(TRAITS) + sources).astype(float)


def fit_correction(known: ConditionalLogit, plain: Floats, model: ErrorModel, sources: int) -> Correction:
    """`known` has the options of the cells that people spoke about, and `plain` their log-probabilities by a vote."""
    features = sparse.csr_array(known.features)
    used, counts = np.unique(features.indices, return_counts=True)
    used = np.sort(used[np.argsort(-counts, kind="stable")[: PARAMETERS.most_weights]])
    known = ConditionalLogit(known.choices, _columns(features, used), known.offset, known.target)
    fits = [fit_weights(known, np.zeros(len(used)), scale * spreads(used, sources)) for scale in PARAMETERS.scales]
    shares = softmax([fit.evidence for fit in fits] - np.log(PARAMETERS.scales) ** 2 / 2)
    best = int(shares.argmax())
    weights = shares @ [fit.weights for fit in fits]
    held_out = shares @ [held_out_scores(known, fit) for fit in fits]
    calibration = fit_calibration(known, held_out, plain, model)
    return Correction(used, weights, fits[best].covariance, PARAMETERS.scales[best], calibration)


def corrected(claims: Claims, number: int, model: ErrorModel, learned: Correction) -> Belief:
    """The final belief on a column's cells from the sources, before the answers on those cells themselves."""
    ballots = claims.columns[number].ballots
    cells = claims.votes(number)
    options: Ints = np.arange(len(ballots.item))
    if alike := claims.columns[number].representatives():
        cells, options = cells.of_cells(alike[0])
    if len(learned.features):
        weights = learned.in_column(number, claims.voters.count)
        belief = column_traits(claims, cells, options, model).corrected(weights)
    else:
        belief = mixture(*model.components(cells))
    belief = learned.calibration.applied(belief, cells)
    return belief.spread(ballots, alike[1]) if alike else belief


def source_weights(model: ErrorModel, learned: Correction, columns: int) -> list[Floats]:
    """For each column, the weight of each source's vote after the correction."""
    fitted = [model.weights(number) for number in range(columns)]
    return [each + learned.in_column(n, len(each))[len(TRAITS) :] for n, each in enumerate(fitted)]


def _columns(rows: sparse.csr_array, features: Ints) -> sparse.csr_array:
    """The given sorted columns of a matrix that is too wide to index."""
    entries = rows.tocoo()
    keep = np.isin(entries.col, features)
    place = np.searchsorted(features, entries.col[keep])
    return sparse.csr_array((entries.data[keep], (entries.row[keep], place)), shape=(rows.shape[0], len(features)))
