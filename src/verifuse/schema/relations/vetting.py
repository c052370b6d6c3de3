"""Testing the matcher's groups of columns, and deciding again until no group holds two different things."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from verifuse.schema.column_matches import ColumnMatcher, ColumnMatches, ColumnPair
from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.headers import Contrast
from verifuse.schema.relations.measures import currencies_differ
from verifuse.schema.relations.parameters import PARAMETERS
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
            found = {pair: verdict for pair, verdict in _missed(groups, judge) if pair not in tried}
        if not found:
            return VettedMatches(matcher.with_questions(matches, ask), apart)
        apart |= {pair: verdict for pair, verdict in found.items() if verdict.finding is not Finding.SHOWN}
        together = (together | found.keys()) - apart.keys()


def column_groups(columns: Sequence[SourceColumn], labels: Sequence[object]) -> list[list[SourceColumn]]:
    groups: dict[object, list[SourceColumn]] = {}
    for column, label in zip(columns, labels, strict=True):
        groups.setdefault(label, []).append(column)
    return list(groups.values())


def _conflicts(group: Group, judge: ColumnJudge, *, final: bool) -> Iterator[tuple[ColumnPair, ColumnVerdict]]:
    """Two columns need no proof of their own if a chain of proofs and equal headers leads from one to the other."""
    shown = {column: {column} for column in group}
    chained = {column: {column} for column in group}
    against = []
    for one, other in combinations(group, 2):
        if other in shown[one] and not currencies_differ(one.measure, other.measure):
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


def _missed(groups: Sequence[Group], judge: ColumnJudge) -> Iterator[tuple[ColumnPair, ColumnVerdict]]:
    """Columns that the matcher left apart, though in linked rows they agree or differ by a constant factor."""
    tables = {column: {each.table for each in group} for group in groups for column in group}
    for left, right in (pair for pair in judge.linked.table_pairs if pair[0] < pair[1]):
        lone_left = [column for column in judge.linked.of_table[left] if right not in tables[column]]
        lone_right = [column for column in judge.linked.of_table[right] if left not in tables[column]]
        if len(lone_left) * len(lone_right) > PARAMETERS.most_unmatched:
            continue
        for one, other in product(lone_left, lone_right):
            if tables[one].isdisjoint(tables[other]) and _correspond(one, other, judge):
                verdict = judge.verdict(one, other)
                if verdict.finding in (Finding.SHOWN, Finding.FACTOR):
                    yield (one.number, other.number), verdict


def _correspond(one: SourceColumn, other: SourceColumn, judge: ColumnJudge) -> bool:
    """Equal initials are looked for before the costly test, since most pairs have nothing in common."""
    pairs = judge.linked.filled(one, other)[: PARAMETERS.rows]
    variety = min(len({left for left, _ in pairs}), len({right for _, right in pairs}))
    # Two flags agree in a few rows by accident, so few values need many rows.
    if variety < (2 if len(pairs) >= PARAMETERS.many_rows else PARAMETERS.unmatched_values):
        return False
    if judge.factor(one, other):
        return True
    if 2 * sum(left[0].casefold() == right[0].casefold() for left, right in pairs) <= len(pairs):
        return False
    is_opposite = judge.headers.contrast(one.header, other.header) is Contrast.OPPOSITE
    needed = PARAMETERS.opposites_agree if is_opposite else PARAMETERS.unmatched_agree
    return judge.agreement(one, other, needed, strict=True).kappa >= needed
