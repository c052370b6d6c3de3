"""The whole way from raw files to one table: match the columns, link the records, fuse the values."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import polars as pl

from verifuse import runs
from verifuse.arguments import as_texts
from verifuse.commands.explained import shared_fields
from verifuse.commands.fuse import Fused
from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback, lapses, read_feedback
from verifuse.formats.mappings import Mappings, read_mappings
from verifuse.fusion.options import FusionOptions
from verifuse.fusion.rows import arrange
from verifuse.inference.partitions import Local, only
from verifuse.linkage.controls import LinkControls
from verifuse.pipeline import fusing, register
from verifuse.pipeline.matching import MatchOptions
from verifuse.pipeline.merge import Integrated, integrate
from verifuse.results import Run
from verifuse.runs.register import earlier_merge
from verifuse.schema.naming import resolver
from verifuse.tables import SOURCE, Inputs, Sources, read_all, read_sources


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Merged(Fused):
    columns: pl.DataFrame
    """`source`, `column`, `merged` (the output column), `confidence`, `factor`, `note`, and `inferred`, by which a
    later run tells what you have changed."""
    values: pl.DataFrame
    """`source`, `column`, `value` and `merged`: the value maps in use."""
    records: pl.DataFrame
    """`source`, `row` (the first data row is 1), `record`, `key`, `confidence`, `file_row` (as a spreadsheet
    shows it) and `inferred_key`, by which a later run tells what you have changed."""
    key_changes: pl.DataFrame
    """`old`, `new`, `change` (`merged`, `split` or `retired`) and one such `record`, since the last run into `out`."""
    key_history: pl.DataFrame | None = None
    """The key changes of all runs into `out`, each with the number of its `run`."""
    links: pl.DataFrame | None = None
    """The pairs of records that were in doubt, with `match` and `probability`."""

    def explain(self, key: str | None = None, column: str | None = None) -> pl.DataFrame:
        """As after `fuse`. Any source's header names its column."""
        return super().explain(key, column and resolver(self.evidence["headers"])(column))


