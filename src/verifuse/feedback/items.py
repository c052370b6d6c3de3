"""Columns or records by name and by number, and what people said about pairs of them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.feedback import PAIR, Feedback
from verifuse.inference.arrays import Floats, Ints
from verifuse.tables.names import locate


@dataclass(frozen=True)
class Said:
    """The pairs that people answered or checked, in order, with `left < right`."""

    left: Ints
    right: Ints
    yes: Floats
    """The check, or else the share of workers who said yes."""
    checked: Ints
    """The places of the checked pairs."""
    feedback: Feedback
    """The feedback on these items alone, under their exact names."""


@dataclass(frozen=True)
class Items:
    frame: pl.DataFrame
    """`source` and `name`; an item's number is its row."""

    def named(self, left: Ints, right: Ints) -> pl.DataFrame:
        return pl.DataFrame(dict(zip(PAIR, (*self.frame[left], *self.frame[right]), strict=True)))

    def numbers(self, sources: pl.Series, names: pl.Series) -> pl.Series:
        """Each named item's number, or null. Case and spacing may differ where that is unambiguous."""
        every = self.frame["source"].unique()
        spelled = every.gather(locate(sources, every))  # first, so that a loose source leaves an exact name exact
        return locate(pl.DataFrame({"source": spelled, "name": names}), self.frame.select("source", "name"))

    def numbered(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The rows of a frame of PAIR whose ends are both items, with their numbers as `one` and `other`."""
        one, other = (self.numbers(pairs[f"{side}_source"], pairs[side]).cast(pl.Int64) for side in ("left", "right"))
        found = pairs.with_columns(one=one, other=other).drop_nulls(["one", "other"])
        return found.with_columns(one=pl.min_horizontal("one", "other"), other=pl.max_horizontal("one", "other"))

    def said(self, feedback: Feedback) -> Said:
        rows = self.numbered(feedback.pairs)
        rows = rows.with_columns(self.named(rows["one"].to_numpy(), rows["other"].to_numpy()))
        check = pl.col("label").filter(pl.col("worker").is_null()).mean()
        by_pair = rows.filter(pl.col("one") != pl.col("other")).group_by("one", "other")
        pairs = by_pair.agg(check=check, share=pl.col("label").mean()).sort("one", "other")
        return Said(
            pairs["one"].to_numpy(),
            pairs["other"].to_numpy(),
            pairs["check"].fill_null(pairs["share"]).to_numpy(),
            np.flatnonzero(pairs["check"].is_not_null()),
            replace(feedback, pairs=rows.drop("one", "other")),
        )


def places(left: Ints, right: Ints, of_left: Ints, of_right: Ints) -> Ints:
    """Where some pairs stand among ordered pairs that include them."""
    return np.searchsorted((left.astype(np.int64) << 32) + right, (of_left.astype(np.int64) << 32) + of_right)
