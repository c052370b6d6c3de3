"""Keys are compared as text. So where the sources spell the dates of a key differently, all are written in ISO 8601."""

from collections import Counter

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.inference.arrays import Bools
from verifuse.inference.encoding import encode
from verifuse.values.kinds.base import TextSample
from verifuse.values.kinds.dates import DateKind
from verifuse.values.parsing import parse

ISO_DAY = "^[0-9]{4}-[0-9]{2}-[0-9]{2}"
PROBED = 200
"""So many cells tell whether a key holds dates."""
SAMPLED = 1000
"""So many distinct dates of a writer show its spelling."""


def holds_dates(cells: pl.Series, kind: str | None) -> bool:
    """`kind` is what the user states, if anything."""
    if kind is not None:
        return kind.partition(":")[0] == DateKind.name
    some = cells.gather_every(len(cells) // PROBED + 1).drop_nulls().str.strip_chars()
    return DateKind.fits(TextSample(Counter(some)))


def sample_dates(writers: pl.Series, cells: pl.Series) -> pl.DataFrame:
    """Some of each `writer`'s distinct `text`s, whatever the order of the rows."""
    distinct = pl.DataFrame({"writer": writers, "text": cells.str.strip_chars()}).drop_nulls().unique()
    return distinct.filter(pl.col("text").hash().rank("ordinal").over("writer") <= SAMPLED)


def day_first_by_writer(sample: pl.DataFrame, column: str, kind: str | None) -> dict[str, bool]:
    """Whether each writer puts the day before the month. Empty if all dates have one spelling, and can stay."""
    writers, writer = encode(sample["writer"])
    dates = parse(sample["text"], kind or DateKind.name).meanings(writer)
    orders = dates.conventions.orders
    is_whole = in_iso(sample["text"], orders.european[writer]).str.contains(ISO_DAY).to_numpy()
    if not (dates.awkward[is_whole].any() or orders.mixed):
        return {}
    for name in writers.filter(orders.guessed[:-1]):
        example = sample.filter(writer=name)["text"].min()
        raise VerifuseError(
            f"The dates of the key {column!r} are spelled in several ways, and those of {name}, such as {example!r}, "
            f"may have the day or the month first. Add --kind '{column}=date:day-first' or "
            f"'{column}=date:month-first'; or '{column}=exact' to compare them as written."
        )
    return dict(zip(writers, orders.european.tolist(), strict=False))


def in_iso(cells: pl.Series, day_first: bool | Bools) -> pl.Series:
    """Cells that are no whole date stay as they are.

    >>> in_iso(pl.Series(["3/2/2024", "3 Feb 2024 2:05 PM", "soon", None]), day_first=True).to_list()
    ['2024-02-03', '2024-02-03 14:05', 'soon', None]
    """
    texts, codes = encode(cells.str.strip_chars())
    readings = pl.concat([DateKind().in_iso(texts, european=each) for each in (False, True)])
    return readings.extend_constant(None, 1)[np.where(codes < 0, -1, codes + len(texts) * day_first)].alias(cells.name)
