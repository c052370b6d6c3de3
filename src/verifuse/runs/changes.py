"""What a run decided differently from the one before it."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from verifuse.feedback import PAIR
from verifuse.tables.writing import unguard

# For each table of decisions: the columns that say what was decided on, then the one with the decision.
DECISIONS = {"cells": ("key", "column", "value"), "labels": ("task", "label"), "matches": (*PAIR, "match")}


def decisions(tables: Mapping[str, pl.DataFrame]) -> str | None:
    """The name of a result's table of decisions."""
    return next((name for name in DECISIONS if name in tables), None)


def changed(name: str, before: Path, after: pl.DataFrame) -> pl.DataFrame:
    """The decisions that differ from those in an earlier CSV file of ours. One that is new or gone has a blank side."""
    *subject, decision = columns = DECISIONS[name]
    earlier = pl.read_csv(before, columns=columns, infer_schema=False, glob=False)
    old = pl.DataFrame([unguard(column) for column in earlier]).rename({decision: "before"})
    new = after.select(pl.col(columns).cast(pl.String)).rename({decision: "after"})
    if old.select(subject).equals(new.select(subject)):
        both = old.with_columns(new["after"])
    else:
        old_marks = old.hash_rows()
        new_marks = new.hash_rows()
        gone = old.filter(~old_marks.is_in(new_marks.implode()))
        come = new.filter(~new_marks.is_in(old_marks.implode()))
        both = gone.join(come, on=subject, how="full", coalesce=True, nulls_equal=True)
    return both.filter(pl.col("before").ne_missing(pl.col("after"))).select(*subject, "before", "after").sort(subject)
