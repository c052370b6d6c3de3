"""What every command returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.phrases import Figure, SummaryLine
from verifuse.tables import Table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class ColumnType:
    dtype: pl.DataType
    convert: Callable[[pl.Series], pl.Series]
    """From the column's text, or any rows of it."""


@dataclass(frozen=True)
class Run:
    """A command as it was called: `command(**inputs, **options)` repeats it."""

    command: str
    options: Mapping[str, Any]
    """Plain JSON values."""
    inputs: Mapping[str, Sequence[Table]]
    """The tables that were read, by the name of their parameter."""
    folder: Path | None = None
    """The output folder that the run was loaded from."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """A command's tables and what it has to say. Each field that holds a table is written as `<field>.csv`."""

    holds_rows: ClassVar[bool] = True
    """False where a cluster's workers wrote the large tables."""

    run: Run
    """The command with its options and inputs."""
    summary: Sequence[str]
    """A few lines: what was done, how many errors to expect, what to do next. See `figures`."""
    expected_errors: float
    """How many of the decisions are likely to be wrong, by their confidences."""
    questions: pl.DataFrame | None = None
    """With `ask`: the questions most worth asking next, best first."""
    lapsed: pl.DataFrame | None = None
    """The answers and checks that are about nothing in the input, if there are any, each with its `reason`."""
    details: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """Small tables that the report shows."""
    evidence: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """Tables kept with the run, for `explain` and `review`."""
    files: Mapping[str, str] = field(default_factory=dict)
    """Other text files to write, by name."""
    models: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Fitted models by name, as plain JSON values. They are kept with the run, for `lookup` and for the next run."""
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    """The columns of `table` that are not text. In CSV files and reports, all are."""

    @property
    def figures(self) -> dict[str, Figure]:
        """The numbers and names that the summary states, as in `summary.json`."""
        stated = (line.figures for line in self.summary if isinstance(line, SummaryLine))
        figures = {name: figure for each in stated for name, figure in each.items()}
        return {**figures, "expected_errors": round(float(self.expected_errors), 3)}

    def tables(self) -> dict[str, pl.DataFrame]:
        """The result's tables by name, the main one first and those that any result may have last."""
        names = sorted((f.name for f in fields(self)), key=lambda name: name in ("questions", "lapsed"))
        return {name: table for name in names if isinstance(table := getattr(self, name), pl.DataFrame)}

    def with_types(self) -> Self:
        """With the `types` applied to the text of `table`."""
        table = self.tables().get("table")
        if table is None or not self.types:
            return self
        columns = [self.types[c.name].convert(c) if c.name in self.types and c.dtype == pl.String else c for c in table]
        return replace(self, **{"table": pl.DataFrame(columns)})  # type: ignore[arg-type]

    def to_pandas(self, name: str | None = None) -> "pd.DataFrame":
        """The main table, or the one named, as a pandas frame. Whole numbers and booleans stay so beside blanks."""
        names = self._table_names()
        if name is not None and name not in names:
            raise VerifuseError(f"The result has no table {name!r}. Its tables are {', '.join(names)}.")
        table: pl.DataFrame = getattr(self, name or names[0])
        try:
            frame = table.to_pandas()
        except ModuleNotFoundError as error:
            raise VerifuseError("to_pandas needs pandas and PyArrow. Install verifuse[pandas].") from error
        for column in table:
            if column.has_nulls() and (column.dtype.is_integer() or column.dtype == pl.Boolean):
                nullable = "boolean" if column.dtype == pl.Boolean else str(column.dtype)
                frame[column.name] = column.to_pandas(use_pyarrow_extension_array=True).astype(nullable)
        return frame

    def _table_names(self) -> list[str]:
        return list(self.tables())

    def confidences(self) -> pl.DataFrame | None:
        """For cells of the main table: `row` (from 0), `column` and `confidence`."""
        return None

    def __repr__(self) -> str:
        return "\n".join([*self.summary, f"Tables: {', '.join(self.tables())}"])

    def _repr_html_(self) -> str:
        lines = "<br>".join(escape(line) for line in repr(self).splitlines())
        return f"<p>{lines}</p>{next(iter(self.tables().values()))._repr_html_()}"
