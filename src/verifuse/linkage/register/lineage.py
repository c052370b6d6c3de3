"""Which of today's groups inherits each key, and the list of the keys that changed."""

import polars as pl

from verifuse.linkage.register.ids import among, as_ids

CHANGES = pl.Schema({"old": pl.String, "new": pl.String, "change": pl.String, "record": pl.String})


def inherit(members: pl.DataFrame) -> pl.DataFrame:
    """The `key` of each `group` that inherits one, from the register's entries for its records.

    A key goes to the group with the most of its records. A group that several keys go to takes the oldest.
    """
    members = members.drop_nulls("old")
    pairs = members.select("group", key="old", mark=pl.col("old").hash())
    pairs = pairs.filter(pairs.select("group", "mark").hash_rows().is_first_distinct())
    is_plain = pairs["group"].is_unique() & pairs["mark"].is_unique()
    disputed = members.filter(among(members["old"], pairs["key"].filter(~is_plain)))
    return pl.concat([pairs.filter(is_plain).drop("mark"), _heirs(disputed)])


def _heirs(members: pl.DataFrame) -> pl.DataFrame:
    """Where a key's records are in several groups, or a group has several keys."""
    heirs = _parts(members, "group").filter("is_largest")
    is_contested = heirs["group"].is_duplicated()
    contested = heirs.filter(is_contested)
    births = members.join(contested, on="old", how="semi").group_by("old").agg(pl.col("born").min())
    # A key that lives comes before one that only returns: other systems still use it.
    order = [pl.col("present") == 0, "born", -pl.col("size").cast(pl.Int64), "old"]
    oldest = contested.join(births, on="old").sort(order, nulls_last=True).unique("group", keep="first")
    return pl.concat([heirs.filter(~is_contested), oldest.drop("born")]).select("group", key="old")


def changes(records: pl.DataFrame, living: pl.Series) -> pl.DataFrame:
    """From each known `record` with its `old` and `new` key, and whether it was `present` in the last run.

    Each line names one of the records that it is about. Records that have left have no new key.
    """
    touched = records.filter(pl.col("old").ne_missing(pl.col("new")))["old"].drop_nulls()
    records = records.filter(pl.col("old").is_in(touched.implode()))
    has_ended = pl.col("old").is_in(touched.filter(~among(touched, living)).implode())
    moved = _parts(records.drop_nulls("new"), "new").filter(pl.col("old") != pl.col("new"))
    change = pl.when(has_ended & pl.col("is_largest")).then(pl.lit("merged")).otherwise(pl.lit("split"))
    retired = records.filter(has_ended, "present").join(moved, on="old", how="anti")
    retired = retired.group_by("old").agg(pl.col("record").min()).with_columns(new=None, change=pl.lit("retired"))
    lines = [part.with_columns(as_ids(part["record"])) for part in (moved.with_columns(change=change), retired)]
    return pl.concat(part.select(CHANGES.names()).cast(CHANGES) for part in lines).sort("old", "new")


def _parts(members: pl.DataFrame, by: str) -> pl.DataFrame:
    """The parts into which each `old` key's records fall. Of equals, the one with the record that the key is named
    after counts as the largest."""
    members = members.with_columns(has_founder=as_ids(members["record"]) == members["old"])
    parts = members.group_by("old", by).agg(
        present=pl.col("present").sum(),
        size=pl.len(),
        has_founder=pl.col("has_founder").any(),
        record=pl.col("record").first(),
    )
    is_split = parts["old"].is_duplicated()
    ranked = parts.filter(is_split).sort("present", "size", "has_founder", "record", descending=[True] * 3 + [False])
    whole = parts.filter(~is_split).with_columns(is_largest=True)
    return pl.concat([whole, ranked.with_columns(is_largest=pl.col("old").is_first_distinct())])
