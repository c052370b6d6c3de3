"""The file formats that are read. To add one, write its reader and put it into `FILE_FORMATS`."""

import re
from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address
from verifuse.tables.contents import Content
from verifuse.tables.delimited import read_delimited
from verifuse.tables.nested import read_records


class FileFormat(NamedTuple):
    start: bytes
    """A pattern for the first bytes. The content tells the format, since exports often carry the wrong extension."""
    read: Callable[[bytes, Address], Content]
    suffixes: tuple[str, ...] = ()
    """Files with these are of this format whatever they start with, unless an earlier format claims them."""


def read_file(data: bytes, address: Address) -> Content:
    """The content of a file. What no format claims is delimited text."""
    for known in FILE_FORMATS:
        if re.match(known.start, data) or address.suffix in known.suffixes:
            return known.read(data, address)
    return read_delimited(data, address)


def _parquet(data: bytes, address: Address) -> Content:
    try:
        return pl.read_parquet(data)
    except (pl.exceptions.PolarsError, OSError):
        raise VerifuseError(f"{address.target} is a damaged or unfinished Parquet file. Export it again.") from None


def _workbook(data: bytes, address: Address) -> Content:
    from verifuse.tables.workbook import read_workbook  # its libraries are slow to load

    return read_workbook(data, address)


def _markup(data: bytes, address: Address) -> Content:
    raise VerifuseError(f"{address.target} is HTML or XML. Open it in a spreadsheet, and save it as CSV or .xlsx.")


_BLANK = rb"(\xef\xbb\xbf)?\s*"
FILE_FORMATS = (
    FileFormat(rb"PAR1[\x00-\x08\x15-\x1f]", _parquet),
    FileFormat(rb"PK\x03\x04|\xd0\xcf\x11\xe0", _workbook),
    FileFormat(_BLANK + rb'(\[\s*)?\{\s*"', read_records, (".json", ".jsonl", ".ndjson", ".geojson")),
    FileFormat(_BLANK + rb"<(?i:\?xml|!doctype|html|table)\b", _markup),
)
