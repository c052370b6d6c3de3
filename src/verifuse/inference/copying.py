"""The test for copiers, for sources and workers alike: their residuals correlate more than chance explains.

A residual r[o, v] says how far voter v's vote departs from the truth on option o. Over the items that two voters both
saw, their correlation is

    (S - E) / (sqrt(Q1 Q2) - E),    S = sum r1 r2,    Q1 = sum r1^2,    Q2 = sum r2^2,

where E is what S would be by chance. That shared mistakes, not shared answers, show copying is the idea of Dong,
Berti-Equille and Srivastava (2009). Callers differ only in their residuals and in the evidence that they demand.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.inference.arrays import Bools, Floats, Ints, components
from verifuse.inference.partitions import Partitions, add_up
from verifuse.inference.votes import with_data

BLOCK = 2_000_000
"""Comparisons of two votes that are held in memory at once."""
FEW_VOTERS = 64
"""With no more, products with dense matrices are several times as fast."""


@dataclass(frozen=True)
class Residuals:
    """One partition's residuals."""

    values: sparse.csr_array
    """Options by voters, with a stored entry wherever the voter saw the item."""
    item: Ints
    """Of each option."""
    items: int

    @cached_property
    def seen(self) -> sparse.csr_array:
        """Items by voters: 1 where the voter saw the item."""
        return with_data(self.squares, np.ones(self.squares.nnz, dtype=np.float32))

    @cached_property
    def squares(self) -> sparse.csr_array:
        """Items by voters: the summed squared residuals. None is quite 0, which a sparse product would drop."""
        options = np.arange(len(self.item), dtype=np.int32)
        belongs = sparse.csr_array(
            (np.ones(len(options)), (self.item.astype(np.int32), options)), (self.items, len(options))
        )
        return belongs @ with_data(self.values, np.maximum(self.values.data**2, 1e-100, dtype=float))


@dataclass(frozen=True)
class CopyLinks:
    """Pairs of voters, each once, with the evidence that they copy."""

    left: Ints
    right: Ints
    strength: Floats
    """The correlation of their residuals: 0 for independent voters, 1 for exact copies."""
    shared: Floats
    """The summed products of their residuals."""
    met: Floats
    """The items that both saw."""
    voters: int

    @classmethod
    def none(cls, voters: int) -> "CopyLinks":
        return cls(np.empty(0, dtype=int), np.empty(0, dtype=int), np.empty(0), np.empty(0), np.empty(0), voters)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in parts[0]._columns()}
        return replace(parts[0], **columns)  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.left)

    def where(self, keep: Bools) -> Self:
        return replace(self, **{name: getattr(self, name)[keep] for name in self._columns()})

    def _columns(self) -> list[str]:
        return [field.name for field in fields(self) if field.name != "voters"]

    @cached_property
    def matrix(self) -> sparse.csr_array:
        half = sparse.csr_array((self.strength, (self.left, self.right)), shape=(self.voters, self.voters))
        return half + half.T

    def table(self, names: pl.Series, shared: Floats) -> pl.DataFrame:
        """The pairs by name, each with a count of what it has `shared`, the strongest first."""
        ends = {"left": names.gather(self.left), "right": names.gather(self.right)}
        pairs = pl.DataFrame({**ends, "shared": shared.round().astype(int), "strength": self.strength.round(3)})
        return pairs.sort("strength", "left", "right", descending=[True, False, False])

    def groups(self) -> Ints:
        """Each voter's group, numbered from 1 by its first member; 0 for none."""
        group = components(self.left, self.right, self.voters)
        names = np.unique(group[self.left])
        return np.where(np.isin(group, names), np.searchsorted(names, group) + 1, 0)


@dataclass(frozen=True)
class Correlations(CopyLinks):
    """Pairs that were compared, with Q1 and Q2 for a test of significance."""

    left_squares: Floats
    right_squares: Floats


def correlate(
    residuals: Partitions[Residuals],
    marks: Callable[[Residuals], sparse.csr_array],
    more_than: float,
    chance: float = 0.0,
) -> Iterator[Correlations]:
    """Compare the suspect pairs of voters, a block of voters at a time, so that no table of all pairs is built.

    `marks` gives a matrix with a column for each voter. Two voters are suspects if the product of their columns is
    `more_than` so much. Residuals that are centred need no `chance`. Where they mark mistakes, it is the chance that
    two independent mistakes on one item are the same mistake.
    """
    parts = residuals.derive(_Products, marks)
    comparisons = add_up(parts.gather(_Products.comparisons))
    block_of_voter = np.cumsum(comparisons) // BLOCK
    busyness = np.argsort(np.argsort(comparisons, kind="stable"))
    for block in np.split(np.arange(len(comparisons)), np.flatnonzero(np.diff(block_of_voter)) + 1):
        in_common = add_up(parts.gather(_Products.marks_in_common, block))
        entry = np.flatnonzero(in_common.data > more_than)
        voter = block[np.searchsorted(in_common.indptr, entry, side="right") - 1]
        other = in_common.indices[entry]
        # Each pair is taken from its busier voter, since a few busy ones are in most pairs.
        once = busyness[voter] > busyness[other]
        sums = add_up(parts.gather(_Products.sums, voter[once], other[once]))
        yield _correlations(voter[once], other[once], sums, chance, len(comparisons))


