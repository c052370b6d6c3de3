"""What a time column says about claims: later ones replace earlier ones, and old ones fade.

A source's latest claim on a cell has the weight 2^(-age / half-life), its age counted from the cell's newest claim.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.inference.arrays import Floats, Ints


@dataclass(frozen=True)
class RecencyParameters:
    """Conventions, as docs/fusing.md states them."""

    half_life: float = 365 * 86400
    """In seconds."""
    superseded: float = 0.05
    """The factor on a claim made before some source was seen to drop its value, and the least that age leaves."""


PARAMETERS = RecencyParameters()


def freshness(item: Ints, source: Ints, value: Ints, time: Floats, *, dated: bool) -> Floats:
    """Each row's weight; zero for a claim that its source has replaced. A claim without a time is the oldest."""
    says = value[: len(item)] >= 0
    claims = pl.DataFrame({"item": item, "source": source, "value": value[: len(item)], "time": time}).filter(says)
    when = pl.col("time")
    claims = claims.with_columns(when.fill_nan(-np.inf))
    claims = claims.with_columns(latest=when.max().over("item", "source"), newest=when.max().over("item"))
    claims = claims.with_columns(current=when == pl.col("latest"))
    is_dropped = ~pl.col("current").any().over("item", "source", "value")
    claims = claims.with_columns(dropped_at=pl.when(is_dropped).then("latest"))
    is_stale = (when < pl.col("dropped_at").max().over("item", "value")).fill_null(False)
    age = pl.when(when.is_finite() & dated).then(pl.col("newest") - when).otherwise(0)
    faded = (0.5 ** (age / PARAMETERS.half_life)).clip(PARAMETERS.superseded)
    weight = pl.when(is_stale).then(PARAMETERS.superseded).otherwise(1.0) * faded
    fresh = np.zeros(len(item))
    fresh[says] = claims.select(weight * pl.col("current")).to_series().to_numpy()
    return fresh
