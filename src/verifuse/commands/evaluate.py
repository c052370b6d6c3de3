"""Measuring a result against known truth, or against a random sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from verifuse import runs
from verifuse.arguments import as_texts
from verifuse.errors import VerifuseError
from verifuse.evaluation import audits
from verifuse.evaluation.decisions import Decisions
from verifuse.evaluation.references import record_texts
from verifuse.evaluation.scores import Evaluation
from verifuse.evaluation.truth import judge
from verifuse.formats.platforms import read_answers
from verifuse.phrases import SummaryLine, count
from verifuse.results import Result, Run
from verifuse.tables import Inputs, Table, read_all

MAX_SAMPLE = 100_000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Evaluated(Result):
    scores: pl.DataFrame
    """`subject`, `measure`, `value`, an audit's 95% interval from `low` to `high`, and how much was `judged`."""
    mistakes: pl.DataFrame
    """`subject`, the cell, task or pair, what was `decided`, the `truth` and the `confidence`; the surest first."""
    audit: pl.DataFrame | None = None
    """With `sample`: the questions that were drawn."""


def evaluate(
    results: runs.Out,
    *,
    truth: Inputs = None,
    sample: int = 0,
    about: str | Sequence[str] | None = None,
    seed: int = 0,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Evaluated:
    """Measure the results in a folder, and list their mistakes.

    `truth` holds entity ids, pairs, cells, labels or a whole table. Without any, `sample` draws so many questions into
    the folder's audit.csv, `about` all subjects or some of "links", "duplicates", "columns" and "cells". With neither,
    the answers to the latest audit give estimates with 95% intervals. `out` is another folder, for the tables.

    >>> import polars as pl, verifuse
    >>> claims = pl.DataFrame({"shop": ["a", "b", "c"], "item": "rice", "weight": ["1.5 kg", "1500 g", "2 kg"]})
    >>> _ = verifuse.fuse(claims, key="item", source="shop", out="fused")
    >>> evaluate("fused", truth=pl.DataFrame({"item": ["rice"], "weight": ["1.5 kg"]})).figures["cells_accuracy"]
    1.0
    """
    runs.check_formats(formats, out)
    decisions = Decisions(results)
    tables = read_answers(truth, "truth")
    if tables and sample:
        raise VerifuseError("--sample is for results with no known truth. Give --truth or --sample, not both.")
    if not 0 <= sample <= MAX_SAMPLE or seed < 0:
        raise VerifuseError(f"A sample has from 1 to {MAX_SAMPLE:,} questions, and a seed is 0 or more.")
    if out is not None and runs.as_path(out).resolve() == decisions.out.resolve():
        raise VerifuseError(f"An evaluation in {out} would replace the run that it measures. Choose another -o folder.")

    audit = audits.draw(results, sample, as_texts(about), seed) if sample else None
    evaluation = _drawn(audit) if audit else _measured(decisions, tables)
    mistakes = record_texts(decisions, evaluation.mistakes)
    options = {"results": str(decisions.out), "sample": sample, "about": as_texts(about), "seed": seed}
    result = Evaluated(
        run=Run("evaluate", options, {"truth": tables}),
        summary=list(evaluation.summary()),
        expected_errors=mistakes.height,
        scores=evaluation.scores,
        mistakes=mistakes.select(column for column in mistakes if column.count() or column.name == "subject"),
        audit=audit.questions if audit else None,
    )
    return runs.save(result, out, formats)


def _drawn(audit: audits.Audit) -> Evaluation:
    size = audit.questions.height
    drawn = SummaryLine(f"Drew {count(size, 'question')} into {audit.file}.", sample=size)
    step = "Next: answer them from the top, there or in verifuse review, and run verifuse evaluate on the folder again."
    return Evaluation.of([], [], [drawn, step])


def _measured(decisions: Decisions, tables: Sequence[Table]) -> Evaluation:
    """A filled-in audit may be given as truth too. It is known by its column `audit`."""
    if not tables:
        if (audit := audits.latest(decisions.out)) is None:
            raise VerifuseError(
                f"Give the truth with --truth FILE, or draw an audit of {decisions.out} with --sample 200."
            )
        return audits.answered(decisions.out, audit, read_all(audit.file if audit.file.exists() else None))
    return Evaluation.together(_judged(decisions, table) for table in tables)


def _judged(decisions: Decisions, truth: Table) -> Evaluation:
    if truth.find("audit") and truth.find("kind") and (number := truth.text("audit").cast(int, strict=False).max()):
        return audits.answered(decisions.out, audits.load(decisions.out, int(str(number))), [truth])
    return judge(decisions, truth)
