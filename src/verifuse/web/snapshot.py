"""What the server knows of one round of inference: small enough to hand from one process to another."""

from dataclasses import dataclass

import polars as pl

from verifuse.report import cards, network
from verifuse.report.captions import captioned
from verifuse.report.cards import Card, Row
from verifuse.results import Result
from verifuse.runs.changes import DECISIONS, decisions

MOST_CHANGES = 50
UNITS = {"cells": "cell", "labels": "label", "matches": "pair"}


@dataclass(frozen=True)
class Snapshot:
    taken: float
    """Answers given after this time may be missing from it."""
    command: str
    cards: dict[str, Card]
    expected_errors: float
    errors_before: float
    """Those expected without the stored answers."""
    workers: dict[str, Row]
    """Each has a `flag`: why it should get no more work, or None."""
    unit: str
    changed: int
    """Decisions that the stored answers changed, apart from those that the owner checked."""
    changes: list[tuple[str, str | None, str | None]]
    network: str
    files: list[str]


def take(result: Result, before: Result, checked: pl.DataFrame, taken: float) -> Snapshot:
    tables = {**result.details, **result.tables()}
    name = decisions(tables) or "cells"
    matches = tables.get("matches", tables.get("column_matches"))
    changes = _changes(name, before, result, checked)
    return Snapshot(
        taken=taken,
        command=result.run.command,
        cards=cards.deal(result),
        expected_errors=float(result.expected_errors),
        errors_before=float(before.expected_errors),
        workers=_flagged(tables["workers"]) if "workers" in tables else {},
        unit=UNITS[name],
        changed=changes.height,
        changes=changes.head(MOST_CHANGES).rows(),
        network="" if matches is None else str(network.draw(matches)),
        files=[f"{table}.csv" for table in result.tables() if table != "questions"] + ["report.html"],
    )


def _changes(name: str, before: Result, result: Result, checked: pl.DataFrame) -> pl.DataFrame:
    *on, decision = DECISIONS[name]
    old: pl.DataFrame = getattr(before, name)
    new: pl.DataFrame = getattr(result, name)
    both = new.select(*on, now=decision).join(old.select(*on, before=decision), on=on, nulls_equal=True)
    differing = both.filter(pl.col("now").ne_missing(pl.col("before"))).with_columns(pl.col(on).replace("", None))
    if known := [part for part in on if part in checked.columns]:
        differing = differing.join(checked, on=known, how="anti", nulls_equal=True)
    if "key" in on:
        differing = captioned(differing, result).with_columns(key=pl.coalesce("caption", "key"))
    if decision == "match":
        differing = differing.with_columns(pl.col("before", "now").replace_strict({True: "same", False: "different"}))
    subject = pl.concat_str(on, separator=" · ", ignore_nulls=True)
    return differing.select(subject, "before", "now").sort(pl.nth(0))


def _flagged(workers: pl.DataFrame) -> dict[str, Row]:
    """Of a copying group, the member who has done the most goes on, so the choice does not flip between rounds."""
    ranked = workers.sort("spammer", "answers", "worker", descending=[False, True, False])
    copier = pl.col("group").is_not_null() & ~pl.col("group").is_first_distinct()
    flag = pl.when("spammer").then(pl.lit("spammer")).when(copier).then(pl.lit("copier"))
    rows = (
        ranked.with_columns(flag=flag)
        .fill_nan(None)
        .select(pl.col("^(worker|answers|reliability|group|evidence|flag)$"))
    )
    return {row["worker"]: row for row in rows.iter_rows(named=True)}
