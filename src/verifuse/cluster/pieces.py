"""Reading files on the workers, and bringing the rows of each key together."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import getitem, itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from verifuse import runs
from verifuse.arguments import as_texts
from verifuse.cluster.remote import Remote, Scheduler, Step, connect
from verifuse.cluster.splitting import FilePart, split_file
from verifuse.errors import VerifuseError
from verifuse.inference.partitions import Local, Partitions
from verifuse.tables import Sources, Table, as_inputs, read_sources
from verifuse.tables.address import Address, named

PARTITION_CELLS = 3_000_000
"""A partition of this many cells needs about half a gigabyte while it is worked on."""
SAMPLE = 1000

Order = Callable[[pl.Series], pl.Series]


@dataclass
class Pieces:
    """The input tables: read here, or each by some worker."""

    tables: Partitions[Table]
    heads: Sequence[Table]
    """For their headers and notes. Of a table on a worker, this is only the first row."""
    sources: int
    """How many inputs were named; a folder is one."""
    paths: Sequence[Path]

    @property
    def is_local(self) -> bool:
        return not isinstance(self.tables, Remote)

    def take(self) -> Partitions[Table]:
        """Hand over the tables, so that the workers forget them once they have been used."""
        tables = self.tables
        if isinstance(tables, Remote):
            self.tables = Remote(tables.client, [])
        return tables


@contextmanager
def open_pieces(given: Sources, scheduler: Scheduler, out: runs.Out | None, formats: runs.Formats) -> Iterator[Pieces]:
    """Read the sources: here without a scheduler, and else on its workers, which stay connected in this block."""
    if scheduler is None:
        runs.check_formats(formats, out)
        tables = read_sources(given)
        yield Pieces(Local(tables), tables, len(tables), [table.path for table in tables if table.path])
        return
    checked_output(out, formats)
    with connect(scheduler) as client:
        yield read_pieces(client, given)


def checked_output(out: runs.Out | None, formats: runs.Formats) -> tuple[runs.Out, set[str]]:
    """The folder and the formats, if a cluster can write them."""
    if out is None:
        raise VerifuseError("A cluster's workers write the results themselves. Give a folder with out=.")
    wanted = {name.lower() for name in as_texts(formats)}
    if wanted - {"csv", "parquet"}:
        raise VerifuseError("A cluster writes CSV and Parquet files into a folder. Leave out other formats.")
    return out, wanted


def read_pieces(client: Any, given: Any) -> Pieces:
    """A folder stands for its files, and a large file is read in parts.

    The pieces bear their source's name. They come in the order of these names, and then in that of their rows.
    """
    items: list[tuple[str | None, Any]]
    if isinstance(given, Mapping):
        items = [(str(name), item) for name, item in given.items()]
    else:
        items = [named(item) if isinstance(item, str) else (None, item) for item in as_inputs(given)]
    if not all(isinstance(item, str | os.PathLike) for _, item in items):
        raise VerifuseError("A cluster's workers read files. Write the frames to Parquet, and give their paths.")
    addresses = [Address.parse(item) for _, item in items]
    names = [name or address.stem for (name, _), address in zip(items, addresses, strict=True)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise VerifuseError(f"Two inputs would both be the source {twice[0]!r}. Name them, as in NAME=FILE.")
    files = [(name, file) for name, address in zip(names, addresses, strict=True) for file in address.files()]
    files.sort(key=itemgetter(0))
    splits = [Step(split_file, [file.resolved(), PARTITION_CELLS]).submit(client) for _, file in files]
    steps = (
        Step(_read, [part, name, None if file.is_database else file.target])
        for (name, file), parts in zip(files, client.gather(splits), strict=True)
        for part in parts.value
    )
    tables: Remote[Table] = Remote(client, [step.submit(client) for step in steps])
    return Pieces(tables, tables.gather(_head), len(names), [file.path.resolve() for _, file in files])


def regroup(frames: Partitions[pl.DataFrame], column: str, order: Order) -> Partitions[pl.DataFrame]:
    """Partitions of about equal size, each a range of the `order` of a column, in that order.

    One machine has one partition.
    """
    if not isinstance(frames, Remote):
        return Local([pl.concat(frames.gather(pl.DataFrame.clone))])
    samples = pl.concat(frames.gather(_sample, column, order)).sort("order")
    count = partition_count(frames, float(samples["cells"].sum()))
    reached = (samples["cells"].cum_sum() * count / (float(samples["cells"].sum()) + 1)).floor()
    bounds = samples["order"].filter(reached.diff() > 0).unique().sort()
    bounds = bounds.filter(bounds > samples["order"].first()) if samples.height else bounds
    split = frames.derive(_split, column, order, bounds)
    ranges = (split.derive(getitem, number).futures for number in range(len(bounds) + 1))
    return Remote(frames.client, [Step(_joined).submit(frames.client, *parts) for parts in ranges])


def partition_count(like: Remote[Any], cells: float) -> int:
    """At least one for each worker."""
    return max(int(np.ceil(cells / PARTITION_CELLS)), len(like.client.nthreads()))


def _read(part: FilePart, name: str, called: str | None) -> Table:
    """`called` is the file's name as the user gave it."""
    table = part.read()
    places = table.places if called is None else table.places.with_columns(file=pl.lit(called))
    return replace(table, name=name, places=places)


def _head(table: Table) -> Table:
    """A copy of the first row, since a slice would keep the whole frame in memory."""
    return replace(table, frame=table.frame[[0] if table.frame.height else []], places=table.places.head(1))


def _sample(frame: pl.DataFrame, column: str, order: Order) -> pl.DataFrame:
    some = frame[column].gather_every(frame.height // SAMPLE + 1)
    return order(some).to_frame("order").with_columns(cells=frame.height * frame.width / max(len(some), 1))


def _split(frame: pl.DataFrame, column: str, order: Order, bounds: pl.Series) -> list[pl.DataFrame]:
    number = bounds.search_sorted(order(frame[column]), side="right")
    ranges = frame.with_columns(_range=number).partition_by("_range", as_dict=True, include_key=False)
    return [ranges.get((n,), frame.clear()) for n in range(len(bounds) + 1)]


def _joined(*frames: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(frames, rechunk=True)
