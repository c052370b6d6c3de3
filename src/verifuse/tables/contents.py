"""What a file holds, in the form that its reader finds natural, and the way from there to a `Table`."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import polars as pl

from verifuse.tables.frames import read_frame
from verifuse.tables.nested import Record, RecordList, tabulate
from verifuse.tables.table import Table

Content: TypeAlias = Table | pl.DataFrame | RecordList
"""Text with its places and notes, a typed frame, or objects that may be nested."""


class Objects(NamedTuple):
    """Any content as one object a row, with its nesting intact."""

    origin: str
    fields: Collection[str]
    rows: Iterable[tuple[int, Record]]
    """Each with its number. They can be read once."""
    label: str | None
    """The question that the user chose with `#label=`."""


Converter: TypeAlias = Callable[[Objects], Table | None]
"""Reads rows that have a layout of their own, such as a platform's export. It gives None for all others."""


def as_table(content: Content, origin: str, convert: Converter | None = None, label: str | None = None) -> Table:
    converted = convert(_objects(content, origin, label)) if convert else None
    if isinstance(content, Table):
        if converted is None:
            return content
        return replace(content, frame=converted.frame, places=converted.places, types={}).noting(*converted.notes)
    if isinstance(content, pl.DataFrame):
        return converted or read_frame(content, origin)
    return (converted or tabulate(content.rows, origin)).noting(*content.notes)


def _objects(content: Content, origin: str, label: str | None) -> Objects:
    if isinstance(content, Table):
        rows = zip(content.places["row"], content.frame.iter_rows(named=True), strict=True)
        return Objects(content.origin, content.frame.columns, rows, label)
    if isinstance(content, pl.DataFrame):
        return Objects(origin, content.columns, enumerate(content.iter_rows(named=True), 1), label)
    return Objects(origin, set().union(*content.rows), enumerate(content.rows, 1), label)
