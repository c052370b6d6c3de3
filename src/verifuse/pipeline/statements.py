"""Finding the cell that each check and answer is about."""

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.fusion.claims import Claims
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.options import Resolve
from verifuse.fusion.rows import Layout
from verifuse.inference.partitions import Partitions
from verifuse.runs.stored import REVIEW
from verifuse.tables import NOTE_SCHEMA


def about_columns(feedback: Feedback, layout: Layout, resolve: Resolve) -> pl.DataFrame:
    """What people said about the columns that are decided: `key`, `column` (a number), `worker`, `entry`, `text`."""
    decided = {name: number for number, name in enumerate(layout.columns) if name not in layout.key}
    numbers = {}
    for name in feedback.cells["column"].unique():
        try:
            numbers[name] = decided.get(resolve(name))
        except VerifuseError:
            numbers[name] = None  # listed with the other cells that the input lacks
    column = pl.col("column").replace_strict(numbers, default=None, return_dtype=pl.Int64)
    return feedback.cells.select("key", column, "worker", "entry", text="value").drop_nulls("column")


def unheard(feedback: Feedback, claims: Partitions[Claims], encoding: Encoding) -> pl.DataFrame:
    """Notes on what was said about no cell of the input. Refuses checks that conflict, or that all miss."""
    for first, second in (pair for pairs in claims.gather(_conflicts) for pair in pairs):
        raise VerifuseError(
            f"{feedback.where(first)} and {feedback.where(second)} check one cell with different values. Keep one."
        )
    missed = feedback.cells.filter(~pl.col("entry").is_in(encoding.heard.implode()))
    from_files = any(table.origin != REVIEW for table in feedback.tables)
    if missed.height and encoding.heard.is_empty() and from_files:
        raise VerifuseError(
            f"{feedback.where(missed['entry'][0])}: the input has no key {missed['key'][0]!r} with a column "
            f"{missed['column'][0]!r}, nor any other of the cells named there. Write them as cells.csv does."
        )
    notes = [(feedback.where(entry), None, None, "the input has no such cell") for entry in missed["entry"]]
    return pl.DataFrame(notes, NOTE_SCHEMA, orient="row")


def _conflicts(claims: Claims) -> list[list[int]]:
    """For each cell that is checked with different values, the entries of two such checks."""
    checks = pl.concat(column.said for column in claims.columns).filter(pl.col("worker").is_null())
    different = checks.sort("entry").unique(["column", "item", "value"], keep="first", maintain_order=True)
    entries = different.group_by("column", "item", maintain_order=True).agg(pl.col("entry").head(2))["entry"]
    return entries.filter(entries.list.len() > 1).to_list()
