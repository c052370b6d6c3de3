"""What the results of `fuse`, `merge` and `repair` share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

import polars as pl

from verifuse.fusion import evidence
from verifuse.inference.partitions import only
from verifuse.pipeline.cells import CellTables
from verifuse.results import ColumnType, Result


class ResultFields(TypedDict):
    summary: Sequence[str]
    expected_errors: float
    questions: pl.DataFrame | None
    lapsed: pl.DataFrame | None
    details: Mapping[str, pl.DataFrame]
    types: Mapping[str, ColumnType]


class ExplainedFields(ResultFields):
    evidence: Mapping[str, pl.DataFrame]
    set_aside: pl.DataFrame | None
    reliability: pl.DataFrame | None


def result_fields(found: CellTables) -> ResultFields:
    """The fields of any `Result`, on a cluster too."""
    return ResultFields(
        summary=found.summary,
        expected_errors=found.expected_errors,
        questions=found.questions,
        lapsed=found.lapsed,
        details=found.details,
        types=found.types,
    )


def shared_fields(found: CellTables) -> ExplainedFields:
    """The fields of `Explained` but its table and run, from a single partition."""
    kept = only(found.parts).evidence
    return ExplainedFields(
        **result_fields(found), evidence=kept, set_aside=found.set_aside, reliability=found.reliability
    )


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Explained(Result):
    """A result whose cells can be explained."""

    table: pl.DataFrame
    """The user's columns under their own names. They are text, unless the input was typed or `typed` is set."""
    set_aside: pl.DataFrame | None = None
    """`file`, `sheet`, `row` and `reason` of the rows that could not be used, if there are any."""
    reliability: pl.DataFrame | None = None
    """`source`, `column`, `claims`, `reliability`, if the rows name their sources."""

    def explain(self, key: str | None = None, column: str | None = None) -> pl.DataFrame:
        """The evidence on a cell, a key, a column or everything: one row for each claim and unclaimed value."""
        return evidence.trace(self._lookup, evidence.cells_named(self._lookup, key, column))

    def rivals(self, cells: pl.DataFrame) -> pl.DataFrame:
        """For some cells (`key`, `column`): each `value` with its `probability` and `sources`."""
        return evidence.rivals(evidence.trace(self._lookup, cells))

    def confidences(self) -> pl.DataFrame:
        rows = self.evidence["keys"].with_row_index("row")
        return self.evidence["cells"].join(rows, on="key").select("row", "column", "confidence")

    def _lookup(self, name: str) -> pl.LazyFrame:
        return self.evidence[name].lazy()
