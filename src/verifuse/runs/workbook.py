"""Results as Excel workbooks, with the doubtful cells shaded."""

from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import xlsxwriter

from verifuse.errors import VerifuseError
from verifuse.results import Result

SHADES = {0.6: "#F8CBAD", 0.9: "#FFF2CC"}
"""The colour of a cell whose confidence is below each level."""
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_TEXT = 1_048_575, 16_384, 32_767
WIDEST, SAMPLE_ROWS = 50, 500


class Sheet(NamedTuple):
    name: str
    frame: pl.DataFrame
    confidence: pl.DataFrame | None
    """`row` (from 0), `column` and `confidence`."""


def workbooks(result: Result) -> dict[str, list[Sheet]]:
    """The sheets of each file. Questions get their own, to fill in; the shading stands for the long `cells` table."""
    main, *others = (Sheet(name, frame, None) for name, frame in result.tables().items() if name != "cells")
    sheets = [main._replace(confidence=result.confidences()), *others]
    books = {"results.xlsx": [sheet for sheet in sheets if sheet.name != "questions"]}
    return books if result.questions is None else books | {"questions.xlsx": sheets[-1:]}


def write_workbook(sheets: list[Sheet], path: Path) -> None:
    try:
        _write_sheets(sheets, path)
    except xlsxwriter.exceptions.XlsxFileError as error:
        raise OSError(str(error)) from error


def _write_sheets(sheets: list[Sheet], path: Path) -> None:
    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as book:
        for sheet in sheets:
            _refuse_what_excel_would_cut(sheet)
            shades = _shades(book, sheet)
            for part, start in enumerate(range(0, max(1, sheet.frame.height), EXCEL_ROWS), 1):
                page = book.add_worksheet(sheet.name if part == 1 else f"{sheet.name} {part}")
                _write_header(book, page, sheet.frame)
                _write_rows(page, sheet.frame, start, shades)
        if sheets[0].confidence is not None:
            legend = book.add_worksheet("shading")
            legend.set_column(0, 0, WIDEST)
            for row, (level, colour) in enumerate(SHADES.items()):
                legend.write_string(row, 0, f"Confidence below {level:.0%}", book.add_format({"bg_color": colour}))


def _refuse_what_excel_would_cut(sheet: Sheet) -> None:
    if sheet.frame.width > EXCEL_COLUMNS:
        raise VerifuseError(f"A workbook holds {EXCEL_COLUMNS:,} columns at most. Use --format parquet.")
    for column in sheet.frame.select(pl.col(pl.String)):
        if (column.str.len_chars() > EXCEL_TEXT).any():
            raise VerifuseError(
                f"The column {column.name!r} holds a text longer than a workbook's {EXCEL_TEXT:,} characters. "
                "Use --format parquet."
            )


def _shades(book: Any, sheet: Sheet) -> dict[tuple[int, str], Any]:
    shades: dict[tuple[int, str], Any] = {}
    if sheet.confidence is None:
        return shades
    for level, colour in reversed(SHADES.items()):
        doubtful = sheet.confidence.filter(pl.col("confidence") < level).select("row", "column")
        shades |= dict.fromkeys(doubtful.iter_rows(), book.add_format({"bg_color": colour, "num_format": "@"}))
    return shades


def _write_header(book: Any, page: Any, frame: pl.DataFrame) -> None:
    # The text format keeps 0071 as it is when someone types it.
    bold, text = book.add_format({"bold": True, "bottom": 1}), book.add_format({"num_format": "@"})
    for index, column in enumerate(frame.head(SAMPLE_ROWS)):
        width = max(len(str(value)) for value in [column.name, *column.drop_nulls()])
        page.set_column(index, index, min(width + 4, WIDEST), None if column.dtype.is_numeric() else text)
        page.write_string(0, index, column.name, bold)
    page.freeze_panes(1, 0)
    page.autofilter(0, 0, min(frame.height, EXCEL_ROWS), frame.width - 1)
    page.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})


def _write_rows(page: Any, frame: pl.DataFrame, start: int, shades: dict[tuple[int, str], Any]) -> None:
    names = frame.columns
    for row, values in enumerate(frame.slice(start, EXCEL_ROWS).fill_nan(None).iter_rows()):
        for index, value in enumerate(values):
            write = page.write_string if isinstance(value, str) else page.write  # `write` would run a formula
            write(row + 1, index, value, shades.get((start + row, names[index])))
