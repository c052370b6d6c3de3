"""Judging groups of records by their pairs, in time linear in the members."""

from collections.abc import Iterator

import polars as pl

from verifuse.evaluation.decisions import Clustering
from verifuse.evaluation.scores import Evaluation, Score, exact_pair_scores


def judge_groups(groups: Clustering, entity: pl.Series) -> Evaluation:
    """`entity` is equal for the members that belong together, and null where the truth is silent."""
    known = groups.members.with_columns(entity=entity).with_row_index("member").drop_nulls("entity")
    mistakes = [_strays(groups, known, "group", "entity", "yes"), _strays(groups, known, "entity", "group", "no")]
    return Evaluation.of(_scores(groups, known), mistakes)


def _scores(groups: Clustering, known: pl.DataFrame) -> Iterator[Score]:
    found, true, both = (_pairs(groups, known, by) for by in (["group"], ["entity"], ["group", "entity"]))
    for subject in sorted(found, reverse=True):
        hits = both[subject]
        if judged := found[subject] + true[subject] - hits:
            yield from exact_pair_scores(subject, hits, found[subject] - hits, true[subject] - hits, judged)


def _pairs(groups: Clustering, known: pl.DataFrame, by: list[str]) -> dict[str, int]:
    """For each subject, the pairs of members that are equal in these columns."""
    size = pl.col("len").cast(pl.Int64)
    every, within = (
        known.group_by(columns).len().select((size * (size - 1) // 2).sum()).item() for columns in (by, [*by, "source"])
    )
    counts = pl.DataFrame({"same_source": [False, True], "pairs": [every - within, within]})
    by_subject = counts.with_columns(subject=groups.subject(pl.col("same_source"))).drop_nulls().group_by("subject")
    return dict(by_subject.agg(pl.col("pairs").sum()).rows())


def _strays(groups: Clustering, known: pl.DataFrame, whole: str, part: str, decided: str) -> pl.DataFrame:
    """Where a `whole` falls into several parts: one pair between its largest part and each other one."""
    parts = known.group_by(whole, part).agg(pl.col("member").min(), pl.len()).sort("len", "member", descending=True)
    pairs = parts.with_columns(largest=pl.col("member").first().over(whole))
    pairs = pairs.filter(pl.col("member") != pl.col("largest"))
    one = pairs["largest"].to_numpy()
    other = pairs["member"].to_numpy()
    confidence = groups.members["confidence"]
    return (
        groups.items.named(one, other)
        .with_columns(
            subject=groups.subject(pl.col("left_source") == pl.col("right_source")),
            decided=pl.lit(decided),
            truth=pl.lit("no" if decided == "yes" else "yes"),
            confidence=pl.min_horizontal(confidence[one], confidence[other]),
        )
        .drop_nulls("subject")
    )
