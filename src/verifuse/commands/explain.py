"""Why a cell has its value."""

from functools import cache, partial

import polars as pl

from verifuse import runs
from verifuse.fusion.evidence import cells_named, trace
from verifuse.schema.naming import resolver
from verifuse.tables.names import locate


def explain(out: runs.Out, key: str, column: str | None = None) -> pl.DataFrame:
    """The evidence on one cell, or on all of a key's, in the results of `fuse`, `merge` or `repair`.

    There is a row for each claim, and one for each value that only a rule or a person gave. `value` is null for a claim
    that did not count: a missing marker, or one that its source later replaced. `discount` is the part of a vote that
    was taken for copied, and `reason` says what decided the cell. After a repair, the key is the row's number.
    """

    @cache
    def lookup(part: str, name: str) -> pl.LazyFrame:
        return runs.evidence(out, part + name).lazy()

    if column is not None and runs.command(out) == "merge":
        column = resolver(runs.evidence(out, "headers"))(column)
    parts, wanted = runs.partitions(out), pl.Series([str(key).strip()])
    holders = (part for part in parts if locate(wanted, runs.evidence(out, f"{part}keys")["key"]).count())
    found = partial(lookup, next(holders, parts[0]))
    return trace(found, cells_named(found, str(key), column))
