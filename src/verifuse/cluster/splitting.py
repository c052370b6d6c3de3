"""Cutting one large file into parts that workers read on their own.

Parquet is cut by rows. CSV and JSON Lines are cut at the ends of rows, which one pass over the bytes finds and
counts. Any other file, and one that is packed or in UTF-16, is one part.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import polars as pl

from verifuse.tables import Table, read
from verifuse.tables.address import Address
from verifuse.tables.contents import as_table
from verifuse.tables.file_formats import reader_of
from verifuse.tables.file_formats.delimited import CsvLayout, detect_layout, read_delimited, read_rows
from verifuse.tables.file_formats.dialect import without_separator_line
from verifuse.tables.file_formats.json_documents import read_json
from verifuse.tables.file_formats.parquet import read_parquet

HEAD_BYTES = 1 << 20
"""So much of a file's start tells its format and layout."""
CELL_BYTES = 10
"""The size of a typical cell, which turns a number of cells into a number of bytes."""
LONGEST_PART = 1.5
"""The last part may be so many times as long as the others."""
LINE_SUFFIXES = (".jsonl", ".ndjson")
GZIP_START = b"\x1f\x8b"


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
    layout: CsvLayout | None
    """None for JSON Lines."""
    start: int
    stop: int
    rows_above: int
    is_last: bool

    def read(self) -> Table:
        with self.address.path.open("rb") as file:
            file.seek(self.start)
            data = file.read(self.stop - self.start)
        if self.layout is None:
            return _moved_down(as_table(read_json(data, self.address), self.address.target), self.rows_above)
        return read_rows(data, self.layout, self.address, self.rows_above + 1, self.is_last)


def split_file(address: Address, cells: int) -> list[FilePart]:
    """The file's parts in order, each of about so many cells."""
    whole: list[FilePart] = [WholeFile(address)]
    if address.is_database or not os.access(address.path, os.R_OK):
        return whole
    with address.path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    reader = reader_of(head, address)
    size = cells * CELL_BYTES
    if reader is read_parquet:
        return _parquet_parts(address, cells) or whole
    if head.startswith(GZIP_START) or address.path.stat().st_size <= LONGEST_PART * size:
        return whole
    if reader is read_delimited and (layout := detect_layout(head, address)).can_be_split:
        declared = len(without_separator_line(head)) < len(head)  # a line such as `sep=;` is no row
        return list(_text_parts(address, layout, size, -declared))
    if reader is read_json and address.suffix in LINE_SUFFIXES:
        return list(_text_parts(address, None, size, 0))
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


def _text_parts(address: Address, layout: CsvLayout | None, size: int, rows_above: int) -> Iterator[FilePart]:
    """The last part is not short, so that it holds the whole footer."""
    separator = layout.dialect.separator if layout and layout.dialect.is_quoted else None
    start = 0
    with address.path.open("rb") as file:
        end = file.seek(0, os.SEEK_END)
        while end - start > LONGEST_PART * size:
            file.seek(start)
            length, rows = _whole_rows(file.read(size), separator)
            if not rows:
                break
            yield TextRows(address, layout, start, start + length, max(rows_above, 0), is_last=False)
            start += length
            rows_above += rows
    yield TextRows(address, layout, start, end, max(rows_above, 0), is_last=True)


def _whole_rows(data: bytes, separator: str | None) -> tuple[int, int]:
    """The length and the number of the whole rows at the start.

    With a `separator`, cells may be quoted, and a line break inside one ends no row.
    """
    if separator is None or b'"' not in data:
        return data.rfind(b"\n") + 1, data.count(b"\n")
    inner = rb"[^%s\n]" % re.escape(separator.encode())
    quoted_cell = rb'(?<!%s)"(?:[^"]++|"")*+"' % inner
    quote_inside_a_cell = rb'(?<=%s)"' % inner
    pattern = re.compile(rb'(?:[^"\n]++|%s|%s)*+\n' % (quoted_cell, quote_inside_a_cell))
    length = rows = 0
    while row := pattern.match(data, length):
        length = row.end()
        rows += 1
    return length, rows


def _moved_down(table: Table, rows: int) -> Table:
    notes = [note._replace(row=note.row and note.row + rows) for note in table.notes]
    return replace(table, places=table.places.with_columns(pl.col("row") + rows), notes=notes)
