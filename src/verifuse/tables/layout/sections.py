"""Further headers inside a table, as where files were joined end to end or two tables share a sheet."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address
from verifuse.tables.layout.shapes import shape, usual_shape
from verifuse.tables.names import fold
from verifuse.tables.table import Table

LEADING_COLUMNS = 2
"""A further header is looked for by its first cells, which spares a pass over every column."""
COMPARED_ROWS = 50
MOST_GAPS = 200


def further_headers(table: Table, address: Address) -> dict[int, list[str | None]]:
    """For each row that holds column names, by its index: the name above each position."""
    if table.frame.width < 2:
        return {}
    by_folded = {fold(name): name for name in table.frame.columns}
    headers = {}
    for index in _starting_with_a_name(table.frame):
        cells = [(cell or "").strip('\ufeff "') for cell in table.frame.row(index)]
        names = [cell if cell in table.frame.columns else by_folded.get(fold(cell)) for cell in cells]
        known = len(set(names) - {None})
        filled = len(list(filter(None, cells)))
        if 2 * known <= table.frame.width or known < 2:
            continue
        if known == filled:
            headers[index] = names
        elif "header" not in address.hints and not any(map(shape, cells)):
            raise _second_table(table, index, address)
    return headers


def realign(table: Table, headers: dict[int, list[str | None]], address: Address, is_whole: bool) -> Table:
    """Put the cells below each further header into the columns that it names."""
    placed = (pair for names in headers.values() for pair in zip(names, table.frame.columns, strict=True))
    if all(name in (None, first_name) for name, first_name in placed):
        return table
    starts = list(headers)
    parts = [table.frame.head(starts[0])]
    for start, end in zip(starts, [*starts[1:], table.frame.height], strict=True):
        columns = list(zip(headers[start], table.frame[start:end], strict=True))
        if not is_whole or any(name is None and column.count() for name, column in columns):
            raise _second_table(table, start, address)
        parts.append(pl.DataFrame({name: column for name, column in columns if name}))
    return replace(table, frame=pl.concat(parts, how="diagonal"))


def refuse_second_table(table: Table, repeats: Collection[int], address: Address) -> None:
    """Its header comes after an empty row, and has words in all the columns that hold numbers or codes above."""
    after_gaps = (table.places["row"].diff() > 1).arg_true()
    if "header" in address.hints or not 0 < len(after_gaps) <= MOST_GAPS or after_gaps[0] < 2:
        return
    above = table.frame.head(min(after_gaps[0], COMPARED_ROWS))
    shaped = [column.name for column in above if usual_shape(column.drop_nulls())]
    for index in after_gaps if shaped else ():
        is_title = sum(map(bool, table.frame.row(index))) == 1
        if index + is_title in repeats or index + is_title + 1 >= table.frame.height:
            continue
        row = table.frame.row(index + is_title, named=True)
        words = [row[name] for name in shaped if row[name]]
        cells = list(filter(None, row.values()))
        if any(map(str.isalpha, words)) and len(set(cells)) == len(cells) > 1 and not any(map(shape, cells)):
            raise _second_table(table, index + is_title, address)


def _starting_with_a_name(frame: pl.DataFrame) -> pl.Series:
    spellings = {form for name in frame.columns for form in (name, name.lower(), name.upper(), name.title())}
    leading = pl.nth(range(min(LEADING_COLUMNS, frame.width)))
    return frame.select(pl.any_horizontal(leading.is_in(list(spellings)))).to_series().arg_true()


def _second_table(table: Table, index: int, address: Address) -> VerifuseError:
    cells = ", ".join(filter(None, table.frame.row(index)))
    return VerifuseError(
        f"{table.where(index)}: {cells[:60]!r} seems to start another table, with other columns. Give each table a "
        f"file or sheet of its own; or, if this row is data, {address.advice('header=ROW')} with the row of the names."
    )
