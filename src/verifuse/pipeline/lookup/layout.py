"""Telling from the new rows' headers how they are written under the merge's columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.phrases import listed
from verifuse.schema.mapping import SchemaMapping
from verifuse.tables import Table, find_name


@dataclass(frozen=True)
class RowLayout:
    mapping: SchemaMapping
    source: str | None
    """The source that the rows are from, if their name or their headers tell."""
    spellings: Mapping[str, Mapping[str, str]]
    """By source: the rows' headers that it has, with its spelling of them."""
    headers: Mapping[str, Mapping[str, str]]
    """By source: those of them that are read as that source's."""
    outputs: Mapping[str, str]
    """The headers that name a merged column itself."""
    unused: Sequence[str]

    def apply(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows under the merged columns."""
        parts = [self.mapping.apply(source, _renamed(rows, headers)) for source, headers in self.headers.items()]
        if self.outputs:
            parts.insert(0, _renamed(rows, self.outputs))
        if len(parts) == 1 and not self.outputs:
            return parts[0]
        blank = pl.Series([None], dtype=pl.String).new_from_index(0, rows.height)
        filled = {cells.name: cells for part in reversed(parts) for cells in part if cells.count()}
        return pl.DataFrame({name: filled.get(name, blank) for name in self.mapping.columns})

    def columns(self) -> set[str]:
        """The merged columns that the rows fill."""
        filled = set(self.outputs.values())
        for source, headers in self.headers.items():
            filled |= {output for own, output in self.mapping.sources[source].routes() if own in headers.values()}
        return filled

    def as_whole_source(self, source: Table, rows: pl.DataFrame) -> pl.DataFrame | None:
        """The rows under a source's own headers, if they have all of them and are not from another."""
        headers = self.spellings[source.name]
        is_whole = len(headers) == source.frame.width and self.source in (None, source.name)
        return _renamed(rows, headers) if is_whole else None


def row_layout(
    headers: Sequence[str], name: str | None, origin: str, mapping: SchemaMapping, final: SchemaMapping
) -> RowLayout:
    """`name` is what the user calls the rows' source. `final` is the mapping of the merged table.

    Rows are from the source of that name, or else from the only one that has just their headers. Other rows may
    mix the merged table's headers with any source's.
    """
    by_source = {
        source: _shared(headers, dict(steps.routes()), origin) for source, steps in sorted(mapping.sources.items())
    }
    columns = {column: column for column in mapping.columns} | _copied_columns(mapping, final)
    outputs = {header: columns[own] for header, own in _shared(headers, columns, origin).items()}
    known = set(outputs).union(*by_source.values())
    if not known:
        raise VerifuseError(
            f"{origin} has none of the merge's columns. Head its columns as the merged table or one of the sources "
            f"does: {listed(mapping.columns)}. Its own are {listed(headers)}."
        )
    fitting = [
        source
        for source, shared in by_source.items()
        if shared.keys() == known and len(known) == len(dict(mapping.sources[source].routes()))
    ]
    source = find_name(name, by_source, "The merge") if name else None
    if source is None and len(by_source) == 1:
        (source,) = by_source
    elif source is None and len(fitting) == 1:
        (source,) = fitting

    read = {} if source is None else {source: by_source[source]}
    open_ = known.difference(*read.values())
    outputs = {header: output for header, output in outputs.items() if header in open_}
    open_ -= outputs.keys()
    for other, shared in sorted(by_source.items(), key=lambda each: -len(each[1])):
        if taken := {header: own for header, own in shared.items() if header in open_}:
            read[other] = taken
            open_ -= taken.keys()
    read = {each: taken for each, taken in read.items() if taken}
    return RowLayout(mapping, source, by_source, read, outputs, [header for header in headers if header not in known])


def _copied_columns(mapping: SchemaMapping, final: SchemaMapping) -> dict[str, str]:
    """For the columns that only the merged table has, the one that held the same cells when records were linked."""
    same = {}
    for source, steps in final.sources.items():
        linked = {copy.header: copy for copy in mapping.sources[source].copies}
        for copy in steps.copies:
            if (before := linked.get(copy.header)) and before.conversion == copy.conversion:
                same[copy.output] = before.output
    return {name: column for name, column in same.items() if name not in mapping.columns}


def _renamed(rows: pl.DataFrame, names: Mapping[str, str]) -> pl.DataFrame:
    headers = {name: header for header, name in names.items()}
    return pl.DataFrame([rows.get_column(header).alias(name) for name, header in headers.items()])


def _shared(headers: Sequence[str], names: Collection[str], origin: str) -> dict[str, str]:
    """The name that each header means, for those that mean one."""
    return {header: own for own in names if (header := _meaning(own, headers, names, origin))}


def _meaning(own: str, headers: Sequence[str], names: Collection[str], origin: str) -> str | None:
    return own if own in headers else find_name(own, [header for header in headers if header not in names], origin)
