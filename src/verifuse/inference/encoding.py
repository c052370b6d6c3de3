"""Dictionary encoding: texts as integer codes."""

import polars as pl

from verifuse.inference.arrays import Ints


def encode(texts: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct texts in sorted order, and each row's place among them (-1 for null)."""
    distinct = texts.drop_nulls().unique().sort()
    return distinct, codes_among(texts, distinct)


def codes_among(texts: pl.Series, known: pl.Series) -> Ints:
    """Each text's place among distinct texts that include it (-1 for null)."""
    return texts.cast(pl.Enum(known)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
