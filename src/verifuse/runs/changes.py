"""What a run decided differently from the one before it."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from verifuse.tables import PAIR
from verifuse.tables.writing import unguard

# For each table of decisions: the columns that say what was decided on, then the one with the decision.
DECISIONS = {"cells": ("key", "column", "value"), "labels": ("task", "label"), "matches": (*PAIR, "match")}


def decisions(tables: Mapping[str, pl.DataFrame]) -> str | None:
    """The name of a result's table of decisions."""
    return next((name for name in DECISIONS if name in tables), None)


def changed(name: str, before: Path, after: Path) -> pl.DataFrame:
    """The decisions that differ between two CSV files of ours. One that is new or gone has a blank side."""
    *subject, decision = DECISIONS[name]
    old, new = (
        pl.scan_csv(path, infer_schema=False, glob=False).select(*subject, pl.col(decision).alias(side))
        for path, side in ((before, "before"), (after, "after"))
    )
    both = old.join(new, on=subject, how="full", coalesce=True, nulls_equal=True)
    differ = both.filter(pl.col("before").ne_missing(pl.col("after"))).sort(subject).collect()
    return pl.DataFrame([unguard(column) for column in differ])
