"""The features from which checks teach: who voted for an option, and a few traits of its value.

Each feature comes once for all columns and once for the option's own column. They are numbered in blocks: first the
block of all columns, then one for each. Within a block, the traits come before the sources.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from verifuse.fusion.beliefs import Belief
from verifuse.fusion.claims import Claims
from verifuse.fusion.sources.models import ErrorModel, mixture, plain_vote
from verifuse.fusion.sources.votes import CellVotes
from verifuse.inference.arrays import Floats, Ints


@dataclass(frozen=True)
class TraitParameters:
    """The standard deviations of the weights' normal priors, chosen on the fusion sets of the benchmarks."""

    unclaimed: float = 0.5
    """Of the option "none of the claimed values"..."""
    unopposed: float = 0.5
    """...and again in cells that have one value."""
    log_probability: float = 0.3
    """What the sources' model says. Its weight is a change of temperature."""
    model_difference: float = 0.5
    """How much likelier the first part of the mixture finds the value than the last."""
    vote_share: float = 0.3
    similar_votes: float = 0.5
    fullness: float = 3.0
    length: float = 1.0
    source: float = 0.5
    in_one_column: float = 0.5
    """The factor on a trait's deviation in a column's own block."""

    reach: float = 0.1
    """What disputes teach counts this much in a cell without one. Checks are mostly of disputes, which are no fair
    sample of the others."""
    floor: float = -12.0
    """No option's log-probability starts lower, so that checks can overturn a model that is sure and wrong."""


PARAMETERS = TraitParameters()
TRAITS = (
    "unclaimed",
    "unopposed",
    "log_probability",
    "model_difference",
    "vote_share",
    "similar_votes",
    "fullness",
    "length",
)


@dataclass(frozen=True)
class ColumnTraits:
    belief: Belief
    of_options: Floats
    """Options by traits."""
    of_rest: Floats
    """Cells by traits: those of the option "none of the claimed values"."""
    votes: sparse.csr_array
    """Options by sources."""

    def corrected(self, weights: Floats) -> Belief:
        """With the weights of one block."""
        of_traits, of_sources = np.split(weights, [len(TRAITS)])
        score = self.belief.score + self.of_options @ of_traits + self.votes @ of_sources
        return Belief.of(self.belief, score, self.belief.rest + self.of_rest @ of_traits)


@dataclass(frozen=True)
class TrainingOptions:
    """Some cells' options, each cell's last being "none of the claimed values", which has the value -1."""

    item: Ints
    value: Ints
    score: Floats
    plain: Floats
    """The log-probability by the plain vote."""
    features: sparse.csr_array


def width(claims: Claims) -> int:
    """The number of features."""
    return (len(claims.columns) + 1) * (len(TRAITS) + claims.voters.count)


def spreads(features: Ints, sources: int) -> Floats:
    """The prior standard deviation of these features' weights."""
    block, feature = np.divmod(features, len(TRAITS) + sources)
    usual = np.array([*(getattr(PARAMETERS, name) for name in TRAITS), PARAMETERS.source])
    is_trait_of_column = (block > 0) & (feature < len(TRAITS))
    return usual[np.minimum(feature, len(TRAITS))] * np.where(is_trait_of_column, PARAMETERS.in_one_column, 1)


def examples(claims: Claims, number: int, model: ErrorModel, items: Ints) -> TrainingOptions:
    """For the given items of a column, which are sorted."""
    cells, options = claims.votes(number).of_cells(items)
    traits = column_traits(claims, cells, options, model)
    belief = traits.belief
    plain = plain_vote(cells)
    item = np.append(items[belief.item], items)
    order = np.argsort(item, kind="stable")
    of_traits = sparse.csr_array(np.vstack([traits.of_options, traits.of_rest]))
    votes = sparse.vstack([traits.votes, sparse.csr_array((len(items), claims.voters.count))])
    one_block = sparse.hstack([of_traits, votes], format="csr")[order]
    blocks = sparse.csr_array(([1.0, 1.0], ([0, 0], [0, number + 1])), shape=(1, len(claims.columns) + 1))
    return TrainingOptions(
        item=item[order],
        value=np.append(belief.value, np.full(len(items), -1))[order],
        score=np.append(belief.score, belief.rest)[order],
        plain=np.append(plain.score, plain.rest)[order],
        features=sparse.kron(blocks, one_block, format="csr"),
    )


def column_traits(claims: Claims, cells: CellVotes, options: Ints, model: ErrorModel) -> ColumnTraits:
    """For some `cells` of one column, which have these of its `options`."""
    ballots = cells.ballots
    parts, shares = model.components(cells)
    belief = mixture(parts, shares)
    floor = PARAMETERS.floor
    belief = Belief.of(belief, np.maximum(belief.score, floor), np.maximum(belief.rest, floor))
    votes = ballots.votes @ np.ones(claims.voters.count)
    turnout = ballots.total(votes)[ballots.item]
    fullness, length = _of_rows(claims, int(cells.column), options)
    relative = {
        "model_difference": (parts[0].score - parts[-1].score).clip(floor / 2, -floor / 2),
        "vote_share": np.log(votes / turnout),
        "similar_votes": np.zeros(len(votes)) if cells.similarity is None else cells.similarity @ votes / turnout,
        "fullness": fullness,
        "length": length,
    }
    # Centred within the cell, a trait ranks the claimed values and leaves the chance that all are wrong alone.
    chance = ballots.softmax(belief.score)
    of_options = {name: trait - ballots.total(chance * trait)[ballots.item] for name, trait in relative.items()}
    is_disputed = ballots.sizes > 1
    reach = np.where(is_disputed, 1, PARAMETERS.reach)
    of_options["log_probability"] = belief.score * reach[ballots.item]
    of_rest = {"unclaimed": reach, "unopposed": 1.0 * ~is_disputed, "log_probability": belief.rest * reach}
    own = ballots.weighted(cells.own.data * reach[ballots.item][ballots.option_of_vote()])
    return ColumnTraits(belief, _side_by_side(of_options, len(votes)), _side_by_side(of_rest, ballots.items), own)


def _of_rows(claims: Claims, number: int, options: Ints) -> list[Floats]:
    """How full the rows are that claim each option, and the logarithm of their texts' length."""
    column = claims.columns[number]
    meanings = column.meanings

    def length(rows: Ints) -> Floats:
        return np.log1p(meanings.spellings[meanings.spelling[rows]].str.len_chars().to_numpy().astype(float))

    return column.means_of_rows(options, claims.fullness.take, length)


def _side_by_side(traits: dict[str, Floats], length: int) -> Floats:
    return np.stack([traits.get(name, np.zeros(length)) for name in TRAITS]).T
