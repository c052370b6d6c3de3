"""Objects as rows. A nested object becomes columns with dotted names, and the items of a list share a cell."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.limits import MAX_NESTING
from verifuse.tables.names import distinct
from verifuse.tables.table import Note, Table, refuse_wide

LIST_SEPARATOR = "; "
Record = dict[str, Any]
_Texts = Sequence[str | None]


class RecordList(NamedTuple):
    rows: Sequence[Record]
    notes: Sequence[Note] = ()


def tabulate(records: Sequence[Record], origin: str, rows: pl.Series | int = 1) -> Table:
    """`rows` is each record's number, or the first one's."""
    columns = []
    for name, texts in _fields(records, origin, MAX_NESTING):
        columns.append((name.strip(), texts))
        refuse_wide(len(columns), origin)
    if not columns:
        raise VerifuseError(f"{origin} is empty: its objects hold no values.")
    names = distinct(name for name, _ in columns)
    try:
        frame = pl.DataFrame(
            {name: pl.Series(texts, dtype=pl.String) for name, (_, texts) in zip(names, columns, strict=True)}
        )
    except (UnicodeError, TypeError):
        raise VerifuseError(f"{origin} holds half of a \\u escape pair, which is no letter. Export it again.") from None
    return Table.of(frame, origin, rows=rows)


def as_text(value: Any) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value)


def too_deep(origin: str) -> VerifuseError:
    return VerifuseError(f"{origin} is nested deeper than the limit of {MAX_NESTING} levels. Flatten it first.")


def _fields(objects: Sequence[Record], origin: str, depth: int) -> Iterator[tuple[str, _Texts]]:
    names = dict.fromkeys(chain.from_iterable(objects))
    refuse_wide(len(names), origin)
    for name in names:
        for inner, texts in _columns([each.get(name) for each in objects], origin, depth - 1):
            yield f"{name}{inner}", texts


def _columns(values: Sequence[Any], origin: str, depth: int) -> Iterator[tuple[str, _Texts]]:
    """The columns that one field's values unfold into, each with the end of its name, such as `.zip`."""
    if depth < 0:
        raise too_deep(origin)
    kinds = set(map(type, values)) - {type(None)}
    if list in kinds:
        owners = [row for row, value in enumerate(values) for _ in _items(value)]
        for inner, texts in _columns([item for value in values for item in _items(value)], origin, depth - 1):
            yield inner, _joined(texts, owners, len(values))
    elif dict in kinds:
        if kinds != {dict}:
            yield "", [None if isinstance(value, dict) else as_text(value) for value in values]
        objects = [value if isinstance(value, dict) else {} for value in values]
        yield from ((f".{name}", texts) for name, texts in _fields(objects, origin, depth))
    else:
        yield "", values if kinds <= {str} else list(map(as_text, values))


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _joined(texts: _Texts, owners: Sequence[int], height: int) -> _Texts:
    cells: list[list[str]] = [[] for _ in range(height)]
    for text, row in zip(texts, owners, strict=True):
        if text:
            cells[row].append(text)
    return [LIST_SEPARATOR.join(cell) or None for cell in cells]
