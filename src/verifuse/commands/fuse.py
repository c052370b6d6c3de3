"""Fusing tables whose headers and keys already agree."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from verifuse import cluster, runs
from verifuse.arguments import as_texts
from verifuse.commands.explained import Explained, result_fields, shared_fields
from verifuse.commands.spread import Share, Spread, save_spread
from verifuse.errors import VerifuseError
from verifuse.feedback import read_feedback
from verifuse.fusion.options import FusionOptions
from verifuse.inference.partitions import only
from verifuse.pipeline import date_keys, fusing
from verifuse.pipeline.cells import CellTables, Part
from verifuse.results import Run
from verifuse.tables import Inputs, Sources


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fused(Explained):
    cells: pl.DataFrame
    """`key`, `column`, `value`, `confidence`, `tie`, `reason`, and the `original` of a value that was rewritten."""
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
    typed: bool = False,
    scheduler: cluster.Scheduler = None,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Fused | Spread:
    """Resolve the conflicts among sources into one row for each key.

    Without `source`, each of several files is a source, and in a single file each row stands alone. `kind` and
    `policy` go by column, `trust` by source; `together` lists groups of columns to take from one record.
    With `typed`, numbers, dates and booleans inferred from text get their types, as those of typed input always do.
    With a `scheduler` (an address, a Dask client or "local") the workers read, decide and write into `out`.

    >>> import polars as pl
    >>> claims = pl.DataFrame({"shop": ["a", "b", "c"], "item": "rice", "weight": ["1.5 kg", "1500 g", "2 kg"]})
    >>> fuse(claims, key="item", source="shop").table.rows()
    [('rice', '1.5 kg')]
    """
    keys = as_texts(key)
    if not keys:
        raise VerifuseError("Name the column that identifies a row with --key. Without one, use verifuse merge.")
    said, known = runs.feedback(answers, checked, out)
    feedback = read_feedback(said, known, ["cells"], may_lapse=runs.is_rerun(out))
    with cluster.open_pieces(files, scheduler, out, formats) as pieces:
        example, source_header = fusing.headers(pieces, keys, source)
        options = FusionOptions.read(
            example.column,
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
            typed=typed,
        )
        layout = options.layout(example, list(dict.fromkeys(map(example.column, keys))), source_header)
        dates = date_keys.of_claims(pieces.tables, layout, options.kind)
        found = fusing.fuse(fusing.by_key(pieces, example, layout, dates), layout, options, feedback, example.column)
        found = replace(found, summary=[*found.summary[:1], *date_keys.summary(dates), *found.summary[1:]])
        inputs = {**({"files": pieces.heads} if pieces.is_local else {}), "answers": said, "checked": known}
        run = Run("fuse", {"key": keys, "source": source, **options.stored()}, inputs)
        if not pieces.is_local:
            spread = spread_result(found, run)
            shares = found.parts.derive(share)
            del found  # or the workers would hold each partition twice
            return save_spread(spread, shares, pieces, out, formats)
    part = only(found.parts)
    result = Fused(run=run, table=part.table, cells=part.cells, sources=found.sources, **shared_fields(found))
    return runs.save(result, out, formats)


def spread_result(found: CellTables, run: Run) -> Spread:
    """The result on a cluster, before the workers have written each partition's `share`."""
    small = {"sources": found.sources, "reliability": found.reliability, "set_aside": found.set_aside}
    return Spread(run=run, small=small, **result_fields(found))


def share(part: Part) -> Share:
    return Share({"table": part.table, "cells": part.cells}, part.evidence)
