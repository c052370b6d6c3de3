"""The file formats that are read. To add one, write a module with its reader and list it in `FILE_FORMATS`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address
from verifuse.tables.contents import Content
from verifuse.tables.file_formats.delimited import read_delimited
from verifuse.tables.file_formats.json_documents import read_json
from verifuse.tables.file_formats.parquet import read_parquet

Reader = Callable[[bytes, Address], Content]


class FileFormat(NamedTuple):
    start: bytes
    """A pattern for the first bytes. The content tells the format, since exports often carry the wrong extension."""
    read: Reader
    suffixes: tuple[str, ...] = ()
    """Files with these are of this format whatever they start with, unless an earlier format claims them."""


def _read_workbook(data: bytes, address: Address) -> Content:
    from verifuse.tables.file_formats.workbook import read_workbook  # its libraries are slow to load

    return read_workbook(data, address)


def _refused(kind: str, next_step: str) -> Reader:
    def read(data: bytes, address: Address) -> Content:
        raise VerifuseError(f"{address.target} is {kind}. {next_step}.")

    return read


_BLANK = rb"(\xef\xbb\xbf)?\s*"
FILE_FORMATS = (
    FileFormat(rb"PAR1[\x00-\x08\x15-\x1f]", read_parquet),
    FileFormat(rb"PK\x03\x04|\xd0\xcf\x11\xe0", _read_workbook),
    FileFormat(
        _BLANK + rb'(\[\s*)?\{\s*"|' + _BLANK + rb'\[\s*\[\s*"', read_json, (".json", ".jsonl", ".ndjson", ".geojson")
    ),
    FileFormat(
        _BLANK + rb"<(?i:\?xml|!doctype|html|table)\b",
        _refused("HTML or XML", "Open it in a spreadsheet, and save it as CSV or .xlsx"),
    ),
    FileFormat(rb"SQLite format 3\0", _refused("an SQLite database", "Give it as sqlite:///FILE#table=NAME")),
    FileFormat(rb"%PDF-", _refused("a PDF", "Export its table as CSV or .xlsx from the program that made it")),
    FileFormat(
        rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
        _refused("packed in another way than gzip", "Unpack it"),
    ),
)


def read_file(data: bytes, address: Address) -> Content:
    return reader_of(data, address)(data, address)


def reader_of(head: bytes, address: Address) -> Reader:
    """The reader for a file that starts with these bytes. What no format claims is delimited text."""
    claims = (known for known in FILE_FORMATS if re.match(known.start, head) or address.suffix in known.suffixes)
    return next((known.read for known in claims), read_delimited)
