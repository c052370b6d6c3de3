"""The output name of each group of columns."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.pairs.clustering import extend_labels
from verifuse.phrases import listed
from verifuse.tables import find_name, missing_name
from verifuse.tables.names import distinct

SHORTEST_CLEAR = 4
"""A shorter header is probably an abbreviation."""


def name_columns(columns: pl.DataFrame, given: pl.Series | None = None, earlier: Collection[str] = ()) -> pl.DataFrame:
    """Add `merged` to `source`, `column`, `group` and `confidence`.

    `given` has the names that the user chose, and `earlier` those of the last run.
    """
    if given is None:
        given = pl.repeat(None, columns.height, dtype=pl.String, eager=True)
    source = columns["source"].rank("dense").to_numpy()
    columns = columns.with_columns(merged=extend_labels(given, columns["group"].to_numpy(), source))
    columns = columns.with_columns(confidence=pl.when(given.is_null()).then("confidence").otherwise(1.0))
    unnamed = columns.filter(pl.col("merged").is_null()).group_by("group", maintain_order=True).agg("column", "source")
    unnamed = unnamed.sort(pl.col("column").list.len(), descending=True, maintain_order=True)
    wanted, taken = [_clearest(headers, earlier) for headers in unnamed["column"].to_list()], set(given.drop_nulls())
    wishes, names = Counter([*wanted, *taken]), []
    for name, sources in zip(wanted, unnamed["source"].to_list(), strict=True):
        is_own = name not in taken and (wishes[name] == 1 or len(sources) > 1)
        names.append(name if is_own else f"{name} ({', '.join(sources)})")
        taken.add(name if is_own else "")
    fixed = given.drop_nulls().unique().to_list()
    chosen = dict(zip(unnamed["group"], distinct([*fixed, *names])[len(fixed) :], strict=True))
    inferred = pl.col("group").replace_strict(chosen, default=None, return_dtype=pl.String)
    return columns.with_columns(merged=pl.coalesce("merged", inferred)).drop("group")


def _clearest(headers: Sequence[str], earlier: Collection[str]) -> str:
    """The earlier name, or else the commonest header in any case; of equals, the shortest that is neither numbered
    nor cryptic."""
    counts = Counter([name for name in headers if name in earlier] or headers)
    alike = Counter(name.casefold() for name in counts.elements())

    def fault(name: str) -> tuple[int, ...]:
        numbered, cryptic = bool(re.search(r"\d$", name)), len(name) < SHORTEST_CLEAR
        return -alike[name.casefold()], -counts[name], numbered, cryptic, len(name)

    return min(counts, key=fault)


def resolver(columns: pl.DataFrame) -> Callable[[str], str]:
    """A function that gives the output column for its own name, or for any source's header."""
    outputs, headers = (columns[name].unique(maintain_order=True).to_list() for name in ("merged", "column"))

    def resolve(name: str) -> str:
        if name not in outputs and name in headers:
            header: str | None = name
        elif output := find_name(name, outputs, "The merged table"):
            return output
        elif (header := find_name(name, headers, "The sources")) is None:
            raise missing_name(name, outputs, "The merged table")
        first, *others = meant = columns.filter(column=header)["merged"].unique().sort().to_list()
        if others:
            raise VerifuseError(f"The header {name!r} went into the columns {listed(meant)}. Name one of those.")
        return str(first)

    return resolve
