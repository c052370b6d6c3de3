"""From verdicts to the tables of `fuse`, `merge` and `repair`. The large ones stay in their partitions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from verifuse.fusion import evidence, outcome
from verifuse.fusion.decided import Decided, Judgement, Questions
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.rows import key_parts
from verifuse.fusion.source_report import SourceReport, source_report
from verifuse.inference.arrays import Bools, Floats
from verifuse.inference.memory import release_freed_memory
from verifuse.inference.partitions import Partitions, add_up
from verifuse.pipeline import forms, summary
from verifuse.pipeline.forms import ValueCounts
from verifuse.pipeline.summary import Totals
from verifuse.results import ColumnType

DOUBTS_SHOWN = 200
CHANGES_SHOWN = 10_000
RIVALS_SHOWN = 6

Listed = Callable[[pl.Series, outcome.Marks], Bools]
"""From a column's decided texts and their marks, the cells that go into `cells`."""


@dataclass(frozen=True)
class Part:
    """One partition's tables."""

    table: pl.DataFrame
    evidence: Mapping[str, pl.DataFrame]
    rule_changes: pl.DataFrame
    totals: Totals
    value_counts: ValueCounts

    @property
    def cells(self) -> pl.DataFrame:
        return self.evidence["cells"]

    def trace(self, cells: pl.DataFrame) -> pl.DataFrame:
        return evidence.trace(lambda name: self.evidence[name].lazy(), cells)


@dataclass(frozen=True)
class CellTables:
    """The partitions' tables, and what there is to say about all of them. The fields are those of the results."""

    parts: Partitions[Part]
    totals: Totals
    summary: Sequence[str]
    sources: pl.DataFrame
    reliability: pl.DataFrame | None
    set_aside: pl.DataFrame | None
    details: Mapping[str, pl.DataFrame]
    questions: pl.DataFrame | None
    expected_errors: float
    lapsed: pl.DataFrame | None = None
    types: Mapping[str, ColumnType] = field(default_factory=dict)


@dataclass(frozen=True)
class _Unlisted:
    """A partition before its cells are listed."""

    part: Part
    marks: Sequence[outcome.Marks]
    originals: Sequence[pl.Series]


@dataclass(frozen=True)
class Extracted:
    """All that the tables need of the claims. The long table of cells is made once the claims are out of memory."""

    parts: Partitions[_Unlisted]
    labels: outcome.CellLabels
    encoding: Encoding
    sources: SourceReport
    set_aside: pl.DataFrame
    details: Mapping[str, pl.DataFrame]
    asked: Questions | None
    tested: float

    def finish(self) -> CellTables:
        parts = self.parts.derive(_with_cells, self.labels)
        sums, counts, worst, changes = zip(*parts.gather(_digest), strict=True)
        totals = add_up(sums)
        value_counts = add_up(counts)
        details = {
            **self.details,
            "markers": value_counts.table(),
            "rule_changes": pl.concat(changes).sort("key", "column"),
            "doubts": _traced(parts, _most_doubtful(pl.concat(worst))),
        }
        questions = None if self.asked is None else _questions(parts, self.asked.cells, self.labels.columns)
        read = forms.lines(self.encoding, value_counts)
        return CellTables(
            parts=parts,
            totals=totals,
            summary=[
                *summary.notes(totals, details["kinds"], read, self.sources.overall, self.set_aside),
                *summary.quality(totals, self.tested, self.asked.outlook if self.asked else None),
            ],
            sources=self.sources.overall,
            reliability=self.sources.by_column,
            set_aside=self.set_aside if self.set_aside.height else None,
            details=details,
            questions=questions,
            expected_errors=totals.errors,
        )


