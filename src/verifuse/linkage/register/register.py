"""What an output folder remembers: each record's id and key, and every change of a key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from verifuse.linkage.register import lineage
from verifuse.linkage.register.ids import identities
from verifuse.tables import Table

RECORDS = pl.Schema(
    {
        "source": pl.String,
        "record": pl.String,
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

    def used_keys(self) -> pl.Series:
        return pl.concat([self.records["key"], self.history["old"]]).drop_nulls()

    def after(self, today: pl.DataFrame, tables: Sequence[Table], source_names: Mapping[str, str], run: int) -> Self:
        """With today's `source`, `record`, `digest`, `key` and `row`. `tables` are the last run's input."""
        if self.records.is_empty():
            first = today.with_columns(born=run, identity=None).select(RECORDS.names()).cast(RECORDS)
            return replace(self, records=first, run=run)
        known = self.records.select("record", old="key", present=pl.col("row").is_not_null())
        known = known.join(today.select("record", new="key"), on="record", how="left", maintain_order="left")
        changes = lineage.changes(known, today["key"])
        births = self.records.group_by("key").agg(pl.col("born").min())
        today = today.join(births, on="key", how="left", maintain_order="left")
        today = today.with_columns(pl.col("born").fill_null(run), identity=None)

        absent = _departed(self.records.join(today, on="record", how="anti", maintain_order="left"), tables)
        merged = changes.filter(change="merged")
        absent = absent.with_columns(
            source=pl.col("source").replace(source_names),
            key=pl.col("key").replace(merged["old"], merged["new"]),
            born=pl.when(~pl.col("key").is_in(merged["old"].implode())).then("born"),
        )
        records = pl.concat(part.select(RECORDS.names()).cast(RECORDS) for part in (today, absent))
        history = pl.concat([self.history, changes.with_columns(run=run).select(HISTORY.names()).cast(HISTORY)])
        return replace(self, records=records, history=history, run=run, source_names=source_names)


def _departed(absent: pl.DataFrame, tables: Sequence[Table]) -> pl.DataFrame:
    """Those that have just left lose their `row`, and get an `identity`."""
    parts = [absent.filter(pl.col("row").is_null())]
    for table in tables:
        own = absent.filter(source=table.name).drop_nulls("row")
        if own.height:
            parts.append(own.with_columns(identities(table.frame, own["row"].to_numpy()), row=pl.lit(None, pl.UInt32)))
    return pl.concat(parts)
