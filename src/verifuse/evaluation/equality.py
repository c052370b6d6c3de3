"""Whether a decided value is the true one."""

import numpy as np
import polars as pl

from verifuse import values
from verifuse.feedback.reading import spellings


def right_cells(cells: pl.DataFrame) -> pl.DataFrame:
    """Add `correct` to `column`, `decided` and `truth`. Values are compared by meaning, as fusion compares them."""
    columns = [cells.clear().with_columns(correct=pl.lit(None, pl.Boolean))]
    for column in cells.partition_by("column"):
        texts = pl.concat([column["decided"], column["truth"]])
        writer = np.arange(2).repeat(column.height)
        cell = np.tile(np.arange(column.height), 2)
        decided, truth = np.split(values.parse(texts).meanings(writer, cell).codes, 2)
        same_text = column["decided"].str.strip_chars().eq_missing(column["truth"])
        columns.append(column.with_columns(correct=same_text | pl.Series(decided == truth)))
    return pl.concat(columns)


def right_labels(labels: pl.DataFrame) -> pl.DataFrame:
    """Add `correct` to `decided` and `truth`."""
    usual = spellings(pl.concat([labels["decided"], labels["truth"]]).drop_nulls().unique().sort())
    return labels.with_columns(correct=pl.col("decided").replace(usual).eq_missing(pl.col("truth").replace(usual)))