@runs.holds_out
def merge(
    files: Sources,
    *,
    key: str | Sequence[str] | None = None,
    identifier: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    no_duplicates: str | Sequence[str] | None = None,
    threshold: float | None = None,
    own_id: str | Sequence[str] | None = None,
    columns: Inputs = None,
    values: Inputs = None,
    records: Inputs = None,
    rules: str | os.PathLike[str] | None = None,
    rule: str | Sequence[str] | None = None,
    force_rules: bool = False,
    checked: Mappings = None,
    answers: Inputs = None,
    ask: int = 0,
    kind: Mapping[str, str] | None = None,
    policy: Mapping[str, str] | None = None,
    together: Sequence[str | Sequence[str]] | None = None,
    time: str | None = None,
    trust: Mapping[str, float] | None = None,
    method: str = "joint",
    embeddings: str | None = None,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Merged:
    """Make one table of files that have different headers and need not share a key, or free one file of duplicates.

    Equal values in an `identifier` column always link and unequal ones never do; an `ignore` column is no evidence;
    `no_duplicates` names sources whose records are all different things; a link must be likelier than `threshold`.

    `columns`, `values` and `records` are an earlier run's tables, corrected. Wherever an option names a column, any
    source's header will do. The options about values are those of `fuse`. Run after run into one `out`, entities keep
    their keys; `own_id` names the column by which a source's records are followed, as `HEADER` or `SOURCE=HEADER`.

    >>> import polars as pl
    >>> shop = pl.DataFrame({"title": ["True Grit", "True Lies"], "year": [2010, 1994]})
    >>> wiki = pl.DataFrame({"Film Title": ["TRUE LIES", "True Blood"], "Year": [1994, 2008]})
    >>> sorted(merge({"shop": shop, "wiki": wiki}).table["year"])
    ['1994', '2008', '2010']
    """
    tables, keys = read_sources(files), as_texts(key)
    corrected = {"columns": columns, "values": values, "records": records}
    given = {name: read_all(inputs, name) for name, inputs in corrected.items()}
    if keys and given["records"]:
        raise VerifuseError("--key and --records both say which rows belong together. Leave one out.")
    controls = LinkControls(keys, as_texts(identifier), as_texts(ignore), as_texts(no_duplicates), threshold)
    said, known = runs.feedback(answers, read_mappings(checked), out)
    feedback = read_feedback(said, known, ["cells", "pairs"], may_lapse=runs.is_rerun(out))
    earlier = earlier_merge(out)
    match_options = MatchOptions(keys, given["columns"], given["values"], earlier.columns, embeddings, ask)
    followed = register.follow(tables, earlier, as_texts(own_id))
    found = integrate(followed, earlier, feedback, match_options, controls, given["records"])
    schema, rows = found.schema, found.rows
    options = FusionOptions.read(
        schema.resolve,
        rules,
        rule,
        force_rules=force_rules,
        method=method,
        ask=ask,
        kind=kind,
        policy=policy,
        together=together,
        time=time,
        trust=trust,
    )
    layout = options.layout(rows.table, rows.key, SOURCE)
    parts = Local([arrange(rows.table, layout, rows.sure)])
    fused = fusing.fuse(parts, layout, options, rows.feedback, schema.resolve, schema.doubt())
    part = only(fused.parts)
    fields: dict[str, Any] = {
        "table": part.table,
        "cells": part.cells,
        "sources": fused.sources,
        **shared_fields(fused),
    }
    stored = {**asdict(controls), "own_id": as_texts(own_id), "embeddings": embeddings, **options.stored("iterations")}
    run = Run("merge", stored, {"files": tables, **given, "answers": said, "checked": known})
    keyed = rows.records(part.evidence)
    fields |= _beyond_cells(fields, found, feedback, register.register(followed, earlier, keyed["key"]))
    if ask:
        fields["questions"] = _questions(fields["questions"], found).head(ask)
    return runs.save(Merged(run=run, records=keyed, **fields), out, formats)


def _beyond_cells(
    fused: Mapping[str, Any], found: Integrated, feedback: Feedback, registered: register.Registered
) -> dict[str, Any]:
    """The fields that matching and linking add to those of fusing, or extend."""
    matched, linked, headers = found.schema.matches, found.entities.links, found.schema.headers
    details = {**fused["details"], "column_matches": matched.matches}
    judged = [details.get("workers", pl.DataFrame()), matched.settled.workers]
    used = [matched.feedback]
    if linked:
        details["agreement"] = linked.agreement
        judged.append(linked.workers)
        used.append(linked.feedback)
    if any(workers.height for workers in judged):
        details["workers"] = _best_known(judged)
    summary = [*found.schema.summary(), *found.entities.summary(), *found.rows.summary, *registered.summary]
    unused = lapses.unused_pairs(feedback, *used)
    return {
        "columns": found.schema.columns(),
        "values": found.schema.values(),
        "key_changes": registered.key_changes,
        "key_history": registered.key_history,
        "lapsed": lapses.together([unused, found.rows.lapsed, fused["lapsed"]]),
        "links": linked and linked.links,
        "summary": [*summary, *fused["summary"]],
        "details": details,
        "models": found.models(),
        "evidence": {
            **fused["evidence"],
            **registered.evidence,
            **found.rows.evidence(found.records),
            "headers": headers,
            **({"pairs": linked.pairs} if linked else {}),
        },
    }


def _questions(cells: pl.DataFrame | None, found: Integrated) -> pl.DataFrame:
    """Questions of all kinds, by the wrong cells that each is expected to remove."""
    headers = found.schema.headers
    cells_per_record = headers.height / headers["source"].n_unique()
    asked = [cells, found.schema.questions(), found.entities.questions(cells_per_record)]
    every = pl.concat([frame for frame in asked if frame is not None], how="diagonal_relaxed")
    return every.with_columns(pl.col("gain").round(3)).sort("gain", descending=True, maintain_order=True)


def _best_known(judged: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Each stage judges the workers by its own answers. For each worker, the stage with the most of them speaks."""
    every = pl.concat((workers for workers in judged if workers.height), how="diagonal_relaxed")
    every = every.sort("worker", "answers", descending=[False, True], maintain_order=True)
    every = every.with_columns(pl.col("answers").sum().over("worker"))
    return every.unique("worker", keep="first", maintain_order=True)
