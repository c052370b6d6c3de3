"""Fusing tables whose headers and keys already agree."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from verifuse import runs
from verifuse.commands.cells import Explained, describe
from verifuse.commands.fusing import Options, Resolve, decide
from verifuse.constraints import Rule
from verifuse.errors import VerifuseError
from verifuse.fusion.rows import Doubt, arrange, check_layout
from verifuse.results import Run
from verifuse.tables import Feedback, Inputs, Sources, Table, read_feedback, read_sources, stack
from verifuse.trust.partitions import Local


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fused(Explained):
    cells: pl.DataFrame
    """`key`, `column`, `value`, `confidence`, `tie`, `reason`."""
    sources: pl.DataFrame
    """`source`, `claims`, `reliability`, `group`."""


def fuse(
    files: Sources,
    *,
    key: str | Sequence[str],
    source: str | None = None,
    rules: str | os.PathLike[str] | None = None,
    rule: str | Sequence[str] | None = None,
    force_rules: bool = False,
    checked: Inputs = None,
    answers: Inputs = None,
    ask: int = 0,
    kind: Mapping[str, str] | None = None,
    policy: Mapping[str, str] | None = None,
    together: Sequence[str | Sequence[str]] | None = None,
    time: str | None = None,
    trust: Mapping[str, float] | None = None,
    method: str = "joint",
    iterations: int = 3,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Fused:
    """Resolve the conflicts among sources into one row for each key.

    Without `source`, each of several files is a source, and in a single file each row stands alone. `kind` and
    `policy` go by column, `trust` by source; `together` lists groups of columns to take from one record.

    >>> import polars as pl
    >>> claims = pl.DataFrame({"shop": ["a", "b", "c"], "item": "rice", "weight": ["1.5 kg", "1500 g", "2 kg"]})
    >>> fuse(claims, key="item", source="shop").table.rows()
    [('rice', '1.5 kg')]
    """
    tables = read_sources(files)
    keys = [key] if isinstance(key, str) else list(key)
    if not keys:
        raise VerifuseError("Name the column that identifies a row with --key. Without one, use verifuse merge.")
    for each in tables:
        for name in [*keys, *([source] if source else [])]:
            each.column(name)
    table, source_column = _one_table(tables, source)
    options, parsed = Options.read(
        table.column,
        rules,
        rule,
        force_rules=force_rules,
        method=method,
        iterations=iterations,
        kind=kind,
        policy=policy,
        together=together,
        trust=trust,
        time=time,
        ask=ask,
    )
    said, known = runs.feedback(answers, checked, out)
    run = Run(
        "fuse",
        {"key": keys, "source": source, **options.stored()},
        {"files": tables, "answers": said, "checked": known},
    )
    headers = list(dict.fromkeys(map(table.column, keys)))
    fields = fuse_table(
        table, headers, source_column, options, parsed, read_feedback(said, known, ["cells"]), table.column
    )
    return runs.save(Fused(run=run, **fields), out, formats)


def fuse_table(
    table: Table,
    key: Sequence[str],
    source: str | None,
    options: Options,
    rules: Sequence[Rule],
    feedback: Feedback,
    resolve: Resolve,
    doubt: Doubt | None = None,
) -> dict[str, Any]:
    """The fields of `Fused`, all but its run, from one table of all the sources' rows."""
    layout = options.layout(table.frame.columns, key, source, rules)
    check_layout(table, layout)
    rows = arrange(table, layout, doubt and doubt.rows)
    parts, sources, fields = describe(decide(Local([rows]), layout, options, rules, feedback, resolve, doubt))
    [part] = parts.gather(lambda part: part)
    return {
        "table": part.table,
        "cells": part.evidence["cells"],
        "sources": sources,
        "evidence": part.evidence,
        **fields,
    }


def _one_table(tables: Sequence[Table], source: str | None) -> tuple[Table, str | None]:
    """All rows, and the header of the column with their sources."""
    if source is not None or len(tables) == 1:
        table = stack(tables)
        return table, source and table.column(source)
    header = "\0source"  # no file has this header
    named = [replace(t, frame=t.frame.with_columns(pl.lit(t.name).alias(header))) for t in tables]
    return stack(named), header
