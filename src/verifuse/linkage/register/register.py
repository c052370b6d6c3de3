"""What an output folder remembers: each record's id and key, and every change of a key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from verifuse.linkage.register import lineage
from verifuse.linkage.register.ids import among, as_numbers, identities
from verifuse.tables import Table

RECORDS = pl.Schema(
    {
        "source": pl.String,
        "record": pl.UInt64,
        "digest": pl.UInt64,
        "key": pl.String,
        "born": pl.UInt32,
        "row": pl.UInt32,
        "identity": pl.UInt64,
    }
)
HISTORY = pl.Schema([("run", pl.UInt32), *lineage.CHANGES.items()])


@dataclass(frozen=True)
class Register:
    records: pl.DataFrame = field(default_factory=RECORDS.to_frame)
    """Every record that the folder has seen, with its `key` and the run in which that was `born`. `row` is its place
    in the last input, from 0. One that has left has none. Of its text only digests remain, by which it may return."""
    history: pl.DataFrame = field(default_factory=HISTORY.to_frame)
    run: int = 0
    """The number of the last run."""
    source_names: Mapping[str, str] = field(default_factory=dict)
    """The latest name of each source that has had another."""
    version_1_keys: pl.DataFrame = field(default_factory=lambda: RECORDS.to_frame().select("record", "key"))
    """Each `record`'s `key` as version 1 inferred it. Its `records.csv` does not show what a user has changed."""

    def used_keys(self) -> pl.Series:
        return pl.concat([self.records["key"], self.history["old"]]).drop_nulls()

    def entries(self, ids: pl.Series) -> pl.DataFrame:
        """For each id, its `record` as a number, its `old` key, the run in which that was `born`, and whether it was
        `present` in the last run. All but the first are null for an id that is new."""
        known = self.records.select("record", "born", old="key", present=pl.col("row").is_not_null())
        return as_numbers(ids).to_frame("record").join(known, on="record", how="left", maintain_order="left")

    def after(self, today: pl.DataFrame, tables: Sequence[Table], source_names: Mapping[str, str], run: int) -> Self:
        """With today's `source`, `record`, `digest`, `key` and `row`. `tables` are the last run's input."""
        if self.records.is_empty():
            first = today.with_columns(as_numbers(today["record"]), born=run, identity=None)
            return replace(self, records=first.select(RECORDS.names()).cast(RECORDS), run=run)
        today = today.with_columns(self.entries(today["record"]))
        absent = self.records.join(today, on="record", how="anti", maintain_order="left")
        stayed = today.drop_nulls("present").select("record", "old", "present", new="key")
        left = absent.select("record", old="key", present=pl.col("row").is_not_null(), new=pl.lit(None, pl.String))
        changes = lineage.changes(pl.concat([stayed, left]), today["key"])

        merged = changes.filter(change="merged")
        absent = _departed(absent, tables).with_columns(
            source=pl.col("source").replace(source_names),
            key=pl.col("key").replace(merged["old"], merged["new"]),
            born=pl.when(~pl.col("key").is_in(merged["old"].implode())).then("born"),
        )
        today = today.with_columns(born=self._births(today).fill_null(run), identity=None)
        records = pl.concat(part.select(RECORDS.names()).cast(RECORDS) for part in (today, absent))
        history = pl.concat([self.history, changes.with_columns(run=run).select(HISTORY.names()).cast(HISTORY)])
        return replace(self, records=records, history=history, run=run, source_names=source_names)

    def _births(self, today: pl.DataFrame) -> pl.Series:
        """The run in which each record's key was born, or null. Only the keys that are new to a record are sought."""
        born = today.select(pl.when(pl.col("old") == pl.col("key")).then("born")).to_series()
        sought = today.select("key").with_row_index("place").filter(born.is_null())
        births = self.records.filter(among(self.records["key"], sought["key"])).group_by("key").agg(pl.min("born"))
        found = sought.join(births, on="key")
        return born.scatter(found["place"], found["born"])


def _departed(absent: pl.DataFrame, tables: Sequence[Table]) -> pl.DataFrame:
    """Those that have just left lose their `row`, and get an `identity` from the table that had them."""
    parts = [absent.filter(pl.col("row").is_null() | ~pl.col("source").is_in([table.name for table in tables]))]
    for table in tables:
        own = absent.filter(source=table.name).drop_nulls("row")
        if own.height:
            parts.append(own.with_columns(identities(table.frame, own["row"].to_numpy())))
    return pl.concat(parts).with_columns(row=pl.lit(None, pl.UInt32))
