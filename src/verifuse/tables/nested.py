"""JSON and JSON Lines. Nested objects become columns with dotted names."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.phrases import listed
from verifuse.tables.address import Address
from verifuse.tables.limits import MAX_NESTING
from verifuse.tables.names import distinct
from verifuse.tables.table import Table, refuse_wide
from verifuse.tables.text import decode

LIST_SEPARATOR = "; "
Record = dict[str, Any]

# Numbers stay as they were written: 1.10 is not 1.1, and a long id keeps its digits.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


def read_records(data: bytes, address: Address) -> list[Record]:
    """The objects that are the rows of a JSON or JSON Lines text."""
    try:
        documents = list(_documents(decode(data, address)[0]))
        one_line = len(documents) == 1 and address.suffix in (".jsonl", ".ndjson") and isinstance(documents[0], dict)
        records = _rows_of(documents[0], address) if len(documents) == 1 and not one_line else documents
    except json.JSONDecodeError as error:
        raise VerifuseError(
            f"{address.target}, line {error.lineno}, column {error.colno}: this is not JSON ({error.msg}). "
            "Look for a comment, a comma too many or a missing end."
        ) from None
    except RecursionError:
        raise _too_deep(address.target) from None
    if not records:
        raise VerifuseError(f"{address.target} is empty. It needs at least one object.")
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise VerifuseError(f'{address.target}, item {number}: a row must be an object, such as {{"id": 1}}.')
    return records


def tabulate(records: Sequence[Record], origin: str, rows: pl.Series | int = 1) -> Table:
    columns: dict[str, list[str | None]] = {}
    for index, record in enumerate(records):
        for name, text in _cells(record, "", origin, MAX_NESTING):
            if (column := columns.get(name)) is None:
                refuse_wide(len(columns) + 1, origin)
                column = columns[name] = [None] * len(records)
            column[index] = LIST_SEPARATOR.join(filter(None, (column[index], text))) if column[index] else text
    # An object that is null in some rows is no column of its own.
    parents = {name[:n] for name in columns for n, character in enumerate(name) if character == "."}
    columns = {name: texts for name, texts in columns.items() if name not in parents or any(texts)}
    if not columns:
        raise VerifuseError(f"{origin} is empty: its objects hold no values.")
    names = distinct(name.strip() for name in columns)
    try:
        frame = pl.DataFrame(dict(zip(names, columns.values(), strict=True)), schema=dict.fromkeys(names, pl.String))
    except (UnicodeError, TypeError):
        raise VerifuseError(f"{origin} holds half of a \\u escape pair, which is no letter. Export it again.") from None
    return Table.of(frame, origin, rows=rows)


def _documents(text: str) -> Iterator[Any]:
    position = 0
    while True:
        while position < len(text) and text[position].isspace():
            position += 1
        if position == len(text):
            return
        document, position = _DECODER.raw_decode(text, position)
        yield document


def _rows_of(document: Any, address: Address) -> list[Any]:
    """The rows of a list, of a list inside an envelope, of an object by id, or of an object of columns."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    lists = dict(_lists_of_objects(document, ""))
    if wanted := address.hints.get("table"):
        if wanted not in lists:
            raise VerifuseError(f"{address.target} has no list {wanted!r}. Its lists are {listed(lists) or 'none'}.")
        return lists[wanted]
    values = list(document.values())
    if len(values) > 1 and all(isinstance(value, dict) for value in values) and values[0].keys() & values[1].keys():
        if all(name.isdigit() for name in values[0]):  # pandas writes each column by row number
            return [{name: column.get(row) for name, column in document.items()} for row in values[0]]
        return [{"id": key} | value if "id" not in value else {"key": key} | value for key, value in document.items()]
    if len(lists) > 1:
        raise VerifuseError(
            f"{address.target} holds several lists: {listed(lists)}. To choose one, {address.advice('table=NAME')}."
        )
    if lists:
        return next(iter(lists.values()))
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        rows = document["data"]
        return [dict(zip(map(str, document["columns"]), r, strict=False)) if isinstance(r, list) else r for r in rows]
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]


def _lists_of_objects(document: Record, prefix: str) -> Iterator[tuple[str, list[Any]]]:
    for name, value in document.items():
        if isinstance(value, dict):
            yield from _lists_of_objects(value, f"{prefix}{name}.")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield prefix + name, value


def _cells(value: Any, path: str, origin: str, depth: int) -> Iterator[tuple[str, str | None]]:
    """Each plain value with its path. The items of a list share one."""
    if depth < 0:
        raise _too_deep(origin)
    if isinstance(value, dict):
        for name, item in value.items():
            inner = f"{path}.{name}" if path else str(name)
            if isinstance(item, str):
                yield inner, item
            else:
                yield from _cells(item, inner, origin, depth - 1)
    elif isinstance(value, list):
        for item in value or [None]:
            yield from _cells(item, path, origin, depth - 1)
    else:
        yield path, as_text(value)


def as_text(value: Any) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value)


def _too_deep(origin: str) -> VerifuseError:
    return VerifuseError(f"{origin} is nested deeper than the limit of {MAX_NESTING} levels. Flatten it first.")
