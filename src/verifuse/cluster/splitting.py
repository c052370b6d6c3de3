"""Cutting one large file into parts that workers read on their own.

Parquet is cut by rows. CSV and JSON Lines are cut at the ends of rows, and each part is read below the file's first
rows, so that the usual reader finds the same header and dialect in all. Any other file is one part.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO, Protocol

import polars as pl

from verifuse.tables import Table, read
from verifuse.tables.address import Address
from verifuse.tables.contents import as_table
from verifuse.tables.file_formats import read_file

TOP_BYTES = 1 << 17
"""So much of a text file's start is read with each part."""
CELL_BYTES = 10
"""The size of a typical cell, which turns a number of cells into a number of bytes."""
TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
LINE_SUFFIXES = (".jsonl", ".ndjson")

_QUOTED_CELL = rb'(?<![^,;|\t\n])"(?:[^"]++|"")*+"'
_QUOTE_INSIDE_A_CELL = rb'(?<=[^,;|\t\n])"'
_ROW = re.compile(rb'(?:[^"\n]++|%s|%s)*+\n' % (_QUOTED_CELL, _QUOTE_INSIDE_A_CELL))


class FilePart(Protocol):
    def read(self) -> Table: ...


@dataclass(frozen=True)
class WholeFile:
    address: Address

    def read(self) -> Table:
        return read(self.address.text)


@dataclass(frozen=True)
class ParquetRows:
    address: Address
    start: int
    count: int

    def read(self) -> Table:
        frame = _scan(self.address).slice(self.start, self.count).collect()
        return _moved_down(as_table(frame, self.address.target), self.start)


@dataclass(frozen=True)
class TextRows:
    address: Address
    top: int
    """The bytes of the file's first rows."""
    start: int
    stop: int
    skipped: int
    """The rows between the top and `start`."""
    is_last: bool

    def read(self) -> Table:
        with self.address.path.open("rb") as file:
            top = file.read(self.top)
            file.seek(self.start)
            table = self._table(top + file.read(self.stop - self.start), has_footer=self.is_last)
        if self.start == self.top:
            return table
        above = self._table(top, has_footer=False)
        height = above.frame.height
        notes = [note for note in table.notes if note not in above.notes]
        own = replace(table, frame=table.frame.slice(height), places=table.places.slice(height), notes=notes)
        return _moved_down(own, self.skipped)

    def _table(self, data: bytes, *, has_footer: bool) -> Table:
        address = self.address if has_footer else replace(self.address, hints={**self.address.hints, "footer": "0"})
        return as_table(read_file(data, address), address.target)


def split_file(address: Address, cells: int) -> list[FilePart]:
    """The file's parts in order, each of about so many cells."""
    whole: list[FilePart] = [WholeFile(address)]
    if address.is_database or not address.path.is_file():
        return whole
    suffix = address.path.suffix.lower()
    if suffix == ".parquet":
        return _parquet_parts(address, cells) or whole
    if suffix in (*TEXT_SUFFIXES, *LINE_SUFFIXES) and address.path.stat().st_size > TOP_BYTES + cells * CELL_BYTES:
        return _text_parts(address, cells * CELL_BYTES) or whole
    return whole


def _scan(address: Address) -> pl.LazyFrame:
    return pl.scan_parquet(address.path, glob=False, hive_partitioning=False)


def _parquet_parts(address: Address, cells: int) -> list[FilePart]:
    try:
        rows = _scan(address).select(pl.len()).collect().item()
        step = max(cells // max(len(_scan(address).collect_schema()), 1), 1)
    except (pl.exceptions.PolarsError, OSError):
        return []  # the usual reader says what is wrong with it
    return [ParquetRows(address, start, step) for start in range(0, rows, step)] if rows > step else []


def _text_parts(address: Address, size: int) -> list[FilePart]:
    """No parts where the bytes do not show the ends of rows, as in UTF-16."""
    quoted = address.suffix in TEXT_SUFFIXES
    with address.path.open("rb") as file:
        first = file.read(TOP_BYTES)
        top = _whole_rows(first, quoted=quoted)[0]
        if not top or b"\0" in first:
            return []
        blocks = list(_blocks(file, top, size, quoted=quoted))
    parts: list[FilePart] = []
    skipped = 0
    for start, stop, rows in blocks:
        parts.append(TextRows(address, top, start, stop, skipped, is_last=stop == blocks[-1][1]))
        skipped += rows
    return parts


def _blocks(file: BinaryIO, start: int, size: int, *, quoted: bool) -> Iterator[tuple[int, int, int]]:
    """The start, stop and number of rows of each block. The last is not short, so that it holds the whole footer."""
    end = file.seek(0, 2)
    while end - start > size * 3 // 2:
        file.seek(start)
        length, rows = _whole_rows(file.read(size), quoted=quoted)
        if not rows:
            break
        yield start, start + length, rows
        start += length
    yield start, end, 0


def _whole_rows(data: bytes, *, quoted: bool) -> tuple[int, int]:
    """The length and the number of the whole rows at the start. A line break inside quotes ends no row."""
    if not quoted or b'"' not in data:
        return data.rfind(b"\n") + 1, data.count(b"\n")
    length = rows = 0
    while row := _ROW.match(data, length):
        length = row.end()
        rows += 1
    return length, rows


def _moved_down(table: Table, rows: int) -> Table:
    notes = [note._replace(row=note.row and note.row + rows) for note in table.notes]
    return replace(table, places=table.places.with_columns(pl.col("row") + rows), notes=notes)
