"""The input under the engine's own column names: `key`, `source`, `time`, `sure`, and `c0`, `c1`, ... for values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from verifuse.tables import NOTE_SCHEMA, Table
from verifuse.values import ParsedColumn

NO_KEY = r"^(?:|-+|\?|#?[Nn]/[Aa]|null|NULL|None|nan|NaN)$"


@dataclass(frozen=True)
class Layout:
    """Which of a table's columns play which part."""

    origin: str
    key: Sequence[str]
    """Without any, each row is its own key."""
    source: str | None
    """Without one, each row stands alone."""
    columns: Sequence[str]
    """The columns to decide. A key column is among them if a rule names it, and is then never changed."""
    time: str | None = None
    types: Mapping[str, pl.DataType] = field(default_factory=dict)
    """By header, the types of typed input."""

    def field(self, column: str) -> str:
        """The engine's name for a column."""
        return self._fields[column]

    @cached_property
    def _fields(self) -> dict[str, str]:
        return {name: f"c{number}" for number, name in enumerate(self.columns)}


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame
    """Besides the claims, each row's `file`, `sheet` and `row`."""
    set_aside: pl.DataFrame
    parsed: Mapping[str, ParsedColumn] = field(default_factory=dict)
    """The columns of the frame that an earlier stage has parsed."""


def arrange(
    table: Table,
    layout: Layout,
    sure: pl.Series | None = None,
    parsed: Mapping[str, ParsedColumn] | None = None,
    originals: Sequence[pl.Series] = (),
) -> Rows:
    """Rename the columns, and set aside the rows that have no key.

    `sure` is each row's chance of belonging to its key. `parsed` has, by header, any columns that are parsed already.
    `originals` are columns as they were before an earlier stage rewrote them, with null where it did not.
    """
    values = [table.frame.get_column(name).alias(layout.field(name)) for name in layout.columns]
    values += [each.alias(f"was_{layout.field(each.name)}") for each in originals if each.name in layout.columns]
    frame = table.places.with_columns(*values, key=_keys(table, layout))
    frame = frame.with_columns(source=table.text(layout.source) if layout.source else pl.lit(None, pl.String))
    if frame["source"].has_nulls():  # a row without a source still makes its claims: it stands alone
        frame = frame.with_columns(pl.col("source").fill_null(_place()))
    if layout.time:
        frame = frame.with_columns(time=table.text(layout.time))
    if sure is not None:
        frame = frame.with_columns(sure=sure)
    fields = {layout.field(name): parsed[name] for name in layout.columns if parsed and name in parsed}
    if not frame["key"].has_nulls():
        return Rows(frame, pl.DataFrame(schema=NOTE_SCHEMA), fields)
    keyed = frame["key"].is_not_null()
    keyless = frame.filter(~keyed).select("file", "sheet", "row", reason=pl.lit("it has no key"))
    fields = {name: column.take(keyed.to_numpy()) for name, column in fields.items()}
    return Rows(frame.filter(keyed), keyless.cast(NOTE_SCHEMA), fields)


def key_parts(keys: pl.Series, names: Sequence[str]) -> list[pl.Series]:
    """The key columns again."""
    if len(names) == 1:
        return [keys.alias(names[0])]
    parts = keys.str.extract_all(r"(?s)(?:\\.|[^|\\])+")
    return [parts.list.get(n).str.replace_all(r"(?s)\\(.)", "${1}").alias(name) for n, name in enumerate(names)]


def _keys(table: Table, layout: Layout) -> pl.Series:
    if not layout.key:
        return pl.int_range(1, table.frame.height + 1, eager=True).cast(pl.String)
    return joined_key([table.text(name) for name in layout.key])


def joined_key(parts: Sequence[pl.Series]) -> pl.Series:
    """Several key columns are joined by `|`, and a `|` or `\\` inside one gets a `\\` before it."""
    parts = [part.set(part.str.contains(NO_KEY).fill_null(False), None) for part in parts]
    if len(parts) == 1:
        return parts[0]
    escaped = [part.str.replace_all(r"[|\\]", r"\${0}") for part in parts]
    return pl.select(pl.concat_str(escaped, separator="|")).to_series()


def _place() -> pl.Expr:
    return pl.concat_str("file", "sheet", pl.format("row {}", "row"), separator=", ", ignore_nulls=True)
