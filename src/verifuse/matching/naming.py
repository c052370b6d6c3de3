"""The output name of each group of columns, and the user's corrections to groups."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.matching.items import Items
from verifuse.tables import Table
from verifuse.tables.names import distinct
from verifuse.trust.arrays import Ints

SHORTEST_CLEAR = 4
"""A shorter header is probably an abbreviation."""


def name_columns(columns: pl.DataFrame, corrections: Sequence[Table] = ()) -> pl.DataFrame:
    """Add `merged` to `source`, `column`, `group` and `confidence`. Corrections are tables like `columns.csv`."""
    given = _corrected(columns, corrections)
    source = columns["source"].rank("dense").to_numpy()
    columns = columns.with_columns(merged=impose(given, columns["group"].to_numpy(), source))
    columns = columns.with_columns(confidence=pl.when(given.is_null()).then("confidence").otherwise(1.0))
    unnamed = columns.filter(pl.col("merged").is_null()).group_by("group", maintain_order=True).agg("column", "source")
    unnamed = unnamed.sort(pl.col("column").list.len(), descending=True, maintain_order=True)
    wanted, taken = [_clearest(headers) for headers in unnamed["column"].to_list()], set(given.drop_nulls())
    wishes, names = Counter([*wanted, *taken]), []
    for name, sources in zip(wanted, unnamed["source"].to_list(), strict=True):
        is_own = name not in taken and (wishes[name] == 1 or len(sources) > 1)
        names.append(name if is_own else f"{name} ({', '.join(sources)})")
        taken.add(name if is_own else "")
    fixed = given.drop_nulls().unique().to_list()
    chosen = dict(zip(unnamed["group"], distinct([*fixed, *names])[len(fixed) :], strict=True))
    inferred = pl.col("group").replace_strict(chosen, default=None, return_dtype=pl.String)
    return columns.with_columns(merged=pl.coalesce("merged", inferred)).drop("group")


def _clearest(headers: Sequence[str]) -> str:
    """The commonest header; of equals, one that is neither numbered nor cryptic, and then the shortest."""
    counts = Counter(headers)
    return min(
        counts,
        key=lambda name: (-counts[name], bool(re.search(r"\d$", name)), len(name) < SHORTEST_CLEAR, len(name), name),
    )


def impose(given: pl.Series, group: Ints, source: Ints) -> pl.Series:
    """Give each item that the user did not place the label of its inferred group, unless its source has that."""
    items = pl.DataFrame({"given": given, "group": group, "source": source})
    items = items.with_columns(label=pl.col("given").drop_nulls().min().over("group"))
    wanted = pl.coalesce("given", "label")
    free = pl.len().over("source", wanted) == 1
    return items.select(pl.coalesce("given", pl.when(free).then("label"))).to_series()


def _corrected(columns: pl.DataFrame, corrections: Sequence[Table]) -> pl.Series:
    """The name that the user gives each column, or null. A blank keeps a column apart under a name of its own."""
    items, names = Items(columns.select("source", name="column")), dict[int, str]()
    held: dict[tuple[str, str], int] = {}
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
            if (other := held.setdefault((source, name), number)) != number or names.setdefault(number, name) != name:
                clash = (
                    f"{items.frame['name'][other]!r} is there too" if other != number else f"also as {names[number]!r}"
                )
                raise VerifuseError(
                    f"{table.where(row)}: {column!r} of {source!r} is merged as {name!r}, and {clash}. "
                    "Give each column of a source one name of its own."
                )
    return pl.Series([names.get(number) for number in range(columns.height)], dtype=pl.String)
