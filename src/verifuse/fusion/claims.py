"""One partition's claims as integer arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.fusion.similarity import value_similarity
from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.copying import CopyLinks, independence
from verifuse.inference.partitions import map_in_threads
from verifuse.inference.votes import VoteMatrix
from verifuse.values import Meanings

R = TypeVar("R")


@dataclass(frozen=True)
class ClaimColumn:
    """One column's claims. Its items are the partition's keys or, when a table is repaired, a rule's groups."""

    meanings: Meanings
    """Of the rows, followed by those of what people said."""
    item: Ints
    """Each row's item."""
    value: Ints
    """Each row's value; -1 where it makes no claim."""
    rank: Floats
    """For each item a number from 0 to 1 that depends on its name alone, for samples that no partitioning changes."""
    said: pl.DataFrame
    """Checks and answers: `item`, `value` (-1 for an empty cell), `text`, `worker` (null if checked), `entry`."""
    ballots: VoteMatrix
    own: sparse.csr_array
    """The votes, less what is copied."""

    @classmethod
    def cast(
        cls, meanings: Meanings, item: Ints, rank: Floats, said: pl.DataFrame, voters: "Voters", fresh: Floats | None
    ) -> Self:
        value = meanings.codes[: len(item)]
        counts = (value >= 0) & (item >= 0) if fresh is None else (value >= 0) & (fresh > 0)
        if (value[~counts] >= 0).any():
            value = np.where(counts, value, -1)
        claims = (item, value, voters.source) if counts.all() else (item[counts], value[counts], voters.source[counts])
        ballots = VoteMatrix.cast(*claims, items=len(rank), voters=voters.count)
        ballots = replace(ballots, item=ballots.item.astype(np.int32))
        if fresh is not None:
            ballots = ballots.faded(ballots.find(claims[0], claims[1]), claims[2], fresh[counts])
        return cls(meanings, item, value, rank, said, ballots, ballots.votes)

    @cached_property
    def similarity(self) -> sparse.csr_array | None:
        return value_similarity(self.ballots, self.meanings)

    @cached_property
    def support(self) -> Floats:
        """The number of independent votes for each option."""
        return self.own @ np.ones(self.own.shape[1])

    @cached_property
    def voices(self) -> Floats:
        """The number of independent votes on each item."""
        return self.ballots.total(self.support)

    @cached_property
    def compared(self) -> Bools:
        """The options of items with several votes. A lone claim says nothing about its source."""
        return (self.ballots.turnout() > 1)[self.ballots.item]

    def discounted(self, links: CopyLinks) -> Self:
        votes = self.ballots.votes
        column = replace(
            self, own=self.ballots.weighted(votes.data * independence(votes, links)) if len(links.left) else votes
        )
        column.__dict__["similarity"] = self.similarity  # discounting leaves them as they are, and they are costly
        return column


@dataclass(frozen=True)
class Voters:
    source: Ints
    """Each row's source."""
    count: int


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

    def each(self, step: Callable[[ClaimColumn, int], R]) -> list[R]:
        """Do a step for each column, with its number."""
        return map_in_threads(lambda number: step(self.columns[number], number), len(self.columns), len(self.key))

    @cached_property
    def fullness(self) -> Floats:
        """The share of the columns that each row fills."""
        return np.asarray(sum((column.value >= 0).astype(np.float32) for column in self.columns)) / len(self.columns)
