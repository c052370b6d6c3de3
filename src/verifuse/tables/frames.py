"""Typed frames, from Parquet, Polars, pandas or a database, as text."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.names import distinct
from verifuse.tables.nested import LIST_SEPARATOR, as_text
from verifuse.tables.table import Table


def read_parquet(data: bytes, origin: str) -> Table:
    try:
        return read_polars(pl.read_parquet(data), origin)
    except (pl.exceptions.PolarsError, OSError):
        raise VerifuseError(f"{origin} is a damaged or unfinished Parquet file. Export it again.") from None


def read_polars(frame: pl.DataFrame, origin: str) -> Table:
    return read_columns([(column.name, column) for column in frame], origin)


def read_pandas(frame: Any, origin: str) -> Table:
    """Converted column by column, since Polars would need PyArrow and refuses columns of mixed types."""
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    columns = []
    for name, column in frame.items():
        if column.dtype.kind in "iufbM" and (array := column.to_numpy()).dtype != object:
            series = pl.Series(array.astype("datetime64[us]") if array.dtype.kind == "M" else array)
        else:
            series = from_objects(column.to_numpy(dtype=object, na_value=None).tolist())
        columns.append((".".join(map(str, name)) if isinstance(name, tuple) else str(name), series))
    return read_columns(columns, origin)


def from_objects(values: Sequence[Any]) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) == 1 and kinds.pop().__name__ in ("str", "float", "datetime"):
        return pl.Series(values)
    return pl.Series([_object_as_text(value) for value in values], dtype=pl.String)


def read_columns(columns: Sequence[tuple[str, pl.Series]], origin: str) -> Table:
    if not columns:
        raise VerifuseError(f"{origin} has no columns.")
    given = distinct(name.strip() for name, _ in columns)
    texts = [text for name, (_, column) in zip(given, columns, strict=True) for text in _as_text(column.alias(name))]
    names = distinct(text.name for text in texts)
    return Table.of(pl.DataFrame([text.alias(name) for text, name in zip(texts, names, strict=True)]), origin)


def _object_as_text(value: Any) -> str | None:
    if isinstance(value, list | tuple):
        return LIST_SEPARATOR.join(filter(None, map(_object_as_text, value)))
    return bytes(value).hex() if isinstance(value, bytes | memoryview) else as_text(value)


def _as_text(column: pl.Series) -> Iterator[pl.Series]:
    kind = column.dtype
    if kind == pl.Struct:
        for inner in column.struct.unnest():
            yield from _as_text(inner.alias(f"{column.name}.{inner.name}"))
    elif kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration):
        yield pl.Series(column.name, [_object_as_text(value) for value in column.to_list()], pl.String)
    elif kind.is_float():
        # Whole numbers become floats wherever one of them is missing.
        text = column.fill_nan(None).cast(pl.String)
        yield text.str.strip_suffix(".0") if text.str.ends_with(".0").all() else text
    elif isinstance(kind, pl.Datetime):
        if kind.time_zone:
            yield column.dt.to_string("%Y-%m-%d %H:%M:%S%.f%:z")
        else:
            timed = (column != column.dt.truncate("1d")).any()
            yield column.dt.to_string("%Y-%m-%d %H:%M:%S%.f" if timed else "%Y-%m-%d")
    else:
        yield column.cast(pl.String)
