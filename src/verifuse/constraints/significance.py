"""Whether a candidate rule holds by more than chance, and by more than a simpler rule.

With f[v] the share of the value v in the right column, chance draws each row's value from f. Under the rule a row
takes its group's value v, but for a share d of the rows, which draw from f. A group's first row only names v. So

    log likelihood ratio = sum over groups of (agreeing rows - 1) * log((1 - d) / f[v] + d) + exceptions * log(d).

Exceptions are counted as in the measure g3 of Kivinen and Mannila (1995): the fewest rows to remove.
"""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from verifuse.constraints.groups import Groups, combine
from verifuse.constraints.parameters import PARAMETERS
from verifuse.inference.arrays import Bools, Ints


class CandidateRule(NamedTuple):
    """A rule on column numbers. A `condition` is the code that the first left column must have."""

    left: tuple[int, ...]
    right: int
    condition: int | None = None

    @property
    def is_fact(self) -> bool:
        return self.condition is not None and len(self.left) == 1

    @property
    def terms(self) -> int:
        """The choices that were made to arrive at it."""
        return len(self.left) + 1 + (self.condition is not None)


class RuleTests:
    """On a sample, given as columns by rows, in which -1 is a blank."""

    def __init__(self, codes: Ints) -> None:
        self.codes = codes
        self.counts = [np.bincount(column[column >= 0]) for column in codes]
        """For each column, the rows that have each value."""
        self.varied = [n for n, counts in enumerate(self.counts) if np.count_nonzero(counts) > 1 and counts.max() > 1]
        """The columns that are neither constant nor keys."""

    def threshold(self, terms: int) -> float:
        """The Bonferroni correction for all candidates with this many terms, and a margin."""
        return terms * log(len(self.varied)) + PARAMETERS.margin

    def holds(self, rule: CandidateRule) -> bool:
        left, right = self._sides(rule)
        groups = Groups.of(left, right)
        # One group alone is set against the whole column, and any other rule against the rows that it covers.
        background = right if len(groups.left) == 1 and rule.condition is not None else right[left >= 0]
        return log_likelihood_ratio(groups, background) > self.threshold(2) and not self._exceptions_cluster(rule)

    def improves_on(self, rule: CandidateRule, simpler: Groups) -> bool:
        """Whether the rule has clearly fewer exceptions than a simpler one, by a Poisson likelihood ratio."""
        groups = Groups.of(*self._sides(rule))
        if not simpler.error or groups.error > (1 - PARAMETERS.least_lift) * simpler.error:
            return False
        observed = groups.exceptions
        expected = simpler.error * groups.comparisons
        log_ratio = expected - observed + observed * log(max(observed, 1) / expected)
        return log_ratio > (PARAMETERS.margin if rule.condition is None else self.threshold(4))

    def evidence(self, rule: CandidateRule, determinants: Sequence[int]) -> float:
        """The least log likelihood ratio, over the rows and over the entities of each of these columns.

        Twenty rows about one hospital are one observation (pseudoreplication). A column that settles the right side
        names such entities, and each is reduced to its commonest left and right side.
        """
        left, right = self._sides(rule)
        ratios = [log_likelihood_ratio(Groups.of(left, right), right if rule.is_fact else right[left >= 0])]
        for column in determinants:
            rights = Groups.of(self.codes[column], right)
            lefts = Groups.of(self.codes[column], left)
            # Where entities have several rows, one with a single row is mostly a misspelling.
            usual_size = int(np.median(np.repeat(rights.size, rights.size)))
            entities = lefts.left[lefts.agreeing >= min(2, usual_size)]
            right_of_entity = rights.expected(entities)
            groups = Groups.of(lefts.expected(entities), right_of_entity)
            ratios.append(log_likelihood_ratio(groups, rights.usual if rule.is_fact else right_of_entity))
        return min(ratios)

    def _sides(self, rule: CandidateRule) -> tuple[Ints, Ints]:
        left = combine([self.codes[n] for n in rule.left])
        if rule.condition is not None:
            left[self.codes[rule.left[0]] != rule.condition] = -1
        return left, self.codes[rule.right]

    def _exceptions_cluster(self, rule: CandidateRule) -> bool:
        """Whether many exceptions are just the rows with some value of another column. Dirt would be scattered."""
        left, right = self._sides(rule)
        expected = Groups.of(left, right).expected(left)
        is_covered = (expected >= 0) & (right >= 0)
        is_exception = is_covered & (expected != right)
        for other in set(self.varied) - {*rule.left, rule.right}:
            exceptions = self._count(other, is_exception)
            is_cluster = exceptions >= PARAMETERS.cluster_share * self._count(other, is_covered)
            is_cluster &= exceptions >= PARAMETERS.fewest_rows
            if exceptions[is_cluster].sum() > PARAMETERS.least_lift * is_exception.sum():
                return True
        return False

    def _count(self, column: int, rows: Bools) -> Ints:
        """How many of these rows have each value."""
        return np.bincount(self.codes[column][rows] + 1, minlength=len(self.counts[column]) + 1)[1:]


def log_likelihood_ratio(groups: Groups, background: Ints) -> float:
    """The formula at the top, with f from the `background` values."""
    counts = np.bincount(background[background >= 0], minlength=int(groups.usual.max(initial=0)) + 1)
    if not groups.comparisons or counts.max() == counts.sum():
        return 0.0
    shares = counts.clip(1) / counts.sum()
    exception_rate = (groups.exceptions + 0.5) / (groups.comparisons + 1)
    drawn = exception_rate / (1 - shares.max())  # some who draw happen to agree
    if drawn > 1 - PARAMETERS.least_lift:
        return 0.0
    of_agreeing = (groups.agreeing - 1) @ np.log((1 - drawn) / shares[groups.usual] + drawn)
    return float(of_agreeing + groups.exceptions * log(drawn))
