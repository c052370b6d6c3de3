"""A learned schema as tables: `columns.csv`, `values.csv`, and the routes that a run stores."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import polars as pl

from verifuse.schema.learning import LearnedSchema
from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.transforms import Copy, Split

LISTED = ("source", "column", "merged", "confidence", "template", "factor", "note", "inferred")
"""The columns of `columns.csv`."""


class _Route(NamedTuple):
    """A source's column, and one output column that it goes into."""

    number: int
    merged: str
    confidence: float
    inferred: str | None
    """It stays different from `merged` in a row that the user changed, so that the file can be handed back again."""
    note: str | None
    template: str | None = None
    factor: float | None = None
    lasting_name: str | None = None
    is_reference: bool = False


def routes_table(learned: LearnedSchema) -> pl.DataFrame:
    """The columns of `columns.csv`, with what a question shows of a column and what the next run takes over."""
    routes = [_copy_route(learned, column, copy) for column, copy in learned.copies.items()]
    routes += _reshape_routes(learned)
    types = dict.fromkeys(_Route._fields, pl.String) | {"number": pl.Int64, "is_reference": pl.Boolean}
    types |= dict.fromkeys(("confidence", "factor"), pl.Float64)
    found = pl.DataFrame(sorted(routes, key=lambda route: route.number), types, orient="row")
    described = learned.matches.columns.drop("group", "confidence")[found["number"]]
    return described.hstack(found.drop("number"))


def values_table(learned: LearnedSchema) -> pl.DataFrame:
    """`merged` is blank for a value that stays as it is."""
    rows = [
        (column.source, column.header, value, None if merged == value else merged)
        for column, copy in learned.copies.items()
        for value, merged in copy.value_map.items()
    ]
    return pl.DataFrame(rows, dict.fromkeys(("source", "column", "value", "merged"), pl.String), orient="row")


def note(copy: Copy) -> str | None:
    """How a column's cells are rewritten."""
    if conversion := copy.conversion:
        offset = f", then {conversion.offset:+.6g}" if conversion.offset else ""
        return f"times {conversion.factor:.6g}{offset}"
    if copy.label:
        return f"written with {copy.label}"
    return "see values.csv" if copy.value_map else None


def _copy_route(learned: LearnedSchema, column: SourceColumn, copy: Copy) -> _Route:
    entry = learned.corrections.names.get(column)
    return _Route(
        column.number,
        copy.output,
        confidence=entry.confidence if entry else float(learned.matches.columns["confidence"][column.number]),
        inferred=entry.inferred if entry and entry.is_changed else copy.output,
        note=note(copy),
        factor=entry.factor if entry else None,
        lasting_name=learned.lasting_names.get(copy.output),
        is_reference=learned.references.get(copy.output) is column,
    )


def _reshape_routes(learned: LearnedSchema) -> Iterator[_Route]:
    for reshape in learned.reshapes:
        kind = "split" if isinstance(reshape.step, Split) else "joined"
        for column, output in product(reshape.columns, reshape.outputs):
            inferred = None if reshape.is_changed else output
            yield _Route(column.number, output, round(reshape.confidence, 4), inferred, kind, reshape.step.template)
