"""One form for an output column: its date format, its decimal sign and its unit."""

import numpy as np
import polars as pl

from verifuse.values.evidence import Conventions
from verifuse.values.meanings import SEPARATOR
from verifuse.values.profiles import ColumnProfile


def in_one_form(texts: pl.Series, meanings: pl.Series, profile: ColumnProfile, conventions: Conventions) -> pl.Series:
    """Decided texts in the column's form. Each one's meaning tells how an ambiguous text was read."""
    kind = profile.parser
    european = np.full(len(texts), conventions.european)
    if kind.conventions and (conventions.orders.european != conventions.european).any():
        rows = texts.str.contains(kind.maybe_ambiguous).arg_true().to_numpy()
        if len(rows):
            names = ["core", *kind.details]
            readings = (kind.parse(texts.gather(rows), european=each) for each in (False, True))
            as_usual, as_european = (_agreement(each, meanings.gather(rows), names).to_numpy() for each in readings)
            european[rows] = np.where(as_usual == as_european, conventions.european, as_european > as_usual)
    return kind.rewrite(texts, conventions.orders.output, european=european)


def _agreement(parsed: pl.DataFrame, meanings: pl.Series, names: list[str]) -> pl.Series:
    """In how many of its levels each parse is its meaning."""
    levels = meanings.str.split_exact(SEPARATOR, len(names)).struct.unnest()
    given = [
        (parsed[name].cast(pl.String), levels.to_series(n)) for n, name in enumerate(names) if name in parsed.columns
    ]
    return pl.select(pl.sum_horizontal(own.eq_missing(meant) for own, meant in given)).to_series()


def typed(texts: pl.Series, profile: ColumnProfile, conventions: Conventions) -> pl.Series | None:
    """A column in its one form, as numbers, dates, times or booleans. None unless every text fits."""
    column = profile.parser.typed(texts.str.strip_chars(), european=conventions.european)
    if column is None or column.has_nulls():
        return None
    if conventions.has_codes and texts.str.contains(r"[.,][0-9]*0$").any():  # 3.10 is not 3.1
        return None
    return column
