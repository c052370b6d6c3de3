"""The user's own word on columns: a corrected `columns.csv`, or a named key."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import mode

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback.items import Items
from verifuse.tables import Table
from verifuse.tables.names import fold


def column_names(tables: Sequence[Table], corrections: Sequence[Table], keys: Sequence[str]) -> pl.Series:
    """The name that the user gives each column, or null. Columns that are headed like a key are that key."""
    headers = [(table.name, column) for table in tables for column in table.frame.columns]
    items = Items(pl.DataFrame(headers, schema=["source", "name"], orient="row"))
    names = _corrected_columns(items, corrections)
    for key in keys:
        own = [headers.index((table.name, header)) for table in tables if (header := table.find(key))]
        if not names.keys() & own and key not in names.values():
            names |= dict.fromkeys(own, headers[own[0]][1])
    return pl.Series([names.get(number) for number in range(len(headers))], dtype=pl.String)


def _corrected_columns(items: Items, corrections: Sequence[Table]) -> dict[int, str]:
    """A blank `merged` keeps a column apart, under a name of its own. `ort` beside `Ort` is the same name."""
    names, holders = dict[int, str](), dict[tuple[str, str], int]()
    for table in corrections:
        sources, headers = table.text("source"), table.text("column")
        for row, (number, name) in enumerate(zip(items.numbers(sources, headers), table.text("merged"), strict=True)):
            if number is None:
                raise VerifuseError(
                    f"{table.where(row)}: there is no source {sources[row]!r} with a column {headers[row]!r}. "
                    "Correct the row, or remove it."
                )
            source, column = items.frame.row(number)
            name = name or f"{column} ({source})"
            if names.setdefault(number, name) != name:
                raise VerifuseError(f"{table.where(row)}: {column!r} of {source!r} is listed twice. Remove one row.")
            if (holder := holders.setdefault((source, name), number)) != number:
                raise VerifuseError(
                    f"{table.where(row)}: {items.frame['name'][holder]!r} and {column!r} of {source!r} would both "
                    f"become {name!r}. Two columns of one source cannot be one; give one of them another name."
                )
    return _spelled_alike(names, items.frame["source"])


def _spelled_alike(names: dict[int, str], sources: pl.Series) -> dict[int, str]:
    """Names that differ in case or spacing take their commonest spelling, unless one source has two of them."""
    alike = defaultdict[str, list[int]](list)
    for number in sorted(names):
        alike[fold(names[number])].append(number)
    for numbers in alike.values():
        if sources[numbers].is_unique().all():
            names = names | dict.fromkeys(numbers, mode(names[number] for number in numbers))
    return names
