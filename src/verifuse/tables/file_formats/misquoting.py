"""Delimited text that parses, but whose rows are not the writer's, because quotes are stray or missing."""

import numpy as np
import numpy.typing as npt
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address
from verifuse.tables.file_formats.dialect import SEPARATORS, Dialect


def refuse_misquoted(cells: pl.DataFrame, body: memoryview, dialect: Dialect, address: Address, first_row: int) -> None:
    """`cells` are parsed from `body`, and have several columns."""
    codes = np.frombuffer(body, np.uint8)
    has_more_lines = _count(codes, "\n") > cells.height - (bytes(body[-1:]) != b"\n")
    if has_more_lines and (index := _row_with_rows_inside(cells, dialect.separator)) is not None:
        raise VerifuseError(
            f"{address.target}, row {first_row + index}: a double quote opens a cell that seems to hold the next rows. "
            f"If quotes are text in this file, such as ditto marks, {address.advice('quotes=none')}; if the cell is "
            "meant so, add #quotes=double instead."
        )
    if (index := _row_in_two_lines(cells, codes, dialect)) is not None:
        raise VerifuseError(
            f"{address.target}, row {first_row + index}: this row and the next are short, and together make one. Put "
            f"double quotes around a cell with a line break; or, if they are two, {address.advice('quotes=double')}."
        )


def refuse_quoted_rows(name: str, cells: pl.Series, address: Address) -> None:
    """A spreadsheet that opened a file with the wrong separator saves each row as one cell."""
    for separator in SEPARATORS.values() if cells.count() else ():
        count = name.count(separator) - name.count(f"{separator} ")
        if count and (cells.str.count_matches(separator, literal=True) >= count).all():
            raise VerifuseError(
                f"{address.target} has each row in one quoted cell, such as {name[:60]!r}. Use a spreadsheet's Text to "
                f"Columns, and save it again; or, if it has one column, {address.advice('quotes=double')}."
            )


def _count(codes: npt.NDArray[np.uint8], character: str) -> int:
    """A megabyte at a time, which stays in the cache."""
    return sum(int(np.count_nonzero(part == ord(character))) for part in np.array_split(codes, len(codes) // 2**20 + 1))


def _row_with_rows_inside(cells: pl.DataFrame, separator: str) -> int | None:
    """Two stray quotes, such as ditto marks, make one cell of the rows between them.

    Each line of such a row has as many separators as a whole row. In prose a space follows them, so those do not count.
    """
    spans = cells.select(pl.any_horizontal(pl.all().str.contains("\n", literal=True))).to_series()
    text = pl.all().fill_null("")
    within_line = text.str.replace_all(separator, "", literal=True)
    over_lines = text.str.replace_all(f"{separator} ", "", literal=True)
    parts = pl.when(text.str.contains("\n", literal=True)).then(over_lines).otherwise(within_line)
    lines = pl.concat_str(parts, separator=separator).str.split("\n")
    separators = lines.list.eval(pl.element().str.count_matches(separator, literal=True))
    but_last = separators.list.head(separators.list.len() - 1)  # the last line has those of missing cells too
    fits = (separators.list.min() == cells.width - 1) & (but_last.list.max() == cells.width - 1)
    return next(iter(spans.arg_true().filter(cells.filter(spans).select(fits).to_series())), None)


def _row_in_two_lines(cells: pl.DataFrame, codes: npt.NDArray[np.uint8], dialect: Dialect) -> int | None:
    """A line break in a cell without quotes. Where rows just leave out their last blanks, few short ones pair up so."""
    ends_blank = cells.to_series(-1).is_null()
    if not (ends_blank & ends_blank.shift(-1)).any():
        return None
    if _count(codes, dialect.separator) == cells.height * (cells.width - 1):
        return None
    counts = _separators_by_row(codes, dialect)
    is_short = (counts > 0) & (counts < cells.width - 1)
    starts = np.flatnonzero(is_short[:-1] & is_short[1:] & (counts[:-1] + counts[1:] == cells.width - 1))
    is_rare = 2 * is_short.sum() <= len(counts)
    all_pair_up = len(np.union1d(starts, starts + 1)) == is_short.sum()
    if not len(starts) or not is_rare or not all_pair_up:
        return None
    full_rows = np.flatnonzero(counts[: cells.height] >= cells.width - 1)
    if 2 * ends_blank.gather(full_rows).sum() >= len(full_rows):  # rows may well leave out what is so often blank
        return None
    starts_another_table = starts[0] > 0 and counts[starts[0] - 1] == 0
    return None if starts_another_table else int(starts[0])


def _separators_by_row(codes: npt.NDArray[np.uint8], dialect: Dialect) -> npt.NDArray[np.intp]:
    """Those inside quotes do not count."""
    is_outside = ~np.logical_xor.accumulate((codes == ord('"')) & dialect.is_quoted)
    separators = np.flatnonzero((codes == ord(dialect.separator)) & is_outside)
    ends = np.append(np.flatnonzero(((codes == ord("\n")) & is_outside)[:-1]), len(codes))
    return np.diff(np.searchsorted(separators, ends), prepend=0)
