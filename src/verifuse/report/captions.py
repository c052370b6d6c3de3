"""Names for the rows whose keys `merge` made up, since those keys tell a reader nothing."""

import polars as pl

from verifuse.results import Result

SAMPLE = 5000


def naming_column(result: Result) -> str | None:
    """The column with the most different words: a name or a title, as a rule. None where the keys are the user's."""
    if result.run.command != "merge" or result.run.options["key"]:
        return None
    wordy = result.tables()["cells"].head(SAMPLE).filter(pl.col("value").str.contains(r"\p{L}"))
    best = wordy.group_by("column").agg(pl.col("value").n_unique()).top_k(1, by=["value", "column"])
    return next(iter(best["column"]), None)


def captioned(frame: pl.DataFrame, result: Result) -> pl.DataFrame:
    """Add a `caption` for each `key`, which is null where there is no better name."""
    if (column := naming_column(result)) is None:
        return frame.with_columns(caption=pl.lit(None, pl.String))
    captions = result.tables()["cells"].filter(pl.col("column") == column).select("key", caption="value")
    return frame.join(captions, on="key", how="left", maintain_order="left")
