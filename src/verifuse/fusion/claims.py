"""One partition's claims as integer arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.fusion.similarity import value_similarity
from verifuse.fusion.sources.votes import CellVotes
from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.copying import CopyLinks, independence
from verifuse.inference.partitions import map_in_threads
from verifuse.inference.votes import VoteMatrix
from verifuse.values import Meanings

R = TypeVar("R")

FEW_CELLS = 1000
"""Judging so many cells takes as long as leaving them out."""


@dataclass(frozen=True)
class Voters:
    source: Ints
    """Each row's source."""
    count: int


@dataclass(frozen=True)
class ClaimColumn:
    """One column's claims. Its items are the partition's keys or, when a table is repaired, a rule's groups."""

    meanings: Meanings
    """Of the rows, followed by those of what people said."""
    item: Ints
    """Each row's item."""
    value: Ints
    """Each row's value; -1 where it makes no claim."""
    source: Ints
    """Each row's source."""
    rank: Floats
    """For each item a number from 0 to 1 that depends on its name alone, for samples that no partitioning changes."""
    said: pl.DataFrame
    """Checks and answers: `item`, `value` (-1 for an empty cell), `text`, `worker` (null if checked), `entry`."""
    ballots: VoteMatrix
    turnout: Ints
    """The votes on each item."""
    similarity: sparse.csr_array | None
    own: sparse.csr_array
    """The votes, less what is copied."""
    weight: Floats | None
    """Of each row, unless all count as one vote."""
    prior: Floats | None = None
    """Each option's log-odds from its features."""
    rounded: Bools | None = None
    """The rows that gave their value with fewer digits, if there are any."""

    @classmethod
    def cast(
        cls, meanings: Meanings, item: Ints, rank: Floats, said: pl.DataFrame, voters: Voters, weight: Floats | None
    ) -> Self:
        """Count the votes. With a `weight` for each row, those of weight zero make no claim."""
        value = meanings.codes[: len(item)]
        counts = (value >= 0) & (item >= 0 if weight is None else weight > 0)
        if (value[~counts] >= 0).any():
            value = np.where(counts, value, -1)
        rows = slice(None) if counts.all() else np.flatnonzero(counts)
        source = voters.source
        ballots = VoteMatrix.cast(item[rows], value[rows], source[rows], items=len(rank), voters=voters.count)
        ballots = replace(ballots, item=ballots.item.astype(np.int32, copy=False))
        if weight is not None:
            ballots = ballots.faded(ballots.find(item[rows], value[rows]), source[rows], weight[rows])
        turnout = ballots.turnout().astype(np.int32)
        similarity = value_similarity(ballots, meanings)
        return cls(meanings, item, value, source, rank, said, ballots, turnout, similarity, ballots.votes, weight)

    @property
    def compared(self) -> Bools:
        """The items with several votes. A lone claim says nothing about its source."""
        return self.turnout > 1

    @cached_property
    def numbers(self) -> Floats:
        """Of each value; NaN where it has none."""
        return self.meanings.values["number"].to_numpy()

    def rows_of(self, wanted: Bools) -> tuple[Ints, Ints]:
        """The rows that make a claim on the wanted items, and the option of each."""
        rows = np.flatnonzero(np.append(wanted, False)[self.item] & (self.value >= 0))
        return rows, self.ballots.find(self.item[rows], self.value[rows])

    def means_of_rows(self, options: Ints, *of_rows: Callable[[Ints], Floats]) -> list[Floats]:
        """For all the options of some cells, in order: the means of some functions over the rows that claim each."""
        wanted = np.zeros(self.ballots.items, dtype=bool)
        wanted[self.ballots.item[options]] = True
        rows, option = self.rows_of(wanted)
        size = len(self.ballots.item)
        count = np.bincount(option, minlength=size)[options]
        return [np.bincount(option, each(rows), size)[options] / count for each in of_rows]

    def representatives(self) -> tuple[Ints, Ints] | None:
        """The cells that need to be judged, and for each cell the place among them of one that is like it.

        Undisputed cells with the same sources are alike. None where that would save little.
        """
        ballots = self.ballots
        sources = ballots.votes.shape[1]
        is_disputed = ballots.sizes > 1
        if self.weight is not None or 2 ** min(sources, 62) + is_disputed.sum() > ballots.items // 2 - FEW_CELLS:
            return None
        undisputed = np.flatnonzero(~is_disputed)
        voters = ballots.total(ballots.votes @ 2.0 ** np.arange(sources))[undisputed].astype(np.int64)
        one_with = np.zeros(2**sources, dtype=np.int64)
        one_with[voters] = undisputed
        like = np.arange(ballots.items)
        like[undisputed] = one_with[voters]
        is_judged = like == np.arange(ballots.items)
        return np.flatnonzero(is_judged), (is_judged.cumsum() - 1)[like]

    def with_values(self, value: Ints) -> Self:
        """With some rows taken to be roundings of another value of their cell."""
        meanings = self.meanings
        codes = meanings.codes.copy()
        awkward = meanings.awkward.copy()
        changed = np.flatnonzero(value != self.value)
        codes[changed] = value[changed]
        awkward[changed] = True
        column = self._recast(replace(meanings, codes=codes, awkward=awkward), self.weight)
        return replace(column, rounded=value != self.value)

    def faded(self, weight: Floats) -> Self:
        """With each row's weight multiplied by this."""
        return self._recast(self.meanings, weight if self.weight is None else weight * self.weight)

    def _recast(self, meanings: Meanings, weight: Floats | None) -> Self:
        voters = Voters(self.source, self.ballots.votes.shape[1])
        return replace(self.cast(meanings, self.item, self.rank, self.said, voters, weight), rounded=self.rounded)

    def fitted(self, links: CopyLinks, prior: Floats | None) -> Self:
        votes = self.ballots.votes
        own = self.ballots.weighted(votes.data * independence(votes, links)) if len(links.left) else votes
        return replace(self, own=own, prior=prior)


@dataclass(frozen=True)
class Claims:
    places: pl.DataFrame
    """Each row's `file`, `sheet` and `row`."""
    keys: pl.Series
    """Distinct and sorted."""
    key: Ints
    """Each row's key."""
    voters: Voters
    time: Floats | None
    sure: Floats | None
    """Each row's chance of belonging to its key, where an earlier stage has linked the rows."""
    columns: Sequence[ClaimColumn]
    originals: Mapping[int, pl.Series]
    """By column: each row's text before an earlier stage rewrote it, or null."""

    def each(self, step: Callable[[ClaimColumn, int], R]) -> list[R]:
        """Do a step for each column, with its number."""
        return map_in_threads(lambda number: step(self.columns[number], number), len(self.columns), len(self.key))

    def votes(self, number: int) -> CellVotes:
        column = self.columns[number]
        return CellVotes(column.ballots, column.own, column.similarity, number, column.prior)

    @cached_property
    def fullness(self) -> Floats:
        """The share of the columns that each row fills."""
        return np.asarray(sum((column.value >= 0).astype(np.float32) for column in self.columns)) / len(self.columns)
