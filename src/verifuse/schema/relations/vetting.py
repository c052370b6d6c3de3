"""Testing the matcher's groups of columns, and deciding again until no group holds two different things."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from verifuse.inference.arrays import components
from verifuse.schema.column_matches import ColumnMatcher, ColumnMatches, ColumnPair
from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.headers import Contrast
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.relations.verdicts import ColumnJudge, ColumnVerdict, Finding

CERTAIN = frozenset([Finding.OPPOSITE, Finding.CURRENCIES, Finding.FACTOR])
"""The findings that part columns before the records are linked. Other look-alikes are still evidence on the links."""
FINAL = CERTAIN | {Finding.UNPROVEN, Finding.DISAGREE}
MOST_UNMATCHED = 2500
"""Pairs of unmatched columns of two tables that are tried. Of more, none is, as some would agree by accident."""


@dataclass(frozen=True)
class VettedMatches:
    matches: ColumnMatches
    apart: dict[ColumnPair, ColumnVerdict]
    """The look-alikes that stay apart, and why."""


def vet(
    matcher: ColumnMatcher, judge: ColumnJudge, parted: Collection[ColumnPair], ask: int, *, final: bool
) -> VettedMatches:
    """`parted` are pairs that are known to differ. A yes for two columns holds for their headers in all sources."""
    columns = judge.linked.columns
    allowed = {frozenset((columns[one].header, columns[other].header)) for one, other in matcher.answered(yes=True)}

    def is_allowed(pair: ColumnPair) -> bool:
        return frozenset(columns[number].header for number in pair) in allowed

    parted = {pair for pair in parted if not is_allowed(pair)}
    apart: dict[ColumnPair, ColumnVerdict] = {}
    together: set[ColumnPair] = set()
    while True:
        matches = matcher.decide(ask, doubtful=apart, different=parted, together=together)
        groups = column_groups(columns, matches.columns["group"].to_list())
        found = {pair: verdict for group in groups for pair, verdict in _conflicts(group, judge, final=final)}
        found = {pair: verdict for pair, verdict in found.items() if pair not in apart and not is_allowed(pair)}
        missed = {} if found else dict(_missed(groups, judge))
        missed = {pair: verdict for pair, verdict in missed.items() if pair not in parted | together | apart.keys()}
        if not found and not missed:
            return VettedMatches(matches, apart)
        together |= {pair for pair, verdict in missed.items() if verdict.finding is Finding.SHOWN}
        apart |= found | {pair: verdict for pair, verdict in missed.items() if pair not in together}
        together -= apart.keys()


def column_groups(columns: Sequence[SourceColumn], labels: Sequence[object]) -> list[list[SourceColumn]]:
    groups: dict[object, list[SourceColumn]] = {}
    for column, label in zip(columns, labels, strict=True):
        groups.setdefault(label, []).append(column)
    return list(groups.values())


def _conflicts(
    group: Sequence[SourceColumn], judge: ColumnJudge, *, final: bool
) -> Iterator[tuple[ColumnPair, ColumnVerdict]]:
    """Two columns need no proof of their own if a chain of proofs and equal headers leads from one to the other."""
    places = list(combinations(range(len(group)), 2))
    verdicts = [judge.verdict(group[one], group[other]) for one, other in places]
    proven = [
        (one, other)
        for (one, other), verdict in zip(places, verdicts, strict=True)
        if verdict.finding is Finding.SHOWN or group[one].header == group[other].header
    ]
    if all(verdict.finding not in FINAL for verdict in verdicts):
        return
    chain = components(*np.array(proven, dtype=int).reshape(-1, 2).T, len(group))
    for (one, other), verdict in zip(places, verdicts, strict=True):
        lacks_proof_only = verdict.finding in (Finding.UNPROVEN, Finding.OPPOSITE)
        if verdict.finding in (FINAL if final else CERTAIN) and not (lacks_proof_only and chain[one] == chain[other]):
            yield (group[one].number, group[other].number), verdict


def _missed(groups: Sequence[Sequence[SourceColumn]], judge: ColumnJudge) -> Iterator[tuple[ColumnPair, ColumnVerdict]]:
    """Columns that the matcher left apart, though in linked rows they agree or differ by a constant factor."""
    tables = {column.number: {each.table for each in group} for group in groups for column in group}
    for left, right in (pair for pair in judge.linked.table_pairs if pair[0] < pair[1]):
        lone = [
            [column for column in judge.linked.of_table(own) if other not in tables[column.number]]
            for own, other in ((left, right), (right, left))
        ]
        if len(lone[0]) * len(lone[1]) > MOST_UNMATCHED:
            continue
        for one, other in product(*lone):
            if not tables[one.number] & tables[other.number] and _correspond(one, other, judge):
                verdict = judge.verdict(one, other)
                if verdict.finding in (Finding.SHOWN, Finding.FACTOR):
                    yield (one.number, other.number), verdict


def _correspond(one: SourceColumn, other: SourceColumn, judge: ColumnJudge) -> bool:
    """Cheap signs come before the costly test, since most pairs have nothing in common."""
    if judge.factor(one, other):
        return True
    left, right = judge.linked.filled(one, other)
    same_start = left.str.head(1).str.to_lowercase() == right.str.head(1).str.to_lowercase()
    if 2 * same_start.sum() <= len(left) or min(left.n_unique(), right.n_unique()) < 2 or len(left) < 5:
        return False
    counts = judge.agreement(one, other, strict=True)
    is_contrasted = judge.headers.contrast(one.header, other.header) is Contrast.OPPOSITE
    needed = PARAMETERS.opposites_agree if is_contrasted else PARAMETERS.unmatched_agree
    # Two flags agree in a few rows by accident, so few values need more rows.
    return counts.kappa >= needed and (len(left) >= 30 or left.n_unique() >= 5)
