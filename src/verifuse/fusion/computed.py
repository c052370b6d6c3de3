"""Values that no source gave, but that a policy asks for. Each function gives cells: `item`, `text`, `confidence`."""

import polars as pl

from verifuse.values import Meanings
from verifuse.values.kinds.lists import list_items
from verifuse.values.kinds.numbers import NumberKind
from verifuse.values.kinds.text import TextKind

MEAN_DIGITS = 8
"""The significant digits of a mean, unless its whole part is longer."""
NEAR = 0.01
"""A mean is as sure as the claims within this share of it."""


def means(claims: pl.DataFrame, meanings: Meanings) -> pl.DataFrame:
    """Each source counts once, by its `weight`. A cell's amounts are in one unit."""
    claims = claims.drop_nulls("amount").unique(["item", "source", "value"])
    claims = claims.with_columns(pl.col("weight") / pl.len().over("item", "source"))
    exact = (pl.col("amount") * pl.col("weight")).sum() / pl.col("weight").sum()
    mean = pl.when(exact.abs() < 10**MEAN_DIGITS).then(exact.round_sig_figs(MEAN_DIGITS)).otherwise(exact.round())
    values = claims.with_columns(mean=mean.over("item")).unique(["item", "value"])
    is_near = (pl.col("amount") - pl.col("mean")).abs() <= pl.col("mean").abs() * NEAR
    cells = values.group_by("item").agg(
        pl.col("mean").first(), pl.col("unit").drop_nulls().first(), confidence=pl.col("chance").filter(is_near).sum()
    )
    kind = meanings.profile.parser
    assert isinstance(kind, NumberKind)
    return cells.with_columns(text=kind.written(pl.col("mean"), pl.col("unit"), meanings.conventions.orders.output))


def unions(claims: pl.DataFrame, meanings: Meanings) -> pl.DataFrame:
    """A union holds the truth if any of its lists does."""
    are_people = meanings.kind == "people"
    parts = list_items(meanings.spellings, commas=not are_people)
    cores = (meanings.profile.parser if are_people else TextKind()).parse(parts["item"])["core"]
    parts = parts.select(core=cores, part="item", spelling=pl.col("row").cast(claims["spelling"].dtype))
    members = claims.join(parts, on="spelling").group_by("item", "core").agg(pl.col("part").mode().min())
    texts = members.sort("item", "core").group_by("item").agg(text=pl.col("part").str.join("; "))
    return texts.join(claims.unique(["item", "value"]).group_by("item").agg(confidence=pl.col("chance").sum()), "item")
