"""Finding the rules that nearly hold in dirty data.

A candidate must have few exceptions, and those must look like dirt: scattered, not the whole of some other column's
value. Its evidence is a log likelihood ratio, of "rows copy their group's value" against "rows draw from the column".
The evidence must outweigh the number of candidates tried, also when rows about one thing count once.
"""

from collections.abc import Iterator
from itertools import combinations
from math import isqrt, log
from typing import NamedTuple

import numpy as np

from verifuse.constraints.groups import Groups, combine
from verifuse.inference.arrays import Ints

SAMPLE_ROWS = 30_000
SAMPLE_CELLS, FEWEST_ROWS = 20_000_000, 2_000  # rows times pairs of columns, so that wide tables take no longer
MOST_PAIRS = 6_000  # two-column left sides to try in all; enough for every one in a table of 23 columns
MARGIN = 2.0  # of log evidence above the number of candidates: about one false suggestion in seven tables
LEAST_LIFT = 0.25  # the share of a simpler rule's exceptions that a rule must remove
LEAST_SHARE = 0.05  # of the rows, for a value to be a condition
CLUSTER_ROWS, CLUSTER_SHARE = 5, 0.8  # a value with this many rows, nearly all of them exceptions, is no dirt


class Candidate(NamedTuple):
    """A rule on column numbers. A `condition` is the code that the first left column must have."""

    left: tuple[int, ...]
    right: int
    condition: int | None = None


def discover(codes: Ints, tolerance: float) -> dict[Candidate, float]:
    """The rules of a (columns, rows) array with their evidence, best first. None follows from better ones."""
    # Coded afresh, the sample's values are few enough for two columns to combine by plain arithmetic.
    recoded = [np.unique(np.append(column, -1), return_inverse=True) for column in _sample(codes)]
    search = _Search(np.stack([index[:-1] - 1 for _, index in recoded]), tolerance)
    found = {rule: evidence for right in search.varied for rule, evidence in search.rules_for(right).items()}
    ranked = sorted(found, key=lambda rule: (rule.condition is not None, len(rule.left), -found[rule]))
    rules = {}
    for rule in sorted(_without_implied(ranked), key=lambda rule: -found[rule]):
        condition = None if rule.condition is None else int(recoded[rule.left[0]][0][rule.condition + 1])
        rules[rule._replace(condition=condition)] = found[rule]
    return rules


