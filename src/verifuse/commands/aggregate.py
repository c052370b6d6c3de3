"""Deciding plain crowd labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from verifuse import runs
from verifuse.crowd import labels
from verifuse.crowd.context import shown
from verifuse.crowd.tasks import best_questions, one_of, refuse_contradictions
from verifuse.errors import VerifuseError
from verifuse.results import Result, Run
from verifuse.tables import Inputs, Table, read_feedback
from verifuse.trust.partitions import Local

METHODS = ("joint", "dawid-skene", "vote")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Aggregated(Result):
    labels: pl.DataFrame
    """`task`, `label`, `confidence`, `tie`, `answers`, `checked`."""
    workers: pl.DataFrame
    """`worker`, `answers`, `reliability`, `spammer`, `group`, and the `evidence` against spammers and copiers."""

    def confidences(self) -> pl.DataFrame:
        return self.labels.with_row_index("row").select("row", column=pl.lit("label"), confidence="confidence")


def aggregate(
    answers: Inputs,
    *,
    checked: Inputs = None,
    method: str = "joint",
    ask: int = 0,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Aggregated:
    """Decide each task's label from rows of `task`, `worker` and `label`, and judge the workers.

    `checked` has `task` and `label` for what is certain. `method` is "joint", "dawid-skene" or "vote".

    >>> import polars as pl
    >>> said = pl.DataFrame({"task": ["t1"] * 3, "worker": ["ann", "bo", "cy"], "label": ["cat", "Cat", "dog"]})
    >>> aggregate(said).labels.select("task", "label").rows()
    [('t1', 'Cat')]
    """
    one_of("method", method, METHODS)
    said, known = runs.feedback(answers, checked, out)
    feedback = read_feedback(said, known, ["tasks"])
    if feedback.tasks.is_empty():
        origin = ", ".join(table.origin for table in said) or "the input"
        raise VerifuseError(f"There are no answers in {origin}. Give rows with a task, a worker and a label.")
    rows = pl.concat([feedback.tasks.select("task", "worker", "label"), *map(_waiting, said)], how="diagonal")
    names = labels.Names.of(parts := Local([rows]))
    refuse_contradictions(feedback.tasks, feedback)
    found = labels.joint(parts, names) if method == "joint" else labels.baseline(rows, names, method)
    tasks = pl.concat(found.tasks.gather(pl.DataFrame.clone))
    errors = float((1 - tasks["confidence"]).sum())
    result = Aggregated(
        run=Run("aggregate", {"method": method, "ask": ask}, {"answers": said, "checked": known}),
        summary=[*_summary(tasks, names, errors), *found.roster.summary()],
        expected_errors=errors,
        labels=tasks.drop("gain"),
        workers=found.roster.workers,
        questions=_questions(tasks, ask, said, names) if ask else None,
        details={"copying": found.roster.copying},
        evidence={"classes": names.classes},
    )
    return runs.save(result, out, formats)


def _waiting(table: Table) -> pl.DataFrame:
    """The tasks of rows with a blank label, so that a task that nobody has answered is listed and asked."""
    blank = table.filter(table.frame[table.column("label")].is_null())
    return blank.text("task").drop_nulls().to_frame("task")


def _questions(tasks: pl.DataFrame, ask: int, tables: Sequence[Table], names: labels.Names) -> pl.DataFrame:
    best = best_questions(tasks, ask, ["task"], "task")
    return best.join(shown(tables, best["task"], names.labels), on="task", maintain_order="left")


def _summary(tasks: pl.DataFrame, names: labels.Names, errors: float) -> Iterator[str]:
    yield f"Tasks: {tasks.height:,}. Answers: {tasks['answers'].sum():,}. Different labels: {len(names.labels):,}."
    yield f"Expected errors left: {errors:,.1f}. Ties: {tasks['tie'].sum():,}."
    if waiting := tasks["label"].null_count():
        yield f"Tasks with no answer yet: {waiting:,}."
