"""Testing the matcher's groups of columns, and deciding again until no group holds two different things."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import polars as pl

from verifuse.schema.column_matches import ColumnMatcher, ColumnMatches, ColumnPair
from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.headers import are_opposite
from verifuse.schema.relations.missed import missed_matches
from verifuse.schema.relations.support import supported_confidence
from verifuse.schema.relations.verdicts import ColumnJudge, ColumnVerdict, Finding

CERTAIN = frozenset([Finding.OPPOSITE, Finding.CURRENCIES, Finding.FACTOR, Finding.UNRELATED])
"""The findings that part columns before the records are linked. Other look-alikes are still evidence on the links."""
FINAL = CERTAIN | {Finding.UNPROVEN, Finding.DISAGREE}

Verdicts = dict[ColumnPair, ColumnVerdict]
Group = Sequence[SourceColumn]


@dataclass(frozen=True)
class VettedMatches:
    matches: ColumnMatches
    apart: Verdicts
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
    apart: Verdicts = {}
    together: set[ColumnPair] = set()
    while True:
        different = parted | {pair for pair, verdict in apart.items() if verdict.finding is Finding.CURRENCIES}
        matches = matcher.decide(
            doubtful=frozenset(apart), different=frozenset(different), together=frozenset(together)
        )
        groups = column_groups(columns, matches.columns["group"].to_list())
        found = {pair: verdict for group in groups for pair, verdict in _conflicts(group, judge, final=final)}
        found = {pair: verdict for pair, verdict in found.items() if pair not in apart and not is_allowed(pair)}
        if not found:
            tried = parted | together | apart.keys()
            found = {pair: verdict for pair, verdict in missed_matches(groups, judge) if pair not in tried}
        if not found:
            matches = _supported(matches, groups, judge) if final else matches
            return VettedMatches(matcher.with_questions(matches, ask), apart)
        apart |= {pair: verdict for pair, verdict in found.items() if verdict.finding is not Finding.SHOWN}
        together = (together | found.keys()) - apart.keys()


def contrary_pairs(matcher: ColumnMatcher, judge: ColumnJudge) -> frozenset[ColumnPair]:
    """The look-alikes with opposite headers or different currencies, unless people or linked rows join them.

    This is all the vetting of `match`, which only lists pairs. A wrong one loses no data there.
    """
    columns = judge.linked.columns

    def is_contrary(one: SourceColumn, other: SourceColumn) -> bool:
        in_doubt = are_opposite(one.header, other.header) or judge.currencies_differ(one, other)
        return in_doubt and judge.verdict(one, other).finding is not Finding.SHOWN

    candidates = zip(*(ends.tolist() for ends in matcher.columns.candidates()), strict=True)
    contrary = frozenset((one, other) for one, other in candidates if is_contrary(columns[one], columns[other]))
    return contrary - matcher.answered(yes=True)


def column_groups(columns: Sequence[SourceColumn], labels: Sequence[object]) -> list[list[SourceColumn]]:
    groups: dict[object, list[SourceColumn]] = {}
    for column, label in zip(columns, labels, strict=True):
        groups.setdefault(label, []).append(column)
    return list(groups.values())


def _supported(matches: ColumnMatches, groups: Sequence[Group], judge: ColumnJudge) -> ColumnMatches:
    confidence = matches.columns["confidence"].to_list()
    for group in groups:
        for column in group:
            confidence[column.number] = supported_confidence(column, group, confidence[column.number], judge)
    return replace(matches, columns=matches.columns.with_columns(confidence=pl.Series(confidence, dtype=pl.Float64)))


def _conflicts(group: Group, judge: ColumnJudge, *, final: bool) -> Iterator[tuple[ColumnPair, ColumnVerdict]]:
    """Two columns need no proof of their own if a chain of proofs and equal headers leads from one to the other."""
    shown = {column: {column} for column in group}
    chained = {column: {column} for column in group}
    against = []
    for one, other in combinations(group, 2):
        if other in shown[one] and not judge.currencies_differ(one, other):
            continue
        verdict = judge.verdict(one, other)
        if verdict.finding is Finding.SHOWN:
            _connect(shown, one, other)
        if verdict.finding is Finding.SHOWN or one.header == other.header:
            _connect(chained, one, other)
        if verdict.finding in (FINAL if final else CERTAIN):
            against.append((one, other, verdict))
    for one, other, verdict in against:
        lacks_proof_only = verdict.finding in (Finding.UNPROVEN, Finding.OPPOSITE)
        if not (lacks_proof_only and other in chained[one]):
            yield (one.number, other.number), verdict


def _connect(chains: dict[SourceColumn, set[SourceColumn]], one: SourceColumn, other: SourceColumn) -> None:
    """SciPy's `DisjointSet` would take longer to import than the vetting takes."""
    if other not in chains[one]:
        joined = chains[one] | chains[other]
        chains.update(dict.fromkeys(joined, joined))
