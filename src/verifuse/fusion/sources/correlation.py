"""The chance that errors are correlated, judged from the errors that the independent model finds.

With e = (a vote is right) - (its source's accuracy), the correlation within cells is estimated as

    r = sum of e1 e2 over the pairs of votes on a cell / sum of sd(e1) sd(e2) over the same pairs,

with a standard error s from the spread of the cells' sums. The two models are then weighed by Bayes' rule, with r
normal around 0 under independence and around a typical correlation otherwise. Cells with up to three votes cannot
tell correlation from accuracy and are left out, so with so few sources each model keeps its prior weight.
"""

from dataclasses import dataclass

import numpy as np

from verifuse.fusion.sources.copiers import losers
from verifuse.fusion.sources.independent import IndependentFit
from verifuse.inference.arrays import Floats, expit, logit
from verifuse.inference.copying import CopyLinks


@dataclass(frozen=True)
class CorrelationParameters:
    prior: float = 2 / 3
    """The weight of the correlated model before any evidence. It is above a half since all five fusion sets of the
    benchmarks are correlated, and was chosen on subsets of their sources."""
    least_votes: int = 4
    """Three votes fall into five patterns, whose four free shares the three accuracies and the ways already fit."""
    bias: float = 0.01
    """The standard deviation of r under independence however large the sample, as seen on generated sources."""
    typical: float = 0.1
    spread: float = 0.04
    """The mean and the standard deviation of r otherwise, as seen on the fusion sets of the benchmarks."""
    near_copy: float = 0.6
    """One member speaks for each group of sources that are linked more strongly than this."""
    least_cells: int = 30
    """With fewer cells, the standard error is itself unknown."""


PARAMETERS = CorrelationParameters()


def chance_of_correlation(fit: IndependentFit) -> float | None:
    """None where the cells cannot tell."""
    products, scale = _error_products(fit)
    if len(products) < PARAMETERS.least_cells:
        return None
    if _entangled(fit.links, fit.sample.votes.sum(axis=0)):
        return 1.0
    correlation = max(products.sum() / scale, 0)
    variance = float(products @ products) / scale**2
    if_independent = _log_normal(correlation, 0, variance + PARAMETERS.bias**2)
    if_correlated = _log_normal(correlation, PARAMETERS.typical, variance + PARAMETERS.spread**2)
    return float(expit(logit(PARAMETERS.prior) + if_correlated - if_independent))


def _log_normal(value: float, mean: float, variance: float) -> float:
    return float(-((value - mean) ** 2) / variance - np.log(variance)) / 2


def _entangled(links: CopyLinks, votes: Floats) -> bool:
    """Whether most votes come from a web of links. In real copying, one source is linked to all its group."""
    group = links.groups()
    partners = np.bincount(np.append(links.left, links.right), minlength=len(group))
    has_origin = np.isin(group, group[partners == np.bincount(group)[group] - 1])
    return bool(votes[(group > 0) & ~has_origin].sum() > votes.sum() / 2)


def _error_products(fit: IndependentFit) -> tuple[Floats, float]:
    """The numerator of r for each cell that can tell, and its denominator."""
    cells = fit.sample.cells
    ballots = cells.ballots
    group = fit.links.where(fit.links.strength > PARAMETERS.near_copy).groups()
    speaks = group == 0
    speaks[np.unique(group, return_index=True)[1]] = True

    def summed(of_sources: Floats) -> Floats:
        return cells.weighted(speaks * of_sources, discounted=False)

    accuracy = fit.model.accuracy
    deviation = np.sqrt(accuracy * (1 - accuracy))
    is_right = 1 - losers(fit.model.belief(cells))
    count = summed(np.ones_like(accuracy))
    expected = summed(accuracy)
    # The sum over pairs is the square of the sum less the sum of squares.
    errors = ballots.total(is_right * count - expected)
    squares = ballots.total(is_right * (count - 2 * expected) + summed(accuracy**2))
    scale = ballots.total(summed(deviation)) ** 2 - ballots.total(summed(deviation**2))
    can_tell = ballots.total(cells.ballots.votes.sum(axis=1)) > PARAMETERS.least_votes - 0.5
    return (errors**2 - squares)[can_tell], max(float(scale[can_tell].sum()), 1e-9)
