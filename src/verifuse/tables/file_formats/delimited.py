"""CSV and its kin, in two steps: detect the layout from the first bytes, then read rows with that layout."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address
from verifuse.tables.file_formats.dialect import Dialect, detect_dialect, standardise, without_separator_line
from verifuse.tables.file_formats.misquoting import refuse_misquoted, refuse_quoted_rows
from verifuse.tables.layout import Header, find_header, lay_out
from verifuse.tables.limits import MAX_CELL_BYTES, SAMPLE_ROWS
from verifuse.tables.table import Table
from verifuse.tables.text import TextEncoding, as_utf8
from verifuse.tables.writing import unguard

SAMPLE_BYTES = 1 << 16
_DOS_END = b"\x1a"
_QUOTED = re.compile(rb'"[^"]*"')
_QUOTED_ROW = re.compile(rb'[^"\n]*+(?:"[^"]*+"[^"\n]*+)*\n?')
_LINE = re.compile(rb"[^\n]*+\n?")


class CsvLayout(NamedTuple):
    encoding: TextEncoding
    dialect: Dialect
    header: Header
    is_padded: bool
    """Whether a space follows each separator."""
    can_be_split: bool
    """Whether a line feed byte ends each row."""


def read_delimited(data: bytes, address: Address) -> Table:
    text, encoding = as_utf8(data, address)
    return _read_rows(text, _detect_layout(text, encoding, address), address, first_row=1, is_last=True)


def detect_layout(head: bytes, address: Address) -> CsvLayout:
    """The layout of a file that starts with these bytes, which may end anywhere."""
    end = head.rfind(b"\n") + 1 or len(head)
    end += end % 2 if head[end : end + 1] == b"\0" else 0  # a line feed of UTF-16 has two bytes
    return _detect_layout(*as_utf8(head[:end], address), address)


def read_rows(data: bytes, layout: CsvLayout, address: Address, first_row: int = 1, is_last: bool = True) -> Table:
    """Some whole rows of a file. Those from row 1 on include the header, and only the last can hold a footer."""
    return _read_rows(as_utf8(data, address, layout.encoding)[0], layout, address, first_row, is_last)


def _detect_layout(text: bytes, encoding: TextEncoding, address: Address) -> CsvLayout:
    line_end = re.compile(rb"[\r\n]|\Z").search(text, SAMPLE_BYTES)
    sample = text[: line_end.end() if line_end else None]
    dialect = detect_dialect(text, sample.decode(), address)
    standard = standardise(without_separator_line(sample), dialect)
    top = list(islice(_rows(standard.data, dialect, address), SAMPLE_ROWS))
    if not standard.is_whole and not any(map(any, top)):
        raise _left_open(len(top) or 1, address)
    header = find_header(top, address)
    later_names = top[header.row - 1][1:] if header.row else top[0][1:]
    is_padded = any(name.startswith(" ") for name in later_names if name.strip())
    can_be_split = b"\n" in sample and not encoding.name.lower().replace("_", "-").startswith(("utf-16", "utf-32"))
    return CsvLayout(encoding, dialect, header, is_padded, can_be_split)


def _read_rows(text: bytes, layout: CsvLayout, address: Address, first_row: int, is_last: bool) -> Table:
    is_first = first_row == 1
    text = text.removesuffix(_DOS_END)
    text, is_whole = standardise(without_separator_line(text) if is_first else text, layout.dialect)
    if not is_whole:
        raise _left_open(first_row + _QUOTED.sub(b"", text).count(b"\n"), address)
    rows_above = layout.header.row if is_first else 0
    first_row += rows_above
    body = _after_rows(text, rows_above, layout.dialect)
    cells = _parse(body, layout, address, first_row)
    if "quotes" not in address.hints and cells.width > 1:
        refuse_misquoted(cells, body, layout.dialect, address, first_row)
    elif "quotes" not in address.hints:
        refuse_quoted_rows(layout.header.names[0], cells.to_series(), address)
    if layout.is_padded:
        cells = cells.select(pl.all().str.strip_chars_start(" "))
    if b"=" in text or b"'" in text:
        cells = pl.DataFrame([_unguarded(column) for column in cells])
    table = lay_out(cells, layout.header, address, first_row=first_row, is_last=is_last)
    return replace(table, notes=(*layout.encoding.notes(address), *table.notes)) if is_first else table


def _unguarded(column: pl.Series) -> pl.Series:
    """Without what makes a spreadsheet keep a cell as text: `="0071"`, or an apostrophe."""
    if column.str.starts_with('="').any():
        column = column.str.replace(r'^="([^"]*)"$', "${1}")
    return unguard(column)


def _after_rows(text: bytes, count: int, dialect: Dialect) -> memoryview:
    rows = islice((_QUOTED_ROW if dialect.is_quoted else _LINE).finditer(text), count)
    return memoryview(text)[max((row.end() for row in rows), default=0) :]


def _parse(body: memoryview, layout: CsvLayout, address: Address, first_row: int) -> pl.DataFrame:
    """One row of the frame for each row of the text, empty ones too."""
    separator = layout.dialect.separator
    names = [str(number) for number in range(len(layout.header.names))]
    data = b"".join([separator.join(names).encode(), b"\n", body])

    def parsed(drop_extra_cells: bool) -> pl.DataFrame:
        quote = '"' if layout.dialect.is_quoted else None
        return pl.read_csv(
            data, separator=separator, quote_char=quote, infer_schema=False, truncate_ragged_lines=drop_extra_cells
        )

    try:
        return parsed(drop_extra_cells=False)
    except pl.exceptions.ComputeError:
        _refuse_extra_cells(bytes(body), layout, address, first_row)
        return parsed(drop_extra_cells=True)


def _rows(text: bytes, dialect: Dialect, address: Address) -> Iterator[list[str]]:
    """Rows of any lengths, which no frame can hold."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    quote = '"' if dialect.is_quoted else None
    try:
        yield from csv.reader(lines, delimiter=dialect.separator, quotechar=quote)
    except csv.Error:
        raise VerifuseError(
            f"{address.target} has a cell longer than the limit of {MAX_CELL_BYTES:,} bytes. Is it a table?"
        ) from None


def _refuse_extra_cells(body: bytes, layout: CsvLayout, address: Address, first_row: int) -> None:
    """Empty ones, from a separator at the end of a row, do no harm."""
    width = len(layout.header.names)
    for number, row in enumerate(_rows(body, layout.dialect, address), first_row):
        if len(row) > width and "".join(row[width:]).strip():
            raise VerifuseError(
                f"{address.target}, row {number}: {len(row)} cells under {width} column names. Put double quotes "
                f"around a cell that holds {layout.dialect.separator!r}; or, if the names are not in row "
                f"{layout.header.row}, {address.advice('header=ROW')}."
            )


def _left_open(row: int, address: Address) -> VerifuseError:
    return VerifuseError(
        f"{address.target}, row {row}: a cell opens with a double quote and is not closed by one. Close it, and write "
        f'a quote inside a cell twice (""); or, if quotes are text in this file, {address.advice("quotes=none")}.'
    )
