"""One sheet of a workbook, with each cell as the text of its value."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import polars as pl
from python_calamine import CalamineWorkbook, CellError

from verifuse.phrases import count
from verifuse.tables.address import Address
from verifuse.tables.column_types import to_text
from verifuse.tables.file_formats.sheet_markup import Merge, WorkbookMarkup
from verifuse.tables.layout import read_grid
from verifuse.tables.table import Note, Table

SHOWN_DIGITS = 15
"""A spreadsheet shows no more, and the rest is rounding noise."""
LONGEST_NUMBER = 25
_ISO_DURATION = re.compile(r"(-?)PT(\d{2,6})H(\d\d)M(\d\d(?:\.\d+)?)S")
_TYPES: dict[frozenset[type], pl.DataType] = {
    frozenset([bool]): pl.Boolean(),
    frozenset([int]): pl.Int64(),
    frozenset([float]): pl.Float64(),
    frozenset([int, float]): pl.Float64(),
    frozenset([date]): pl.Date(),
    frozenset([datetime]): pl.Datetime("us"),
    frozenset([time]): pl.Time(),
    frozenset([timedelta]): pl.Duration("us"),
}


def read_sheet(book: CalamineWorkbook, markup: WorkbookMarkup, name: str, address: Address) -> Table | None:
    """None for an empty sheet."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=not markup.is_open_document)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, empty_as_none=True, preserve_errors=True)
    details = markup.details(name, rows)
    if not markup.is_open_document:
        details.merges = [(*first, last[0]) for first, last in sheet.merged_cell_ranges]
    for (row, position), text in details.shown.items():
        rows[row][position] = text
    _fill_down(rows, details.merges)
    columns = [_unified(column, markup.is_open_document) for column in zip(*rows, strict=True)]
    cells = pl.DataFrame([pl.Series(str(n), _texts(column), pl.String) for n, column in enumerate(columns)])
    if not any((column.str.strip_chars() != "").any() for column in cells):
        return None
    table, header = read_grid(cells, address, name)
    table = _with_types(table, dict(zip(header.names, columns, strict=True)), name)
    return table.noting(*_blanks(details.uncalculated, "a formula that was never calculated", table.origin, name))


def _with_types(table: Table, columns: Mapping[str, Sequence[Any]], sheet: str) -> Table:
    """With the type of each column whose cells in the table have one, and a note on the cells that are errors."""
    rows = (table.places["row"] - 1).to_list()
    types = {}
    errors = []
    for name in table.frame.columns:
        kinds = [type(columns[name][row]) for row in rows]
        if CellError in kinds:
            errors += [row for row, kind in zip(rows, kinds, strict=True) if kind is CellError]
        if (common := _TYPES.get(frozenset(kinds) - {type(None), CellError})) is not None:
            types[name] = common
    notes = _blanks(errors, "an error such as #N/A", table.origin, sheet)
    return replace(table, types=types).noting(*notes)


def _blanks(rows: Sequence[int], what: str, file: str, sheet: str) -> list[Note]:
    reason = f"read as blank: {count(len(rows), 'cell')} with {what}, from here on"
    return [Note(file, sheet, min(rows) + 1, reason)] if rows else []


def _fill_down(rows: list[list[Any]], merges: Sequence[Merge]) -> None:
    """A merged cell belongs to each of its rows. Across columns it is a title, or the value of the first."""
    for top, position, bottom in merges:
        if top < len(rows) and position < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[position] = rows[top][position]


def _unified(column: Sequence[Any], has_iso_durations: bool) -> Sequence[Any]:
    """Whole numbers as such; dates among moments, and times among durations, as those."""
    if has_iso_durations:
        column = [_duration(cell) if isinstance(cell, str) else cell for cell in column]
    kinds = set(map(type, column))
    if float in kinds:
        column = [int(cell) if _is_whole(cell) else cell for cell in column]
    if {date, datetime} <= kinds:
        column = [datetime.combine(cell, time()) if type(cell) is date else cell for cell in column]
    if {time, timedelta} <= kinds:
        column = [datetime.combine(date.min, cell) - datetime.min if type(cell) is time else cell for cell in column]
    return column


def _is_whole(cell: Any) -> bool:
    return type(cell) is float and cell.is_integer() and abs(cell) <= 2**53


def _duration(text: str) -> str | timedelta:
    """The library leaves OpenDocument's times as they are stored, where they are no time of day."""
    if not (parts := _ISO_DURATION.fullmatch(text)):
        return text
    length = timedelta(hours=int(parts[2]), minutes=int(parts[3]), seconds=float(parts[4]))
    return -length if parts[1] else length


def _texts(column: Sequence[Any]) -> list[str | None]:
    texts = [cell if type(cell) is str else _text(cell) for cell in column]
    if rows := [row for row, cell in enumerate(column) if type(cell) is timedelta]:
        for row, text in zip(rows, to_text(pl.Series([column[row] for row in rows])), strict=True):
            texts[row] = text
    return texts


def _text(cell: Any) -> str | None:
    if type(cell) is float:
        text = f"{cell:.{SHOWN_DIGITS}g}"
        written_out = format(Decimal(text), "f") if "e" in text else text
        return written_out if len(written_out) <= LONGEST_NUMBER else text
    if cell is None or type(cell) is CellError:
        return None
    if type(cell) in (datetime, time) and cell.microsecond:
        return str(cell).removesuffix("000")
    return str(cell).lower()
