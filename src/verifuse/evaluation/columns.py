"""Column matches as pairs. Two columns of different sources match if they go into one output column.

A column that is split goes into several, so matched columns form no groups, as linked records do.
"""

import polars as pl

from verifuse.feedback import PAIR
from verifuse.pairs import ordered

MOST_DOUBTFUL = 500
"""Missed matches are sought among this many columns, since their pairs grow with the square."""


def matching_pairs(routes: pl.DataFrame) -> pl.DataFrame:
    """PAIR and `probability`, from each column's `source`, `column`, `merged` and `confidence`."""
    pairs = _pairs(routes.join(routes, on="merged"), pl.min_horizontal("confidence", "confidence_right"))
    return pairs.group_by(PAIR).agg(pl.max("probability")).sort(PAIR)


def decided_pairs(routes: pl.DataFrame) -> pl.DataFrame:
    """With `match`, and also the pairs that stay apart. Those may be one only as far as both are in doubt."""
    matches = matching_pairs(routes)
    columns = routes.group_by("source", "column").agg(pl.min("confidence"))
    doubtful = columns.sort("confidence", "source", "column").head(MOST_DOUBTFUL)
    every = _pairs(doubtful.join(doubtful, how="cross"), 1 - pl.max_horizontal("confidence", "confidence_right"))
    apart = every.join(matches, on=PAIR, how="anti").sort(PAIR)
    return pl.concat([matches.with_columns(match=True), apart.with_columns(match=False)])


def _pairs(joined: pl.DataFrame, probability: pl.Expr) -> pl.DataFrame:
    ends = ("source", "column", "source_right", "column_right")
    between = joined.filter(pl.col("source") < pl.col("source_right"))
    return ordered(between.select(**dict(zip(PAIR, ends, strict=True)), probability=probability))
