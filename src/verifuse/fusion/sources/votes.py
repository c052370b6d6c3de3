"""The votes on some cells, as the models read them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.votes import VoteMatrix


@dataclass(frozen=True)
class CellVotes:
    """The cells are the items of `ballots`. They may all be of one column, or be stacked from several."""

    ballots: VoteMatrix
    own: sparse.csr_array
    """The votes, less what is copied."""
    similarity: sparse.csr_array | None
    column: int | Ints
    """Of all the cells, or of each."""
    prior: Floats | None
    """Each option's log-odds from its features."""

    @cached_property
    def support(self) -> Floats:
        """The number of independent votes for each option."""
        return self.own @ np.ones(self.own.shape[1])

    @cached_property
    def voices(self) -> Floats:
        """The number of independent votes on each cell."""
        return self.ballots.total(self.support)

    def of_cells(self, items: Ints) -> tuple[Self, Ints]:
        """Some of a column's cells, numbered anew, and the options that they keep."""
        item, options = self.ballots.options_of(items)
        votes = self.ballots.votes[options]
        ballots = VoteMatrix(item, len(items), self.ballots.value[options], votes)
        own = votes if self.own is self.ballots.votes else self.own[options]
        similarity = None if self.similarity is None else self.similarity[options][:, options]
        prior = None if self.prior is None else self.prior[options]
        return type(self)(ballots, own, similarity, self.column, prior), options

    def weighted(self, weights: Floats, *, discounted: bool = True) -> Floats:
        """Each option's summed weight, given a weight for each column and source."""
        votes = self.own if discounted else self.ballots.votes
        if isinstance(self.column, int):
            return votes @ weights[self.column]
        return self._by_seat(votes, weights.size) @ weights.ravel()

    def credit(self, chance: Floats, columns: int) -> Floats:
        """Columns by sources: the summed `chance` of the options that each source voted for, copied or not."""
        sources = self.own.shape[1]
        return (self._by_seat(self.ballots.votes, columns * sources).T @ chance).reshape(columns, sources)

    def _by_seat(self, votes: sparse.csr_array, seats: int) -> sparse.csr_array:
        return sparse.csr_array((votes.data, self._seat, votes.indptr), shape=(votes.shape[0], seats))

    @cached_property
    def _seat(self) -> Ints:
        """For each vote, one number for its column and its source."""
        column = np.broadcast_to(self.column, self.ballots.items)[self.ballots.item]
        return (np.repeat(column, np.diff(self.own.indptr)) * self.own.shape[1] + self.own.indices).astype(np.int32)
