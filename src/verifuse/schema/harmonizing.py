"""One unit and one vocabulary for the columns of a group."""

from collections.abc import Sequence
from itertools import combinations

from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.measures import Affine, currencies_differ, read_measure
from verifuse.schema.relations.value_maps import ValueMap, foreign_values, learn_value_map, wordiness
from verifuse.schema.relations.verdicts import ColumnJudge, Finding

Group = Sequence[SourceColumn]


def needs_labels(group: Group, judge: ColumnJudge) -> bool:
    """Whether no one unit fits the group, or some of its cells state their own. Then all cells must."""
    stated = [column for column in group if column.measure.in_header]
    if any(currencies_differ(one.measure, other.measure) for one, other in combinations(group, 2)):
        return True
    if any(column.measure.in_cells and not column.measure.in_header for column in group):
        return any(column.measure.label not in ("", column.measure.currency) for column in stated)
    return any(
        one.measure.conversion_to(other.measure) is None
        and judge.verdict(one, other).finding is not Finding.SHOWN
        and bool(one.measure.label and other.measure.label)
        for one, other in combinations(stated, 2)
    )


def fitting_headers(group: Group, judge: ColumnJudge) -> list[str]:
    """The headers that may name a group: those that state its unit, unless the unit moves into the cells."""
    if needs_labels(group, judge):
        return [column.measure.name for column in group]
    return [column.header for column in group if column.measure.in_header] or [column.header for column in group]


def conversions(group: Group, name: str, judge: ColumnJudge) -> dict[SourceColumn, Affine]:
    """Into the unit of the group's name, or else of its fullest column. Columns that need none are left out."""
    numeric = [column for column in group if column.is_numeric]
    if not numeric:
        return {}
    root = max(numeric, key=lambda each: (each.header == name, each.measure.in_header, each.cells.count()))
    is_renamed = root.measure.in_header and root.header != name
    found = {root: (root.measure.conversion_to(read_measure(name)) if is_renamed else None) or Affine()}
    reached = [root]
    for target in reached:
        for column in numeric:
            if column not in found and (step := _conversion(column, target, judge)):
                found[column] = step.then(found[target])
                reached.append(column)
    return {column: each for column, each in found.items() if not each.is_identity}


def _conversion(column: SourceColumn, target: SourceColumn, judge: ColumnJudge) -> Affine | None:
    if stated := column.measure.conversion_to(target.measure):
        return stated
    verdict = judge.verdict(column, target)
    if verdict.finding is Finding.SHOWN:
        return verdict.conversion or Affine()
    return None


def value_maps(group: Group, judge: ColumnJudge) -> dict[SourceColumn, ValueMap]:
    """Into the vocabulary of the column with the longest values.

    Where most of a column's own words are mapped, the rest are listed as themselves, for the user to fill in.
    """
    target = max(group, key=wordiness)
    maps = {}
    for column in group:
        if column is not target and (found := learn_value_map(column, target, judge.linked)):
            foreign = foreign_values(column, target)
            maps[column] = {value: value for value in foreign if 2 * len(found) >= len(foreign)} | found
    return maps
