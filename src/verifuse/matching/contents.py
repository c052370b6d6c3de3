"""What columns' values say about them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.matching.bags import Bags, by_rarity, counted, plain, unit
from verifuse.trust.arrays import Floats

SAMPLE = 1000
"""Distinct values kept of a column. They are the first by hash, so that columns that overlap keep the same ones."""
SHOWN = 5
LONGEST_VALUE = 200
FEW_LETTERS = 15
"""Distinct values with this many letters in all count half. Any two columns of `yes` and `no` have equal values."""


@dataclass(frozen=True)
class Contents:
    bags: dict[str, Bags]
    traits: dict[str, Floats]
    """Numbers from 0 to 1 that are close for like columns; NaN for an empty column."""
    summary: pl.DataFrame
    """For each column, the count of `filled` cells and a few `samples`."""


def describe(frames: Sequence[pl.DataFrame]) -> Contents:
    """Describe the columns of all tables, in order."""
    values, summary = _sample(frames)
    text, size = pl.col("text"), summary.height

    def bag(token: pl.Expr) -> Bags:
        return counted(values.select("item", "weight", token=token), size).sqrt()

    def trait(measure: pl.Expr) -> Floats:
        found, everyone = values.group_by("item").agg(trait=measure), np.full(size, np.nan)
        everyone[found["item"].to_numpy()] = found["trait"].to_numpy()
        return everyone

    letters = np.nan_to_num(trait(text.str.len_chars().sum()))
    telling = (letters / np.hypot(letters, FEW_LETTERS))[:, None]
    magnitude = (pl.element().cast(pl.Float64, strict=False).log1p() * 4).floor()
    bags = {
        "values": Bags(by_rarity(bag(text.str.extract_all(r"\p{L}+|\d+"))) * telling),
        "beginnings": Bags(
            by_rarity(bag(text.str.extract_all(r"\p{L}+").list.eval(pl.element().str.head(3)))) * telling
        ),
        "magnitudes": by_rarity(bag(text.str.extract_all(r"\d+(\.\d+)?").list.eval(magnitude))),
        "shapes": by_rarity(bag(text.str.replace_all(r"\p{L}+", "a").str.replace_all(r"\d", "9").str.slice(0, 12))),
        "lengths": unit(bag((text.str.len_chars().log() * 3).floor())),
    }
    traits = {
        "variety": trait((pl.len() + 1).log() / (pl.col("weight").sum() + 1).log()),
        "digits": trait((text.str.count_matches(r"\d") / text.str.len_chars().clip(1)).mean()),
    }
    return Contents(bags, traits, summary)


def _sample(frames: Sequence[pl.DataFrame]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A sample of each column's distinct values with their counts, and the summary."""
    text, counts, start = pl.col("text"), [], 0
    for frame in frames:
        cells = pl.concat(frame.get_columns()).str.strip_chars().str.slice(0, LONGEST_VALUE)
        items = np.arange(start, start := start + frame.width).repeat(frame.height)
        counts.append(
            pl.DataFrame({"item": items, "text": cells}).filter(text != "").group_by("item", "text").len("weight")
        )
    values = pl.concat(counts).with_columns(order=text.str.to_lowercase().hash())
    summary = values.group_by("item").agg(
        filled=pl.col("weight").sum(), samples=text.top_k_by(["weight", "order", "text"], SHOWN)
    )
    summary = pl.DataFrame({"item": np.arange(start)}).join(summary, "item", "left", maintain_order="left")
    sample = values.filter(pl.col("order").rank("min").over("item") <= SAMPLE).sort("item", "text")
    return (
        sample.select("item", "weight", text=plain(text)),
        summary.select(pl.col("filled").fill_null(0), pl.col("samples").fill_null([])),
    )
