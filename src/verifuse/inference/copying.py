"""Finding voters who copy: they depart from the truth together, more often than chance explains."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.inference.arrays import Bools, Floats, Ints, components
from verifuse.inference.partitions import Sums
from verifuse.inference.votes import with_data

CROWDED = 200
"""Items with more voters than this are left out of the comparison, which keeps its cost linear in the votes."""


@dataclass(frozen=True)
class Overlap(Sums):
    """Sparse voters-by-voters sums. Only voters who met on an item have an entry."""

    shared: sparse.csr_array
    """Products of the two voters' residuals."""
    alone: sparse.csr_array
    """The row voter's squared residuals, on the items that the column voter saw too."""
    met: sparse.csr_array
    """Items that both saw."""


def overlap(residuals: sparse.csr_array, item: Ints, items: int) -> Overlap:
    """Compare voters by their residuals: options by voters, with a stored entry wherever the voter saw the item."""
    options = len(item)
    per_item = sparse.csr_array((np.ones(options), (item, np.arange(options))), shape=(items, options))
    seen = (per_item @ with_data(residuals, np.ones(residuals.nnz))).sign()
    usable = np.diff(seen.indptr) <= CROWDED
    energy = (per_item @ with_data(residuals, residuals.data**2))[usable]
    seen, residuals = seen[usable], residuals[usable[item]]
    return Overlap((residuals.T @ residuals).tocsr(), (energy.T @ seen).tocsr(), (seen.T @ seen).tocsr())


@dataclass(frozen=True)
class CopyLinks:
    """Pairs of voters, each once, with the evidence that they copy."""

    left: Ints
    right: Ints
    strength: Floats
    """The correlation of their residuals: 0 for independent voters, 1 for exact copies."""
    shared: Floats
    met: Floats
    voters: int

    @classmethod
    def none(cls, voters: int) -> "CopyLinks":
        return cls(np.empty(0, dtype=int), np.empty(0, dtype=int), np.empty(0), np.empty(0), np.empty(0), voters)

    def where(self, keep: Bools) -> "CopyLinks":
        evidence = self.strength[keep], self.shared[keep], self.met[keep]
        return CopyLinks(self.left[keep], self.right[keep], *evidence, self.voters)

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


def correlate(sums: Overlap, chance: float = 0.0) -> CopyLinks:
    """Every pair with a positive correlation.

    Residuals that are centred need no `chance`. Where they mark mistakes, it is the chance that two independent
    mistakes on one item are the same mistake.
    """
    pairs = sparse.triu(sums.shared, k=1, format="coo")
    left, right, shared = (column[pairs.data > 0] for column in (pairs.row, pairs.col, pairs.data))
    voters = sums.shared.shape[0]
    if not len(shared):
        return CopyLinks.none(voters)
    met = sums.met[left, right]
    most = np.sqrt(sums.alone[left, right] * sums.alone[right, left])
    expected = chance * most**2 / met
    links = CopyLinks(left, right, (shared - expected) / np.maximum(most - expected, 1e-9), shared, met, voters)
    return links.where(links.strength > 0)


def independence(votes: sparse.csr_array, links: CopyLinks) -> Floats:
    """How much of each stored vote is the voter's own: n exact copies that agree count as one voter together."""
    if not len(links.left) or not votes.nnz:
        return np.ones(votes.nnz)
    ties = links.matrix
    linked = np.flatnonzero((np.diff(ties.indptr) > 0)[votes.indices])
    option = np.repeat(np.arange(votes.shape[0], dtype=np.int32), np.diff(votes.indptr))[linked]
    together = np.bincount(option, minlength=votes.shape[0]) > 1
    linked, row = linked[together[option]], (together.cumsum() - 1)[option[together[option]]]
    own = np.ones(votes.nnz)
    if len(linked):
        echoes = votes[together] @ ties
        own[linked] = 1 / (1 + echoes[row, votes.indices[linked]])
    return own


Links = CopyLinks  # former name
