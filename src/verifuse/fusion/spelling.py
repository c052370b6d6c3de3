"""How a decided value is written: in the commonest spelling among the claims that gave it."""

import numpy as np
import polars as pl

from verifuse.fusion.beliefs import Verdict
from verifuse.fusion.claims import Column


def supporters(column: Column, verdict: Verdict) -> pl.DataFrame:
    """The `item`, `spelling` and `awkward` flag of each row that gave its cell's value."""
    rows = np.flatnonzero((column.value >= 0) & (column.value == verdict.value[column.item]))
    meanings = column.meanings
    return pl.DataFrame(
        {"item": column.item[rows], "spelling": meanings.spelling[rows], "awkward": meanings.awkward[rows]}
    )


def commonest(counts: pl.DataFrame, by: str) -> pl.DataFrame:
    """For each `by`, the best `text` of those counted (`len`). Of equals, the shorter wins, then one in mixed case."""
    text = pl.col("text")
    contested = counts.filter(pl.col(by).is_duplicated())
    mixed = (text != text.str.to_uppercase()) & (text != text.str.to_lowercase())
    order = [pl.col("awkward"), -pl.col("len").cast(pl.Int64), text.str.len_chars(), ~mixed, text]
    winners = contested.sort(order).unique(by, keep="first")
    return pl.concat([counts.filter(pl.col(by).is_unique()), winners]).select(by, "text")


def written(column: Column, verdict: Verdict) -> pl.Series:
    """Each cell's text, or null."""
    text = verdict.values["name"].extend_constant(None, 1).gather(verdict.value)
    if column.meanings.varied:
        counts = supporters(column, verdict).group_by("item", "spelling", "awkward").len()
        best = commonest(counts.with_columns(text=column.meanings.spellings.gather(counts["spelling"])), "item")
        text = text.scatter(best["item"], best["text"]) if best.height else text
    return verdict.text.fill_null(text).set(pl.Series(verdict.value < 0), None)
