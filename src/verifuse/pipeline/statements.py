"""Checks and answers, in the terms of fusion."""

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback, cells, lapses
from verifuse.fusion.claims import Claims
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.options import Resolve
from verifuse.fusion.rows import Layout
from verifuse.inference.partitions import Partitions


def about_columns(feedback: Feedback, layout: Layout, resolve: Resolve) -> pl.DataFrame:
    """What people said about the columns that are decided: `key`, `column` (a number), `worker`, `entry`, `text`."""
    decided = {name: number for number, name in enumerate(layout.columns) if name not in layout.key}
    return cells.by_column(feedback, decided, resolve)


def unheard(feedback: Feedback, claims: Partitions[Claims], encoding: Encoding) -> pl.DataFrame | None:
    """What was said about no cell of the input. Refuses checks that conflict."""
    for first, second in (pair for pairs in claims.gather(_conflicts) for pair in pairs):
        raise VerifuseError(
            f"{feedback.where(first)} and {feedback.where(second)} check one cell with different values. Keep one."
        )
    return lapses.together([cells.unused_cells(feedback, encoding.heard)])


def _conflicts(claims: Claims) -> list[list[int]]:
    """For each cell that is checked with different values, the entries of two such checks."""
    checks = pl.concat(column.said for column in claims.columns).filter(pl.col("worker").is_null())
    different = checks.sort("entry").unique(["column", "item", "value"], keep="first", maintain_order=True)
    entries = different.group_by("column", "item", maintain_order=True).agg(pl.col("entry").head(2))["entry"]
    return entries.filter(entries.list.len() > 1).to_list()
