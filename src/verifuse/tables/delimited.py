"""CSV and its kin. Polars reads the files that follow the standard, and Python's reader the rest."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address
from verifuse.tables.layout import SAMPLE_ROWS, Grid, find_header, lay_out
from verifuse.tables.limits import MAX_CELL_BYTES
from verifuse.tables.table import Note, Table, refuse_wide
from verifuse.tables.text import decode
from verifuse.tables.writing import unguard

# In order of preference: a comma is the likeliest of them to be part of the text.
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|"}
SAMPLE_BYTES = 1 << 16
_SEP_LINE = re.compile(rb'"?sep=([^\r\n])"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)


def read_delimited(data: bytes, address: Address) -> Table:
    data, notes = _as_utf8(data, address)
    separator = address.hints.get("separator")
    if declared := _SEP_LINE.match(data):
        data, separator = data[declared.end() :], separator or declared[1].decode()
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
    sample = _sample(data)
    separator = SEPARATORS.get(separator, separator) if separator else _find_separator(sample, address)
    if len(separator) != 1 or separator in '"\r\n':
        raise VerifuseError(f"{address.target}: a separator is one character, or one of {', '.join(SEPARATORS)}.")
    top = _sample_rows(sample, separator, address)
    refuse_wide(max(map(len, top), default=0), address.target)
    header = find_header(top, address)
    padded = list(islice(_rows(sample, separator), header, header + 1)) != [top[header]]
    cells = None if padded else _read_standard(data, separator, len(top[header]))
    if cells is None:
        cells = _read_lenient(data.decode(), separator, len(top[header]), header, address)
    cells = pl.DataFrame([unguard(column) for column in cells])
    table = lay_out(Grid(cells, header), address)
    return replace(table, notes=(*notes, *table.notes))


def _as_utf8(data: bytes, address: Address) -> tuple[bytes, list[Note]]:
    if "encoding" not in address.hints and _is_utf8(data):
        return data.removeprefix(codecs.BOM_UTF8), []
    text, encoding = decode(data, address)
    reason = f"read as {encoding}; if its letters look wrong, {address.advice('encoding=NAME')}"
    guessed = "encoding" not in address.hints and not encoding.lower().startswith(("utf", "ascii"))
    return text.encode(), [Note(address.target, None, None, reason)] if guessed else []


def _is_utf8(data: bytes) -> bool:
    """Polars takes such bytes as they are, which is several times quicker than going through text."""
    try:
        return b"\0" not in data[:2] + data[-2:] and (data.isascii() or bool(data.decode()))
    except UnicodeDecodeError:
        return False


def _sample(data: bytes) -> str:
    """The first whole lines."""
    end = data.find(b"\n", SAMPLE_BYTES)
    return data[: end + 1 if end > 0 else None].decode()


def _rows(text: str, separator: str, **dialect: Any) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, **dialect)


def _sample_rows(sample: str, separator: str, address: Address) -> list[list[str]]:
    try:
        return list(islice(_rows(sample, separator, skipinitialspace=True), SAMPLE_ROWS))
    except csv.Error:
        raise VerifuseError(
            f"{address.target} has a cell longer than the limit of {MAX_CELL_BYTES:,} bytes. Is it a table?"
        ) from None


def _find_separator(sample: str, address: Address) -> str:
    """The separator that splits the most rows, then the most evenly, then into the most cells."""

    def merit(separator: str) -> tuple[float, float, int]:
        rows = [row for row in _sample_rows(sample, separator, address) if "".join(row).strip()]
        rows = [row for row in rows if not row[0].startswith("#")] or rows
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if 2 * widths.total() < max(1, len(rows)):
            return 0, 0, 0
        width, count = widths.most_common(1)[0]
        return widths.total() / len(rows), count / len(rows), width

    merits = {separator: merit(separator) for separator in SEPARATORS.values() if separator in sample}
    if any(map(any, merits.values())):
        return max(merits, key=merits.__getitem__)
    return "\t" if address.suffix in (".tsv", ".tab") else ","


def _read_standard(data: bytes, separator: str, width: int) -> pl.DataFrame | None:
    """The cells, or None if the file departs from the standard."""
    # Polars would drop a lone quote inside a cell, takes a leading x^ for zlib, and misses old Macs' line ends.
    inner = b'[^"\\r\\n%s]' % re.escape(separator.encode())
    if b'"' in data and re.search(b'"(?<=%s")%s' % (inner, inner), data):
        return None
    if not separator.isascii() or data.startswith(b"x^") or re.search(rb"\r[^\n]", data[:SAMPLE_BYTES]):
        return None
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    try:
        return pl.read_csv(data, has_header=False, schema=schema, separator=separator, missing_columns="insert")
    except (pl.exceptions.PolarsError, OSError):
        return None


def _read_lenient(text: str, separator: str, width: int, header: int, address: Address) -> pl.DataFrame:
    rows = _parse(text, separator, address)
    for number, row in enumerate(rows[header:], header + 1):
        if len(row) > width and "".join(row[width:]).strip():
            raise VerifuseError(
                f"{address.target}, row {number}: {len(row)} cells under {width} column names. Put double quotes "
                f"around a cell that holds {separator!r}; or, if the names are not in row {header + 1}, "
                f"{address.advice('header=ROW')}."
            )
    columns = islice(zip_longest(*rows), width)
    return pl.DataFrame([pl.Series(str(n), column, pl.String) for n, column in enumerate(columns)])


def _parse(text: str, separator: str, address: Address) -> list[list[str]]:
    """The rows, under the first way of quoting that fits the whole file."""
    dialects: list[dict[str, Any]] = [{}, {"escapechar": "\\"}]
    if separator == "\t":
        dialects.append({"quoting": csv.QUOTE_NONE})
    reached = 0
    for dialect in dialects:
        rows: list[list[str]] = []
        try:
            rows.extend(_rows(text, separator, strict=True, skipinitialspace=True, **dialect))
        except csv.Error:
            reached = max(reached, len(rows))
        else:
            return rows
    raise VerifuseError(
        f"{address.target}, row {reached + 1}: a cell opens with a double quote and does not end with one, or is "
        f'longer than {MAX_CELL_BYTES:,} bytes. Close it, and write a quote inside a cell twice ("").'
    )