def _correlations(voter: Ints, other: Ints, sums: Floats, chance: float, voters: int) -> Correlations:
    """The pairs in order, each with its lower number on the left."""
    left, right = np.minimum(voter, other), np.maximum(voter, other)
    sums[1:3] = np.where(voter < other, sums[1:3], sums[2:0:-1])
    order = np.lexsort((right, left))
    shared, left_squares, right_squares, met = sums[:, order]
    largest = np.sqrt(left_squares * right_squares)
    by_chance = chance * largest**2 / met
    strength = (shared - by_chance) / np.maximum(largest - by_chance, 1e-9)
    return Correlations(left[order], right[order], strength, shared, met, voters, left_squares, right_squares)


class _Products:
    """One partition's matrices, also with a row for each voter, so that a few voters' products cost little."""

    def __init__(self, residuals: Residuals, marks: Callable[[Residuals], sparse.csr_array]) -> None:
        self.residuals = residuals
        self.marks = marks(residuals)
        self.marks_by_voter = self.marks.T.tocsr()

    @cached_property
    def by_voter(self) -> list[sparse.csr_array]:
        return [matrix.T.tocsr() for matrix in (self.residuals.values, self.residuals.squares)]

    def comparisons(self) -> Floats:
        """For each voter, the votes on the items that they saw."""
        seen = self.residuals.seen
        return seen.T @ np.diff(seen.indptr).astype(float)

    def marks_in_common(self, voters: Ints) -> sparse.csr_array:
        return self.marks_by_voter[voters] @ self.marks

    def sums(self, left: Ints, right: Ints) -> Floats:
        """Four rows: S, Q1, Q2 and the items met, for each pair."""
        if not len(left):
            return np.empty((4, 0))
        if self.marks.shape[1] <= FEW_VOTERS and np.prod(self.residuals.values.shape) <= 4 * BLOCK:
            return self._dense_sums()[:, left, right]
        voters, row = np.unique(left, return_inverse=True)
        values, squares = (matrix[voters] for matrix in self.by_voter)
        seen = with_data(squares, np.ones(squares.nnz, dtype=np.float32))
        everyone = self.residuals
        factors = (values, everyone.values), (squares, everyone.seen), (seen, everyone.squares), (seen, everyone.seen)
        return np.array([_entries(few @ every, row, right) for few, every in factors], dtype=float)

    def _dense_sums(self) -> Floats:
        """For all pairs of voters."""
        everyone = self.residuals
        values = everyone.values.T @ everyone.values.toarray()
        seen = everyone.seen.toarray().astype(float)
        squares = everyone.squares.T @ seen
        return np.stack([values, squares, squares.T, everyone.seen.T @ seen])


def _entries(matrix: sparse.csr_array, row: Ints, column: Ints) -> Floats:
    """Like `matrix[row, column]`, without a search through an unsorted row for each entry."""
    order = np.arange(1.0, len(row) + 1)
    wanted = sparse.csr_array((order, (row, column)), shape=matrix.shape)
    found = matrix.multiply(wanted.sign()).tocoo()
    entries = np.zeros(len(row))
    if found.nnz:
        entries[wanted[found.row, found.col].astype(int) - 1] = found.data
    return entries


def independence(votes: sparse.csr_array, links: CopyLinks) -> Floats:
    """The weight of each stored vote: 1 / (1 + the strengths of its links to the voters who agree with it).

    So n exact copies that agree count as one voter together.
    """
    weight = np.ones(votes.nnz)
    if not len(links.left) or not votes.nnz:
        return weight
    is_linked = np.diff(links.matrix.indptr) > 0
    option = np.repeat(np.arange(votes.shape[0], dtype=np.int32), np.diff(votes.indptr))
    vote = np.flatnonzero(is_linked[votes.indices])
    has_several = np.bincount(option[vote], minlength=votes.shape[0]) > 1
    vote = vote[has_several[option[vote]]]
    if len(vote):
        agreeing = votes[has_several] @ links.matrix
        row = (has_several.cumsum() - 1)[option[vote]]
        weight[vote] = 1 / (1 + agreeing[row, votes.indices[vote]])
    return weight
