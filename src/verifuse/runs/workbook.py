"""Results as Excel workbooks, with the doubtful cells shaded."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import xlsxwriter

from verifuse.errors import VerifuseError
from verifuse.results import Result
from verifuse.tables.column_types import to_text

SHADES = {0.6: "#F8CBAD", 0.9: "#FFF2CC"}
"""The colour of a cell whose confidence is below each level."""
MAX_ROWS = 1_048_575
"""Of one sheet. A longer table goes on in another."""
MAX_COLUMNS = 16_384
MAX_TEXT = 32_767
DIGITS = 15
"""Excel rounds a number to so many."""
FIRST_DAY = date(1900, 3, 1)
"""Excel has no dates before 1900, and takes that year for a leap year."""
WIDEST = 50
SAMPLE_ROWS = 500

TEXT_FORMAT = "@"
"""It keeps 0071 as it is when someone types it."""
NUMBER_FORMATS = {
    pl.Date: "yyyy-mm-dd",
    pl.Datetime: "yyyy-mm-dd hh:mm:ss",
    pl.Time: "hh:mm:ss",
    pl.Duration: "[h]:mm:ss",
}


class Worksheet(NamedTuple):
    name: str
    frame: pl.DataFrame
    confidence: pl.DataFrame | None
    """`row` (from 0), `column` and `confidence`."""


def workbooks(result: Result) -> dict[str, list[Worksheet]]:
    """The sheets of each file. Questions get their own, to fill in; the shading stands for the long `cells` table."""
    main, *others = (Worksheet(name, frame, None) for name, frame in result.tables().items() if name != "cells")
    sheets = [main._replace(confidence=result.confidences()), *others]
    books = {"results.xlsx": [sheet for sheet in sheets if sheet.name != "questions"]}
    questions = [sheet for sheet in sheets if sheet.name == "questions"]
    return books | {"questions.xlsx": questions} if questions else books


def write_workbook(sheets: list[Worksheet], path: Path) -> None:
    try:
        _write_sheets(sheets, path)
    except xlsxwriter.exceptions.XlsxFileError as error:
        raise OSError(str(error)) from error


def _write_sheets(sheets: list[Worksheet], path: Path) -> None:
    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as book:
        for sheet in sheets:
            frame = pl.DataFrame([column if _excel_holds(column) else to_text(column) for column in sheet.frame])
            _refuse_what_excel_would_cut(frame)
            formats = {column.name: _number_format(column.dtype) for column in frame}
            shades = _shades(book, sheet.confidence, formats)
            for part, start in enumerate(range(0, max(1, frame.height), MAX_ROWS), 1):
                page = book.add_worksheet(sheet.name if part == 1 else f"{sheet.name} {part}")
                _write_header(book, page, frame, formats)
                _write_rows(page, frame, start, shades)
        if sheets[0].confidence is not None:
            legend = book.add_worksheet("shading")
            legend.set_column(0, 0, WIDEST)
            for row, (level, colour) in enumerate(SHADES.items()):
                legend.write_string(row, 0, f"Confidence below {level:.0%}", book.add_format({"bg_color": colour}))


def _excel_holds(column: pl.Series) -> bool:
    """Whether every value would stay as it is. Otherwise the column is written as text."""
    dtype = column.dtype
    if dtype.is_float():
        return not column.is_infinite().any()
    if dtype.is_numeric():
        return not (column.cast(pl.String).str.replace_all(r"[-.]|\.0*$", "").str.len_bytes() > DIGITS).any()
    if dtype in (pl.Date, pl.Datetime):
        return getattr(dtype, "time_zone", None) is None and not (column.cast(pl.Date) < FIRST_DAY).any()
    if dtype == pl.Duration:
        return not (column.to_physical() < 0).any()
    return dtype in (pl.String, pl.Boolean, pl.Time)


def _number_format(dtype: pl.DataType) -> str:
    """In the general format, a long whole number would show as 1.2E+12."""
    if dtype == pl.String:
        return TEXT_FORMAT
    return "0" if dtype.is_integer() else NUMBER_FORMATS.get(dtype.base_type(), "General")


def _refuse_what_excel_would_cut(frame: pl.DataFrame) -> None:
    if frame.width > MAX_COLUMNS:
        raise VerifuseError(f"A workbook holds {MAX_COLUMNS:,} columns at most. Use --format parquet.")
    for column in frame.select(pl.col(pl.String)):
        if (column.str.len_chars() > MAX_TEXT).any():
            raise VerifuseError(
                f"The column {column.name!r} holds a text longer than a workbook's {MAX_TEXT:,} characters. "
                "Use --format parquet."
            )


def _shades(book: Any, confidence: pl.DataFrame | None, formats: Mapping[str, str]) -> dict[tuple[int, str], Any]:
    """The style of each doubtful cell, by its row and column."""
    shades: dict[tuple[int, str], Any] = {}
    if confidence is None:
        return shades
    for level, colour in reversed(SHADES.items()):
        styles = {each: book.add_format({"bg_color": colour, "num_format": each}) for each in set(formats.values())}
        doubtful = confidence.filter(pl.col("confidence") < level).select("row", "column")
        shades |= {(row, name): styles[formats[name]] for row, name in doubtful.iter_rows()}
    return shades


def _write_header(book: Any, page: Any, frame: pl.DataFrame, formats: Mapping[str, str]) -> None:
    bold = book.add_format({"bold": True, "bottom": 1})
    styles = {each: book.add_format({"num_format": each}) for each in sorted(set(formats.values()))}
    for index, column in enumerate(frame.head(SAMPLE_ROWS)):
        width = max(len(str(value)) for value in [column.name, *column.drop_nulls()])
        page.set_column(index, index, min(width + 4, WIDEST), styles[formats[column.name]])
        page.write_string(0, index, column.name, bold)
    page.freeze_panes(1, 0)
    page.autofilter(0, 0, min(frame.height, MAX_ROWS), frame.width - 1)
    page.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})


def _write_rows(page: Any, frame: pl.DataFrame, start: int, shades: dict[tuple[int, str], Any]) -> None:
    """A cell without a style of its own has its column's."""
    names = frame.columns
    for row, values in enumerate(frame.slice(start, MAX_ROWS).fill_nan(None).iter_rows()):
        for index, value in enumerate(values):
            write = page.write_string if isinstance(value, str) else page.write  # `write` would run a formula
            write(row + 1, index, value, shades.get((start + row, names[index])))
