"""Dictionary encoding: texts as integer codes."""

import numpy as np
import polars as pl

from verifuse.inference.arrays import Ints

SHORT = 10_000
"""Sorting so few texts is quicker than hashing them first."""


def encode(texts: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct texts in sorted order, and each row's place among them (-1 for null)."""
    if len(texts) < SHORT or texts.dtype != pl.String:
        codes = texts.rank("dense").fill_null(0).to_numpy().astype(np.int32) - 1
        example = np.zeros(codes.max(initial=-1) + 2, dtype=np.int32)
        example[codes] = np.arange(len(codes))
        return texts[example[:-1]], codes
    rows = texts.to_frame("text").with_row_index("row")
    first = rows.select(pl.col("row").first().over("text")).to_series().to_numpy()
    used = np.flatnonzero((first == np.arange(len(first), dtype=first.dtype)) & texts.is_not_null().to_numpy())
    distinct = texts.gather(used)
    order = text_order(distinct)
    place = np.full(len(first), -1, dtype=np.int32)
    place[used[order]] = np.arange(len(used), dtype=np.int32)
    return distinct.gather(order), place[first]


def text_order(texts: pl.Series) -> Ints:
    """A stable `arg_sort`. With a second key, Polars sorts a packed copy of the texts, nearly twice as fast."""
    return texts.to_frame("text").select(pl.arg_sort_by("text", pl.int_range(pl.len()))).to_series().to_numpy()


def codes_among(texts: pl.Series, known: pl.Series) -> Ints:
    """Each text's place among distinct texts that include it (-1 for null)."""
    numbered = known.to_frame("text").with_columns(code=pl.int_range(pl.len(), dtype=pl.Int32))
    found = texts.to_frame("text").lazy().join(numbered.lazy(), on="text", how="left", maintain_order="left")
    return found.select(pl.col("code").fill_null(-1)).collect().to_series().to_numpy()
