"""The whole way from raw files to one table: match the columns, link the records, fuse the values."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import polars as pl

from verifuse import cluster, runs
from verifuse.arguments import as_texts
from verifuse.commands.explained import ResultFields
from verifuse.commands.fuse import Fused
from verifuse.commands.spread import Share, Spread, save_spread
from verifuse.errors import VerifuseError
from verifuse.feedback import read_feedback
from verifuse.formats.mappings import Mappings, read_mappings
from verifuse.fusion.options import FusionOptions
from verifuse.linkage.controls import LinkControls
from verifuse.pipeline import merge as merging
from verifuse.pipeline.distributed import merge as distributed
from verifuse.pipeline.findings import MergeFindings
from verifuse.pipeline.matching import MatchOptions
from verifuse.pipeline.merge import MergedTables, MergeOptions
from verifuse.results import Run
from verifuse.runs.memo import NoMemo
from verifuse.runs.register import earlier_merge
from verifuse.schema.naming import resolver
from verifuse.tables import Inputs, Sources, read_all


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Merged(Fused):
    columns: pl.DataFrame
    """`source`, `column`, `merged` (the output column), `confidence`, `template`, `factor`, `note`, and `inferred`,
    by which a later run tells what you have changed."""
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
    typed: bool = False,
    scheduler: cluster.Scheduler = None,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Merged | Spread:
    """Make one table of files that have different headers and need not share a key, or free one file of duplicates.

    Equal values in an `identifier` column always link and unequal ones never do; an `ignore` column is no evidence;
    `no_duplicates` names sources whose records are all different things; a link must be likelier than `threshold`.

    `columns`, `values` and `records` are an earlier run's tables, corrected. Wherever an option names a column, any
    source's header will do. The options about values are those of `fuse`. Run after run into one `out`, entities keep
    their keys; `own_id` names the column by which a source's records are followed, as `HEADER` or `SOURCE=HEADER`.
    With a `scheduler` (an address, a Dask client or "local") the workers read, decide and write into `out`.

    >>> import polars as pl
    >>> shop = pl.DataFrame({"title": ["True Grit", "True Lies"], "year": [2010, 1994]})
    >>> wiki = pl.DataFrame({"Film Title": ["TRUE LIES", "True Blood"], "Year": [1994, 2008]})
    >>> sorted(merge({"shop": shop, "wiki": wiki}).table["year"])
    [1994, 2008, 2010]
    """
    controls = LinkControls(as_texts(key), as_texts(identifier), as_texts(ignore), as_texts(no_duplicates), threshold)
    corrected = {"columns": columns, "values": values, "records": records}
    given = {name: read_all(inputs, name) for name, inputs in corrected.items()}
    if controls.key and given["records"]:
        raise VerifuseError("--key and --records both say which rows belong together. Leave one out.")
    said, known = runs.feedback(answers, read_mappings(checked), out)
    feedback = read_feedback(said, known, ["cells", "pairs"], may_lapse=runs.is_rerun(out))
    earlier = earlier_merge(out, for_cluster=scheduler is not None)
    options = MergeOptions(
        match=MatchOptions(
            key=controls.key,
            columns=given["columns"],
            values=given["values"],
            earlier=earlier.columns,
            embeddings=embeddings,
            ask=ask,
            identifier=controls.identifier,
            kind=kind or {},
        ),
        link=controls,
        fusion=partial(
            FusionOptions.read,
            rules=rules,
            rule=rule,
            force_rules=force_rules,
            method=method,
            ask=ask,
            kind=kind,
            policy=policy,
            together=together,
            time=time,
            trust=trust,
            typed=typed,
        ),
        own_ids=as_texts(own_id),
        records=given["records"],
    )
    inputs = {**given, "answers": said, "checked": known}
    with cluster.open_pieces(files, scheduler, out, formats) as pieces:
        if not pieces.is_local:
            parts, found = distributed.merge(pieces, earlier, feedback, options)
            result = _spread(Run("merge", _stored(options, found), inputs), found)
            return save_spread(result, parts.derive(_share), pieces, out, formats)
    memo = out.memo if isinstance(out, runs.Replay) else NoMemo()
    large, found = merging.merge(pieces.heads, earlier, feedback, options, memo)
    run = Run("merge", _stored(options, found), {"files": pieces.heads, **inputs})
    return runs.save(_merged(run, large, found), out, formats)


def _stored(options: MergeOptions, found: MergeFindings) -> dict[str, object]:
    own = {"own_id": options.own_ids, "embeddings": options.match.embeddings}
    return {**asdict(options.link), **own, **found.fusion.stored("iterations")}


def _result_fields(found: MergeFindings) -> ResultFields:
    return ResultFields(
        summary=found.summary(),
        expected_errors=found.fused.expected_errors,
        questions=found.questions(),
        lapsed=found.lapsed(),
        details=found.details(),
        types=found.fused.types,
    )


def _merged(run: Run, large: MergedTables, found: MergeFindings) -> Merged:
    return Merged(
        run=run,
        table=large.table,
        cells=large.cells,
        sources=found.fused.sources,
        reliability=found.fused.reliability,
        set_aside=found.fused.set_aside,
        columns=found.schema.columns(),
        values=found.schema.values(),
        records=large.records,
        links=large.links,
        key_changes=large.key_changes,
        key_history=large.key_history,
        evidence={**large.evidence, "headers": found.schema.headers},
        models=found.models(),
        **_result_fields(found),
    )


def _spread(run: Run, found: MergeFindings) -> Spread:
    """The result on a cluster, before the workers have written each partition's `_share`."""
    small = {
        "sources": found.fused.sources,
        "reliability": found.fused.reliability,
        "set_aside": found.fused.set_aside,
        "columns": found.schema.columns(),
        "values": found.schema.values(),
    }
    evidence = {"headers": found.schema.headers}
    return Spread(run=run, small=small, evidence=evidence, models=found.models(), **_result_fields(found))


def _share(part: MergedTables) -> Share:
    return Share({name: table for name, table in vars(part).items() if isinstance(table, pl.DataFrame)}, part.evidence)
