"""A result's decisions as populations to sample, and the sampled ones as questions. See `sampling` for the layout."""

import numpy as np
import polars as pl

from verifuse.evaluation.decisions import Clustering
from verifuse.inference.arrays import Ints


def of_values(decided: pl.DataFrame, subject: str, kind: str) -> pl.DataFrame:
    """From cells or labels."""
    return (
        decided.drop_nulls("value")
        .rename({"value": "decided"})
        .with_columns(subject=pl.lit(subject), kind=pl.lit(kind), non_match=False, size=pl.lit(1, pl.Int64))
    )


def of_matches(matches: pl.DataFrame, subject: str, kind: str) -> pl.DataFrame:
    blocks = matches.with_columns(subject=pl.lit(subject), kind=pl.lit(kind), size=pl.lit(1, pl.Int64))
    return _decided(blocks)


class RecordPairs:
    """The pairs of members within a group, and between two groups that were compared at all.

    Each row counts, as in a measure by known truth, so a pair may be two equal rows of one record.
    A part is a group's members in one source, and a block is all pairs between two parts or within one.
    """

    def __init__(self, groups: Clustering, compared: pl.DataFrame) -> None:
        """`compared` has pairs of members that were kept apart: their numbers `one` and `other`, and `probability`."""
        members = groups.members.with_row_index("member").sort("group", "source", "name", "row")
        self._groups = groups
        self._member = members["member"].to_numpy()
        self._parts = (
            members.with_row_index("start")
            .group_by("group", "source", maintain_order=True)
            .agg(pl.col("start").min().cast(pl.Int64), pl.col("confidence").mean(), count=pl.len().cast(pl.Int64))
        )
        group = groups.members["group"]
        ends = compared.select("probability", a=group[compared["one"]], b=group[compared["other"]])
        apart = ends.filter(pl.col("a") != pl.col("b"))
        by_groups = apart.group_by(group=pl.min_horizontal("a", "b"), group_right=pl.max_horizontal("a", "b"))
        self._neighbours = by_groups.agg(pl.col("probability").max())

    def population(self) -> pl.DataFrame:
        parts = self._parts
        within = parts.join(parts, "group").filter(pl.col("start") <= pl.col("start_right"))
        within = within.with_columns(match=True, probability=pl.min_horizontal("confidence", "confidence_right"))
        between = self._neighbours.join(parts, "group").join(parts, left_on="group_right", right_on="group")
        blocks = pl.concat([within, between.with_columns(match=False)], how="diagonal")
        count = pl.col("count")
        one_part = pl.col("start") == pl.col("start_right")
        blocks = blocks.select(
            "match",
            "probability",
            "start",
            "start_right",
            "count_right",
            subject=self._groups.subject(pl.col("source") == pl.col("source_right")),
            kind=pl.lit("records"),
            size=pl.when(one_part).then(count * (count - 1) // 2).otherwise(count * pl.col("count_right")),
        )
        return _decided(blocks.filter(pl.col("size") > 0).drop_nulls("subject").sort("start", "start_right"))

    def named(self, drawn: pl.DataFrame) -> pl.DataFrame:
        """The drawn blocks with the PAIR at each one's offset."""
        start, start_right, width, offset = (
            drawn[name].to_numpy() for name in ("start", "start_right", "count_right", "offset")
        )
        row, column = np.where(start == start_right, _in_triangle(offset), np.divmod(offset, width))
        return drawn.with_columns(
            self._groups.items.named(self._member[start + row], self._member[start_right + column])
        )


def _decided(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.with_columns(
        decided=pl.when("match").then(pl.lit("yes")).otherwise(pl.lit("no")),
        confidence=pl.when("match").then("probability").otherwise(1 - pl.col("probability")),
        non_match=~pl.col("match"),
    ).drop("match", "probability")


def _in_triangle(offset: Ints) -> tuple[Ints, Ints]:
    """The pair at each place in the list (0, 1), (0, 2), (1, 2), (0, 3), ..."""
    column = ((1 + np.sqrt(1 + 8 * offset)) // 2).astype(int)
    return offset - column * (column - 1) // 2, column
