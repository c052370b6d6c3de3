"""The types of the result's columns: those that the input had and, if asked, those of the kinds inferred from text.

A column gets a type only if it holds every value exactly. Otherwise the column stays text, and the summary says why.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from verifuse import values
from verifuse.inference.partitions import Partitions
from verifuse.phrases import SummaryLine, abridged
from verifuse.results import ColumnType
from verifuse.tables import common_type
from verifuse.tables.column_types import from_text

SHOWN = 3


@dataclass(frozen=True)
class GivenType:
    """That of typed input. Whole numbers give way to decimals, and dates to moments, where a mean or a check asks."""

    dtype: pl.DataType

    def typed(self, texts: pl.Series) -> pl.Series | None:
        wider: list[pl.DataType] = [pl.Float64()] if self.dtype.is_numeric() else []
        wider += [pl.Datetime("us")] if self.dtype == pl.Date else []
        return next((typed for dtype in (self.dtype, *wider) if (typed := from_text(texts, dtype)) is not None), None)


@dataclass(frozen=True)
class InferredType:
    profile: values.ColumnProfile
    conventions: values.Conventions

    def typed(self, texts: pl.Series) -> pl.Series | None:
        return values.typed(texts, self.profile, self.conventions)


Typing = GivenType | InferredType


def typings(given: Mapping[str, pl.DataType], inferred: Mapping[str, InferredType]) -> dict[str, Typing]:
    """By column. The input's own type comes first, unless it is text."""
    found: dict[str, Typing] = {name: each for name, each in inferred.items() if each.profile.parser.has_type}
    return found | {name: GivenType(dtype) for name, dtype in given.items() if dtype != pl.String}


def column_types(
    tables: Partitions[pl.DataFrame], wanted: Mapping[str, Typing]
) -> tuple[dict[str, ColumnType], list[str]]:
    """The types that hold the text of every partition, and the summary's lines on the columns that have none."""
    tried = tables.gather(_tried, wanted) if wanted else [{}]
    types = {}
    misfits = {}
    for name in tried[0]:
        found = [each[name] for each in tried if each[name] is not None]
        dtypes = [each for each in found if isinstance(each, pl.DataType)]
        if len(dtypes) < len(found):
            misfits[name] = min(each for each in found if isinstance(each, str))
        elif dtype := common_type(dtypes) or getattr(wanted[name], "dtype", None):
            types[name] = ColumnType(dtype, partial(_converted, wanted[name], dtype))
    reasons = [f"{name} (for {text!r})" for name, text in misfits.items()]
    line = f"Left as text, since no type holds every value: {abridged(reasons, SHOWN)}."
    return types, [SummaryLine(line, untyped_columns=list(misfits))] if misfits else []


def _tried(table: pl.DataFrame, wanted: Mapping[str, Typing]) -> dict[str, pl.DataType | str | None]:
    """For each column its type, or else a text that does not fit; None if it is blank."""
    found: dict[str, pl.DataType | str | None] = {}
    for column in (column for column in table if column.name in wanted):
        texts = column.drop_nulls().unique().sort()
        typed = wanted[column.name].typed(texts) if len(texts) else None
        if typed is not None:
            found[column.name] = typed.dtype
        else:
            found[column.name] = _misfit(wanted[column.name], texts) if len(texts) else None
    return found


def _misfit(typing: Typing, texts: pl.Series) -> str:
    """By bisection, the first text that does not fit beside those before it."""
    fitting, failing = 0, len(texts)
    while failing - fitting > 1:
        middle = (fitting + failing) // 2
        fitting, failing = (fitting, middle) if typing.typed(texts.head(middle)) is None else (middle, failing)
    return texts[failing - 1]


def _converted(typing: Typing, dtype: pl.DataType, texts: pl.Series) -> pl.Series:
    filled = texts.is_not_null()
    typed = typing.typed(texts.filter(filled)) if filled.any() else None
    if typed is None:
        return pl.Series(texts.name, dtype=dtype).clear(len(texts))
    place = (filled.cum_sum().cast(pl.Int64) - 1).set(~filled, None)
    return typed.cast(dtype).gather(place).alias(texts.name)


def inferred_types(
    names: Sequence[str], profiles: Sequence[values.ColumnProfile], conventions: Sequence[values.Conventions]
) -> dict[str, InferredType]:
    return dict(zip(names, map(InferredType, profiles, conventions), strict=True))


def inferred_from(table: pl.DataFrame) -> dict[str, InferredType]:
    """For a table that was not put into one form. A column in both conventions has no type."""
    found = {}
    for column in table:
        one_source = np.zeros(len(column), dtype=np.int32)
        parsed = values.parse(column)
        conventions = parsed.evidence(one_source, 1, np.arange(len(column))).conventions()
        if not conventions.orders.mixed:
            found[column.name] = InferredType(parsed.profile, conventions)
    return found
