"""Finding the sources that share mistakes, and discounting their votes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.inference.arrays import TIE, Bools, Floats, Ints
from verifuse.inference.copying import CROWDED, CopyLinks, Overlap, correlate, overlap
from verifuse.inference.partitions import Partitions, add_up

Mistakes = Callable[[ClaimColumn, int], Floats]
"""Gives, for a column and its number, how far each option is taken to be a mistake."""

Residuals = tuple[sparse.csr_array, Ints, int]
"""A matrix of options by sources, the item of each option, and the number of items."""
FEW = 3.0
"""Sources that share no more mistakes than this may do so by luck."""
COMPARISONS = 3e6
VOTES_PER_SOURCE = 400
"""Large input is sampled down to about this many comparisons of two votes, but no further than this a source."""


def minority(column: ClaimColumn, number: int) -> Floats:
    """Before anyone is trusted, a value is wrong as far as others disagree. This exposes copiers who always win."""
    count = column.ballots.votes.sum(axis=1)
    return 1 - count / column.ballots.total(count)[column.ballots.item]


def losers(column: ClaimColumn, score: Floats) -> Floats:
    return (score < column.ballots.highest(score)[column.ballots.item] - TIE).astype(float)


def sample_share(claims: Partitions[Claims], votes: Floats) -> float:
    comparisons = max(sum(claims.gather(_comparisons)), 1)
    return min(1.0, max(COMPARISONS / comparisons, VOTES_PER_SOURCE * len(votes) / max(votes.sum(), 1)))


def find_links(claims: Partitions[Claims], mistakes: Mistakes, share: float, chance: float) -> CopyLinks:
    """Pairs of sources whose mistakes coincide more than `chance` explains, weakened where they are few.

    Only sources that share some mistakes with another are compared in full, so no table of all pairs is built.
    """
    residuals = claims.derive(_residuals, mistakes, share)
    pairs = sparse.triu(add_up(residuals.gather(_shared)), k=1, format="coo")
    suspects = np.zeros(pairs.shape[0], dtype=bool)
    suspects[pairs.row[pairs.data > FEW]] = suspects[pairs.col[pairs.data > FEW]] = True
    links = correlate(add_up(residuals.gather(_overlap, suspects)), chance)
    links = links.where(links.shared > FEW)
    return replace(links, strength=links.strength * links.shared / (links.shared + FEW))


def discount(claims: Claims, links: CopyLinks) -> Claims:
    if not len(links.left) and all(column.own is column.ballots.votes for column in claims.columns):
        return claims
    return replace(claims, columns=claims.each(lambda column, _: column.discounted(links)))


def _comparisons(claims: Claims) -> float:
    voters = (column.ballots.total(column.ballots.votes.sum(axis=1)) for column in claims.columns)
    return float(sum(count[count <= CROWDED] @ count[count <= CROWDED] for count in voters))


def _residuals(claims: Claims, mistakes: Mistakes, share: float) -> Residuals:
    """The root of each sampled vote's wrongness, with all columns stacked, and the item of each row."""

    def sampled(column: ClaimColumn, number: int) -> tuple[sparse.csr_array, Ints]:
        ballots = column.ballots
        voters = ballots.turnout()
        keep = np.flatnonzero(((column.rank < share) & (voters > 1) & (voters <= CROWDED))[ballots.item])
        votes = ballots.votes[keep]
        votes.data = np.sqrt(votes.data * np.repeat(mistakes(column, number)[keep], np.diff(votes.indptr)))
        return votes, ballots.item[keep].astype(np.int64) + (number << 32)

    matrices, items = zip(*claims.each(sampled), strict=True)
    names, item = np.unique(np.concatenate(items), return_inverse=True)
    return sparse.vstack(matrices, format="csr"), item, len(names)


def _shared(sample: Residuals) -> sparse.csr_array:
    wrong = sample[0].copy()
    wrong.eliminate_zeros()
    return wrong.T @ wrong


def _overlap(sample: Residuals, suspects: Bools) -> Overlap:
    residuals, item, items = sample
    keep = suspects[residuals.indices]
    bounds = np.append(0, keep.cumsum())[residuals.indptr]
    return overlap(
        sparse.csr_array((residuals.data[keep], residuals.indices[keep], bounds), residuals.shape), item, items
    )
