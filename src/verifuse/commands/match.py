"""Matching the columns of many tables as one network."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from verifuse import runs
from verifuse.arguments import as_texts
from verifuse.errors import VerifuseError
from verifuse.feedback import lapses, read_feedback
from verifuse.formats import exports
from verifuse.formats.mappings import Mappings, read_mappings
from verifuse.formats.schemas import read_tables
from verifuse.phrases import SummaryLine, count
from verifuse.results import Result, Run
from verifuse.schema.column_matches import ColumnMatcher
from verifuse.schema.evidence import SchemaEvidence
from verifuse.schema.naming import name_columns
from verifuse.schema.relations.vetting import contrary_pairs
from verifuse.tables import Inputs, Sources, read_all


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Matched(Result):
    matches: pl.DataFrame
    """The pair, `match`, `probability` (that it is a match), `tie`, `answers`, `checked`."""
    columns: pl.DataFrame
    """`source`, `column`, `merged` (the name of its group), `confidence`."""
    workers: pl.DataFrame | None = None
    """As in `reconcile`, if workers answered."""


def match(
    files: Sources,
    *,
    candidates: Mappings = None,
    answers: Inputs = None,
    checked: Mappings = None,
    embeddings: str | None = None,
    export: Sequence[str] | str | None = None,
    ask: int = 0,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Matched:
    """Find the columns that mean the same in these tables, or in XSD, OWL and JSON Schema files.

    `candidates` are other matchers' pairs: tables, SSSOM or Alignment files, or Valentine's results. `embeddings` is
    a sentence model's name or folder. `export` adds the matches as "sssom" or "alignment" files.

    >>> import polars as pl
    >>> shop, feed = pl.DataFrame({"unitPrice": [], "qty": []}), pl.DataFrame({"Quantity": [], "unit_price": []})
    >>> match({"shop": shop, "feed": feed}).matches.filter("match").select("left", "right").rows()
    [('Quantity', 'qty'), ('unit_price', 'unitPrice')]
    """
    runs.check_formats(formats, out)
    export = as_texts(export)
    tables = read_tables(files)
    given = read_all(read_mappings(candidates), "candidates")
    if len(tables) < 2:
        raise VerifuseError("Matching needs two or more tables. Give another file.")
    said, known = runs.feedback(answers, read_mappings(checked), out)
    feedback = read_feedback(said, known, ["pairs"])
    evidence = SchemaEvidence(tables, embeddings)
    matcher = ColumnMatcher(evidence.similarity, feedback, given)
    contrary = contrary_pairs(matcher, evidence.from_duplicates.judge)
    found = matcher.with_questions(matcher.decide(doubtful=contrary), ask)
    columns = name_columns(found.columns)
    settled = found.settled
    summary = [
        _counts(len(tables), columns, found.matches),
        f"Expected errors among the pairs: {settled.expected_errors:,.1f}.",
        *settled.worker_report.summary(),
        "Fill in the labels of questions.csv, and run again with --checked."
        if ask
        else "Add --ask N for the questions that settle the most.",
    ]
    inputs = {"files": tables, "candidates": given, "answers": said, "checked": known}
    result = Matched(
        run=Run("match", {"embeddings": embeddings, "export": export, "ask": ask}, inputs),
        summary=summary,
        expected_errors=settled.expected_errors,
        matches=found.matches,
        columns=columns.select("source", "column", "merged", "confidence"),
        workers=settled.workers if settled.workers.height else None,
        questions=found.questions,
        lapsed=lapses.together([lapses.unused_pairs(feedback, found.feedback)]),
        details=settled.details,
        evidence={"headers": columns},
        files=exports.export(found.matches, export),
    )
    return runs.save(result, out, formats)


def _counts(tables: int, columns: pl.DataFrame, pairs: pl.DataFrame) -> str:
    groups = columns["merged"].n_unique()
    matches = int(pairs["match"].sum())
    line = f"Tables: {tables:,}. Columns: {columns.height:,}, in {count(groups, 'group')}. Matches: {matches:,}."
    return SummaryLine(line, tables=tables, columns_in=columns.height, columns_out=groups, matches=matches)
