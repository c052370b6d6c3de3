"""Columns and records, decided in turn: matched columns link the records, and linked records test the columns."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import polars as pl

from verifuse.feedback import Feedback
from verifuse.linkage.record_links import link_records
from verifuse.linkage.records import Records
from verifuse.phrases import abridged
from verifuse.pipeline.alignment import Alignment, by_key, by_links, key_groups
from verifuse.schema.clashes import Clash, clashes
from verifuse.schema.column_matches import ColumnMatches
from verifuse.schema.naming import name_columns, resolver
from verifuse.tables import Table

NAMED = 3
"""The summary names this many pairs of columns that stay apart."""


def align(
    tables: Sequence[Table],
    match: Callable[[Collection[Clash]], ColumnMatches],
    names: pl.Series,
    earlier: Collection[str],
    keys: Sequence[str],
    corrected: Sequence[Table],
    feedback: Feedback,
    ask: int,
) -> tuple[ColumnMatches, pl.DataFrame, Alignment]:
    """The column matches, each column's output name, and the rows under those names.

    `match` decides the columns, given the headers to keep apart. `names` and `corrected` are the user's corrections.
    `earlier` has the output names of the last run.

    Records are linked once, since columns that are then parted, such as a name and a last name, are still evidence.
    """
    apart = set[Clash]()
    matched = match(apart)
    headers = name_columns(matched.columns, names, earlier)
    records = first = Records(tables, _outputs(tables, headers))
    links = None if keys else link_records(records, feedback, ask)
    group = links.group if links else key_groups(records, _key(headers, keys))
    while found := clashes(records, group, headers.filter(names.is_null())["merged"].unique()) - apart:
        apart |= found
        matched = match(apart)
        headers = name_columns(matched.columns, names, earlier)
        records = records.renamed(_outputs(tables, headers))
    if links:
        whole = [field for field in links.identifiers if records.headers(field.name) == first.headers(field.name)]
        aligned = by_links(records, replace(links, identifiers=whole), corrected, feedback)
    else:
        aligned = by_key(records, _key(headers, keys), feedback)
    return matched, headers, replace(aligned, summary=[*_apart_line(headers, apart), *aligned.summary])


def _outputs(tables: Sequence[Table], headers: pl.DataFrame) -> list[dict[str, str]]:
    return [dict(headers.filter(source=table.name).select("column", "merged").rows()) for table in tables]


def _key(headers: pl.DataFrame, keys: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(resolver(headers), keys)))


def _apart_line(headers: pl.DataFrame, apart: Collection[Clash]) -> list[str]:
    together = headers.group_by("merged").agg("column")["column"].to_list()
    pairs = [" / ".join(pair) for pair in sorted(apart) if not any(set(pair) <= set(each) for each in together)]
    named = abridged(pairs, NAMED)
    return [f"Kept apart, since linked rows disagree: {named}. To merge, edit columns.csv."] if pairs else []
