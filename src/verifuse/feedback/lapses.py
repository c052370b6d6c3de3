"""The answers and checks that apply no longer. None is dropped without a row in `lapsed.csv`."""

from collections.abc import Iterable

import polars as pl

from verifuse.feedback.reading import NONE, PAIR, Feedback
from verifuse.tables import PLACE_SCHEMA

NO_CELL = "the input has no such cell"
NO_ITEM = "the input has no such column or record"
NO_RECORD = "the input has no such record"
OVERRULED = "its row was merged into one with another check"

SUBJECT = ("key", "column", "value", *PAIR, "label")
SCHEMA = pl.Schema([*((name, pl.String) for name in (*SUBJECT, "worker", "reason")), *PLACE_SCHEMA.items()])


def listing(rows: pl.DataFrame, reason: str) -> pl.DataFrame:
    """Rows with some of the columns of `SCHEMA`, under all of them."""
    return pl.concat([SCHEMA.to_frame(), rows.with_columns(reason=pl.lit(reason))], how="diagonal")


def lapsed(feedback: Feedback, entries: pl.Series, reason: str) -> pl.DataFrame:
    """These entries, as they would stand in an answers file, with the places where they do."""
    if entries.is_empty():
        return SCHEMA.to_frame()
    cells = feedback.cells.with_columns(pl.col("value").fill_null(NONE))
    pairs = feedback.pairs.with_columns(label=pl.when("label").then(pl.lit("yes")).otherwise(pl.lit("no")))
    rows = pl.concat([cells, pairs], how="diagonal").filter(pl.col("entry").is_in(entries.implode())).sort("entry")
    places = pl.concat(table.places for table in feedback.tables)[rows["entry"]]
    return listing(rows.drop("entry").hstack(places), reason)


def unused_pairs(feedback: Feedback, *used: Feedback) -> pl.DataFrame:
    """The answers about pairs that no stage has `used`."""
    entries = feedback.pairs["entry"]
    heard = pl.concat(each.pairs["entry"] for each in used)
    return lapsed(feedback, entries.filter(~entries.is_in(heard.implode())), NO_ITEM)


def together(listings: Iterable[pl.DataFrame | None]) -> pl.DataFrame | None:
    """For a result's `lapsed`."""
    found = [rows for rows in listings if rows is not None and rows.height]
    return pl.concat(found) if found else None
