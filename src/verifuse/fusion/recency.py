"""What a time column says about claims: later ones replace earlier ones, and old ones fade."""

import numpy as np
import polars as pl

from verifuse.inference.arrays import Floats, Ints

HALF_LIFE = 365 * 86400
"""A claim a year older than its cell's newest counts half."""
SUPERSEDED = 0.05
"""The weight of a claim made before some source was seen to drop its value."""


def freshness(item: Ints, source: Ints, value: Ints, time: Floats, *, dated: bool) -> Floats:
    """Each row's weight; zero for a claim that its source has replaced. A claim without a time is the oldest."""
    says = value[: len(item)] >= 0
    claims = pl.DataFrame({"item": item, "source": source, "value": value[: len(item)], "time": time}).filter(says)
    claims = claims.with_columns(pl.col("time").fill_nan(-np.inf))
    when, seat = pl.col("time"), ("item", "source")
    claims = claims.with_columns(latest=when.max().over(seat), newest=when.max().over("item"))
    claims = claims.with_columns(current=when == pl.col("latest"))
    dropped = ~pl.col("current").any().over(*seat, "value")
    claims = claims.with_columns(dropped_at=pl.when(dropped).then("latest"))
    stale = (when < pl.col("dropped_at").max().over("item", "value")).fill_null(False)
    age = pl.when(when.is_finite() & dated).then(pl.col("newest") - when).otherwise(0)
    weight = pl.when(stale).then(SUPERSEDED).otherwise(1.0) * (0.5 ** (age / HALF_LIFE)).clip(SUPERSEDED)
    fresh = np.zeros(len(item))
    fresh[says] = claims.select(weight * pl.col("current")).to_series().to_numpy()
    return fresh
