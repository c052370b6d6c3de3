"""Reading files on the workers, and bringing the rows of each key together."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import getitem, itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from verifuse.cluster.remote import Remote, Step
from verifuse.errors import VerifuseError
from verifuse.tables import Table, as_inputs, read
from verifuse.tables.address import Address, named

PARTITION_CELLS = 3_000_000
"""A partition of this many cells needs about half a gigabyte while it is worked on."""
SAMPLE = 1000

Order = Callable[[pl.Series], pl.Series]


@dataclass(frozen=True)
class Pieces:
    """The input files, each read by some worker."""

    tables: Remote[Table]
    heads: Sequence[Table]
    """Each file's first row, for its headers."""
    sources: int
    """How many inputs were named; a folder is one."""
    paths: Sequence[Path]

    def released(self) -> "Pieces":
        """Without the tables, which the workers may then forget."""
        return replace(self, tables=Remote(self.tables.client, []))


def read_pieces(client: Any, given: Any) -> Pieces:
    """Each file is read whole by one worker. A folder stands for its files, and they bear its name."""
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
    steps = (Step(_read, [name, file.resolved().text, file.target]) for name, file in files)
    tables: Remote[Table] = Remote(client, [step.submit(client) for step in steps])
    return Pieces(tables, tables.gather(_head), len(names), [file.path.resolve() for _, file in files])


def regroup(frames: Remote[pl.DataFrame], column: str, order: Order) -> Remote[pl.DataFrame]:
    """Partitions of about equal size, each a range of the `order` of a column, in that order."""
    samples = pl.concat(frames.gather(_sample, column, order)).sort("order")
    workers = len(frames.client.nthreads())
    count = max(int(np.ceil(float(samples["cells"].sum()) / PARTITION_CELLS)), workers)
    reached = (samples["cells"].cum_sum() * count / (float(samples["cells"].sum()) + 1)).floor()
    bounds = samples["order"].filter(reached.diff() > 0).unique().sort()
    bounds = bounds.filter(bounds > samples["order"].first()) if samples.height else bounds
    split = frames.derive(_split, column, order, bounds)
    ranges = (split.derive(getitem, number).futures for number in range(len(bounds) + 1))
    return Remote(frames.client, [Step(_joined).submit(frames.client, *parts) for parts in ranges])


def _read(name: str, address: str, called: str) -> Table:
    table = read(address)
    places = table.places if Address.parse(address).is_database else table.places.with_columns(file=pl.lit(called))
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
