"""Audits: a random sample for a person to answer, kept with what the run had decided when it was drawn.

The answers may later be given to the run as checks. The audit still measures the decisions that nobody had checked.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl

from verifuse import runs
from verifuse.errors import VerifuseError
from verifuse.evaluation import intervals, questions
from verifuse.evaluation.decisions import CELL, Decisions
from verifuse.evaluation.equality import right_cells, right_labels
from verifuse.evaluation.scores import Evaluation, Score
from verifuse.feedback import NONE, PAIR, Feedback, read_feedback
from verifuse.pairs import ordered
from verifuse.phrases import SummaryLine
from verifuse.runs.draft import HIDDEN
from verifuse.schema.naming import known_outputs
from verifuse.tables import Table, write_csv

VERSION = 1


@dataclass(frozen=True)
class Audit:
    number: int
    """The audits of a folder count from 1."""
    file: Path
    sample: pl.DataFrame
    """As `questions.SAMPLE`."""

    @property
    def questions(self) -> pl.DataFrame:
        """In the layout of questions.csv. Nothing in it tells what was decided."""
        return questions.blank(self.sample).with_columns(audit=self.number)


def draw(out: runs.Out, size: int, about: Sequence[str] = (), seed: int = 0) -> Audit:
    """Draw an audit of the run in a folder, and write it there. No earlier file is replaced."""
    decisions = Decisions(out)
    number = len(_stored(decisions.out)) + 1
    sample = questions.sample(decisions, size, about, np.random.default_rng([seed, number]))
    names = (decisions.out / ("audit.csv" if n == 1 else f"audit-{n}.csv") for n in count(1))
    audit = Audit(number, next(name for name in names if not name.exists()), sample)
    content = {"version": VERSION, "file": audit.file.name, "sample": sample.to_dicts()}
    try:
        (folder := decisions.out / HIDDEN / "audits").mkdir(exist_ok=True)
        (folder / "draft").write_text(json.dumps(content), encoding="utf-8")
        (folder / "draft").replace(folder / f"{number}.json")
        write_csv(audit.questions, audit.file)
    except OSError as error:
        raise VerifuseError(f"{audit.file} cannot be written: {error.strerror}. Free some space.") from error
    return audit


def latest(out: runs.Out) -> Audit | None:
    return load(out, len(stored)) if (stored := _stored(runs.as_path(out))) else None


def load(out: runs.Out, number: int) -> Audit:
    path = runs.as_path(out) / HIDDEN / "audits" / f"{number}.json"
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        raise VerifuseError(f"{out} holds no audit number {number}. Give the folder from which it was drawn.") from None
    if content["version"] > VERSION:
        raise VerifuseError(f"{path} has format {content['version']}, and this reads {VERSION}. Upgrade verifuse.")
    return Audit(number, runs.as_path(out) / content["file"], pl.DataFrame(content["sample"], questions.SAMPLE))


def estimate(audit: Audit, feedback: Feedback) -> Evaluation:
    """The figures of the whole result, from the sampled decisions that have a check. Workers' answers do not count."""
    judged = _judged(audit.sample, feedback)
    notes = []
    asked = judged.filter(~questions.IS_ONE_RECORD).unique(questions.ASKED)
    if blank := asked["correct"].null_count():
        line = f"Not answered yet: {blank:,} of the {asked.height:,} questions in {audit.file}."
        notes.append(SummaryLine(line, unanswered=blank, sample=asked.height))
    return Evaluation.of(_scores(judged), [asked.filter(~pl.col("correct"))], notes)


def answered(out: runs.Out, audit: Audit, files: Sequence[Table]) -> Evaluation:
    """The estimate from filled-in files, and from the checks that were made in the review app."""
    _, checked = runs.feedback(None, files, out)
    feedback = read_feedback([], checked)
    if runs.command(out) == "merge":
        feedback = _under_output_columns(feedback, runs.evidence(out, "headers"))
    return estimate(audit, feedback)


def _under_output_columns(feedback: Feedback, headers: pl.DataFrame) -> Feedback:
    """A check may name its column by a source's header, as the review app's do."""
    outputs = known_outputs(headers, feedback.cells["column"].unique())  # any other check is about no cell of the audit
    return replace(feedback, cells=feedback.cells.with_columns(pl.col("column").replace(outputs)))


def _stored(out: Path) -> list[Path]:
    return list((out / HIDDEN / "audits").glob("*.json"))


def _judged(sample: pl.DataFrame, feedback: Feedback) -> pl.DataFrame:
    """The sample with `truth` and `correct`, which is null where there is no answer."""

    def answered(checks: pl.DataFrame, on: Sequence[str], truth: pl.Expr) -> pl.DataFrame:
        latest = checks.filter(pl.col("worker").is_null()).unique(on, keep="last", maintain_order=True)
        return sample.join(latest.select(*on, truth=truth), on)

    sample = sample.with_row_index("place")
    pairs = answered(ordered(feedback.pairs), PAIR, pl.col("label").replace_strict({True: "yes", False: "no"}))
    answers = [
        pairs.with_columns(correct=pl.col("decided") == pl.col("truth")),
        right_cells(answered(feedback.cells, CELL, pl.col("value"))).with_columns(pl.col("truth").fill_null(NONE)),
        right_labels(answered(feedback.tasks, ["task"], pl.col("label"))),
    ]
    checks = pl.concat((each.select("place", "truth", "correct") for each in answers), how="vertical_relaxed")
    judged = sample.join(checks, "place", "left", maintain_order="left")

    # Equal rows count only as far down the sample as the answers go, like any other pair.
    last_answer = pl.col("place").filter(pl.col("correct").is_not_null()).max()
    is_reached = (pl.col("place") < last_answer) | (pl.col("correct").is_not_null() | questions.IS_ONE_RECORD).all()
    return judged.with_columns(correct=pl.when(questions.IS_ONE_RECORD & is_reached).then(True).otherwise("correct"))


def _scores(judged: pl.DataFrame) -> Iterator[Score]:
    rng = np.random.default_rng(0)
    for (subject,), sample in judged.sort("subject", descending=True).group_by("subject", maintain_order=True):
        if sample["correct"].count():
            scores = intervals.value_scores if subject in ("cells", "labels") else intervals.pair_scores
            yield from scores(subject, sample, rng)
