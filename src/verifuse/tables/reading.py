"""The one reader: any file, frame or database table becomes a `Table`."""

import logging
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeAlias

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.address import ROLES, Address, named
from verifuse.tables.delimited import read_delimited
from verifuse.tables.frames import read_pandas, read_parquet, read_polars
from verifuse.tables.nested import read_records, tabulate
from verifuse.tables.platforms import answers_in_records, answers_in_table
from verifuse.tables.table import Table, stack
from verifuse.tables.text import decode, read_bytes

log = logging.getLogger(__name__)


class PandasFrame(Protocol):
    def reset_index(self) -> Any: ...


Input: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | PandasFrame | Table
Inputs: TypeAlias = Input | Sequence[Input] | None
Sources: TypeAlias = Input | Sequence[Input] | Mapping[str, Input]

WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKUP_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)\b", re.IGNORECASE)
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')


def read(given: Input | Sequence[Input], name: str = "table") -> Table:
    """One table. `name` is what a frame is called, since it has no file name."""
    if isinstance(given, Table):
        return given
    if isinstance(given, str | os.PathLike):
        return _read_address(Address.parse(given))
    if isinstance(given, pl.DataFrame | pl.LazyFrame):
        return read_polars(given.lazy().collect(), name)
    if isinstance(given, Sequence) and len(given) == 1:
        return read(given[0], name)
    if hasattr(given, "columns") and hasattr(given, "reset_index"):
        return read_pandas(given, name)
    raise VerifuseError(f"A table is one path, pandas frame or Polars frame, not a {type(given).__name__}.")


def read_all(given: Inputs, name: str = "table") -> list[Table]:
    """Any number of tables, in the order given."""
    return [read(item, called) for called, item in _numbered(given, name)]


def read_sources(given: Sources) -> list[Table]:
    """Tables that are each a source, sorted by name: the file's stem, `NAME=FILE`, or the key of a mapping."""
    if isinstance(given, Mapping):
        tables = [replace(read(item, str(name)), name=str(name)) for name, item in given.items()]
    else:
        tables = [_read_source(item, called) for called, item in _numbered(given, "table")]
    if not tables:
        raise VerifuseError("There is nothing to read. Give at least one table.")
    name, count = Counter(table.name for table in tables).most_common(1)[0]
    if count > 1:
        first, second, *_ = (table.origin for table in tables if table.name == name)
        raise VerifuseError(f"{first} and {second} would both be the source {name!r}. Name them, as in NAME=FILE.")
    return sorted(tables, key=lambda table: table.name)


def as_inputs(given: Any) -> list[Any]:
    """A parameter that may be left out, be one input or be several."""
    if given is None:
        return []
    return list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]


def _numbered(given: Inputs, name: str) -> list[tuple[str, Input]]:
    items = as_inputs(given)
    return [(f"{name}{number}" if len(items) > 1 else name, item) for number, item in enumerate(items, 1)]


def _read_source(given: Input, name: str) -> Table:
    if not isinstance(given, str):
        return read(given, name)
    source, file = named(given)
    table = read(file)
    return replace(table, name=source or table.name)


def _read_address(address: Address) -> Table:
    if address.is_database:
        from verifuse.tables.database import read_database

        table = read_database(address)
    elif (files := address.files()) != [address]:
        return replace(stack([_read_address(file) for file in files]), name=address.stem, origin=address.target)
    else:
        log.info("Reading %s", address.target)
        name = address.stem + "".join(f".{address.hints[part]}" for part in ("sheet", "table") if part in address.hints)
        table = replace(_read_file(read_bytes(address), address), name=name, path=address.path.resolve())
    return _with_roles(answers_in_table(table) or table, address)


def _read_file(data: bytes, address: Address) -> Table:
    """The content tells the format, since exports often carry the wrong extension."""
    if data.startswith(b"PAR1") and (address.suffix == ".parquet" or data.endswith(b"PAR1")):
        return read_parquet(data, address.target)
    if data.startswith(WORKBOOK_MARKS):
        from verifuse.tables.workbook import read_workbook

        return read_workbook(data, address)
    if address.suffix in (".json", ".jsonl", ".ndjson", ".geojson") or _JSON_START.match(data):
        records = read_records(decode(data, address)[0], address)
        return answers_in_records(records, address.target) or tabulate(records, address.target)
    if _MARKUP_START.match(data):
        raise VerifuseError(f"{address.target} is HTML or XML. Open it in a spreadsheet, and save it as CSV or .xlsx.")
    return read_delimited(data, address)


def _with_roles(table: Table, address: Address) -> Table:
    """`#label=verdict` says which column holds the labels, and so on."""
    roles = [table.text(address.hints[role]).alias(role) for role in ROLES if role in address.hints]
    return replace(table, frame=table.frame.with_columns(roles)) if roles else table
