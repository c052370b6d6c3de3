"""Sources that copy: the test of `inference.copying` on their mistakes, and the discount of their votes.

A residual here is the root of how far a vote is taken to be a mistake. A link's strength is the correlation times
S / (S + luck), where S counts the shared mistakes.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.inference.arrays import TIE, Floats, Ints
from verifuse.inference.copying import CopyLinks, Residuals, correlate
from verifuse.inference.partitions import Partitions

Mistakes = Callable[[ClaimColumn, int], Floats]
"""Gives, for a column and its number, how far each option is taken to be a mistake."""


@dataclass(frozen=True)
class SourceCopyParameters:
    luck: float = 3.0
    """Sources that share no more mistakes than this may do so by luck. Chosen on the fusion sets of the benchmarks."""
    crowded: int = 200
    """Cells with more sources than this are not compared, which keeps the cost linear in the claims."""
    comparisons: float = 3e6
    """Large input is sampled down to about this many comparisons of two votes..."""
    votes_per_source: int = 400
    """...but no further than this."""


PARAMETERS = SourceCopyParameters()


def minority(column: ClaimColumn, number: int) -> Floats:
    """Before anyone is trusted, a value is wrong as far as others disagree. This exposes copiers who always win."""
    count = column.ballots.votes.sum(axis=1)
    return 1 - count / column.ballots.total(count)[column.ballots.item]


def losers(column: ClaimColumn, score: Floats) -> Floats:
    return (score < column.ballots.highest(score)[column.ballots.item] - TIE).astype(float)


def sample_share(claims: Partitions[Claims], votes: Floats) -> float:
    comparisons = max(sum(claims.gather(_comparisons)), 1)
    least = PARAMETERS.votes_per_source * len(votes) / max(votes.sum(), 1)
    return min(1.0, max(PARAMETERS.comparisons / comparisons, least))


def find_links(claims: Partitions[Claims], mistakes: Mistakes, share: float, chance: float) -> CopyLinks:
    """Pairs of sources whose mistakes coincide more than `chance` explains, weakened where they are few."""
    blocks = correlate(claims.derive(_residuals, mistakes, share), _mistakes_alone, PARAMETERS.luck, chance)
    links = CopyLinks.joined([pairs.where(pairs.strength > 0) for pairs in blocks])
    return replace(links, strength=links.strength * links.shared / (links.shared + PARAMETERS.luck))


def discount(claims: Claims, links: CopyLinks) -> Claims:
    if not len(links.left) and all(column.own is column.ballots.votes for column in claims.columns):
        return claims
    return replace(claims, columns=claims.each(lambda column, _: column.discounted(links)))


def _comparisons(claims: Claims) -> float:
    voters = (column.ballots.total(column.ballots.votes.sum(axis=1)) for column in claims.columns)
    return float(sum(np.square(count[count <= PARAMETERS.crowded]).sum() for count in voters))


def _residuals(claims: Claims, mistakes: Mistakes, share: float) -> Residuals:
    """The root of each sampled vote's wrongness, with all columns stacked, and the item of each row."""

    def sampled(column: ClaimColumn, number: int) -> tuple[sparse.csr_array, Ints]:
        ballots = column.ballots
        voters = ballots.turnout()
        is_compared = (column.rank < share) & (voters > 1) & (voters <= PARAMETERS.crowded)
        keep = np.flatnonzero(is_compared[ballots.item])
        votes = ballots.votes[keep]
        votes.data = np.sqrt(votes.data * np.repeat(mistakes(column, number)[keep], np.diff(votes.indptr)))
        return votes, ballots.item[keep].astype(np.int64) + (number << 32)

    matrices, items = zip(*claims.each(sampled), strict=True)
    names, item = np.unique(np.concatenate(items), return_inverse=True)
    return Residuals(sparse.vstack(matrices, format="csr"), item, len(names))


def _mistakes_alone(residuals: Residuals) -> sparse.csr_array:
    """Most votes are right, so the products of the others are cheap."""
    wrong = residuals.values.copy()
    wrong.eliminate_zeros()
    return wrong
