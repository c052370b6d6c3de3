"""Finding the table in a grid of cells. Each row that is not empty ends in the table or in its notes."""

from dataclasses import replace

import polars as pl

from verifuse.tables.address import Address
from verifuse.tables.layout.header import Header, find_header, no_header
from verifuse.tables.layout.non_data import footer_rows, interposed_rows, unit_rows, words_above_numbers
from verifuse.tables.layout.sections import further_headers, realign, refuse_second_table
from verifuse.tables.limits import SAMPLE_ROWS
from verifuse.tables.table import Note, Table, set_aside

__all__ = ["Header", "find_header", "lay_out", "no_header", "read_grid"]
_ROUNDED = r"^\d[.,]\d{1,5}E\+1[1-9]$"


def read_grid(cells: pl.DataFrame, address: Address, sheet: str | None = None) -> tuple[Table, Header]:
    """The table in a frame of text that starts at the first row of a sheet."""
    header = find_header(cells.head(SAMPLE_ROWS).rows(), address, sheet)
    return lay_out(cells.slice(header.row), header, address, first_row=header.row + 1, is_last=True), header


def lay_out(body: pl.DataFrame, header: Header, address: Address, *, first_row: int, is_last: bool) -> Table:
    """The table in the rows below a header, or in a stretch of them."""
    is_first = first_row == header.row + 1
    table = Table.of(
        body.rename(dict(zip(body.columns, header.names, strict=True))),
        address.target,
        sheet=header.sheet,
        rows=first_row,
    )
    table = _without_unused_columns(table, header)
    if is_first:
        table = table.noting(*header.notes, *_made_up_names(table, header))
    footer = address.number("footer")
    if is_last and footer:
        table = _without_rows(table, dict.fromkeys(range(table.frame.height)[-footer:], "a footer"))
    if footer != 0:
        table = _without_rows(table, interposed_rows(table))
    table = _without_rows(table, unit_rows(table) if is_first else {})
    table = _without_rows(table, footer_rows(table) if is_last and footer is None else {})
    headers = further_headers(table, address)
    aligned = realign(table, headers, address, is_whole=is_first and is_last)
    refuse_second_table(table, headers, address)
    table = _without_rows(aligned, dict.fromkeys(headers, "a repeat of the column names"))
    return table.noting(*_doubtful_first_row(table, address), *_rounded_ids(table)) if is_first else table


def _without_unused_columns(table: Table, header: Header) -> Table:
    """Those with neither a name nor a value, as from a separator at the end of each row."""
    used = [column for written, column in zip(header.written, table.frame, strict=True) if written or column.count()]
    return replace(table, frame=pl.DataFrame(used))


def _made_up_names(table: Table, header: Header) -> list[Note]:
    kept = set(table.frame.columns) if header.row else ()
    return [
        Note(table.origin, header.sheet, header.row, f"a column with no name of its own is called {name!r}")
        for name, written in zip(header.names, header.written, strict=True)
        if name in kept and name.rstrip() != written
    ]


def _without_rows(table: Table, kinds: dict[int, str]) -> Table:
    """Move rows into the notes. `kinds` says what each is, by its index."""
    if not kinds:
        return table
    notes = (table.note(n, set_aside(kinds[n], table.frame.row(n))) for n in sorted(kinds))
    return table.noting(*notes).filter(~pl.int_range(table.frame.height, eager=True).is_in(list(kinds)))


def _rounded_ids(table: Table) -> list[Note]:
    """A spreadsheet saves a long id in a CSV as it shows it, without its last digits."""
    top = table.frame.head(SAMPLE_ROWS)
    firsts = top.select(pl.all().str.contains(_ROUNDED).arg_true().first()).row(0) if top.width else ()
    return [
        table.note(index, f"{name!r} has {top[index, name]}; if that is an id, a spreadsheet has cut its digits")
        for name, index in zip(top.columns, firsts, strict=True)
        if index is not None
    ]


def _doubtful_first_row(table: Table, address: Address) -> list[Note]:
    """Words above numbers may be the true column names, below a title that is as wide."""
    words = [] if "header" in address.hints else words_above_numbers(table)
    if not any(word.isalpha() and len(word) > len("n/a") for word in words) or not all(table.frame.row(0)):
        return []
    advice = address.advice(f"header={table.places['row'][0]}")
    return [table.note(0, f"read as data; if it holds the column names, {advice}")]
