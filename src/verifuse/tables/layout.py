"""Finding the table in a grid of cells: below titles, above totals and footnotes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address
from verifuse.tables.names import distinct
from verifuse.tables.table import Note, Table

SAMPLE_ROWS = 200
FOOTER_ROWS = 10
QUOTED_LENGTH = 60
_NUMBER = re.compile(r"\W*\d[\d\W]*")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum(me|a)?:?|gesamt(summe)?:?|totale:?|totaal:?|合計|合计|итого:?", re.I)
_FOOTNOTE = re.compile(
    r"```|[#*] .*|©.*|\(?\d+ (rows?|records?)\b.*|(sources?|notes?|total( \w+)?): .*"
    r"|(generated|exported|printed|created) ?(on|at|by|from|:) .*|end of (report|file|data)",
    re.I,
)


class Grid(NamedTuple):
    cells: pl.DataFrame
    """Text, from the first row of the file or sheet."""
    header: int
    sheet: str | None = None


def find_header(top: Sequence[Sequence[str | None]], address: Address) -> int:
    """The index of the row that names the columns, among the first rows."""
    rows = [{n: cell.strip() for n, cell in enumerate(row) if cell and cell.strip()} for row in top]
    filled = [index for index, row in enumerate(rows) if row]
    if not filled:
        raise VerifuseError(f"{address.target} is empty. It needs at least a row of column names.")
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
    numbers_below = any(_NUMBER.fullmatch(cell) for row in rows[header + 1 :] for cell in row.values())
    if numbers_below or not rows[header - 1] or 2 * len(rows[rivals[-1]]) <= len(rows[header]):
        return header
    raise VerifuseError(
        f"{address.target}: the column names could be in row {rivals[-1] + 1}, which leaves a column unnamed, or in "
        f"row {header + 1}. Name every column, or {address.advice('header=ROW')}."
    )


def _first_full(rows: Sequence[dict[int, str]]) -> int:
    """The first row that is about as wide as the table, and has a cell above each column that is mostly filled."""
    widest = sorted(map(len, rows))[len(rows) * 3 // 4]
    later = rows[len(rows) // 2 :]
    usual = {n for n in set().union(*later) if 2 * sum(n in row for row in later) > len(later)}
    for index, row in enumerate(rows):
        named = row.keys() | ({0} & usual)  # pandas and R leave their first column unnamed
        if usual <= named and 2 * len(named) > widest:
            return index
    return 0


def _reads_as_names(row: dict[int, str]) -> bool:
    return not any(_NUMBER.fullmatch(cell) for cell in row.values())


def lay_out(grid: Grid, address: Address) -> Table:
    """The table under the grid's header. Whatever else the grid holds is noted."""
    cells, header, sheet = grid

    def note(row: int, reason: str, texts: Sequence[str | None] = ()) -> Note:
        quoted = " ".join(filter(None, texts)).strip()[:QUOTED_LENGTH]
        return Note(address.target, sheet, row, f"set aside {reason}: {quoted!r}" if quoted else reason)

    above = enumerate(cells.head(header).rows(), 1)
    notes = [note(row, "a row above the column names", texts) for row, texts in above if any(texts)]
    given = [(text or "").strip() for text in cells.row(header)]
    names = distinct(text or f"column {n}" for n, text in enumerate(given, 1))
    body = cells.slice(header + 1)
    body.columns = names
    table = Table.of(body, address.target, sheet=sheet, rows=header + 2)
    used = [(text, column) for text, column in zip(given, table.frame, strict=True) if text or column.count()]
    notes += [
        note(header + 1, f"a column with {'a repeated' if text else 'no'} name is called {column.name!r}")
        for text, column in used
        if text != column.name
    ]
    table = Table(table.name, table.origin, pl.DataFrame([column for _, column in used]), table.places)
    aside = _repeated_headers(table) | _footer(table, address.number("footer"))
    notes += [note(table.places["row"][n], reason, table.frame.row(n)) for n, reason in sorted(aside.items())]
    if aside:
        table = table.filter(~pl.int_range(table.frame.height, eager=True).is_in(list(aside)))
    return table.noting(*notes)


def _repeated_headers(table: Table) -> dict[int, str]:
    """Files that were joined end to end repeat their column names."""
    if table.frame.width < 2:
        return {}
    first = table.frame.to_series()
    repeats = (first == first.name).arg_true()
    for column in table.frame if len(repeats) else ():
        repeats = repeats.filter(column.gather(repeats).str.strip_chars() == column.name)
    return dict.fromkeys(repeats, "a repeat of the column names")


def _footer(table: Table, given: int | None) -> dict[int, str]:
    """The totals and footnotes at the end, by their index."""
    height = table.frame.height
    if given is not None:
        return dict.fromkeys(range(max(0, height - given), height), "a footer")
    footer: dict[int, str] = {}
    pending: list[int] = []
    for index in range(height - 1, max(0, height - FOOTER_ROWS - 1), -1):
        first, *others = (cell.strip() for cell in table.frame.row(index) if cell)
        if _TOTAL.fullmatch(first) and table.frame.width > 1 and _is_total(table.frame, index, others):
            footer |= dict.fromkeys(pending, "a footer") | {index: "a row of totals"}
        elif others or table.frame.width == 1 or table.frame[index, 0] is None:
            break
        elif _FOOTNOTE.fullmatch(first) or (" " in first and _stands_apart(table, index)):
            footer |= dict.fromkeys([*pending, index], "a footer")
        else:
            pending.append(index)
            continue
        pending = []
    return footer


def _stands_apart(table: Table, index: int) -> bool:
    """Whether an empty row comes before this one, in a table that is not spaced out all along."""
    rows = table.places["row"]
    return bool(rows[index] - rows[index - 1] > 1 and rows[index - 1] - rows[0] < 1.5 * index)


def _is_total(frame: pl.DataFrame, index: int, others: Sequence[str]) -> bool:
    """`Total` is also a company, so the row must add up a column or leave blank one that is always filled."""
    if not all(_NUMBER.fullmatch(cell) for cell in others):
        return False
    for column in frame.head(index + 1):
        if column[index] is None and column.null_count() == 1:
            return True
        for point in ".,":
            digits = column.str.replace_all(f"[^0-9{point}-]", "").str.replace(",", ".", literal=True)
            numbers = digits.cast(pl.Float64, strict=False)
            if numbers[index] and abs(float(numbers.head(index).sum()) / numbers[index] - 1) < 1e-3:
                return True
    return False
