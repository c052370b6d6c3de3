"""A table of text that remembers where each row came from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.column_types import common_type
from verifuse.tables.limits import MAX_CELL_BYTES, MAX_COLUMNS
from verifuse.tables.names import find_name, missing_name

PLACE_SCHEMA = pl.Schema({"file": pl.String, "sheet": pl.String, "row": pl.UInt32})
NOTE_SCHEMA = pl.Schema([*PLACE_SCHEMA.items(), ("reason", pl.String)])
QUOTED_LENGTH = 60
SOURCE = "\0source"
"""The header of the column that `with_source` adds. No file has it."""


class Note(NamedTuple):
    """Something that the reader set aside or had to decide."""

    file: str
    sheet: str | None
    row: int | None
    reason: str

    def __str__(self) -> str:
        return f"{describe_place(self.file, self.sheet, self.row)}: {self.reason}"


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    """The name of the source."""
    origin: str
    """What messages call it."""
    frame: pl.DataFrame
    """Every cell as it was written; a blank is null."""
    places: pl.DataFrame
    """For each row of the frame: `file`, `sheet` and `row`, numbered as a spreadsheet shows them."""
    notes: Sequence[Note] = ()
    path: Path | None = None
    """The file behind it, which no result may replace."""
    types: Mapping[str, pl.DataType] = field(default_factory=dict)
    """By header, the type that a column had in typed input. `from_text` gives the column that type again."""

    @classmethod
    def of(cls, frame: pl.DataFrame, origin: str, *, sheet: str | None = None, rows: pl.Series | int = 1) -> Self:
        """A table from a frame of text, without its empty rows. `rows` is each row's number, or the first one's."""
        refuse_wide(frame.width, origin)
        if isinstance(rows, int):
            rows = pl.int_range(rows, rows + frame.height, dtype=pl.UInt32, eager=True)
        places = pl.DataFrame({"row": rows.cast(pl.UInt32)}).select(
            file=pl.lit(origin), sheet=pl.lit(sheet, pl.String), row="row"
        )
        table = cls(origin, origin, pl.DataFrame([_blank_as_null(column) for column in frame]), places)
        table._refuse_long_cells()
        if frame.width and all(column.has_nulls() for column in table.frame):
            return table.filter(table.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series())
        return table

    def find(self, *names: str) -> str | None:
        """The header of the first of these columns that the table has."""
        found = (find_name(name, self.frame.columns, self.origin) for name in names)
        return next((header for header in found if header is not None), None)

    def column(self, name: str) -> str:
        """The header of a column that the table must have."""
        if (header := self.find(name)) is None:
            raise missing_name(name, self.frame.columns, self.origin)
        return header

    def text(self, name: str) -> pl.Series:
        """A column without the spaces around its values, and with one encoding for each accented text."""
        column = self.frame.get_column(self.column(name)).str.strip_chars()
        return _composed_alike(_blank_as_null(column))

    def where(self, index: int) -> str:
        """The place of a row of the frame, for a message."""
        return describe_place(*self.places.row(index))

    def note(self, index: int, reason: str) -> Note:
        """A note on a row of the frame."""
        file, sheet, row = self.places.row(index)
        return Note(file, sheet, row, reason)

    def filter(self, keep: pl.Series) -> Self:
        return replace(self, frame=self.frame.filter(keep), places=self.places.filter(keep))

    def with_source(self) -> Self:
        """With the table's name in each row, so that stacked tables still tell their sources."""
        return replace(self, frame=self.frame.with_columns(pl.lit(self.name).alias(SOURCE)))

    def noting(self, *notes: Note) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def _refuse_long_cells(self) -> None:
        for column in self.frame:
            if (long := column.str.len_bytes() > MAX_CELL_BYTES).any():
                raise VerifuseError(
                    f"{self.where(long.arg_true()[0])}: the cell under {column.name!r} is longer than the limit of "
                    f"{MAX_CELL_BYTES:,} bytes. Look for a quote that is never closed, or leave the column out."
                )


def stack(tables: Sequence[Table]) -> Table:
    """The rows of several tables, one below the other. Columns are joined by name, as the first table spells it."""
    names: list[str] = []
    frames = []
    kinds: dict[str, list[pl.DataType | None]] = {}
    for table in tables:
        # Names that differ in case alone stay apart where one table has both.
        spare = [name for name in names if name not in table.frame.columns]
        new = [name for name in table.frame.columns if name not in names]
        known = {old: name for name in new if (old := find_name(name, spare, table.origin))}
        frames.append(table.frame.rename({name: old for old, name in known.items()}))
        names += [name for name in new if name not in known.values()]
        for header, column in zip(table.frame.columns, frames[-1], strict=True):
            if column.count():
                kinds.setdefault(column.name, []).append(table.types.get(header))
    return replace(
        tables[0],
        origin=" with ".join(dict.fromkeys(table.origin for table in tables)),
        frame=pl.concat(frames, how="diagonal"),
        places=pl.concat(table.places for table in tables),
        notes=[note for table in tables for note in table.notes],
        types={name: kind for name, given in kinds.items() if (kind := common_type(given)) is not None},
    )


def refuse_wide(columns: int, origin: str) -> None:
    if columns > MAX_COLUMNS:
        raise VerifuseError(f"{origin} has more columns than the limit of {MAX_COLUMNS:,}. Leave some out.")


def may_start_with(column: pl.Series, character: str) -> bool:
    """False if no text starts with this character or an earlier one: one quick pass that spares most columns."""
    first = column.min()
    return isinstance(first, str) and first[:1] <= character


def set_aside(what: str, cells: Iterable[str | None]) -> str:
    """The reason of a note on a row that is not in the table."""
    return f"set aside {what}: {' '.join(filter(None, cells)).strip()[:QUOTED_LENGTH]!r}"


def describe_place(file: str, sheet: str | None = None, row: int | None = None) -> str:
    return file + (f", sheet {sheet!r}" if sheet else "") + (f", row {row}" if row else "")


def _composed_alike(column: pl.Series) -> pl.Series:
    """`é` is one character or, as macOS writes it, two. A text that occurs in both forms gets the first."""
    if column.str.len_bytes().sum() == column.str.len_chars().sum():
        return column
    composed = column.str.normalize("NFC")
    if composed.equals(column):
        return column
    return composed.zip_with(composed.is_in(column.implode()).fill_null(False), column)


def _blank_as_null(column: pl.Series) -> pl.Series:
    if not may_start_with(column, " "):
        return column
    return column.set((column.str.strip_chars() == "").fill_null(False), None)
