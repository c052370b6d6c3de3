"""Typed frames, from Parquet, Polars, pandas or a database, as text."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.column_types import to_text
from verifuse.tables.names import distinct
from verifuse.tables.nested import LIST_SEPARATOR, as_text
from verifuse.tables.table import Table

_PLAIN = (str, int, float, Decimal, date, time, timedelta, bytes)


def read_frame(frame: pl.DataFrame, origin: str) -> Table:
    """The fields of a struct become columns with dotted names. Lists and mixed objects are untyped text."""
    if not frame.width:
        raise VerifuseError(f"{origin} has no columns.")
    flat = [part for column in frame_of((column.name, column) for column in frame) for part in _flatten(column)]
    named = dict(zip(distinct(column.name for column in flat), flat, strict=True))
    types = {name: column.dtype for name, column in named.items() if _is_plain(column.dtype)}
    texts = {name: to_text(column) if name in types else _objects_as_text(column) for name, column in named.items()}
    return replace(Table.of(pl.DataFrame(texts), origin), types=types)


def frame_of(columns: Iterable[tuple[str, pl.Series]]) -> pl.DataFrame:
    """A frame from named columns, whose names may repeat."""
    given = list(columns)
    names = distinct(name.strip() for name, _ in given)
    return pl.DataFrame({name: column for name, (_, column) in zip(names, given, strict=True)})


def from_pandas(frame: Any) -> pl.DataFrame:
    """Converted column by column, since Polars would need PyArrow and refuses columns of mixed types."""
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    names = (".".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns)
    return frame_of(zip(names, (_from_pandas(column) for _, column in frame.items()), strict=True))


def _from_pandas(column: Any) -> pl.Series:
    # pandas' own nullable types have no `char`. As an array, their whole numbers would become floats.
    if not hasattr(column.dtype, "char") or column.dtype.kind not in "iufbmM":
        return from_objects(column.to_numpy(dtype=object, na_value=None).tolist())
    is_in_seconds = column.dtype.name.endswith("[s]")  # a unit that Polars lacks
    return pl.Series((column.dt.as_unit("ms") if is_in_seconds else column).to_numpy())


def from_objects(values: Sequence[Any]) -> pl.Series:
    """Python's values as a typed column if one type holds them all exactly, and otherwise as objects."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int, float} and all(abs(value) <= 2**53 for value in values if isinstance(value, int)):
        return pl.Series(values, dtype=pl.Float64)
    if kinds == {date, datetime}:
        return from_objects([datetime.combine(value, time()) if type(value) is date else value for value in values])
    if len(kinds) == 1 and issubclass(kinds.pop(), _PLAIN) and _are_alike(values):
        with suppress(OverflowError, RuntimeError, TypeError, ValueError, pl.exceptions.PolarsError):
            return pl.Series(values)
    return pl.Series(values, dtype=pl.Object)


def object_as_text(value: Any) -> str | None:
    """One value as `to_text` would write it. A list is `a; b`, and a dictionary is JSON."""
    match value:
        case list() | tuple():
            return LIST_SEPARATOR.join(filter(None, map(object_as_text, value)))
        case dict():
            return json.dumps(value, ensure_ascii=False, default=object_as_text, skipkeys=True)
        case bytes() | memoryview():
            return bytes(value).hex()
        case Decimal():
            return format(value, "f")
        case timedelta():
            return to_text(pl.Series([value])).item()
    return as_text(value)


def _are_alike(values: Sequence[Any]) -> bool:
    """False for values of one class that Polars would change: some with a time zone, or a decimal that is no number."""
    given = [value for value in values if value is not None]
    match given[0]:
        case Decimal():
            return all(value.is_finite() for value in given)
        case datetime():
            return len({value.tzinfo is None for value in given}) == 1
        case time():
            return all(value.tzinfo is None for value in given)
    return True


def _is_plain(kind: pl.DataType) -> bool:
    return not kind.is_nested() and kind not in (pl.Object, pl.Null)


def _objects_as_text(column: pl.Series) -> pl.Series:
    return pl.Series([object_as_text(value) for value in column.to_list()], dtype=pl.String)


def _flatten(column: pl.Series) -> Iterator[pl.Series]:
    if column.dtype == pl.Struct:
        for inner in column.struct.unnest():
            yield from _flatten(inner.alias(f"{column.name}.{inner.name}"))
    else:
        yield column
