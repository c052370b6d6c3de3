"""The results of `fuse`, `merge` and `repair`: from verdicts to tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from verifuse.fusion import evidence, outcome
from verifuse.fusion.decided import Decided
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.rows import key_parts
from verifuse.inference.arrays import Floats
from verifuse.inference.partitions import Partitions, added
from verifuse.pipeline import summary
from verifuse.pipeline.fusing import Fusion
from verifuse.pipeline.summary import Totals
from verifuse.results import Result

DOUBTS_SHOWN = 200
CHANGES_SHOWN = 10_000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Explained(Result):
    """A result whose cells can be explained."""

    table: pl.DataFrame
    """The user's columns under their own names, with all values as text."""
    set_aside: pl.DataFrame | None = None
    """`file`, `sheet`, `row` and `reason` of the rows that could not be used, if there are any."""

    def explain(self, key: str | None = None, column: str | None = None) -> pl.DataFrame:
        """The evidence on a cell, a key, a column or everything: one row for each claim and unclaimed value."""
        return evidence.trace(self._lookup, evidence.cells_named(self._lookup, key, column))

    def rivals(self, cells: pl.DataFrame) -> pl.DataFrame:
        """For some cells (`key`, `column`): each `value` with its `probability` and `sources`."""
        return evidence.rivals(evidence.trace(self._lookup, cells))

    def confidences(self) -> pl.DataFrame:
        rows = self.evidence["keys"].with_row_index("row")
        return self.evidence["cells"].join(rows, on="key").select("row", "column", "confidence")

    def _lookup(self, name: str) -> pl.LazyFrame:
        return self.evidence[name].lazy()


@dataclass(frozen=True)
class Part:
    """One partition's tables."""

    table: pl.DataFrame
    evidence: Mapping[str, pl.DataFrame]
    """With the partition's `cells`."""
    rule_changes: pl.DataFrame
    totals: Totals

    def trace(self, cells: pl.DataFrame) -> pl.DataFrame:
        return evidence.trace(lambda name: self.evidence[name].lazy(), cells)


def _extract(
    decided: Decided, labels: outcome.CellLabels, encoding: Encoding, weights: Sequence[Floats]
) -> tuple[Part, list[outcome.Marks]]:
    """All that the results need of a partition's claims. Its cells follow, once the claims are out of memory."""
    texts, key = outcome.texts(decided, labels), encoding.layout.key
    if key:
        texts = [text.str.strip_chars() for text in texts]
    names = {"columns": pl.DataFrame({"column": labels.columns}), "sources": encoding.sources.to_frame("source")}
    table = pl.DataFrame([*key_parts(decided.claims.keys, key), *texts])
    marks, changes = outcome.marks(decided, labels, texts), outcome.overturned(decided, labels, texts)
    totals = Totals.of(marks, len(decided.claims.key), table.height, changes)
    return Part(table, evidence.record(decided, weights) | names, changes.head(CHANGES_SHOWN), totals), marks


def _with_cells(extracted: tuple[Part, list[outcome.Marks]], labels: outcome.CellLabels) -> Part:
    part, marks = extracted
    cells = outcome.cells(part.evidence["keys"]["key"], part.table.get_columns()[-len(marks) :], marks, labels)
    return replace(part, evidence={**part.evidence, "cells": cells})


@dataclass(frozen=True)
class Description:
    """What there is to say about all partitions. No large table is gathered for it."""

    parts: Partitions[Part]
    totals: Totals
    sources: pl.DataFrame
    set_aside: pl.DataFrame
    details: Mapping[str, pl.DataFrame]
    questions: pl.DataFrame | None

    def fields(self, *headlines: str) -> dict[str, Any]:
        """The fields that all results about cells have."""
        lines = summary.lines(self.totals, self.details["kinds"], self.sources, self.set_aside, self.questions)
        return {
            "summary": [*headlines, *lines],
            "expected_errors": self.totals.errors,
            "set_aside": self.set_aside if self.set_aside.height else None,
            "questions": self.questions,
            "details": self.details,
        }


def describe(fusion: Fusion, set_aside: pl.DataFrame) -> Description:
    """Takes over the fusion: the caller must not keep it, so that its memory is free for the cells."""
    judgement, encoding, labels, unheard = fusion.judgement, fusion.encoding, fusion.labels, fusion.unheard
    details, roster, asked = (
        outcome.source_tables(judgement, encoding, labels.shown),
        judgement.roster,
        judgement.questions,
    )
    extracted = judgement.decided.derive(_extract, labels, encoding, judgement.weights)
    del fusion, judgement
    parts = extracted.derive(_with_cells, labels)
    totals, worst, changes = zip(*parts.gather(_digest), strict=True)
    sources = details.pop("sources")
    details |= {
        "kinds": pl.DataFrame({"column": labels.columns, "kind": [reading.kind for reading in encoding.readings]}),
        "rule_changes": pl.concat(changes).sort("key", "column"),
        "doubts": _traced(parts, _most_doubtful(pl.concat(worst))),
    }
    if roster:
        details |= {"workers": roster.workers, "copying_workers": roster.copying}
    questions = None if asked is None else _questions(parts, asked, labels.columns)
    return Description(parts, added(totals), sources, pl.concat([set_aside, unheard]), details, questions)


def _digest(part: Part) -> tuple[Totals, pl.DataFrame, pl.DataFrame]:
    return part.totals, _most_doubtful(part.evidence["cells"]), part.rule_changes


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
    claimed = rivals.group_by("key", "column").agg(claimed=pl.col("value").head(6).str.join(" | "))
    asked = asked.join(claimed, on=["key", "column"], how="left", maintain_order="left")
    blank, gain = pl.lit(None, pl.String), pl.col("gain").round(3)
    return asked.select("key", "column", value=blank, claimed="claimed", kind=pl.lit("cell"), gain=gain)
