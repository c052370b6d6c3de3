"""Finding today's records in the register on a cluster. The workers read the stored run; the client sees sketches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import polars as pl

from verifuse.cluster import Remote, collected, concatenated, exchange, spread, zipped
from verifuse.linkage.register.ids import among, as_ids, digests_of, identities
from verifuse.linkage.register.register import RECORDS
from verifuse.linkage.register.renames import Sketches, former_names, renamed, renamed_sources, sketches
from verifuse.linkage.register.sources import RecordChanges
from verifuse.pipeline.distributed.pairing import pair_records
from verifuse.pipeline.distributed.shards import Shard, Shards
from verifuse.pipeline.register import own_id_headers
from verifuse.runs.register import EarlierMerge, RegisterPart, read_part
from verifuse.tables import Table


@dataclass(frozen=True)
class FollowedShards:
    shards: Shards
    """Their rows have the register's `id`, and its `key`, `born` and `old_row` where a record `is_known`."""
    absent: Remote[pl.DataFrame]
    """The register's entries for the records that are not there today."""
    history: Remote[pl.DataFrame]
    """One partition, with all earlier changes of keys."""
    changes: RecordChanges


def follow(shards: Shards, earlier: EarlierMerge, own_ids: Sequence[str]) -> FollowedShards:
    assert earlier.stored is not None
    parts = spread(shards.parts, earlier.stored.partitions()).derive(partial(read_part, earlier.stored))
    blanks = shards.parts.gather(_blank_tables)[0]
    before = _joined(parts.gather(_stored_sketches))
    today = _joined(shards.parts.gather(_todays_sketches))
    names = renamed_sources(before, today)
    before = {names.get(name, name): columns for name, columns in before.items()}
    headers = own_id_headers(blanks, own_ids)

    entries = []
    absent = [parts.derive(_of_other_sources, names, list(today))]
    for number, (name, columns) in enumerate(today.items()):
        new_headers = renamed(before.get(name, {}), columns)
        kept = {new_headers.get(header, header): header for header in before.get(name, {})}
        common = {header: kept[header] for header in columns if header in kept}
        old = parts.derive(_old_records, names, name, common)
        new = shards.parts.derive(_new_records, number, list(common))
        paired, unpaired = pair_records(concatenated([old, new]), list(common), headers.get(name))
        entries.append(paired)
        absent.append(unpaired)

    spans = spread(parts, list(pairwise(shards.starts.tolist())))
    known = exchange(spans, concatenated(entries), _within, _with_entries, shards.parts)
    taken = exchange(known.derive(_fresh_ids), parts, _taken, pl.concat)
    added, edited = map(sum, zip(*known.gather(_added_and_edited), strict=True))
    gone = concatenated(absent)
    source_names = former_names(earlier.register.source_names, names, today)
    changes = RecordChanges(source_names, names, edited, added, sum(gone.gather(_just_left)))
    history = collected(parts.derive(_history)).derive(_in_order)
    followed = zipped(partial(_with_ids, earlier.run), known, taken)
    return FollowedShards(replace(shards, parts=followed), gone, history, changes)


def _blank_tables(shard: Shard) -> list[Table]:
    return [replace(table, frame=table.frame.clear(), places=table.places.clear()) for table in shard.tables]


def _stored_sketches(part: RegisterPart) -> dict[str, Sketches]:
    return {table.name: sketches(table.frame) for table in part.tables}


def _todays_sketches(shard: Shard) -> dict[str, Sketches]:
    return {table.name: sketches(table.frame) for table in shard.tables}


def _joined(parts: Sequence[Mapping[str, Sketches]]) -> dict[str, Sketches]:
    return {
        name: {header: set().union(*(part[name][header] for part in parts)) for header in columns}
        for name, columns in parts[0].items()
    }


def _of_other_sources(part: RegisterPart, names: Mapping[str, str], today: Sequence[str]) -> pl.DataFrame:
    records = part.register.records.with_columns(pl.col("source").replace(names))
    return records.filter(~pl.col("source").is_in(today))


def _old_records(part: RegisterPart, names: Mapping[str, str], name: str, common: Mapping[str, str]) -> pl.DataFrame:
    """`common` has the former header of each column that both versions have."""
    records = part.register.records.with_columns(pl.col("source").replace(names)).filter(source=name)
    table = next((table for table in part.tables if names.get(table.name, table.name) == name), None)
    if table is None:
        return _records(records, pl.DataFrame())
    present = records["row"].is_not_null().arg_true()
    identity = records["identity"].scatter(present, identities(table.frame, records["row"][present].to_numpy()))
    cells = pl.DataFrame({header: table.frame[former] for header, former in common.items()})
    return _records(records.with_columns(identity), cells[records["row"]] if common else cells)


def _new_records(shard: Shard, source: int, common: Sequence[str]) -> pl.DataFrame:
    own = shard.sources()[source]
    records = shard.rows[source][own.first_row].select("digest", "number", identities(own.table.frame, own.first_row))
    return _records(records, own.cells().select(common))


def _records(known: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    """In the layout of `pairing`."""
    every = pl.concat([RECORDS.to_frame().with_columns(number=pl.lit(None, pl.Int64)), known], how="diagonal")
    return every.with_columns(cells.to_struct("cells")) if cells.width else every


def _within(entries: pl.DataFrame, span: tuple[int, int]) -> pl.DataFrame:
    return entries.filter(pl.col("number").is_between(*span, closed="left"))


def _with_entries(parts: Sequence[pl.DataFrame], shard: Shard) -> Shard:
    entries = pl.concat(parts).select("number", "record", "key", "born", old_row="row", old_digest="digest")
    return replace(
        shard, rows=[rows.join(entries, on="number", how="left", maintain_order="left") for rows in shard.rows]
    )


def _fresh_ids(shard: Shard) -> pl.Series:
    return pl.concat(shard.rows).filter(pl.col("record").is_null())["id"]


def _taken(part: RegisterPart, ids: pl.Series) -> pl.Series:
    return ids.filter(among(ids, part.register.records["record"]))


def _added_and_edited(shard: Shard) -> tuple[int, int]:
    records = pl.concat(shard.rows).unique("number")
    return records["record"].null_count(), int((records["digest"] != records["old_digest"]).sum())


def _with_ids(run: int, shard: Shard, taken: pl.Series) -> Shard:
    """A new record whose id is taken, by one that has since been edited, is hashed again with the run's number."""
    free = digests_of(as_ids(taken) + f" {run}")
    named = pl.coalesce("record", pl.col("id").replace(dict(zip(taken, free, strict=True))))
    return replace(
        shard,
        rows=[
            rows.with_columns(id=named, is_known=pl.col("record").is_not_null()).drop("record", "old_digest")
            for rows in shard.rows
        ],
    )


def _just_left(absent: pl.DataFrame) -> int:
    return absent["row"].count()


def _history(part: RegisterPart) -> pl.DataFrame:
    return part.register.history


def _in_order(histories: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(histories).sort("run", maintain_order=True)
