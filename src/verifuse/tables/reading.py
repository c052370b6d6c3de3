"""The one reader: any file, frame or database table becomes a `Table`."""

import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeAlias

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.address import ROLES, Address, named
from verifuse.tables.answer_files import is_about_cells
from verifuse.tables.contents import Converter, as_table
from verifuse.tables.file_formats import read_file
from verifuse.tables.frames import from_pandas
from verifuse.tables.layout.other_sources import refuse_values_as_names
from verifuse.tables.table import Table, stack
from verifuse.tables.text import read_bytes

log = logging.getLogger(__name__)


class PandasFrame(Protocol):
    def reset_index(self) -> Any: ...


Input: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | PandasFrame | Table
Inputs: TypeAlias = Input | Sequence[Input] | None
Sources: TypeAlias = Input | Sequence[Input] | Mapping[str, Input]


def read(given: Input | Sequence[Input], name: str = "table", *, convert: Converter | None = None) -> Table:
    """One table. `name` is what a frame is called, since it has no file name."""
    if isinstance(given, Table):
        return given
    if isinstance(given, str | os.PathLike):
        return _read_address(Address.parse(given), convert)
    if isinstance(given, pl.DataFrame | pl.LazyFrame):
        return as_table(given.lazy().collect(), name, convert)
    if isinstance(given, Sequence) and len(given) == 1:
        return read(given[0], name, convert=convert)
    if hasattr(given, "columns") and hasattr(given, "reset_index"):
        return as_table(from_pandas(given), name, convert)
    raise VerifuseError(f"A table is one path, pandas frame or Polars frame, not a {type(given).__name__}.")


def read_all(given: Inputs, name: str = "table", *, convert: Converter | None = None) -> list[Table]:
    """Any number of tables, in the order given."""
    return [read(item, called, convert=convert) for called, item in _numbered(given, name)]


def read_sources(given: Sources) -> list[Table]:
    """Tables that are each a source, sorted by name: the file's stem, `NAME=FILE`, or the key of a mapping."""
    if isinstance(given, Mapping):
        items = list(given.values())
        tables = [replace(read(item, str(name)), name=str(name)) for name, item in given.items()]
    else:
        items = as_inputs(given)
        tables = [_read_source(item, called) for called, item in _numbered(given, "table")]
    if not tables:
        raise VerifuseError("There is nothing to read. Give at least one table.")
    name, count = Counter(table.name for table in tables).most_common(1)[0]
    if count > 1:
        first, second, *_ = (table.origin for table in tables if table.name == name)
        raise VerifuseError(f"{first} and {second} would both be the source {name!r}. Name them, as in NAME=FILE.")
    guessed = [table for table, item in zip(tables, items, strict=True) if _has_guessed_header(table, item)]
    refuse_values_as_names(guessed, tables)
    return sorted(tables, key=lambda table: table.name)


def as_inputs(given: Any) -> list[Any]:
    """A parameter that may be left out, be one input or be several."""
    if given is None:
        return []
    return list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]


def _numbered(given: Inputs, name: str) -> list[tuple[str, Input]]:
    items = as_inputs(given)
    return [(f"{name}{number}" if len(items) > 1 else name, item) for number, item in enumerate(items, 1)]


def _has_guessed_header(table: Table, given: Input) -> bool:
    """In a text file or a sheet; there, the first row of data is not row 1."""
    is_file = isinstance(given, str | os.PathLike) and "header" not in Address.parse(given).hints
    return is_file and table.places.height > 0 and table.places["row"][0] > 1


def _read_source(given: Input, name: str) -> Table:
    if not isinstance(given, str):
        return read(given, name)
    source, file = named(given)
    table = read(file)
    return replace(table, name=source or table.name)


def _read_address(address: Address, convert: Converter | None) -> Table:
    if address.is_database:
        from verifuse.tables.database import read_database

        table = as_table(read_database(address), address.target, convert, address.hints.get("label"))
    elif (files := address.files()) != [address]:
        parts = [_read_address(file, convert) for file in files]
        return replace(stack(parts), name=address.stem, origin=address.target)
    else:
        log.info("Reading %s", address.target)
        table = as_table(read_file(read_bytes(address), address), address.target, convert, address.hints.get("label"))
        name = address.stem + "".join(f".{address.hints[part]}" for part in ("sheet", "table") if part in address.hints)
        table = replace(table, name=name, path=address.path.resolve())
    return _with_roles(table, address)


def _with_roles(table: Table, address: Address) -> Table:
    """`#label=verdict` says which column holds the labels, and so on."""
    roles = {role: table.text(address.hints[role]) for role in ROLES if role in address.hints}
    if "label" in roles and is_about_cells(table.frame.columns):
        roles["value"] = roles["label"]
    # Labels and workers move, or they would be shown as a task's content. A task's name may be its content.
    moved = {column.name for role, column in roles.items() if role != "task"}
    return replace(table, frame=table.frame.drop(moved).with_columns(**roles)) if roles else table
