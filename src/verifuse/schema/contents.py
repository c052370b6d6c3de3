"""What columns' values say about them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.inference.arrays import Floats
from verifuse.inference.tfidf import Sparse, normalized, plain, term_counts, tfidf
from verifuse.values.text import MISSING

SAMPLE = 1000
"""Distinct values kept of a column. They are the first by hash, so that columns that overlap keep the same ones."""
SHOWN = 5
LONGEST_VALUE = 200
FEW_LETTERS = 15
"""Distinct values with this many letters in all count half. Any two columns of `yes` and `no` have equal values."""


@dataclass(frozen=True)
class Contents:
    bags: dict[str, Sparse]
    traits: dict[str, Floats]
    """Numbers from 0 to 1 that are close for like columns; NaN for an empty column."""
    summary: pl.DataFrame
    """For each column, the count of `filled` cells and a few `samples`."""


def describe(frames: Sequence[pl.DataFrame]) -> Contents:
    """Describe the columns of all tables, in order."""
    values, summary = _sample(frames)
    text, size = pl.col("text"), summary.height

    def bag(token: pl.Expr) -> Sparse:
        return term_counts(values.select("item", "weight", token=token), size).sqrt()

    def trait(measure: pl.Expr) -> Floats:
        found, everyone = values.group_by("item").agg(trait=measure), np.full(size, np.nan)
        everyone[found["item"].to_numpy()] = found["trait"].to_numpy()
        return everyone

    letters = np.nan_to_num(trait(text.str.len_chars().sum()))
    telling = (letters / np.hypot(letters, FEW_LETTERS))[:, None]
    magnitude = (pl.element().cast(pl.Float64, strict=False).log1p() * 4).floor()
    bags = {
        "values": Sparse(tfidf(bag(text.str.extract_all(r"\p{L}+|\d+"))) * telling),
        "beginnings": Sparse(tfidf(bag(text.str.extract_all(r"\p{L}+").list.eval(pl.element().str.head(3)))) * telling),
        "magnitudes": tfidf(bag(text.str.extract_all(r"\d+(\.\d+)?").list.eval(magnitude))),
        "shapes": tfidf(bag(text.str.replace_all(r"\p{L}+", "a").str.replace_all(r"\d", "9").str.slice(0, 12))),
        "lengths": normalized(bag((text.str.len_chars().log() * 3).floor())),
    }
    traits = {
        "variety": trait((pl.len() + 1).log() / (pl.col("weight").sum() + 1).log()),
        "digits": trait((text.str.count_matches(r"\d") / text.str.len_chars().clip(1)).mean()),
    }
    return Contents(bags, traits, summary)


def _sample(frames: Sequence[pl.DataFrame]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A sample of each column's distinct values with their counts, and the summary."""
    columns, text = [column for frame in frames for column in frame], pl.col("text")
    counts = [_counts(column).with_columns(item=pl.lit(item)) for item, column in enumerate(columns) if column.count()]
    values = pl.concat([_counts(pl.Series([], dtype=pl.String)).with_columns(item=pl.lit(0)), *counts])
    values = values.with_columns(text.str.strip_chars().str.slice(0, LONGEST_VALUE)).sort("item", "text")
    telling = values.filter(~text.str.contains(MISSING))
    samples = dict(telling.group_by("item").agg(text.top_k_by(["weight", "order", "text"], SHOWN)).iter_rows())
    summary = pl.DataFrame(
        [(column.count(), samples.get(item, [])) for item, column in enumerate(columns)],
        schema={"filled": pl.Int64, "samples": pl.List(pl.String)},
        orient="row",
    )
    return values.select("item", "weight", text=plain(text)), summary


def _counts(column: pl.Series) -> pl.DataFrame:
    counts = column.rename("text").drop_nulls().value_counts(name="weight")
    counts = counts.with_columns(counts["text"].str.to_lowercase().hash().alias("order"))
    return counts.filter(counts["order"] <= counts["order"].bottom_k(SAMPLE).max()) if len(counts) > SAMPLE else counts
