"""Who voted for what."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.inference.arrays import Choices, Floats, Ints, distinct, run_starts, search_in_order

DENSE_SEATS = 8
"""With up to this many seats for each vote, counting in an array beats hashing."""


@dataclass(frozen=True)
class CandidateValues(Choices):
    """Choices among values."""

    value: Ints
    """The value of each option, ascending within an item."""

    def find(self, item: Ints, value: Ints) -> Ints:
        """The option of each item with the given value, or -1."""
        have = np.append(self.item.astype(np.int64) << 32 | self.value, np.iinfo(np.int64).max)
        want = item.astype(np.int64) << 32 | value
        at = search_in_order(have, want)
        return np.where((have[at] == want) & (value >= 0), at, -1)


@dataclass(frozen=True)
class VoteMatrix(CandidateValues):
    """Each item's options are the values that someone gave it."""

    votes: sparse.csr_array
    """Options by voters. A voter has one vote on an item, split equally over the different things that it says."""

    @classmethod
    def cast(cls, item: Ints, value: Ints, voter: Ints, *, items: int, voters: int) -> Self:
        """Count claims, given as three parallel arrays in any order."""
        if (item[1:] > item[:-1]).all():  # one claim an item, as in the rows of a repair: the arrays serve as they are
            layout = voter.astype(np.int32, copy=False), np.arange(len(item) + 1, dtype=np.int32)
            votes = sparse.csr_array((np.broadcast_to(1.0, len(item)), *layout), shape=(len(item), voters))
            return cls(item, items, value.astype(np.int32, copy=False), votes)
        values = int(value.max(initial=0)) + 1
        if items * values * voters < 2**63:  # one number a claim sorts several times as fast as three columns
            option, voter = np.divmod(distinct((item.astype(np.int64) * values + value) * voters + voter), voters)
        else:
            claims = pl.DataFrame({"option": item.astype(np.int64) * values + value, "voter": voter})
            option, voter = (column.to_numpy() for column in claims.unique().sort("option", "voter"))
        starts = np.flatnonzero(run_starts(option))
        bounds = np.append(starts, len(option)).astype(np.int32)
        share = _shares(option // values * voters + voter)
        votes = sparse.csr_array((share, voter.astype(np.int32), bounds), shape=(len(starts), voters))
        return cls(option[starts] // values, items, (option[starts] % values).astype(np.int32), votes)

    def turnout(self) -> Floats:
        """The votes on each item, where a split one counts once for each of its parts."""
        return self.total(np.diff(self.votes.indptr).astype(float))

    def option_of_vote(self) -> Ints:
        return np.repeat(np.arange(len(self.item), dtype=np.int32), np.diff(self.votes.indptr))

    def weighted(self, weights: Floats) -> sparse.csr_array:
        return with_data(self.votes, weights)

    def faded(self, option: Ints, voter: Ints, weight: Floats) -> Self:
        """With each vote multiplied by the mean weight of the claims behind it."""
        total, count = (
            sparse.csr_array((w, (option, voter)), self.votes.shape) for w in (weight, np.ones(len(weight)))
        )
        return replace(self, votes=self.weighted(self.votes.data * total.data / count.data))


def with_data(matrix: sparse.csr_array, data: Floats) -> sparse.csr_array:
    """The matrix with other stored entries."""
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def _shares(seat: Ints) -> Floats:
    """One over the number of votes from the same seat: one voter on one item."""
    if run_starts(np.sort(seat)).all():
        return np.broadcast_to(1.0, len(seat))  # takes no memory
    if seat.max() < DENSE_SEATS * len(seat):
        return 1 / np.bincount(seat)[seat]
    return 1 / pl.DataFrame({"seat": seat}).select(pl.len().over("seat")).to_series().to_numpy()
