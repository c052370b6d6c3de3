"""Learning from checked and answered cells whom and what to trust, so that one check mends many cells.

A conditional logit corrects each option's score. Its features are the option's voters and a few traits of the value,
each once for all columns and once for the option's own column. All weights start at zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from verifuse.fusion.beliefs import Belief
from verifuse.fusion.claims import Claims
from verifuse.fusion.sources.models import ErrorModel, mixture
from verifuse.inference.arrays import Choices, Floats, Ints
from verifuse.inference.regression import ConditionalLogit, fit_weights

TRAITS = {
    "unclaimed": 0.5,
    "score": 0.3,
    "view": 0.5,
    "share of votes": 0.3,
    "borrowed support": 0.5,
    "fullness of rows": 3.0,
    "length": 1.0,
}
"""Each trait with the spread of its weight."""
SOURCE = 0.5
"""The spread of a source's weight, for all columns and again for each."""
BOLDNESS = np.array([0.25, 1.0, 4.0])
"""Factors on all spreads. The checks weigh them by evidence: a model that they bear out is hardly changed."""
FLOOR = -12.0
"""No option's log-probability starts lower, so that checks can overturn a model that is sure and wrong."""
MOST_WEIGHTS = 1000


@dataclass(frozen=True)
class Correction:
    """What the checks taught: the weights that were learned, by feature number, and how well."""

    features: Ints
    weights: Floats
    covariance: Floats
    boldness: float
    cells: int

    def covariance_of(self, rows: sparse.csr_array, sources: int) -> Floats:
        """The covariance of the scores that these rows of features give."""
        used = np.setdiff1d(rows.indices, self.features)
        untaught = select(rows, used) @ sparse.diags_array(self.boldness * spreads(used, sources))
        taught = select(rows, self.features).toarray()
        return (untaught @ untaught.T).toarray() + taught @ self.covariance @ taught.T


NO_CORRECTION = Correction(np.empty(0, dtype=int), np.empty(0), np.empty((0, 0)), 1.0, 0)


@dataclass(frozen=True)
class TrainingOptions:
    """Some cells' options, each cell's last being "none of the claimed values"."""

    item: Ints
    value: Ints
    score: Floats
    features: sparse.csr_array


def width(claims: Claims) -> int:
    """The number of features: a block for all columns, then one for each."""
    return (len(claims.columns) + 1) * (len(TRAITS) + claims.voters.count)


def examples(claims: Claims, number: int, model: ErrorModel, items: Ints) -> TrainingOptions:
    """For the given items of a column, which are sorted."""
    column = claims.columns[number]
    belief, traits = _traits(claims, number, model)
    options = np.flatnonzero(np.isin(belief.item, items))
    claimed = sparse.hstack([sparse.csr_array(traits[options]), column.own[options]], format="csr")
    unclaimed = np.zeros((len(items), len(TRAITS)))
    unclaimed[:, 0], unclaimed[:, 1] = 1, belief.rest[items]
    nobody = sparse.hstack([sparse.csr_array(unclaimed), sparse.csr_array((len(items), claims.voters.count))])
    item = np.append(belief.item[options], items)
    order = np.argsort(item, kind="stable")
    once = sparse.vstack([claimed, nobody], format="csr")[order]
    block = sparse.csr_array(([1.0, 1.0], ([0, 0], [0, number + 1])), shape=(1, len(claims.columns) + 1))
    value = np.append(belief.value[options], np.full(len(items), -1))
    score = np.append(belief.score[options], belief.rest[items])
    return TrainingOptions(item[order], value[order], score[order], sparse.kron(block, once, format="csr"))


