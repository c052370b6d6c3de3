"""One form for an output column: its date format, its decimal sign and its unit."""

import polars as pl

from verifuse.values.evidence import Conventions
from verifuse.values.meanings import SEPARATOR
from verifuse.values.profiles import ColumnProfile


def in_one_form(texts: pl.Series, meanings: pl.Series, profile: ColumnProfile, conventions: Conventions) -> pl.Series:
    """Decided texts in the column's form. Each one's meaning tells how an ambiguous text was read."""
    kind = profile.parser
    order = conventions.orders.output
    written = kind.rewrite(texts, order, european=conventions.european)
    if kind.conventions is None or not conventions.orders.european.any():
        return written
    own = kind.parse(texts, european=conventions.european)
    rows = own["ambiguous"].arg_true()
    if not len(rows):
        return written
    other = kind.parse(texts[rows], european=not conventions.european)
    names = ["core", *kind.details]
    rows = rows.filter(_agreement(other, meanings[rows], names) > _agreement(own[rows], meanings[rows], names))
    return written.clone().scatter(rows, kind.rewrite(texts[rows], order, european=not conventions.european))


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
