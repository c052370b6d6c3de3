"""Writing CSV in which text stays text, also in a spreadsheet."""

import os
from typing import IO

import polars as pl

from verifuse.tables.table import may_start_with

# A formula, or a sign before a call of a function or of another program. Apostrophes before it count too,
# so that taking one away always gives back the text.
_RUNS = r"(?s)'*\s*(=|[+@-].*([A-Za-z][\w.]*\(|\|.*!))"


def write_csv(frame: pl.DataFrame, file: str | os.PathLike[str] | IO[bytes], *, header: bool = True) -> None:
    """Write a frame, with an apostrophe before each cell that a spreadsheet would run."""
    names = guard(pl.Series(frame.columns, dtype=pl.String))
    guarded = pl.DataFrame([guard(column) for column in frame])
    guarded.columns = [name.removesuffix(" ") for name in names]  # see `names.distinct`
    guarded.write_csv(os.fspath(file) if isinstance(file, str | os.PathLike) else file, include_header=header)


def guard(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Enum):
        runs = column.dtype.categories.str.contains(f"^{_RUNS}").any()
    elif column.dtype in (pl.String, pl.Categorical):
        runs = may_start_with(text := column.cast(pl.String), "@") and text.str.contains(f"^{_RUNS}").any()
    else:
        runs = False
    return column.cast(pl.String).str.replace(f"^({_RUNS})", "'${1}") if runs else column


def unguard(column: pl.Series) -> pl.Series:
    return column.str.replace(f"^'({_RUNS})", "${1}") if column.str.starts_with("'").any() else column
