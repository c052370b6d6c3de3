"""Some rows of every source, and how they move between partitions.

Records have the numbers that they would have on one machine: source by source, in the order of their digests.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any, Self, TypeVar, cast

import numpy as np
import polars as pl

from verifuse import cluster
from verifuse.cluster import Remote, exchange, spread, zipped
from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.inference.arrays import Bools, Ints, run_starts
from verifuse.linkage.register.ids import ID, SourceRecords, as_ids, as_numbers, content_digests
from verifuse.tables import Table, stack

R = TypeVar("R")

ROOM = 2
"""A cell takes so many times the room that it does in `fuse`, since its row, record and links stay beside it."""

ROWS = pl.Schema({"row": pl.UInt32, "digest": pl.UInt64, "id": pl.UInt64, "number": pl.Int64})


@dataclass(frozen=True)
class Shard:
    tables: Sequence[Table]
    """One for each source, under the source's own headers."""
    rows: Sequence[pl.DataFrame]
    """For each table's rows: the `row` in its source (from 1), and its record's `digest`, `id` and `number`."""

    def __len__(self) -> int:
        return sum(rows.height for rows in self.rows)

    def column(self, name: str) -> Ints:
        """One of the columns of `rows`, through all the tables."""
        return pl.concat(rows[name] for rows in self.rows).to_numpy()

    def numbers(self) -> Ints:
        """Those of the records, ascending."""
        numbers = self.column("number")
        return numbers[run_starts(numbers)]

    def filter(self, keep: Bools) -> Self:
        """`keep` runs through all the tables."""
        starts = np.cumsum([rows.height for rows in self.rows])[:-1]
        return self._taken([np.flatnonzero(part) for part in np.split(keep, starts)])

    def having(self, numbers: Ints) -> Self:
        """The rows of those of these records that are here."""
        return self.filter(np.isin(self.column("number"), numbers, kind="table"))

    def named(self, ids: pl.Series) -> Self:
        """The rows of the records that have one of these ids, or would get it today."""
        numbers = as_numbers(ids.filter(ids.str.contains(ID))).to_numpy()
        return self.filter(np.isin(self.column("id"), numbers) | np.isin(self.column("digest"), numbers))

    def sources(self) -> list[SourceRecords]:
        return list(map(_source_records, self.tables, self.rows))

    @classmethod
    def concat(cls, shards: Sequence[Self]) -> Self:
        """With each table in the order of its records."""
        tables = [_concat(parts) for parts in zip(*(shard.tables for shard in shards), strict=True)]
        rows = [pl.concat(parts) for parts in zip(*(shard.rows for shard in shards), strict=True)]
        orders = [each.select(pl.arg_sort_by("digest", "row")).to_series().to_numpy() for each in rows]
        return cls(tables, rows)._taken(orders)

    def _taken(self, places: Sequence[Ints]) -> Self:
        tables = zip(self.tables, places, strict=True)
        return type(self)(
            [replace(table, frame=table.frame[own], places=table.places[own]) for table, own in tables],
            [rows[own] for rows, own in zip(self.rows, places, strict=True)],
        )


@dataclass(frozen=True)
class Shards:
    """All records. Each partition has a range of their numbers."""

    parts: Remote[Shard]
    starts: Ints
    """Each partition's first number, and at the end the number of records."""
    sizes: Ints
    """The records of each source."""

    def __len__(self) -> int:
        return int(self.starts[-1])

    def answered(self, feedback: Feedback) -> Shard:
        """The rows of the records that people's answers about pairs name."""
        ids = pl.concat([feedback.pairs["left"], feedback.pairs["right"]]).str.to_lowercase()
        return Shard.concat(self.parts.gather(Shard.named, ids))

    def fetch(self, wanted: Remote[Ints], step: Callable[..., R], *others: Remote[Any]) -> Remote[R]:
        """For each array of numbers, `step(those records, *others)`."""
        return exchange(wanted, self.parts, Shard.having, partial(_with_fetched, step), *others)


def source_of_records(sizes: Ints) -> Ints:
    return np.arange(len(sizes), dtype=np.int32).repeat(sizes)


