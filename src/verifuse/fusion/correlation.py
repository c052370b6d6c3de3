"""Testing the independent model's assumption on the errors that it found."""

import numpy as np

from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.copiers import losers
from verifuse.fusion.models import IndependentErrors
from verifuse.inference.arrays import Bools, Floats
from verifuse.inference.copying import CopyLinks
from verifuse.inference.partitions import Partitions, add_up

HERDING, SIGNIFICANT = 0.02, 3
"""The correlation of errors among sources that do not copy, and its z-score, above which they err together."""
NEAR_COPY = 0.6


def errors_correlate(claims: Partitions[Claims], model: IndependentErrors, links: CopyLinks, votes: Floats) -> bool:
    if _entangled(links, votes):
        return True
    correlation, certainty = _correlation(claims, model, links)
    return correlation > HERDING and certainty > SIGNIFICANT


def _entangled(links: CopyLinks, votes: Floats) -> bool:
    """Whether most votes come from a web of links. In real copying, one source is linked to all its group."""
    group = links.groups()
    partners = np.bincount(np.append(links.left, links.right), minlength=len(group))
    led = np.isin(group, group[partners == np.bincount(group)[group] - 1])
    return bool(votes[(group > 0) & ~led].sum() > votes.sum() / 2)


def _correlation(claims: Partitions[Claims], model: IndependentErrors, links: CopyLinks) -> tuple[float, float]:
    """The correlation of errors within cells, and its z-score. One member speaks for each group of near-copies."""
    group = links.where(links.strength > NEAR_COPY).groups()
    speaks = group == 0
    speaks[np.unique(group, return_index=True)[1]] = True
    products, squares, scale = add_up(claims.gather(_error_products, model, speaks))
    return products / max(scale, 1e-9), products / max(np.sqrt(squares), 1e-9)


def _error_products(claims: Claims, model: IndependentErrors, speaks: Bools) -> Floats:
    """Over the pairs of votes in each cell: the products of residuals, their square, and the products of spreads."""

    def sums(column: ClaimColumn, number: int) -> Floats:
        ballots, rate = column.ballots, model.accuracy[number]
        wins, spread = 1 - losers(column, model.views(column, number)[0].score), np.sqrt(rate * (1 - rate))
        terms = speaks[:, None] * np.stack([np.ones_like(rate), rate, rate**2, spread, spread**2], axis=1)
        count, expected, expected2, spreads, spreads2 = (ballots.votes @ terms).T
        products = ballots.total(wins * count - expected) ** 2
        products -= ballots.total(wins * (count - 2 * expected) + expected2)
        return np.array(
            [products.sum(), products @ products, (ballots.total(spreads) ** 2 - ballots.total(spreads2)).sum()]
        )

    return add_up(claims.each(sums))
