"""Discovery of approximate and conditional functional dependencies in dirty data.

The search is levelwise, as in TANE (Huhtala and others, 1999): for each right side it tries single columns, and from
those that fail, facts, pairs, and pairs with a condition. `significance` has the tests that a candidate must pass.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations
from math import isqrt

import numpy as np

from verifuse.constraints.groups import Groups, combine
from verifuse.constraints.parameters import PARAMETERS
from verifuse.constraints.significance import CandidateRule, RuleTests
from verifuse.inference.arrays import Ints

GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
"""The multiplier of Fibonacci hashing."""


def discover(codes: Ints, tolerance: float) -> dict[CandidateRule, float]:
    """The rules of an array of columns by rows, with their evidence, best first. None follows from better ones."""
    # Coded afresh, the sample's values are few enough for two columns to combine by plain arithmetic.
    values, recoded = zip(*map(_recoded, _sample(codes)), strict=True)
    search = _Search(RuleTests(np.stack(recoded)), tolerance)
    evidence = {rule: each for right in search.tests.varied for rule, each in search.rules_for(right).items()}
    simplest_first = sorted(evidence, key=lambda rule: (rule.condition is not None, len(rule.left), -evidence[rule]))
    rules = {}
    for rule in sorted(_without_implied(simplest_first), key=lambda rule: -evidence[rule]):
        condition = None if rule.condition is None else int(values[rule.left[0]][rule.condition])
        rules[rule._replace(condition=condition)] = evidence[rule]
    return rules


def _sample(codes: Ints) -> Ints:
    """Evenly spaced rows of an order that depends on their content alone."""
    columns, rows = codes.shape
    row_hash = np.zeros(rows, dtype=np.uint64)
    for column in codes:
        row_hash = (row_hash ^ (row_hash >> 29) ^ column.astype(np.uint64)) * GOLDEN_RATIO
    affordable = max(PARAMETERS.least_sample, PARAMETERS.sample_cells // columns**2)
    wanted = min(rows, PARAMETERS.sample_rows, affordable)
    return np.ascontiguousarray(codes[:, np.argsort(row_hash)[np.arange(wanted) * rows // wanted]])


def _recoded(column: Ints) -> tuple[Ints, Ints]:
    """The distinct values, and each row's place among them; -1 stays."""
    values, place = np.unique(np.append(column, -1), return_inverse=True)
    return values[1:], place[:-1] - 1


class _Search:
    def __init__(self, tests: RuleTests, tolerance: float) -> None:
        self.tests = tests
        self.codes = tests.codes
        self.tolerance = tolerance

    def rules_for(self, right: int) -> dict[CandidateRule, float]:
        tests = self.tests
        singles = {n: Groups.of(self.codes[n], self.codes[right]) for n in tests.varied if n != right}
        determinants = [n for n, groups in singles.items() if self._holds(CandidateRule((n,), right), groups)]
        found = {}
        for column in determinants:
            # Two names of one thing are no coincidence, though neither has evidence beyond the other.
            finer = [other for other in determinants if other != column and not self._settles(column, other)]
            rule = CandidateRule((column,), right)
            found[rule] = tests.evidence(rule, finer)
        failed = {n: groups for n, groups in singles.items() if n not in determinants}
        facts = list(self._facts(right, failed))
        for rule in [*facts, *self._pairs(right, failed, facts)]:
            evidence = tests.evidence(rule, determinants)
            if evidence > tests.threshold(rule.terms):
                found[rule] = evidence
        return found

    def _holds(self, rule: CandidateRule, groups: Groups) -> bool:
        return groups.error <= self.tolerance and self.tests.holds(rule)

    def _settles(self, left: int, right: int) -> bool:
        return Groups.of(self.codes[left], self.codes[right]).error <= self.tolerance / 2

    def _facts(self, right: int, singles: Mapping[int, Groups]) -> Iterator[CandidateRule]:
        for column, groups in singles.items():
            candidates = (CandidateRule((column,), right, n) for n in self._conditions(column, groups.left, groups))
            yield from filter(self.tests.holds, candidates)

    def _pairs(self, right: int, singles: Mapping[int, Groups], facts: list[CandidateRule]) -> Iterator[CandidateRule]:
        """Two columns, or else one under a condition on the other. The columns are those that come closest alone."""
        tests = self.tests
        affordable = isqrt(2 * PARAMETERS.most_pairs // len(tests.varied))
        closest = sorted(singles, key=lambda n: singles[n].error)[:affordable]
        for first, second in combinations(sorted(closest), 2):
            groups = Groups.of(combine([self.codes[first], self.codes[second]]), self.codes[right])
            plain = CandidateRule((first, second), right)
            if self._holds(plain, groups) and all(tests.improves_on(plain, singles[n]) for n in plain.left):
                yield plain
                continue
            of_first, of_second = np.divmod(groups.left, len(tests.counts[second]))
            for conditioned, free, values in ((first, second, of_first), (second, first, of_second)):
                for value in self._conditions(conditioned, values, groups):
                    rule = CandidateRule((conditioned, free), right, value)
                    is_a_fact = CandidateRule((conditioned,), right, value) in facts
                    if not is_a_fact and tests.holds(rule) and tests.improves_on(rule, singles[free]):
                        yield rule

    def _conditions(self, column: int, values: Ints, groups: Groups) -> list[int]:
        """The frequent values of a column whose groups have few exceptions. `values` has each group's.

        Among many subsets some will just pass the tolerance, so a condition is allowed half of it.
        """
        counts = self.tests.counts[column]
        is_frequent = counts >= max(PARAMETERS.fewest_rows, PARAMETERS.least_share * counts.sum())
        if not is_frequent.any():
            return []
        exceptions = np.bincount(values, groups.size - groups.agreeing, len(counts))
        comparisons = np.bincount(values, groups.size - 1, len(counts))
        is_clean = (comparisons > 0) & (exceptions <= self.tolerance / 2 * comparisons)
        return list(map(int, np.flatnonzero(is_frequent & is_clean)))


def _without_implied(ranked: list[CandidateRule]) -> list[CandidateRule]:
    """Drop each rule that follows from better ones. A user who strikes out a weak rule then loses no strong one."""
    kept: list[CandidateRule] = []
    for rule in ranked:
        closure = set(rule.left)
        plain = [other for other in kept if other.condition is None]
        while more := {other.right for other in plain if closure.issuperset(other.left)} - closure:
            closure |= more
        if rule.right not in closure:
            kept.append(rule)
    return kept