def fit_correction(features: sparse.csr_array, cell: Ints, score: Floats, target: Floats, sources: int) -> Correction:
    """Fit the weights to options (rows), each with its cell, its score so far, and its share of the truth."""
    used, counts = np.unique(features.indices, return_counts=True)
    used = np.sort(used[np.argsort(-counts, kind="stable")[:MOST_WEIGHTS]])
    lessons = ConditionalLogit(Choices(cell, int(cell.max()) + 1), select(features, used), score, target)
    fits = [fit_weights(lessons, np.zeros(len(used)), factor * spreads(used, sources)) for factor in BOLDNESS]
    evidence = np.array([fit.evidence for fit in fits]) - np.log(BOLDNESS) ** 2 / 2
    best, shares = int(evidence.argmax()), np.exp(evidence - evidence.max())
    weights = np.average([fit.weights for fit in fits], axis=0, weights=shares)
    return Correction(used, weights, fits[best].covariance, BOLDNESS[best], lessons.choices.items)


def corrected(claims: Claims, number: int, model: ErrorModel, learned: Correction) -> Belief:
    column = claims.columns[number]
    if not len(learned.features):
        cells = claims.votes(number)
        return model.with_plain_vote(mixture(*model.components(cells)), cells, 0)
    belief, traits = _traits(claims, number, model)
    weights = column_weights(learned, number, claims.voters.count)
    score = belief.score + traits @ weights[: len(TRAITS)] + column.own @ weights[len(TRAITS) :]
    return model.with_plain_vote(
        Belief.of(belief, score, belief.rest * (1 + weights[1]) + weights[0]), claims.votes(number), learned.cells
    )


def source_weights(model: ErrorModel, learned: Correction, columns: int) -> list[Floats]:
    """For each column, the weight of each source's vote after the correction."""
    fitted = [model.weights(number) for number in range(columns)]
    return [each + column_weights(learned, n, len(each))[len(TRAITS) :] for n, each in enumerate(fitted)]


def column_weights(learned: Correction, number: int, sources: int) -> Floats:
    """The weights that apply in one column: those of the traits, then those of the sources."""
    block, feature = np.divmod(learned.features, len(TRAITS) + sources)
    applies = (block == 0) | (block == number + 1)
    return np.bincount(feature[applies], learned.weights[applies], len(TRAITS) + sources).astype(float)


def spreads(features: Ints, sources: int) -> Floats:
    block, feature = np.divmod(features, len(TRAITS) + sources)
    trait = np.append(list(TRAITS.values()), SOURCE)[np.minimum(feature, len(TRAITS))]
    return np.where((block > 0) & (feature < len(TRAITS)), trait / 2, trait)


def select(rows: sparse.csr_array, features: Ints) -> sparse.csr_array:
    """The given sorted columns of a matrix that is too wide to index."""
    entries = rows.tocoo()
    keep = np.isin(entries.col, features)
    place = np.searchsorted(features, entries.col[keep])
    return sparse.csr_array((entries.data[keep], (entries.row[keep], place)), shape=(rows.shape[0], len(features)))


def _traits(claims: Claims, number: int, model: ErrorModel) -> tuple[Belief, Floats]:
    column = claims.columns[number]
    ballots = column.ballots
    views, shares = model.components(claims.votes(number))
    belief = mixture(views, shares)
    belief = Belief.of(belief, np.maximum(belief.score, FLOOR), np.maximum(belief.rest, FLOOR))
    count = ballots.votes.sum(axis=1)
    everyone = ballots.total(count)[ballots.item]
    rows = np.flatnonzero(column.value >= 0)
    option = ballots.find(column.item[rows], column.value[rows])

    def mean(of_rows: Floats) -> Floats:
        return np.bincount(option, of_rows[rows], len(count)) / np.bincount(option, minlength=len(count))

    lengths = np.log1p(column.meanings.spellings.str.len_chars().to_numpy().astype(float))
    relative: Sequence[Floats] = [
        (views[0].score - views[-1].score).clip(FLOOR / 2, -FLOOR / 2),
        np.log(count / everyone),
        np.zeros(len(count)) if column.similarity is None else column.similarity @ count / everyone,
        mean(claims.fullness),
        mean(np.append(lengths, 0)[column.meanings.spelling]),
    ]
    # Centred within the cell, a trait ranks the claimed values and leaves the chance that all are wrong alone.
    chance = ballots.softmax(belief.score)
    centred = [trait - ballots.total(chance * trait)[ballots.item] for trait in relative]
    return belief, np.stack([np.zeros(len(count)), belief.score, *centred], axis=1)
