"""Repair: the rows of each rule's groups vote on its right side, and then the table is made to obey the rules.

Each row is its own key, and the table is one partition.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from verifuse.feedback import Feedback
from verifuse.fusion import accuracy, active_learning, correction
from verifuse.fusion.beliefs import Reason, Verdict
from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.decided import Decided, Judgement
from verifuse.fusion.encoding import Encoding, encode_claims
from verifuse.fusion.feedback import weigh_feedback, with_answers, with_checks
from verifuse.fusion.options import FusionOptions
from verifuse.fusion.outcome import DOUBTFUL, Marks
from verifuse.fusion.profiling import ColumnReading
from verifuse.fusion.rows import Layout, arrange
from verifuse.fusion.rules import apply_rules, grouping
from verifuse.inference.arrays import Bools
from verifuse.inference.memory import release_freed_memory
from verifuse.inference.partitions import Local, only
from verifuse.phrases import SummaryLine, count
from verifuse.pipeline import fusing, statements, typed
from verifuse.pipeline.cells import CellTables, tabulate
from verifuse.tables import NOTE_SCHEMA, Table

ALL_LISTED = 1_000_000
"""Of more cells than this, only the changed, checked and doubtful ones are listed."""


@dataclass(frozen=True)
class Repair:
    table: pl.DataFrame
    changes: pl.DataFrame
    cells: CellTables


def repair(table: Table, source: str | None, options: FusionOptions, feedback: Feedback) -> Repair:
    layout = _layout(table, source, options, feedback)
    said = statements.about_columns(feedback, layout, table.column)
    claims, encoding = encode_claims(Local([arrange(table, layout)]), layout, _readings(layout, options), said)
    lapsed = statements.unheard(feedback, claims, encoding)
    judgement = _judge(only(claims), encoding, options)
    del claims
    release_freed_memory()
    large = table.frame.height * len(layout.columns) > ALL_LISTED
    listed = partial(_notable, table.frame) if large else None
    extracted = tabulate(judgement, encoding, NOTE_SCHEMA.to_frame(), listed=listed, rates_sources=bool(source))
    del judgement
    release_freed_memory()
    cells = replace(extracted.finish(), lapsed=lapsed)
    part = only(cells.parts)
    mended, changes = _mended(table.frame, part.table, part.cells)
    details = {name: frame for name, frame in cells.details.items() if name != "rule_changes"}
    inferred = typed.inferred_from(mended) if options.typed else {}
    types, untyped = typed.column_types(Local([mended]), typed.typings(table.types, inferred))
    lines = [_headline(table, changes), *untyped, *cells.summary]
    return Repair(mended, changes, replace(cells, details=details, types=types, summary=lines))


def _layout(table: Table, source: str | None, options: FusionOptions, feedback: Feedback) -> Layout:
    """Only the columns that a rule or a person names are judged."""
    spoken_of = set(map(table.find, feedback.cells["column"].unique()))
    judged = {name for rule in options.rule for name in rule.columns} | spoken_of
    layout = options.layout(table, [], source and table.column(source))
    return replace(layout, columns=[name for name in layout.columns if name in judged])


def _readings(layout: Layout, options: FusionOptions) -> Sequence[ColumnReading]:
    """The right side of a plain rule is read beside the other rows of its group."""
    left = {rule.right: rule.left for rule in sorted(options.rule, key=str) if not rule.conditions}
    usual = zip(layout.columns, fusing.readings(layout, options), strict=True)
    return [replace(reading, strict=True, beside=left.get(name, ())) for name, reading in usual]


def _judge(rows: Claims, encoding: Encoding, options: FusionOptions) -> Judgement:
    layout = encoding.layout
    grouped = Local([grouping.regroup(rows, options.rule, encoding)])
    if layout.source:
        discounted, sources = accuracy.fit_sources(grouped, encoding, options.trust)
    else:
        discounted = grouped
        sources = accuracy.fit_alike(grouped, encoding)
    heard = weigh_feedback(discounted, sources.model, len(encoding.sources))
    groups = only(discounted)
    of_groups = groups.each(lambda _, number: correction.corrected(groups, number, sources.model, heard.learned))
    lone_errors = grouping.lone_errors(groups, of_groups, options.rule, encoding)

    def decide(column: ClaimColumn, number: int) -> Verdict:
        verdict = grouping.own_share(column, groups.columns[number], of_groups[number], lone_errors[number])
        if column.said["worker"].count():
            verdict = with_answers(verdict.belief, column, heard.answers)
        return with_checks(verdict, column)

    decided, rules = apply_rules(Local([Decided(rows, rows.each(decide))]), encoding, options)
    questions = None
    if options.ask:
        candidates = decided.gather(active_learning.candidates, groups, sources.model, options.ask)
        questions = active_learning.select(candidates, heard.learned, len(encoding.sources), options.ask)
    weights = correction.source_weights(sources.model, heard.learned, len(layout.columns)) if layout.source else []
    tested = heard.learned.calibration.tested
    return Judgement(decided, weights, sources.copying(), rules, heard.worker_report, questions, tested)


def _notable(before: pl.DataFrame, after: pl.Series, marks: Marks) -> Bools:
    changed = after.ne_missing(before[after.name]).to_numpy()
    return changed | (marks.reason != Reason.SOURCES) | (marks.confidence < DOUBTFUL)


def _mended(before: pl.DataFrame, decided: pl.DataFrame, cells: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A missing marker that nothing replaces stays as it was written."""
    emptied = cells.filter(pl.col("value").is_null()).select("column", row=pl.col("key").cast(pl.UInt32))
    columns = []
    changes = []
    for column in decided:
        old = before.get_column(column.name)
        new = column.fill_null(old) if column.has_nulls() else column
        if len(blanked := emptied.filter(column=column.name)["row"]):
            new = new.clone().scatter(blanked - 1, None)
        rows = new.ne_missing(old).arg_true()
        columns.append(new)
        changes.append(
            pl.DataFrame({"row": rows + 1, "old": old[rows], "new": new[rows]}).with_columns(column=pl.lit(column.name))
        )
    changed = (
        pl.concat(changes)
        .with_columns(key=pl.col("row").cast(pl.String))
        .join(cells, on=["key", "column"], maintain_order="left")
    )
    reason = pl.col("reason").replace("sources", "spelling")
    listed = changed.sort("row", maintain_order=True).select("row", "column", "old", "new", "confidence", "tie", reason)
    return before.with_columns(columns), listed


def _headline(table: Table, changes: pl.DataFrame) -> str:
    rows = changes["row"].n_unique()
    everything = count(table.frame.height, "row")
    line = f"Changed {count(changes.height, 'cell')} in {rows:,} of {everything}; changes.csv lists them."
    if changes.is_empty():
        line = f"All {everything} obey the rules; nothing was changed."
    return SummaryLine(line, rows=table.frame.height, changed_rows=rows, changed_cells=changes.height)