def tabulate(
    judgement: Judgement,
    encoding: Encoding,
    set_aside: pl.DataFrame,
    column_confidence: Mapping[tuple[str, str], float] | None = None,
    listed: Listed | None = None,
    *,
    rates_sources: bool = True,
) -> Extracted:
    layout = encoding.layout
    shown = [number for number, name in enumerate(layout.columns) if name not in layout.key]
    reasons = [*outcome.REASONS, *(f"rule {rule}" for rule in judgement.rules)]
    sure = None
    if column_confidence:
        sure = np.array([[column_confidence.get((s, name), 1.0) for s in encoding.sources] for name in layout.columns])
    labels = outcome.CellLabels(layout.columns, shown, reasons, sure)

    sources = source_report(judgement, encoding, shown) if rates_sources else SourceReport.none()
    details = {"kinds": pl.DataFrame({"column": layout.columns, "kind": [each.kind for each in encoding.profiles]})}
    if sources.by_column is not None:
        details["reliability"] = sources.by_column
    if sources.copying is not None:
        details["copying"] = sources.copying
    if workers := judgement.worker_report:
        details |= {"workers": workers.workers, "copying_workers": workers.copying}
    parts = judgement.decided.derive(_extract, labels, encoding, judgement.weights, listed)
    return Extracted(parts, labels, encoding, sources, set_aside, details, judgement.questions, judgement.tested)


def _extract(
    decided: Decided, labels: outcome.CellLabels, encoding: Encoding, weights: Sequence[Floats], listed: Listed | None
) -> _Unlisted:
    key = encoding.layout.key
    recorded = evidence.record(decided, weights)  # first, since it takes the most working memory
    marks = outcome.marks(decided, labels)
    release_freed_memory()
    texts, originals = outcome.texts(decided, labels, one_form=bool(key))
    table = pl.DataFrame([*key_parts(decided.claims.keys, key), *texts])
    if listed:
        marks = [
            replace(each, listed=each.listed & listed(text, each)) for text, each in zip(texts, marks, strict=True)
        ]
    changes = outcome.overturned(decided, labels, texts)
    totals = Totals.of(marks, len(decided.claims.key), table.height, changes)
    names = {"columns": pl.DataFrame({"column": labels.columns}), "sources": encoding.sources.to_frame("source")}
    counts = ValueCounts.of([text.name for text in texts], [decided.claims.columns[n] for n in labels.shown], originals)
    part = Part(table, recorded | names, changes.head(CHANGES_SHOWN), totals, counts)
    return _Unlisted(part, marks, originals)


def _with_cells(extracted: _Unlisted, labels: outcome.CellLabels) -> Part:
    part = extracted.part
    texts = part.table.get_columns()[-len(extracted.marks) :]
    cells = outcome.cells(part.evidence["keys"]["key"], texts, extracted.originals, extracted.marks, labels)
    return replace(part, evidence={**part.evidence, "cells": cells})


def _digest(part: Part) -> tuple[Totals, ValueCounts, pl.DataFrame, pl.DataFrame]:
    return part.totals, part.value_counts, _most_doubtful(part.cells), part.rule_changes


def _most_doubtful(cells: pl.DataFrame) -> pl.DataFrame:
    confidence = pl.col("confidence")
    worst = cells.filter(confidence <= confidence.bottom_k(DOUBTS_SHOWN).max(), confidence < 0.99)
    return worst.sort("confidence", "key", "column").head(DOUBTS_SHOWN).select("key", "column", "confidence")


def _traced(parts: Partitions[Part], cells: pl.DataFrame) -> pl.DataFrame:
    traced = pl.concat(parts.gather(Part.trace, cells))
    return cells.select("key", "column").join(traced, on=["key", "column"], maintain_order="left_right")


def _questions(parts: Partitions[Part], asked: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    asked = asked.with_columns(column=pl.Series(columns, dtype=pl.String).gather(asked["column"]))
    rivals = evidence.rivals(_traced(parts, asked))
    claimed = rivals.group_by("key", "column").agg(claimed=pl.col("value").head(RIVALS_SHOWN).str.join(" | "))
    asked = asked.join(claimed, on=["key", "column"], how="left", maintain_order="left")
    blank = pl.lit(None, pl.String)
    return asked.select(
        "key", "column", value=blank, claimed="claimed", kind=pl.lit("cell"), gain=pl.col("gain").round(3)
    )
