"""Reading the rows of a handed-back `columns.csv` or `values.csv`, and the checks that rename a column."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.feedback.items import Items
from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.value_maps import ValueMap
from verifuse.tables import Table
from verifuse.tables.names import distinct

RENAME = ("source", "column", "merged")


@dataclass(frozen=True)
class ColumnEntry:
    """A row of `columns.csv`."""

    column: SourceColumn
    merged: str
    inferred: str | None
    confidence: float
    """1 if the user changed the row, and otherwise what the row says."""
    where: str
    template: str | None = None
    factor: float | None = None

    @property
    def is_changed(self) -> bool:
        return self.merged != self.inferred


@dataclass(frozen=True)
class Rename:
    """A new name for the output column that these columns are in."""

    columns: Sequence[SourceColumn]
    name: str


def read_entries(columns: Sequence[SourceColumn], file: Table) -> Iterator[ColumnEntry]:
    """A blank `merged` keeps a column apart. A file with confidences but no `inferred` counts as unchanged."""
    cells = {name: _optional(file, name) for name in ("inferred", "confidence", "template", "factor")}
    has_inferred = file.find("inferred") is not None
    for row, (column, written) in enumerate(zip(_find_columns(columns, file), file.text("merged"), strict=True)):
        where = file.where(row)
        merged = _as_header(written) or f"{column.header} ({column.source})"
        stated = _number(cells["confidence"][row], "confidence", where)
        inferred = _as_header(cells["inferred"][row] if has_inferred or stated is None else written)
        confidence = min(max(stated, 0.0), 1.0) if stated is not None and merged == inferred else 1.0
        factor = _number(cells["factor"][row], "factor", where)
        if factor == 0:
            raise VerifuseError(f"{where}: the factor is 0. Write 1 to leave the numbers as they are.")
        yield ColumnEntry(column, merged, inferred, confidence, where, written and cells["template"][row], factor)


def read_value_maps(columns: Sequence[SourceColumn], files: Sequence[Table]) -> dict[SourceColumn, ValueMap]:
    """A blank `merged` leaves a value as it is."""
    maps = defaultdict[SourceColumn, ValueMap](dict)
    for file in files:
        seen: dict[tuple[SourceColumn, str], str] = {}
        rows = zip(_find_columns(columns, file), file.text("value"), file.text("merged"), strict=True)
        for row, (column, value, merged) in enumerate(rows):
            if value is None:
                raise VerifuseError(
                    f"{file.where(row)}: `value` is blank. Give the text to replace, or remove the row."
                )
            if seen.setdefault((column, value), merged or value) != (merged or value):
                raise VerifuseError(f"{file.where(row)}: {value!r} is mapped twice. Remove one row.")
            maps[column][value] = merged or value
    return dict(maps)


def read_renames(columns: Sequence[SourceColumn], feedback: Feedback) -> list[Rename]:
    """The checks of `source`, `column` and `merged`, in order. Neighbouring rows with one name are one check."""
    named: list[tuple[int | None, str]] = []
    for table in (table for table in feedback.tables if all(map(table.find, RENAME))):
        rows = pl.DataFrame({name: table.text(name) for name in RENAME}).drop_nulls()
        named += zip(_items(columns).numbers(rows["source"], rows["column"]), rows["merged"], strict=True)
    found = [(columns[number], name) for number, name in named if number is not None]
    return [Rename([column for column, _ in rows], name) for name, rows in groupby(found, key=lambda row: row[1])]


def _find_columns(columns: Sequence[SourceColumn], file: Table) -> Iterator[SourceColumn]:
    """For each row of a file, the column that its `source` and `column` name."""
    sources = file.text("source")
    headers = file.text("column")
    for row, number in enumerate(_items(columns).numbers(sources, headers)):
        if number is None:
            raise VerifuseError(
                f"{file.where(row)}: there is no source {sources[row]!r} with a column {headers[row]!r}. "
                "Correct the row, or remove it."
            )
        yield columns[number]


def _items(columns: Sequence[SourceColumn]) -> Items:
    return Items(pl.DataFrame([(each.source, each.header) for each in columns], ["source", "name"], orient="row"))


def _as_header(name: str | None) -> str | None:
    return name and distinct([name])[0]


def _optional(file: Table, name: str) -> list[str | None]:
    return file.text(name).to_list() if file.find(name) else [None] * file.frame.height


def _number(text: str | None, name: str, where: str) -> float | None:
    if text is None:
        return None
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise VerifuseError(f"{where}: the {name} {text!r} is no number. Write one such as 0.5, or leave it blank.")
    return number
