"""JSON and JSON Lines: finding the rows in a document."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.phrases import listed
from verifuse.tables.address import Address
from verifuse.tables.frames import object_as_text
from verifuse.tables.layout import read_grid
from verifuse.tables.names import distinct
from verifuse.tables.nested import Record, RecordList, too_deep
from verifuse.tables.table import Note, Table
from verifuse.tables.text import as_utf8

ENVELOPE_PARTS = 3
"""An envelope has at most this many objects that share a field, as `meta`, `links` and `data` may."""
_SPACES = re.compile(r"\s*")
_NAME_LISTS = ("columns", "fields", "header", "headers", "column_names")
"""Where documents keep the column names of their rows."""

Path = tuple[str, ...]


def read_json(data: bytes, address: Address) -> RecordList | Table:
    text, encoding = as_utf8(data, address)
    try:
        documents = list(_documents(_unfenced(text.decode()), address))
        is_lines = len(documents) != 1 or (address.suffix in (".jsonl", ".ndjson") and isinstance(documents[0], dict))
        rows, notes = (documents, []) if is_lines else _rows_of(documents[0], address)
    except json.JSONDecodeError as error:
        raise VerifuseError(
            f"{address.target}, line {error.lineno}, column {error.colno}: this is not JSON ({error.msg}). "
            "Look for a comment, a comma too many or a missing end."
        ) from None
    except RecursionError:
        raise too_deep(address.target) from None
    notes += encoding.notes(address)
    if not rows:
        raise VerifuseError(f"{address.target} is empty. It needs at least one object.")
    if all(isinstance(row, list) for row in rows):
        return read_grid(_grid(rows), address)[0].noting(*notes)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise VerifuseError(f'{address.target}, item {number}: a row must be an object, such as {{"id": 1}}.')
    return RecordList(rows, notes)


def _unfenced(text: str) -> str:
    """Without the code fence around a text that was copied from a chat or a README."""
    return re.sub(r"\A```\w*|```\s*\Z", "", text) if text.startswith("```") else text


def _documents(text: str, address: Address) -> Iterator[Any]:
    """Numbers stay as they were written: 1.10 is not 1.1, and a long id keeps its digits."""

    def as_object(pairs: list[tuple[str, Any]]) -> Record:
        record = dict(pairs)
        if len(record) < len(pairs) and (lost := [name for name, value in pairs if record[name] != value]):
            raise VerifuseError(f"{address.target} has an object with two values for {lost[0]!r}. Rename one.")
        return record

    constants = {"Infinity": "inf", "-Infinity": "-inf", "NaN": None}
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=constants.get, object_pairs_hook=as_object, strict=False
    )
    position = 0
    while (spaces := _SPACES.match(text, position)) and spaces.end() < len(text):
        document, position = decoder.raw_decode(text, spaces.end())
        yield document


def _rows_of(document: Any, address: Address) -> tuple[Sequence[Any], list[Note]]:
    """The rows of a list, of an object of objects, of a list inside an envelope, or of an object of columns."""
    if not isinstance(document, dict):
        return (document if isinstance(document, list) else [document]), []
    lists = {".".join(path): path for path in _lists_of_rows(document)}
    if wanted := address.hints.get("table"):
        if wanted not in lists:
            raise VerifuseError(f"{address.target} has no list {wanted!r}. Its lists are {listed(lists) or 'none'}.")
        return _unwrapped(document, lists[wanted], address)
    if _is_keyed(document, list(lists.values())):
        return _keyed_rows(document), []
    if len(lists) > 1:
        raise VerifuseError(
            f"{address.target} holds several lists: {listed(lists)}. To choose one, {address.advice('table=NAME')}."
        )
    if lists:
        return _unwrapped(document, next(iter(lists.values())), address)
    columns = list(document.values())
    if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)], []
    if len(columns) == 1 and isinstance(columns[0], dict) and _is_keyed(columns[0], []):
        return _keyed_rows(columns[0]), []
    return [document], []


def _lists_of_rows(document: Record, above: Path = ()) -> list[Path]:
    """The paths of the lists that hold objects or lists, but for those that describe another's columns."""
    found: list[Path] = []
    for name, value in document.items():
        if isinstance(value, dict):
            found += _lists_of_rows(value, (*above, name))
        elif isinstance(value, list) and value and isinstance(value[0], dict | list):
            found.append((*above, name))
    return found if above else [path for path in found if path[-1] not in _NAME_LISTS] or found


def _is_keyed(document: Record, lists: Sequence[Path]) -> bool:
    """Whether the values are objects with fields in common, and no envelope with its rows in one of them."""
    if len(document) < 2 or not all(isinstance(value, dict) for value in document.values()):
        return False
    holders = Counter(name for value in document.values() for name in value)
    if len(document) <= ENVELOPE_PARTS and lists and all(holders[path[1]] == 1 for path in lists):
        return False
    return 2 * max(holders.values(), default=0) > len(document)


def _keyed_rows(document: Record) -> list[Record]:
    """An object for each id; or, as pandas writes it, an object for each column, by row number."""
    fields = list(dict.fromkeys(name for value in document.values() for name in value))
    are_years = all(re.fullmatch(r"(19|20)\d\d", name) for name in fields)
    if all(name.isdigit() for name in fields) and not are_years:
        return _indexed([{name: column.get(row) for name, column in document.items()} for row in fields], fields)
    key = distinct([*fields, "key" if "id" in fields else "id"])[-1]
    return [{key: name} | value for name, value in document.items()]


def _unwrapped(document: Record, path: Path, address: Address) -> tuple[Sequence[Any], list[Note]]:
    """The rows at this path, and a note on the rest of the document."""
    holder = document
    others = []
    for depth, name in enumerate(path):
        holder = holder[path[depth - 1]] if depth else holder
        others += [".".join((*path[:depth], other)) for other in holder if other != name]
    rows = holder[path[-1]]
    if names := _column_names(holder, rows):
        rows = [dict(zip(names, row, strict=True)) for row in rows]
        rows = _indexed(rows, holder.get("index"))
        others = [other for other in others if other.rpartition(".")[2] not in (*_NAME_LISTS, "index")]
    reason = f"read the list {'.'.join(path)!r}, and set aside {listed(others)}"
    return rows, [Note(address.target, None, None, reason)] if others else []


def _column_names(holder: Record, rows: Sequence[Any]) -> list[str] | None:
    """The names that stand beside a list of lists, if they fit every row."""
    for given in (holder[field] for field in _NAME_LISTS if isinstance(holder.get(field), list)):
        if all(isinstance(row, list) and len(row) == len(given) for row in rows):
            names = (name.get("name", name.get("id")) if isinstance(name, dict) else name for name in given)
            return distinct(object_as_text(name) or f"column {n}" for n, name in enumerate(names, 1))
    return None


def _indexed(rows: list[Record], index: Any) -> list[Record]:
    """With pandas' index as a column, unless it only counts the rows."""
    if not isinstance(index, list) or len(index) != len(rows) or index == list(map(str, range(len(rows)))):
        return rows
    name = distinct([*rows[0], "index"])[-1]
    return [{name: label} | row for label, row in zip(index, rows, strict=True)]


def _grid(rows: Sequence[list[Any]]) -> pl.DataFrame:
    columns = enumerate(zip_longest(*rows))
    return pl.DataFrame([pl.Series(str(n), list(map(object_as_text, cells)), pl.String) for n, cells in columns])
