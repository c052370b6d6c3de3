"""Non-data rows inside a table: units, comments, ruled lines, totals and footnotes."""

import re
from collections.abc import Sequence

import polars as pl

from verifuse.tables.layout.shapes import NUMBER
from verifuse.tables.table import Table

FOOTER_ROWS = 10
ROWS_BELOW = 50
LONGEST_UNIT = 10
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum(me|a)?:?|gesamt(summe)?:?|totale:?|totaal:?|合計|合计|итого:?", re.I)
_SUBTOTAL = r"(?i:sub-? ?total|zwischensumme|sous-total|小計|小计):?"
_INTERPOSED = rf"^(?:# |\s*:?[-=]{{2}}|{_SUBTOTAL})"
_FOOTNOTE = re.compile(
    r"```|[#*] .*|©.*|\(?\d+ (rows?|records?)\b.*|(sources?|notes?|total( \w+)?): .*"
    r"|(generated|exported|printed|created) ?(on|at|by|from|:) .*|end of (report|file|data)",
    re.I,
)


def words_above_numbers(table: Table) -> list[str]:
    """The first row's cells in the columns that otherwise start with numbers, if they are all words."""
    top = [
        column[0]
        for column in table.frame.head(ROWS_BELOW)
        if column.count() > 2 and column[0] and all(map(NUMBER.fullmatch, column[1:].drop_nulls()))
    ]
    return [] if any(map(NUMBER.fullmatch, top)) else top


def unit_rows(table: Table) -> dict[int, str]:
    """The first row, if it has only short words above numbers, and leaves blank a column that is otherwise filled."""
    if not any(column.null_count() == 1 and column[0] is None for column in table.frame):
        return {}
    units = words_above_numbers(table)
    has_nothing_else = len(units) == len(list(filter(None, table.frame.row(0))))
    return {0: "a row of units"} if units and has_nothing_else and max(map(len, units)) <= LONGEST_UNIT else {}


def interposed_rows(table: Table) -> dict[int, str]:
    """Comments, ruled lines and subtotals, wherever they stand."""
    if table.frame.width < 2:
        return {}
    found = {}
    suspects = table.frame.to_series().str.contains(_INTERPOSED).arg_true()
    for index, row in zip(suspects, table.frame[suspects].iter_rows(), strict=True):
        first, *others = (cell.strip() for cell in row if cell)
        if re.fullmatch(r"[-=:+| ]+", first + "".join(others)) and ("+" in first or others) and index == 0:
            found[index] = "a ruled line"
        elif first.startswith("# ") and not others:
            found[index] = "a comment"
        elif re.fullmatch(_SUBTOTAL, first) and others and all(map(NUMBER.fullmatch, others)):
            found[index] = "a subtotal"
    return found


def footer_rows(table: Table) -> dict[int, str]:
    """What each total and footnote at the end is, by its index."""
    height = table.frame.height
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
    if not others or not all(NUMBER.fullmatch(cell) for cell in others):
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
