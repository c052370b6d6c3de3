"""One spelling for the dates in the user's keys, before any rows are brought together. See `values.date_keys`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from verifuse.fusion.rows import Layout
from verifuse.inference.partitions import Partitions
from verifuse.phrases import listed
from verifuse.schema.mapping import SchemaMapping
from verifuse.tables import SOURCE, Table
from verifuse.values.date_keys import day_first_by_writer, holds_dates, in_iso, sample_dates

DateOrders = Mapping[str, Mapping[str, bool]]
"""For each column that is to be rewritten, whether each source or file puts the day first."""


def of_claims(tables: Partitions[Table], layout: Layout, kinds: Mapping[str, str]) -> DateOrders:
    """For `fuse`."""
    orders = {}
    for name in layout.key:
        if any(tables.gather(_holds_dates, name, kinds.get(name))):
            sample = pl.concat(tables.gather(_sample, name, layout))
            orders[name] = day_first_by_writer(sample, name, kinds.get(name))
    return {name: found for name, found in orders.items() if found}


def rewritten(table: Table, layout: Layout, orders: DateOrders) -> Table:
    for name, day_first in orders.items():
        of_rows = _writers(table, layout).replace_strict(day_first, default=False, return_dtype=pl.Boolean)
        dates = in_iso(table.frame.get_column(table.column(name)), of_rows.to_numpy())
        table = replace(table, frame=table.frame.with_columns(dates))
    return table


def in_mapping(mapping: SchemaMapping, tables: Sequence[Table], keys: Mapping[str, str | None]) -> SchemaMapping:
    """For `merge`. `keys` has the output columns that identify rows, each with the kind that the user states."""
    frames = {table.name: mapping.apply(table.name, table.frame) for table in tables} if keys else {}
    orders = {}
    for name, kind in keys.items():
        columns = {source: frame.get_column(name) for source, frame in frames.items()}
        if any(holds_dates(cells, kind) for cells in columns.values()):
            sample = pl.concat(sample_dates(_repeated(source, len(cells)), cells) for source, cells in columns.items())
            orders[name] = day_first_by_writer(sample, name, kind)
    sources = {
        source: replace(steps, day_first={name: found[source] for name, found in orders.items() if source in found})
        for source, steps in mapping.sources.items()
    }
    return replace(mapping, sources=sources)


def summary(columns: Collection[str]) -> Iterator[str]:
    if columns:
        yield f"Wrote the dates of {listed(sorted(columns))} as YYYY-MM-DD, so that their spellings make one key."


def _holds_dates(table: Table, name: str, kind: str | None) -> bool:
    return holds_dates(table.frame.get_column(table.column(name)), kind)


def _sample(table: Table, name: str, layout: Layout) -> pl.DataFrame:
    return sample_dates(_writers(table, layout), table.text(name))


def _writers(table: Table, layout: Layout) -> pl.Series:
    """Each row's source, or else the name of its file."""
    names = _repeated(table.name, table.frame.height)
    return names if layout.source in (None, SOURCE) else table.text(layout.source).fill_null(names)


def _repeated(name: str, rows: int) -> pl.Series:
    return pl.repeat(name, rows, eager=True)
