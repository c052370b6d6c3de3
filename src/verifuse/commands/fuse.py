"""Fusing tables whose headers and keys already agree."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import polars as pl

from verifuse import cluster, runs
from verifuse.arguments import as_texts
from verifuse.commands.spread import Share, Spread, save_spread
from verifuse.constraints import Rule
from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback, read_feedback
from verifuse.fusion.rows import Doubt, Layout, Rows, arrange, sort_order
from verifuse.inference.partitions import Local
from verifuse.pipeline import summary
from verifuse.pipeline.cells import Explained, Part, describe
from verifuse.pipeline.fusing import FusionOptions, Resolve, decide
from verifuse.results import Run
from verifuse.tables import SOURCE, Inputs, Sources, Table, read_sources, stack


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
    scheduler: cluster.Scheduler = None,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Fused | Spread:
    """Resolve the conflicts among sources into one row for each key.

    Without `source`, each of several files is a source, and in a single file each row stands alone. `kind` and
    `policy` go by column, `trust` by source; `together` lists groups of columns to take from one record.
    With a `scheduler` (an address, a Dask client or "local") the workers read, decide and write into `out`.

    >>> import polars as pl
    >>> claims = pl.DataFrame({"shop": ["a", "b", "c"], "item": "rice", "weight": ["1.5 kg", "1500 g", "2 kg"]})
    >>> fuse(claims, key="item", source="shop").table.rows()
    [('rice', '1500 g')]
    """
    keys = as_texts(key)
    if not keys:
        raise VerifuseError("Name the column that identifies a row with --key. Without one, use verifuse merge.")
    said, known = runs.feedback(answers, checked, out)
    feedback = read_feedback(said, known, ["cells"])
    chosen = {"kind": kind, "policy": policy, "together": together, "time": time, "trust": trust, "ask": ask}

    def settle(table: Table) -> tuple[list[str], FusionOptions, list[Rule]]:
        headers = list(dict.fromkeys(map(table.column, keys)))
        given = {"force_rules": force_rules, "method": method, "iterations": iterations, **chosen}
        return headers, *FusionOptions.read(table.column, rules, rule, **given)

    def as_run(options: FusionOptions, **inputs: Sequence[Table]) -> Run:
        return Run(
            "fuse", {"key": keys, "source": source, **options.stored()}, {**inputs, "answers": said, "checked": known}
        )

    if scheduler is None:
        tables = read_sources(files)
        table, source_header = _one_table(tables, keys, source, several=len(tables) > 1)
        headers, options, parsed = settle(table)
        fields = fuse_table(table, headers, source_header, options, parsed, feedback, table.column)
        return runs.save(Fused(run=as_run(options, files=tables), **fields), out, formats)

    with cluster.connect(scheduler, out) as client:
        pieces = cluster.read_pieces(client, files)
        table, source_header = _one_table(pieces.heads, keys, source, several=pieces.sources > 1)
        if source_header is None:
            raise VerifuseError("On a cluster, each row needs a source. Give --source, or several files or folders.")
        headers, options, parsed = settle(table)
        layout = options.layout(table, headers, source_header, parsed)
        rows = pieces.tables.derive(_arranged, table, layout)
        set_aside = pl.concat(rows.gather(attrgetter("set_aside")))
        parts = cluster.regroup(rows.derive(attrgetter("frame")), "key", sort_order).derive(Rows, set_aside.clear())
        pieces = pieces.released()
        del rows
        found = describe(decide(parts, layout, options, parsed, feedback, table.column), set_aside)
        fields = found.fields(*summary.fused(found.totals, found.sources.height))
        result = Spread(
            run=as_run(options), small={"sources": found.sources, "set_aside": fields.pop("set_aside")}, **fields
        )
        return save_spread(result, found.parts.derive(_written), pieces, out, formats)


def fuse_table(
    table: Table,
    key: Sequence[str],
    source: str | None,
    options: FusionOptions,
    rules: Sequence[Rule],
    feedback: Feedback,
    resolve: Resolve,
    doubt: Doubt | None = None,
) -> dict[str, Any]:
    """The fields of `Fused`, all but its run, from one table of all the sources' rows."""
    layout = options.layout(table, key, source, rules)
    rows = arrange(table, layout, doubt.rows if doubt else None)
    found = describe(decide(Local([rows]), layout, options, rules, feedback, resolve, doubt), rows.set_aside)
    [part] = found.parts.gather(lambda part: part)
    tables = {"table": part.table, "cells": part.evidence["cells"], "sources": found.sources}
    return {**tables, "evidence": part.evidence, **found.fields(*summary.fused(found.totals, found.sources.height))}


def _arranged(piece: Table, example: Table, layout: Layout) -> Rows:
    """One file's rows, under the headers of the whole."""
    piece = piece.with_source() if layout.source == SOURCE else piece
    return arrange(stack([replace(example, frame=example.frame.clear(), places=example.places.clear()), piece]), layout)


def _written(part: Part) -> Share:
    return Share({"table": part.table, "cells": part.evidence["cells"]}, part.evidence)


def _one_table(
    tables: Sequence[Table], keys: Sequence[str], source: str | None, *, several: bool
) -> tuple[Table, str | None]:
    """All rows, and the header of the column with their sources."""
    for table in tables:
        for name in filter(None, [*keys, source]):
            table.column(name)
    if source is None and several:
        return stack([table.with_source() for table in tables]), SOURCE
    table = stack(tables)
    return table, source and table.column(source)
