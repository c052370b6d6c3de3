"""A bounded sample of the cells that have several votes. The sources are fitted on it, on one machine.

Cells are drawn by their key's rank, so no partitioning changes the sample. A source with few claims in a column
has a larger share of its cells drawn, and small input is taken whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.prior.features import FEATURES, ColumnCounts, features_of
from verifuse.fusion.sources.votes import CellVotes
from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.copying import CopyLinks, independence
from verifuse.inference.grouped import sum_by
from verifuse.inference.partitions import Partitions, add_up
from verifuse.inference.votes import VoteMatrix


@dataclass(frozen=True)
class SampleSize:
    """With 400 votes, a source's accuracy has a standard error of at most 0.025."""

    votes: int = 150_000
    enough_per_source_and_column: int = 2500
    """The smaller of these is drawn in all, unless the next two need more."""
    votes_per_source: int = 400
    votes_per_source_and_column: int = 20
    most_votes: int = 4_000_000
    """This bounds the memory."""
    cells_per_column: int = 100
    """At least, however many votes each has."""


PARAMETERS = SampleSize()


@dataclass(frozen=True)
class CellSample:
    cells: CellVotes
    rank: Floats
    """Of each cell."""
    described: Ints
    """The options that have features."""
    features: Floats
    """A row for each of those."""
    votes: Floats
    """Columns by sources: the votes in the sample."""

    @property
    def column(self) -> Ints:
        return np.asarray(self.cells.column)

    def discounted(self, links: CopyLinks) -> Self:
        ballots = self.cells.ballots
        own = ballots.weighted(ballots.votes.data * independence(ballots.votes, links))
        return replace(self, cells=replace(self.cells, own=own))

    def credit(self, chance: Floats) -> Floats:
        """Columns by sources: the votes that are expected to be right, given each option's chance."""
        return self.cells.credit(chance, len(self.votes))

    def by_column(self, of_cells: Floats) -> Floats:
        return sum_by(self.column, of_cells, len(self.votes))


@dataclass(frozen=True)
class _Drawn:
    """The sampled cells of one column in one partition."""

    column: int
    rank: Floats
    sizes: Ints
    votes: sparse.csr_array
    similarity: sparse.csr_array | None


def draw_sample(claims: Partitions[Claims], counts: ColumnCounts | None) -> CellSample:
    """Without `counts`, no option has features."""
    totals = claims.gather(_totals)
    votes = add_up(each for each, _ in totals)
    cells = add_up(each for _, each in totals)
    parts = claims.gather(_draw, _shares(votes, cells), counts)
    stacked = _stacked([column for columns, _ in parts for column in columns])
    features = np.concatenate([each for _, each in parts])
    described = np.flatnonzero(~np.isnan(features[:, 0]))
    rank = np.concatenate([column.rank for columns, _ in parts for column in columns])
    sampled = stacked.credit(np.ones(len(features)), len(votes))
    return CellSample(stacked, rank, described, features[described], sampled)


def _totals(claims: Claims) -> tuple[Floats, Floats]:
    """For the cells with several votes: the votes of each column and source, and the number of cells by column."""
    votes = np.stack([each.ballots.votes.T @ each.compared[each.ballots.item].astype(float) for each in claims.columns])
    return votes, np.array([column.compared.sum() for column in claims.columns], dtype=float)


def _shares(votes: Floats, cells: Floats) -> Floats:
    """Columns by sources: the share of the source's cells to draw."""
    seats = max(int(np.count_nonzero(votes)), 1)
    sources = int(votes.any(axis=0).sum())
    needed = max(PARAMETERS.votes_per_source * sources, PARAMETERS.votes_per_source_and_column * seats)
    usual = min(PARAMETERS.votes, PARAMETERS.enough_per_source_and_column * seats)
    budget = np.clip(needed, usual, PARAMETERS.most_votes)
    if votes.sum() <= budget:
        return np.ones_like(votes)
    least = PARAMETERS.cells_per_column / np.maximum(cells, 1)
    return np.maximum(budget / seats / np.maximum(votes, 1), least[:, None])


def _draw(claims: Claims, shares: Floats, counts: ColumnCounts | None) -> tuple[list[_Drawn], Floats]:
    """The drawn cells, and their options' features: NaN for those that have none."""
    drawn = []
    options = []
    for number, column in enumerate(claims.columns):
        items = _chosen(column, shares[number])
        cells, kept = claims.votes(number).of_cells(items)
        drawn.append(_Drawn(number, column.rank[items], cells.ballots.sizes, cells.ballots.votes, cells.similarity))
        options.append(kept)
    if counts is None:
        return drawn, np.full((sum(map(len, options)), len(FEATURES)), np.nan)
    return drawn, features_of(claims, options, counts)


def _chosen(column: ClaimColumn, share: Floats) -> Ints:
    """The cells that any of their sources draws."""
    chosen = column.rank < share.min()
    if not chosen.all():
        chosen[column.item[(column.value >= 0) & (column.rank[column.item] < share[column.source])]] = True
    return np.flatnonzero(chosen & column.compared)


def _stacked(drawn: Sequence[_Drawn]) -> CellVotes:
    sizes = np.concatenate([each.sizes for each in drawn])
    item = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    votes = sparse.vstack([each.votes for each in drawn], format="csr")
    ballots = VoteMatrix(item, len(sizes), np.arange(len(item), dtype=np.int32), votes)
    column = np.repeat([each.column for each in drawn], [len(each.sizes) for each in drawn])
    return CellVotes(ballots, votes, _block_diagonal(drawn, len(item)), column, None)


def _block_diagonal(drawn: Sequence[_Drawn], options: int) -> sparse.csr_array | None:
    starts = np.cumsum([0, *(each.votes.shape[0] for each in drawn)])
    blocks = [
        (start, d.similarity.tocoo()) for start, d in zip(starts, drawn, strict=False) if d.similarity is not None
    ]
    if not blocks:
        return None
    row = np.concatenate([start + block.row for start, block in blocks])
    column = np.concatenate([start + block.col for start, block in blocks])
    return sparse.csr_array((np.concatenate([block.data for _, block in blocks]), (row, column)), (options, options))
