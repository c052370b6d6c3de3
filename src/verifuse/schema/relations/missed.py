"""Matches that the matcher misses, since the values look unlike: they are in other units, or in other words."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from verifuse.schema.column_matches import ColumnPair
from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.headers import Contrast
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.relations.verdicts import ColumnJudge, ColumnVerdict, Finding


def missed_matches(
    groups: Sequence[Sequence[SourceColumn]], judge: ColumnJudge
) -> Iterator[tuple[ColumnPair, ColumnVerdict]]:
    """Each pair with its verdict: `SHOWN` if it is to be joined, and `FACTOR` if it is only to be reported."""
    tables = {column: {each.table for each in group} for group in groups for column in group}
    measured = [column for column in judge.linked.columns if column.measure.in_header]
    for one, other in combinations(measured, 2):
        if tables[one].isdisjoint(tables[other]) and _differ_in_unit_alone(one, other, judge):
            yield (one.number, other.number), ColumnVerdict(Finding.SHOWN)
    for left, right in (pair for pair in judge.linked.table_pairs if pair[0] < pair[1]):
        lone_left = [column for column in judge.linked.of_table[left] if right not in tables[column]]
        lone_right = [column for column in judge.linked.of_table[right] if left not in tables[column]]
        if len(lone_left) * len(lone_right) > PARAMETERS.most_unmatched:
            continue
        for one, other in product(lone_left, lone_right):
            if tables[one].isdisjoint(tables[other]) and (verdict := _unmatched_verdict(one, other, judge)):
                yield (one.number, other.number), verdict


def _differ_in_unit_alone(one: SourceColumn, other: SourceColumn, judge: ColumnJudge) -> bool:
    if judge.headers.contrast(one.measure.name, other.measure.name) > Contrast.SYNONYMOUS:
        return False
    is_convertible = one.measure.conversion_to(other.measure) is not None
    return is_convertible and judge.verdict(one, other).finding in (Finding.SHOWN, Finding.PLAUSIBLE)


def _unmatched_verdict(one: SourceColumn, other: SourceColumn, judge: ColumnJudge) -> ColumnVerdict | None:
    pairs = judge.linked.filled(one, other)[: PARAMETERS.rows]
    variety = min(len({left for left, _ in pairs}), len({right for _, right in pairs}))
    contrast = judge.headers.contrast(one.header, other.header)
    are_equal_codes = all(left == right and not left.isdigit() for left, right in pairs)
    if contrast is Contrast.EQUAL and variety >= PARAMETERS.least_rows and are_equal_codes:
        return ColumnVerdict(Finding.SHOWN)
    # Two flags agree in a few rows by accident, so few values need many rows.
    has_many_rows = len(pairs) >= PARAMETERS.many_rows
    if variety < (2 if has_many_rows else PARAMETERS.unmatched_values):
        return None
    if not judge.factor(one, other):
        # Equal initials are looked for before the costly test, since most pairs have nothing in common.
        if 2 * sum(left[0].casefold() == right[0].casefold() for left, right in pairs) <= len(pairs):
            return None
        needed = PARAMETERS.opposites_agree if contrast is Contrast.OPPOSITE else PARAMETERS.unmatched_agree
        if judge.agreement(one, other, needed, strict=one.is_numeric or not has_many_rows).kappa < needed:
            return None
    verdict = judge.verdict(one, other)
    return verdict if verdict.finding in (Finding.SHOWN, Finding.FACTOR) else None
