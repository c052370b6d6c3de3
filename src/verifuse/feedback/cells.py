"""Finding the cell that each check and answer is about, also after its row has got another key."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import lapses
from verifuse.feedback.reading import Feedback


def by_column(feedback: Feedback, numbers: Mapping[str, int], resolve: Callable[[str], str]) -> pl.DataFrame:
    """What people said about the numbered columns: `key`, `column` (a number), `worker`, `entry`, `text`."""
    meant = {}
    for name in feedback.cells["column"].unique():
        try:
            meant[name] = numbers.get(resolve(name))
        except VerifuseError:
            meant[name] = None  # listed with the other cells that the input lacks
    column = pl.col("column").replace_strict(meant, default=None, return_dtype=pl.Int64)
    return feedback.cells.select("key", column, "worker", "entry", text="value").drop_nulls("column")


def unused_cells(feedback: Feedback, used: pl.Series) -> pl.DataFrame:
    """The entries about cells that were not `used`. If none was, they are probably miswritten, and are refused."""
    missed = feedback.cells.filter(~pl.col("entry").is_in(used.implode()))
    if missed.height and used.is_empty() and not feedback.may_lapse:
        raise VerifuseError(
            f"{feedback.where(missed['entry'][0])}: the input has no key {missed['key'][0]!r} with a column "
            f"{missed['column'][0]!r}, nor any other of the cells named there. Write them as cells.csv does."
        )
    return lapses.lapsed(feedback, missed["entry"], lapses.NO_CELL)


def rekeyed(feedback: Feedback, keys: Mapping[str, str]) -> tuple[Feedback, pl.DataFrame]:
    """The feedback under these new keys, and the checks that lapse by that.

    Where two checked rows have become one, the check of the key that lives on holds, or else the later one.
    """
    cells = feedback.cells.with_columns(written="key", key=pl.col("key").replace(keys))
    checks = cells.filter(pl.col("worker").is_null()).sort(pl.col("key") == pl.col("written"), "entry")
    overruled = [pl.col(name).ne_missing(pl.col(name).last().over("key", "column")) for name in ("written", "value")]
    entries = checks.filter(overruled)["entry"]
    kept = cells.filter(~pl.col("entry").is_in(entries.implode())).drop("written")
    return replace(feedback, cells=kept), lapses.lapsed(feedback, entries, lapses.OVERRULED)
