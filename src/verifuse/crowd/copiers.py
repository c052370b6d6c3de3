"""Workers who copy: the test of `inference.copying` on their residuals, with the evidence that a crowd demands.

Hard tasks make honest workers err together too. So a link needs a high correlation, and a G-test on the two-by-two
table of the two workers' mistakes, G / 2 = sum observed * log(observed / expected), with a Bonferroni correction.
"""

from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from scipy import sparse

from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.crowd.confusion import WorkerSkill
from verifuse.crowd.expectation import posterior
from verifuse.inference.arrays import Bools, Floats, concatenated_ranges
from verifuse.inference.copying import CopyLinks, Correlations, Residuals, correlate, independence
from verifuse.inference.partitions import Partitions


@dataclass(frozen=True)
class WorkerCopyParameters:
    """The first four were chosen on simulated crowds and on the label sets of the benchmarks; the others bound cost."""

    least_correlation: float = 0.35
    """After one standard error is taken off. Hard tasks alone give two honest workers up to about 0.3."""
    fewest_tasks: int = 8
    """Workers who share fewer are no suspects."""
    likelihood_ratio: float = 3.0
    """A link must be this many times likelier than chance, for each pair of workers tried."""
    fewest_tried: int = 1000
    """A small crowd gets no easier test, since hard tasks make its links a little likelier too."""
    least_belief: float = 0.02
    """Less probable options are left out."""
    crowded: int = 200
    """Tasks with up to this many workers are always compared, at a cost that is linear in the answers."""
    comparisons: float = 2e8
    """Of more crowded tasks a sample is compared, with this many comparisons of two answers."""


PARAMETERS = WorkerCopyParameters()


def find_copiers(parts: Partitions[AnswerMatrix], skill: WorkerSkill, among: Bools | None = None) -> CopyLinks:
    """The pairs of workers whose shared mistakes are too many for chance and for hard tasks.

    With `among`, only those workers are compared, and under beliefs in which no copier is discounted.
    """
    residuals = parts.derive(_residuals, skill, among, _crowded_share(parts))
    tried = 0
    strong = []
    for pairs in correlate(residuals, attrgetter("seen"), more_than=PARAMETERS.fewest_tasks - 1):
        tried += len(pairs)
        strong.append(pairs.where(pairs.strength - pairs.met**-0.5 >= PARAMETERS.least_correlation))
    pairs = Correlations.joined(strong)
    threshold = np.log(PARAMETERS.likelihood_ratio * max(tried, PARAMETERS.fewest_tried))
    return pairs.where(_log_likelihood_ratio(pairs) > threshold)


def discounted(answers: AnswerMatrix, links: CopyLinks) -> AnswerMatrix:
    return replace(answers, weight=answers.share * independence(answers.votes.votes, links))


def _crowded_share(parts: Partitions[AnswerMatrix]) -> float:
    """The share of the crowded tasks that can be compared."""
    return PARAMETERS.comparisons / max(sum(parts.gather(_crowded_comparisons)), 1)


def _crowded_comparisons(answers: AnswerMatrix) -> float:
    return float(np.square(answers.answers[answers.answers > PARAMETERS.crowded], dtype=float).sum())


def _residuals(answers: AnswerMatrix, skill: WorkerSkill, among: Bools | None, crowded_share: float) -> Residuals:
    """A row for each likely truth of each task. Its products count in proportion to the probability of that truth."""
    is_compared = answers.answers > 1
    if crowded_share < 1:
        is_compared &= (answers.answers <= PARAMETERS.crowded) | (answers.rank() < crowded_share)
    if among is not None:
        is_compared &= np.bincount(answers.task, among[answers.worker], answers.tasks) > 1
    beliefs = posterior(answers, skill, None if among is None else answers.share)
    task, option = np.nonzero((beliefs > PARAMETERS.least_belief) & is_compared[:, None])
    votes = np.diff(answers.bounds)[task]
    vote = concatenated_ranges(answers.bounds[task], votes)
    by_pattern = answers.is_right - skill.recall[answers.entry]
    values = by_pattern[answers.pattern[vote], option.repeat(votes)]
    values *= np.sqrt(beliefs[task, option]).repeat(votes) * answers.share[vote]
    bounds = np.append(0, np.cumsum(votes)).astype(answers.bounds.dtype)
    matrix = sparse.csr_array((values, answers.worker[vote], bounds), shape=(len(task), answers.workers))
    if among is not None:
        matrix = matrix @ sparse.diags_array(among.astype(float))
    return Residuals(matrix, task, answers.tasks)


def _log_likelihood_ratio(pairs: Correlations) -> Floats:
    """G / 2. An expert's few mistakes are far from normally distributed, which rules out a test of the correlation."""
    left = _rate_of(pairs.left_squares / pairs.met)
    right = _rate_of(pairs.right_squares / pairs.met)
    both = np.minimum(left * right + pairs.shared / pairs.met, np.minimum(left, right))
    observed = np.maximum([both, left - both, right - both, 1 - left - right + both], 1e-12)
    expected = np.array([left * right, left * (1 - right), (1 - left) * right, (1 - left) * (1 - right)])
    return pairs.met * np.sum(observed * np.log(observed / expected), axis=0)


def _rate_of(variance: Floats) -> Floats:
    """The smaller rate p at which a yes-or-no event has this variance, p (1 - p)."""
    return np.maximum(0.5 - np.sqrt(np.maximum(0.25 - variance, 0)), 1e-9)