def _sample(codes: Ints) -> Ints:
    """Evenly spaced rows of an order that depends on their content alone."""
    columns, rows = codes.shape
    scrambled = np.zeros(rows, dtype=np.uint64)  # a hash of each row
    for column in codes:
        scrambled = (scrambled ^ (scrambled >> 29) ^ column.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
    wanted = min(rows, SAMPLE_ROWS, max(FEWEST_ROWS, SAMPLE_CELLS // columns**2))
    return np.ascontiguousarray(codes[:, np.argsort(scrambled)[np.arange(wanted) * rows // wanted]])


class _Search:
    def __init__(self, codes: Ints, tolerance: float) -> None:
        self.codes, self.tolerance = codes, tolerance
        self.counts = [np.bincount(column[column >= 0]) for column in codes]
        self.varied = [n for n, counts in enumerate(self.counts) if np.count_nonzero(counts) > 1 and counts.max() > 1]
        self.conditions = [np.flatnonzero(c >= max(CLUSTER_ROWS, LEAST_SHARE * c.sum())).tolist() for c in self.counts]

    def bar(self, terms: int) -> float:
        """The evidence that the luckiest of all candidates with this many parts would have, and a margin."""
        return terms * log(len(self.varied)) + MARGIN

    def rules_for(self, right: int) -> dict[Candidate, float]:
        target = self.codes[right]
        alone = {n: Groups.of(self.codes[n], target) for n in self.varied if n != right}
        plain = [n for n, groups in alone.items() if self.holds(Candidate((n,), right), groups.error)]
        found = {}
        for n in plain:
            # Two names of one thing are no coincidence, though neither has evidence beyond the other.
            things = [z for z in plain if z != n and Groups.of(self.codes[n], self.codes[z]).error > self.tolerance / 2]
            found[Candidate((n,), right)] = self.evidence(Candidate((n,), right), things)
        for rule in self.longer(right, {n: groups for n, groups in alone.items() if n not in plain}):
            evidence = self.evidence(rule, plain)
            if evidence > self.bar(len(rule.left) + 1 + (rule.condition is not None)):
                found[rule] = evidence
        return found

    def longer(self, right: int, alone: dict[int, Groups]) -> Iterator[Candidate]:
        """Rules with a condition or a second column, from the columns that do not settle `right` alone."""
        facts = {
            (n, value)
            for n, groups in alone.items()
            for value in self.clean_conditions(n, groups.left, groups)
            if self.holds(Candidate((n,), right, value))
        }
        yield from (Candidate((n,), right, value) for n, value in sorted(facts))
        nearest = sorted(alone, key=lambda n: alone[n].error)[: isqrt(2 * MOST_PAIRS // len(self.varied))]
        for pair in combinations(sorted(nearest), 2):
            groups = Groups.of(combine([self.codes[n] for n in pair]), self.codes[right])
            rule = Candidate(pair, right)
            if self.holds(rule, groups.error) and self.needs(rule, alone[pair[0]]) and self.needs(rule, alone[pair[1]]):
                yield rule
                continue
            parts = np.divmod(groups.left, len(self.counts[pair[1]]))
            for (first, second), part in zip((pair, pair[::-1]), parts, strict=True):
                for value in self.clean_conditions(first, part, groups):
                    rule = Candidate((first, second), right, value)
                    if (first, value) not in facts and self.holds(rule) and self.needs(rule, alone[second]):
                        yield rule

    def clean_conditions(self, column: int, values: Ints, groups: Groups) -> Iterator[int]:
        """The frequent values of a column whose groups have few exceptions. `values` has each group's.

        Among many subsets some will just pass the tolerance, so a condition is allowed half of it.
        """
        if self.conditions[column] and len(values):
            exceptions, comparisons = (
                np.bincount(values, weights, len(self.counts[column]))
                for weights in (groups.size - groups.agreeing, groups.size - 1)
            )
            yield from (
                n
                for n in self.conditions[column]
                if 2 * exceptions[n] <= self.tolerance * comparisons[n] and comparisons[n]
            )

    def sides(self, rule: Candidate) -> tuple[Ints, Ints]:
        left = combine([self.codes[n] for n in rule.left])
        if rule.condition is not None:
            left[self.codes[rule.left[0]] != rule.condition] = -1
        return left, self.codes[rule.right]

    def holds(self, rule: Candidate, error: float = 0.0) -> bool:
        """`error` spares the work where it is already known to be too high."""
        if error > self.tolerance:
            return False
        left, right = self.sides(rule)
        groups = Groups.of(left, right)
        # A known fact is set against the whole column, any other rule against the rows that it covers.
        background = right if len(groups.left) == 1 and rule.condition is not None else right[left >= 0]
        return _evidence(groups, background) > self.bar(2) and not self.clustered(rule)

    def needs(self, rule: Candidate, simpler: Groups) -> bool:
        """Whether the rule has clearly fewer exceptions than a simpler one."""
        groups = Groups.of(*self.sides(rule))
        if groups.error > (1 - LEAST_LIFT) * simpler.error or not simpler.error:
            return False
        # Fewer exceptions than chance would leave, as a Poisson log likelihood ratio.
        seen, expected = groups.exceptions, simpler.error * groups.comparisons
        surprise = expected - seen + seen * log(max(seen, 1) / expected)
        return surprise > (MARGIN if rule.condition is None else self.bar(4))

    def clustered(self, rule: Candidate) -> bool:
        """Whether many exceptions are just the rows with some value of another column."""
        left, right = self.sides(rule)
        expected = Groups.of(left, right).expected(left)
        covered = (expected >= 0) & (right >= 0)
        odd = covered & (expected != right)
        for n in self.varied:
            if n != rule.right and n not in rule.left:
                column = self.codes[n] + 1
                wrong, rows = (np.bincount(column[mask], minlength=column.max() + 1)[1:] for mask in (odd, covered))
                if wrong[(wrong >= CLUSTER_ROWS) & (wrong >= CLUSTER_SHARE * rows)].sum() > LEAST_LIFT * odd.sum():
                    return True
        return False

    def evidence(self, rule: Candidate, things: list[int]) -> float:
        """The least evidence, when the rows that agree on one of these columns, which settles `right`, count once."""
        left, right = self.sides(rule)
        is_fact = rule.condition is not None and len(rule.left) == 1
        found = [_evidence(Groups.of(left, right), right if is_fact else right[left >= 0])]
        for column in things:
            each = Groups.of(self.codes[column], right)
            sides = Groups.of(self.codes[column], left)
            # A thing with one row is mostly a misspelling, where things have several.
            shown = sides.left[sides.agreeing >= min(2, int(np.median(np.repeat(each.size, each.size))))]
            lefts, rights = sides.expected(shown), each.expected(shown)
            found.append(_evidence(Groups.of(lefts, rights), each.usual if is_fact else rights))
        return min(found)


def _evidence(groups: Groups, background: Ints) -> float:
    """The log likelihood ratio of "rows copy their group's value" against "rows draw from the background"."""
    counts = np.bincount(background[background >= 0], minlength=int(groups.usual.max(initial=0)) + 1)
    if not groups.comparisons or counts.max() == counts.sum():
        return 0.0
    shares = counts.clip(1) / counts.sum()
    drawn = (groups.exceptions + 0.5) / (groups.comparisons + 1) / (1 - shares.max())
    if drawn > 1 - LEAST_LIFT:
        return 0.0
    copied = (groups.agreeing - 1) @ np.log((1 - drawn) / shares[groups.usual] + drawn)
    return float(copied + groups.exceptions * log(drawn))


def _without_implied(ranked: list[Candidate]) -> list[Candidate]:
    """Drop each rule that follows from better ones. A user who strikes out a weak rule then loses no strong one."""
    kept: list[Candidate] = []
    for rule in ranked:
        known = set(rule.left)
        usable = [other for other in kept if other.condition is None]
        while more := {other.right for other in usable if known.issuperset(other.left)} - known:
            known |= more
        if rule.right not in known:
            kept.append(rule)
    return kept