def distribute(pieces: cluster.Pieces) -> Shards:
    """Bring equal rows together, and number the records."""
    names = list(dict.fromkeys(head.name for head in pieces.heads))
    blanks = [_without_rows(stack([head for head in pieces.heads if head.name == name])) for name in names]
    tables = cast(Remote[Table], pieces.take())
    heights = tables.gather(_height)
    source = np.array([names.index(head.name) for head in pieces.heads])
    rows = np.bincount(source, heights).astype(np.int64)
    for blank in (blank for blank, height in zip(blanks, rows, strict=True) if not height):
        raise VerifuseError(f"{blank.origin} has a header but no rows.")
    source_starts = np.cumsum(rows) - rows
    first_rows = np.cumsum(heights) - heights - source_starts[source] + 1
    read = zipped(partial(_read, blanks), tables, spread(tables, first_rows.tolist()))
    del tables

    count = cluster.partition_count(read, ROOM * sum(rows * [blank.frame.width for blank in blanks]))
    ranges = spread(read, range(count))
    parts = exchange(ranges, read.derive(_with_partitions, rows, count), _bound_for, Shard.concat)
    del read
    by_source = np.array(parts.gather(_records_by_source))
    starts = np.array(list(accumulate(by_source.sum(axis=1), initial=0)))
    return Shards(zipped(_numbered, parts, spread(parts, starts[:-1].tolist())), starts, by_source.sum(axis=0))


def regroup(shards: Remote[Shard], partition: Remote[Ints], count: int) -> Remote[Shard]:
    """`partition` is one array, with the partition that each record goes to."""
    addressed = zipped(_addressed, shards, partition)
    return exchange(spread(shards, range(count)), addressed, _bound_for, Shard.concat)


def _with_fetched(step: Callable[..., R], parts: Sequence[Shard], *others: Any) -> R:
    return step(Shard.concat(parts), *others)


def _height(table: Table) -> int:
    return table.frame.height


def _without_rows(table: Table) -> Table:
    return replace(table, frame=table.frame.clear(), places=table.places.clear(), notes=())


def _concat(tables: Sequence[Table]) -> Table:
    frame = pl.concat(table.frame for table in tables)
    return replace(tables[0], frame=frame, places=pl.concat(table.places for table in tables))


def _read(blanks: Sequence[Table], piece: Table, first_row: int) -> Shard:
    tables = [
        replace(stack([each, piece]), origin=each.origin, notes=()) if each.name == piece.name else each
        for each in blanks
    ]
    rows = [content_digests(table.name, table.frame).to_frame().with_row_index("row", first_row) for table in tables]
    return Shard(tables, [each.with_columns(id="digest", number=0).cast(ROWS) for each in rows])


def _with_partitions(shard: Shard, rows: Ints, count: int) -> tuple[Shard, Ints]:
    """Digests are uniform, so a row's digest tells about where it stands once its source is sorted."""
    source = source_of_records(np.array([each.height for each in shard.rows]))
    place = (np.cumsum(rows) - rows)[source] + shard.column("digest") / 2.0**64 * rows[source]
    return shard, np.minimum(place * count // rows.sum(), count - 1).astype(np.int16)


def _addressed(shard: Shard, partition: Ints) -> tuple[Shard, Ints]:
    return shard, partition[shard.column("number")]


def _bound_for(addressed: tuple[Shard, Ints], partition: int) -> Shard:
    shard, partitions = addressed
    return shard.filter(partitions == partition)


def _records_by_source(shard: Shard) -> list[int]:
    return [rows["digest"].n_unique() for rows in shard.rows]


def _numbered(shard: Shard, first: int) -> Shard:
    starts = accumulate(_records_by_source(shard)[:-1], initial=first)
    number = pl.col("digest").rle_id().cast(pl.Int64)
    return replace(
        shard, rows=[rows.with_columns(number=number + n) for rows, n in zip(shard.rows, starts, strict=True)]
    )


def _source_records(table: Table, rows: pl.DataFrame) -> SourceRecords:
    is_first = run_starts(rows["digest"].to_numpy())
    records = rows.filter(is_first)
    return SourceRecords(
        table, records["digest"], as_ids(records["id"]), np.flatnonzero(is_first), is_first.cumsum() - 1
    )
