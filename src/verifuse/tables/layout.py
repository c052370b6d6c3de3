"""Finding the table in a grid of cells: below titles, above totals and footnotes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address
from verifuse.tables.names import distinct
from verifuse.tables.non_data import NUMBER, non_data_rows, words_above_numbers
from verifuse.tables.table import Note, Table

SAMPLE_ROWS = 200
TITLE_ROWS = 5
QUOTED_LENGTH = 60


class Grid(NamedTuple):
    cells: pl.DataFrame
    """Text, from the first row of the file or sheet."""
    header: int
    sheet: str | None = None


def no_header(address: Address) -> VerifuseError:
    return VerifuseError(f"{address.target} is empty. It needs at least a row of column names.")


def find_header(top: Sequence[Sequence[str | None]], address: Address) -> int:
    """The index of the row that names the columns, among the first rows."""
    rows = [{n: cell.strip() for n, cell in enumerate(row) if cell and cell.strip()} for row in top]
    filled = [index for index, row in enumerate(rows) if row]
    if not filled:
        raise no_header(address)
    if (given := address.number("header")) is not None:
        if given - 1 not in filled:
            raise VerifuseError(f"{address.target}: row {given} is empty, or not among the first {SAMPLE_ROWS}.")
        return given - 1
    full = _first_full([rows[index] for index in filled])
    rivals = [index for index in filled[:full] if len(rows[index]) > 1 and not rows[index].get(0, "").startswith("#")]
    header = filled[full]
    if not rivals:
        return header
    if not _reads_as_names(rows[header]):
        return max(rivals, key=lambda index: len(rows[index]))
    numbers_below = any(NUMBER.fullmatch(cell) for row in rows[header + 1 :] for cell in row.values())
    if numbers_below or not rows[header - 1] or 2 * len(rows[rivals[-1]]) <= len(rows[header]):
        return header
    raise VerifuseError(
        f"{address.target}: the column names could be in row {rivals[-1] + 1}, which leaves a column unnamed, or in "
        f"row {header + 1}. Name every column, or {address.advice('header=ROW')}."
    )


def _first_full(rows: Sequence[dict[int, str]]) -> int:
    """The first row that is about as wide as the table, and has a cell above each column that is mostly filled."""
    widest = sorted(map(len, rows))[len(rows) * 3 // 4]
    if any(len(row) > 2 for row in rows[:TITLE_ROWS]):
        widest = max(widest, 2)  # a lone cell is a title, however sparse the table
    later = rows[len(rows) // 2 :]
    usual = {n for n in set().union(*later) if 2 * sum(n in row for row in later) > len(later)}
    for index, row in enumerate(rows):
        named = row.keys() | ({0} & usual)  # pandas and R leave their first column unnamed
        if usual <= named and 2 * len(named) > widest:
            return index
    return 0


def _reads_as_names(row: dict[int, str]) -> bool:
    return not any(NUMBER.fullmatch(cell) for cell in row.values())


def lay_out(grid: Grid, address: Address) -> Table:
    """The table under the grid's header. Whatever else the grid holds is noted."""
    above = enumerate(grid.cells.head(grid.header).rows(), 1)
    notes = [(row, _set_aside("a row above the column names", texts)) for row, texts in above if any(texts)]
    table, renamed = _named_body(grid, address)
    notes += [(grid.header + 1, f"a column with no name of its own is called {name!r}") for name in renamed]
    if aside := non_data_rows(table, address.number("footer")):
        notes += [(table.places["row"][n], _set_aside(what, table.frame.row(n))) for n, what in aside.items()]
        table = table.filter(~pl.int_range(table.frame.height, eager=True).is_in(list(aside)))
    if "header" not in address.hints and _starts_with_names(table):
        row = table.places["row"][0]
        notes.append((row, f"read as data; if it holds the column names, {address.advice(f'header={row}')}"))
    return table.noting(*(Note(address.target, grid.sheet, row, reason) for row, reason in notes))


def _named_body(grid: Grid, address: Address) -> tuple[Table, list[str]]:
    """The rows below the header without the columns that are wholly empty, and the names that had to be made up."""
    given = [(text or "").strip() for text in grid.cells.row(grid.header)]
    body = grid.cells.slice(grid.header + 1)
    body.columns = distinct(text or f"column {n}" for n, text in enumerate(given, 1))
    table = Table.of(body, address.target, sheet=grid.sheet, rows=grid.header + 2)
    used = [(text, column) for text, column in zip(given, table.frame, strict=True) if text or column.count()]
    renamed = [column.name for text, column in used if text != column.name.rstrip()]
    return replace(table, frame=pl.DataFrame([column for _, column in used])), renamed


def _starts_with_names(table: Table) -> bool:
    words = words_above_numbers(table)
    return any(word.isalpha() and len(word) > len("n/a") for word in words) and all(table.frame.row(0))


def _set_aside(what: str, texts: Sequence[str | None]) -> str:
    return f"set aside {what}: {' '.join(filter(None, texts)).strip()[:QUOTED_LENGTH]!r}"
