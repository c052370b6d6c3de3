"""One unit for the columns of a group. Where none fits them all, each cell is labelled with its own."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.measures import Affine, read_measure
from verifuse.schema.relations.verdicts import ColumnJudge, Finding

Group = Sequence[SourceColumn]


def needs_labels(group: Group, judge: ColumnJudge) -> bool:
    """Whether no one unit fits the group, or some of its cells state their own. Then all cells must."""
    if len({column.measure.currency for column in group} - {""}) > 1:
        return True
    stated = [column for column in group if column.measure.in_header]
    if any(column.measure.in_cells and not column.measure.in_header for column in group):
        return any(column.measure.label not in ("", column.measure.currency) for column in stated)
    return any(
        one.measure.conversion_to(other.measure) is None
        and judge.verdict(one, other).finding is not Finding.SHOWN
        and bool(one.measure.label and other.measure.label)
        for one, other in combinations(stated, 2)
    )


def fitting_headers(group: Group, judge: ColumnJudge) -> list[str]:
    """The headers that may name a group: those with the unit of most cells, unless units move into the cells."""
    if needs_labels(group, judge):
        return [column.measure.name for column in group]
    stated = [column for column in group if column.measure.in_header]
    cells = Counter[tuple[str, float]]()
    for column in stated:
        cells[column.measure.unit, column.measure.scale] += column.cells.count()
    unscaled_first = sorted(cells, key=lambda measure: (measure[1] != 1, measure))
    usual = max(unscaled_first, key=cells.__getitem__, default=None)
    return [column.header for column in stated or group if usual in (None, (column.measure.unit, column.measure.scale))]


def conversions(
    group: Group, name: str, judge: ColumnJudge, preferred: Sequence[SourceColumn]
) -> Mapping[SourceColumn, Affine]:
    """Into the unit that cells state, or else that of the name or the fullest column. Identities are left out."""
    numeric = [column for column in group if column.is_numeric]
    if not numeric:
        return {}

    def merit(column: SourceColumn) -> tuple[bool, bool, bool, bool, int]:
        measure = column.measure
        return measure.in_cells, column.header == name, measure.in_header, column in preferred, column.cells.count()

    root = max(numeric, key=merit)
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
    """None if neither the headers nor linked rows tell."""
    if stated := column.measure.conversion_to(target.measure):
        return stated
    if judge.currencies_differ(column, target):
        return None
    verdict = judge.verdict(column, target)
    if verdict.finding is Finding.SHOWN:
        return verdict.conversion or Affine()
    return Affine() if judge.have_equal_numbers(column, target) else None
