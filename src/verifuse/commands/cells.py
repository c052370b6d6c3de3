"""The results of `fuse`, `merge` and `repair`: from verdicts to tables and a summary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from verifuse.commands.fusing import Fusion
from verifuse.fusion import evidence, outcome
from verifuse.fusion.decided import Decided
from verifuse.fusion.rows import key_parts
from verifuse.results import Result
from verifuse.trust.arrays import Floats
from verifuse.trust.partitions import Partitions

DOUBTS_SHOWN = 200
DOUBTFUL = 0.9


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Explained(Result):
    """A result whose cells can be explained."""

    table: pl.DataFrame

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
    set_aside: pl.DataFrame

    def trace(self, cells: pl.DataFrame) -> pl.DataFrame:
        return evidence.trace(lambda name: self.evidence[name].lazy(), cells)


def tabulate(
    decided: Decided, wording: outcome.Wording, key: Sequence[str], sources: pl.Series, weights: Sequence[Floats]
) -> Part:
    texts = outcome.texts(decided, wording)
    if key:
        texts = [text.str.strip_chars() for text in texts]
    tables = evidence.record(decided, weights) | {
        "cells": outcome.cells(decided, wording, texts),
        "columns": pl.DataFrame({"column": wording.columns}),
        "sources": sources.to_frame("source"),
    }
    table = pl.DataFrame([*key_parts(decided.claims.keys, key), *texts])
    return Part(table, tables, outcome.overturned(decided, wording, texts), decided.claims.rows.set_aside)


def describe(fusion: Fusion) -> tuple[Partitions[Part], pl.DataFrame, dict[str, Any]]:
    """The partitions' tables, the `sources`, and the fields that every result has. No large table is gathered."""
    judgement, survey, wording = fusion.judgement, fusion.survey, fusion.wording
    parts = judgement.decided.derive(tabulate, wording, survey.layout.key, survey.sources, judgement.weights)
    found = parts.gather(_digest)
    totals, worst, changes, aside = (pl.concat(tables) for tables in zip(*found, strict=True))
    total = totals.sum().row(0, named=True)
    details = outcome.source_tables(judgement, survey, wording.shown)
    sources = details.pop("sources")
    details |= {
        "kinds": pl.DataFrame({"column": wording.columns, "kind": [reading.kind for reading in survey.readings]}),
        "set_aside": pl.concat([aside, fusion.unheard]),
        "rule_changes": changes.sort("key", "column"),
        "doubts": _traced(parts, _most_doubtful(worst)),
    }
    if judgement.roster:
        details |= {"workers": judgement.roster.workers, "copying_workers": judgement.roster.copying}
    questions = None if judgement.questions is None else _questions(parts, judgement.questions, wording.columns)
    summary = _summary(total, sources, details, questions)
    return (
        parts,
        sources,
        {"summary": summary, "expected_errors": total["errors"], "questions": questions, "details": details},
    )


def _digest(part: Part) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    cells = part.evidence["cells"]
    totals = cells.select(
        keys=part.table.height,
        claims=part.evidence["rows"].height,
        cells=pl.col("value").count(),
        errors=(1 - pl.col("confidence")).sum(),
        doubtful=(pl.col("confidence") < DOUBTFUL).sum(),
        ties=pl.col("tie").sum(),
        checked=(pl.col("reason") == "checked").sum(),
    )
    return totals, _most_doubtful(cells), part.rule_changes, part.set_aside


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


def _summary(
    total: Mapping[str, Any], sources: pl.DataFrame, details: Mapping[str, pl.DataFrame], questions: pl.DataFrame | None
) -> list[str]:
    groups, changes, aside = sources["group"].drop_nulls(), details["rule_changes"], details["set_aside"]
    kinds = [f"{name} as {kind}" for name, kind in details["kinds"].filter(pl.col("kind") != "text").iter_rows()]
    lines = [
        f"Fused {count(total['claims'], 'row')} from {count(sources.height, 'source')} into {count(total['keys'], 'row')}."
    ]
    if kinds:
        lines.append(f"Read {', '.join(kinds[:6])}{', ...' * (len(kinds) > 6)}; --kind overrides.")
    if len(groups):
        lines.append(
            f"{len(groups):,} sources copy each other, in {count(groups.n_unique(), 'group')}; see sources.csv."
        )
    if changes.height:
        blank = changes["value"].null_count()
        lines.append(
            f"Rules changed {count(changes.height, 'cell')}"
            + (f", and left {blank:,} of them blank." if blank else ".")
        )
    if aside.height:
        file, _, row, reason = aside.row(0)
        lines.append(
            f"Set aside {count(aside.height, 'row')}, such as {file}{f', row {row}' if row else ''}: {reason}."
        )
    facts = [count(total["ties"], "tie")] * bool(total["ties"]) + [f"{total['checked']:,} checked"] * bool(
        total["checked"]
    )
    lines.append(
        f"Expect about {total['errors']:,.{0 if total['errors'] >= 10 else 1}f} wrong of {count(total['cells'], 'cell')} "
        f"({', '.join([f'''{total['doubtful']:,} below {DOUBTFUL:.0%} confidence''', *facts])})."
    )
    if questions is not None and questions.height:
        lines.append("Next: fill in the values in questions.csv, and run again with it as --checked.")
    elif total["doubtful"]:
        lines.append("Next: add --ask 30 for the cells most worth checking, or run verifuse review on the results.")
    return lines


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
