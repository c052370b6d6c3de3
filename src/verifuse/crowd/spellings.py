"""Which spellings are one label: `Cat` and `cat` are, unless the workers agree on which of them each task takes."""

import polars as pl

from verifuse.trust.partitions import Partitions

FEWEST_MEETINGS = 20
AGREEMENT = 0.5
"""Spellings stay apart from this Cohen's kappa on, as `a` and `A` do where people read letters."""


def spellings(parts: Partitions[pl.DataFrame]) -> pl.DataFrame:
    """Each written `label`, the spelling `meant` by it, and the `answers` that use it."""
    counts = pl.concat(parts.gather(_count)).group_by("label").sum().with_columns(folded=_folded())
    if counts["folded"].is_unique().all():
        return counts.select("label", "answers", meant="label")
    share = pl.col("answers") / pl.col("answers").sum()
    chance = counts.group_by("folded").agg(chance=(share**2).sum())
    meetings = pl.concat(parts.gather(_meetings)).group_by("folded").sum().join(chance, on="folded")
    kappa = (pl.col("alike") / pl.col("met") - pl.col("chance")) / (1 - pl.col("chance"))
    apart = meetings.filter(pl.col("met") >= FEWEST_MEETINGS, kappa >= AGREEMENT)["folded"]
    commonest = pl.col("label").sort_by("answers", "label", descending=[True, False]).first().over("folded")
    return counts.select(
        "label", "answers", meant=pl.when(pl.col("folded").is_in(apart.implode())).then("label").otherwise(commonest)
    )


def _folded() -> pl.Expr:
    """Without case, doubled spaces, or the `.0` that a whole number gets from a column with blanks."""
    plain = pl.col("label").str.to_lowercase().str.replace_all(r"\s+", " ")
    return plain.str.replace(r"^(-?\d+)[.,]0$", "$1")


def _count(part: pl.DataFrame) -> pl.DataFrame:
    return part.drop_nulls("label").group_by("label").agg(answers=pl.len().cast(pl.Int64))


def _meetings(part: pl.DataFrame) -> pl.DataFrame:
    """For each folded label, the pairs of answers that give it to one task, and those that spell it alike."""
    counts = part.drop_nulls().group_by("task", "label").agg(n=pl.len().cast(pl.Int64)).with_columns(folded=_folded())
    n = pl.col("n")
    per_task = counts.group_by("task", "folded").agg(met=n.sum() * (n.sum() - 1) // 2, alike=(n * (n - 1) // 2).sum())
    return per_task.drop("task").group_by("folded").sum()
