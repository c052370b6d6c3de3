"""A matched column's confidence, raised by what the matcher could not see: agreement in one unit and vocabulary.

    odds = the matcher's odds * (1 + linked rows that agree with another column of the group) * (5 if headers are equal)

The first factor is the odds of Laplace's rule of succession. It counts only if most linked rows agree.
"""

from collections.abc import Sequence

from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.headers import Contrast
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.relations.verdicts import ColumnJudge


def supported_confidence(
    column: SourceColumn, group: Sequence[SourceColumn], prior: float, judge: ColumnJudge
) -> float:
    others = [other for other in group if other is not column]
    if not others or prior >= PARAMETERS.sure_match:
        return prior
    linked = [other for other in others if judge.linked.cells(column, other.table)][: PARAMETERS.partners]
    factor = 1.0 + next(filter(None, (judge.agreeing_rows(column, other) for other in linked)), 0)
    if any(_are_namesakes(column, other, judge) for other in others):
        factor *= PARAMETERS.equal_headers
    return round(prior * factor / (prior * factor + 1 - prior), 4)


def _are_namesakes(one: SourceColumn, other: SourceColumn, judge: ColumnJudge) -> bool:
    contrast = judge.headers.contrast(one.measure.name, other.measure.name)
    return contrast is Contrast.EQUAL and one.is_numeric == other.is_numeric
