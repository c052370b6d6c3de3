"""Finding the row that names the columns, below any titles and comments."""

from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile
from typing import NamedTuple

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address
from verifuse.tables.layout.shapes import NUMBER, reads_as_data
from verifuse.tables.limits import SAMPLE_ROWS
from verifuse.tables.names import distinct
from verifuse.tables.table import Note, describe_place, refuse_wide, set_aside

TITLE_ROWS = 5
COMPARED_ROWS = 50

Cells = dict[int, str]
"""The filled cells of a row, by their position."""


class Header(NamedTuple):
    row: int
    """Numbered from 1, and 0 where the table has none."""
    names: Sequence[str]
    """Distinct, one for each position."""
    written: Sequence[str]
    """The cells of that row. Where one differs from its name, the name was made up."""
    sheet: str | None
    notes: Sequence[Note]
    """Of the rows above it."""


def no_header(address: Address) -> VerifuseError:
    return VerifuseError(f"{address.target} is empty. It needs at least a row of column names.")


def find_header(top: Sequence[Sequence[str | None]], address: Address, sheet: str | None = None) -> Header:
    """The header among the first rows of a file or sheet."""
    widest = max(map(len, top), default=0)
    refuse_wide(widest, address.target)
    rows = [{n: text for n, cell in enumerate(row) if (text := _trimmed(cell))} for row in top]
    if not any(rows):
        raise no_header(address)
    number = address.number("header")
    if number == 0:
        names = [f"column {n}" for n in range(1, widest + 1)]
        return Header(0, names, [""] * widest, sheet, ())
    if number is None:
        number = _likeliest_row(rows, address, sheet) + 1
        _refuse_data(rows, number, address, sheet)
    elif number > len(rows) or not rows[number - 1]:
        raise VerifuseError(f"{address.target}: row {number} is empty, or not among the first {SAMPLE_ROWS}.")
    written = [_trimmed(cell) for cell in top[number - 1]]
    names = _names(written, groups=rows[number - 2] if number > 1 else {})
    notes = [
        Note(address.target, sheet, row, set_aside("a row above the column names", cells.values()))
        for row, cells in enumerate(rows[: number - 1], 1)
        if cells
    ]
    return Header(number, names, written, sheet, notes)


def _trimmed(cell: str | None) -> str:
    return (cell or "").strip().strip("\ufeff\u200b")


def _likeliest_row(rows: Sequence[Cells], address: Address, sheet: str | None) -> int:
    """The index of the first full row, unless a shorter one above it is likelier to hold the names."""
    filled = [index for index, row in enumerate(rows) if row]
    filled = list(dropwhile(lambda index: _is_a_detail(rows[index]), filled)) or filled
    full = filled[_first_full([rows[index] for index in filled])]
    rivals = [n for n in filled if n < full and len(rows[n]) > 1 and not rows[n].get(0, "").startswith("#")]
    if not rivals:
        return full
    if _has_number(rows[full]):
        return max(rivals, key=lambda index: len(rows[index]))
    is_below_a_gap = not rows[full - 1]
    is_much_wider = len(rows[full]) >= 2 * len(rows[rivals[-1]])
    below = [[row[position] for row in rows[full + 1 :] if position in row] for position in rows[full]]
    is_above_numbers = any(2 * len(list(filter(NUMBER.fullmatch, cells))) > len(cells) for cells in below)
    if is_below_a_gap or is_much_wider or is_above_numbers:
        return full
    raise VerifuseError(
        f"{describe_place(address.target, sheet)}: the column names could be in row {rivals[-1] + 1}, which leaves a "
        f"column unnamed, or in row {full + 1}. Name every column, or {address.advice('header=ROW')}."
    )


def _first_full(rows: Sequence[Cells]) -> int:
    """The first row that is about as wide as the table, and has a cell above each column that is mostly filled."""
    width = sorted(map(len, rows))[len(rows) * 3 // 4]
    if any(len(row) > 2 for row in rows[:TITLE_ROWS]):
        width = max(width, 2)  # a lone cell is a title, however sparse the table
    later = rows[len(rows) // 2 :]
    fills = Counter(position for row in later for position in row)
    usual = {position for position, count in fills.items() if 2 * count > len(later)}
    for index, row in enumerate(rows):
        named = row.keys() | ({0} & usual)  # pandas and R leave their first column unnamed
        if usual <= named and 2 * len(named) > width:
            return index
    return 0


def _is_a_detail(row: Cells) -> bool:
    """A name and its value, as in `Exported:,today`."""
    return [cell.endswith(":") for cell in row.values()] == [True, False]


def _has_number(row: Cells) -> bool:
    return any(map(NUMBER.fullmatch, row.values()))


def _refuse_data(rows: Sequence[Cells], number: int, address: Address, sheet: str | None) -> None:
    first = rows[number - 1]
    words = {cell.casefold() for cell in first.values()}
    below = [row for row in rows[number:] if {cell.casefold() for cell in row.values()} != words]
    columns = [[row[position] for row in below[:COMPARED_ROWS] if position in row] for position in first]
    if reads_as_data(list(first.values()), columns):
        raise VerifuseError(
            f"{describe_place(address.target, sheet, number)} looks like data, not like column names: "
            f"{', '.join(first.values())[:60]!r}. Add a row of names; or {address.advice('header=0')} to read it as "
            f"data, or with #header={number} to read it as names."
        )


def _names(written: Sequence[str], groups: Cells) -> list[str]:
    """Names that repeat under a row of group names are told apart by their groups: `2023 price`, `2024 price`."""
    counts = Counter(written)
    names = []
    group = ""
    for position, name in enumerate(written):
        group = groups.get(position, group)
        is_grouped = name and counts[name] > 1 and group and len(groups) > 1
        names.append(f"{group} {name}" if is_grouped else name or f"column {position + 1}")
    return distinct(names)
