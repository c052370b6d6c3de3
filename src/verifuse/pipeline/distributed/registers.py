"""Each partition's share of the register, with which it gives and registers keys as one machine does.

Records that had one key are sent to one partition, like those of a component. So are that key's absent records.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from verifuse.cluster import Remote, collected, exchange, spread, zipped
from verifuse.linkage.controls import LinkControls, key_texts
from verifuse.linkage.register.register import RECORDS, Register
from verifuse.pipeline.distributed.pairing import bound_for
from verifuse.pipeline.distributed.shards import Shard


def old_key_hashes(shard: Shard, controls: LinkControls) -> pl.DataFrame:
    """As `components.identifier_hashes`. An old key that the user gives a record today has the same hash there."""
    entries = _entries(shard).drop_nulls("key")
    seed = len(controls.identifiers) - bool(controls.key)
    parts = entries["key"].str.replace_all("|", "\0", literal=True) if len(controls.key) > 1 else entries["key"]
    return entries.select("number", hash=key_texts([parts]).hash(seed))


def present_register(shard: Shard, history: pl.DataFrame, empty: Register) -> Register:
    """The entries of the records that are here."""
    return replace(empty, records=_entries(shard).select(RECORDS.names()), history=history)


def absent_records(absent: Remote[pl.DataFrame] | None, keys: Remote[pl.Series]) -> Remote[pl.DataFrame]:
    """For each partition, the absent records whose keys it has or had. The others are spread evenly by their keys."""
    if absent is None:
        return spread(keys, [RECORDS.to_frame()])
    count = len(keys.futures)
    homes = collected(keys.derive(_hashes)).derive(_homes)
    addressed = zipped(partial(_addressed, count), absent, homes)
    return exchange(spread(keys, range(count)), addressed, bound_for, pl.concat)


def _entries(shard: Shard) -> pl.DataFrame:
    """With each record's `number`."""
    found = [RECORDS.to_frame().with_columns(number=pl.lit(None, pl.Int64))]
    for table, rows in zip(shard.tables, shard.rows, strict=True):
        if "is_known" in rows.columns:
            known = rows.filter(pl.col("is_known"), pl.col("number").is_first_distinct())
            found.append(
                known.select("number", "digest", "key", "born", record="id", row="old_row", source=pl.lit(table.name))
            )
    return pl.concat(found, how="diagonal")


def _hashes(keys: pl.Series) -> pl.Series:
    return keys.drop_nulls().hash().unique().alias("hash")


def _homes(hashes: Sequence[pl.Series]) -> pl.DataFrame:
    homes = (own.to_frame().with_columns(partition=number) for number, own in enumerate(hashes))
    return pl.concat(homes).unique("hash", keep="first")


def _addressed(count: int, absent: pl.DataFrame, homes: pl.DataFrame) -> pl.DataFrame:
    absent = absent.with_columns(hash=pl.col("key").hash())
    homed = absent.join(homes.join(absent, on="hash", how="semi"), on="hash", how="left", maintain_order="left")
    return homed.with_columns(pl.col("partition").fill_null((pl.col("hash") % count).cast(pl.Int32))).drop("hash")
