"""Sources that copy: the test of `inference.copying` on their mistakes.

A residual here is the root of how far a vote is taken to be a mistake. A link's strength is the correlation times
S / (S + luck), where S counts the shared mistakes.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from verifuse.fusion.beliefs import Belief
from verifuse.fusion.sources.sample import CellSample
from verifuse.inference.arrays import TIE, Floats
from verifuse.inference.copying import CopyLinks, Residuals, correlate
from verifuse.inference.partitions import Local


@dataclass(frozen=True)
class SourceCopyParameters:
    """Those that are not limits of cost were chosen on the fusion sets of the benchmarks."""

    luck: float = 3.0
    """Sources that share no more mistakes than this may do so by luck."""
    copying: float = 0.3
    """Weaker links are not taken for copying where errors are otherwise independent, nor reported."""
    near_copy_exponent: float = 3.0
    """Where all errors correlate, a link's strength is raised to this power, which leaves only near-copies..."""
    negligible: float = 0.02
    """...and is dropped below this."""
    crowded: int = 200
    """Cells with more sources than this are not compared, which keeps the cost linear in the claims."""
    comparisons: float = 3e6
    """The sample is thinned to about this many comparisons of two votes..."""
    votes_per_source: int = 400
    """...but no further than this."""


PARAMETERS = SourceCopyParameters()


class CopyTest:
    """Compares the sources on the same cells for any guess at which options are mistakes."""

    def __init__(self, sample: CellSample) -> None:
        ballots = sample.cells.ballots
        turnout = ballots.turnout()
        compared = turnout <= PARAMETERS.crowded
        affordable = PARAMETERS.comparisons / max(np.square(turnout[compared]).sum(), 1)
        needed = PARAMETERS.votes_per_source * sample.votes.shape[1] / max(turnout.sum(), 1)
        if (share := max(affordable, needed)) < 1:
            compared &= sample.rank <= np.quantile(sample.rank, share)
        self.options = np.flatnonzero(compared[ballots.item])
        self.votes = ballots.votes[self.options]
        self.item = ballots.item[self.options]
        self.items = ballots.items

    def links(self, mistaken: Floats, chance: float = 0.0) -> CopyLinks:
        """Pairs of sources whose mistakes coincide more than `chance` explains, weakened where they are few."""
        votes = self.votes.copy()
        votes.data = np.sqrt(votes.data * np.repeat(mistaken[self.options], np.diff(votes.indptr)))
        blocks = correlate(Local([Residuals(votes, self.item, self.items)]), _mistakes_alone, PARAMETERS.luck, chance)
        links = CopyLinks.joined([pairs.where(pairs.strength > 0) for pairs in blocks])
        return replace(links, strength=links.strength * links.shared / (links.shared + PARAMETERS.luck))


def minority(sample: CellSample) -> Floats:
    """Before anyone is trusted, a value is wrong as far as others disagree. This exposes copiers who always win."""
    ballots = sample.cells.ballots
    count = ballots.votes.sum(axis=1)
    return 1 - count / ballots.total(count)[ballots.item]


def losers(belief: Belief) -> Floats:
    return (belief.score < belief.highest(belief.score)[belief.item] - TIE).astype(float)


def copying(links: CopyLinks) -> CopyLinks:
    return links.where(links.strength >= PARAMETERS.copying)


def near_copies(links: CopyLinks) -> CopyLinks:
    links = replace(links, strength=links.strength**PARAMETERS.near_copy_exponent)
    return links.where(links.strength > PARAMETERS.negligible)


def _mistakes_alone(residuals: Residuals) -> sparse.csr_array:
    """Most votes are right, so the products of the others are cheap."""
    wrong = residuals.values.copy()
    wrong.eliminate_zeros()
    return wrong
