"""Deciding plain crowd labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from verifuse import cluster, runs
from verifuse.arguments import one_of
from verifuse.commands.spread import Share, Spread, save_spread
from verifuse.crowd import baselines, labels
from verifuse.crowd.context import shown
from verifuse.crowd.tasks import best_questions, most_gain, refuse_contradictions
from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback, read_feedback
from verifuse.feedback.naming import as_known
from verifuse.feedback.reading import WORKER, spellings
from verifuse.inference.partitions import Local, Partitions
from verifuse.phrases import listed
from verifuse.results import Result, Run
from verifuse.tables import Inputs, Table
from verifuse.tables.names import candidates

METHODS = ("joint", *baselines.METHODS)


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
    scheduler: cluster.Scheduler = None,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Aggregated | Spread:
    """Decide each task's label from rows of `task`, `worker` and `label`, and judge the workers.

    `checked` has `task` and `label` for what is certain. `method` is "joint", "dawid-skene" or "vote".
    With a `scheduler` (an address, a Dask client or "local") the workers read, decide and write into `out`.

    >>> import polars as pl
    >>> said = pl.DataFrame({"task": ["t1"] * 3, "worker": ["ann", "bo", "cy"], "label": ["cat", "Cat", "dog"]})
    >>> aggregate(said).labels.select("task", "label").rows()
    [('t1', 'Cat')]
    """
    one_of("method", method, METHODS)
    if scheduler is not None:
        one_of("cluster method", method, ["joint"])
    said, known = runs.feedback(answers if scheduler is None else None, checked, out)
    run = Run("aggregate", {"method": method, "ask": ask}, {"answers": said, "checked": known})
    feedback = read_feedback(said, known, ["tasks"])
    if scheduler is None:
        rows = _rows(feedback)
        names = _names(Local([rows]), said)
        found = labels.joint(Local([rows]), names) if method == "joint" else labels.baseline(rows, names, method)
        fields, [decided] = _fields(found, names, ask), found.tasks.gather(_share)
        if ask:
            context = shown(said, fields["questions"]["task"], names.labels)
            fields["questions"] = fields["questions"].join(context, on="task", maintain_order="left")
        fields |= {**decided.tables, "workers": found.worker_report.workers}
        return runs.save(Aggregated(run=run, **fields), out, formats)

    with cluster.connect(scheduler, out) as client:
        pieces = cluster.read_pieces(client, answers)
        frames = pieces.tables.derive(_piece_rows)
        alike = pl.concat(frames.gather(_alike, feedback.tasks.select("task")))
        frames = frames.numbered().derive(_with_given, _rows(feedback, alike))
        respelled = frames.derive(_respelled, spellings(_names(frames, pieces.heads).classes["label"]))
        parts = cluster.regroup(respelled, "task", pl.Series.clone)
        found = labels.joint(parts, names := _names(parts, pieces.heads))
        result = Spread(run=run, small={"workers": found.worker_report.workers}, **_fields(found, names, ask))
        return save_spread(result, found.tasks.derive(_share), pieces, out, formats)


def _rows(feedback: Feedback, elsewhere: pl.DataFrame | None = None) -> pl.DataFrame:
    """Answers, checks, and the tasks of rows with a blank label, so that an unanswered task is listed and asked.

    A check may mean a task of these answers, or one `elsewhere`.
    """
    listings = (table for table in feedback.tables if table.find(*WORKER))
    blanks = (table.filter(table.frame[table.column("label")].is_null()) for table in listings)
    waiting = (blank.text("task").drop_nulls().to_frame("task") for blank in blanks)
    answers = pl.concat([feedback.tasks.drop_nulls("worker"), *waiting], how="diagonal")
    checks = feedback.tasks.filter(pl.col("worker").is_null())
    if checks.height:
        tasks = answers.select("task")
        checks = as_known(checks, tasks if elsewhere is None else pl.concat([tasks, elsewhere]), feedback)
        refuse_contradictions(checks, feedback)
    return pl.concat([answers, checks]).select("task", "worker", "label")


def _piece_rows(table: Table) -> pl.DataFrame:
    return _rows(read_feedback([table], [], ["tasks"]))


def _alike(rows: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    """The tasks of a piece that the given ones could mean."""
    tasks = (rows if given.height else rows.clear()).select("task").unique()
    return tasks[candidates(given, tasks)["known"].unique()]


def _with_given(numbered: tuple[int, pl.DataFrame], given: pl.DataFrame) -> pl.DataFrame:
    """The first piece also carries the rows that the client read."""
    number, rows = numbered
    return rows if number else pl.concat([rows, given])


def _respelled(rows: pl.DataFrame, commonest: Mapping[str, str]) -> pl.DataFrame:
    return rows.with_columns(pl.col("label").replace(commonest))


def _names(parts: Partitions[pl.DataFrame], tables: Sequence[Table]) -> labels.Names:
    if (names := labels.Names.of(parts)).labels.is_empty():
        origin = listed(table.origin for table in tables) or "the input"
        raise VerifuseError(f"There are no answers in {origin}. Give rows with a task, a worker and a label.")
    return names


def _share(tasks: pl.DataFrame) -> Share:
    return Share({"labels": tasks.drop("gain")})


def _totals(tasks: pl.DataFrame) -> pl.DataFrame:
    sums = pl.col("answers", "tie").sum(), (pl.col("checked") & (pl.col("answers") == 0)).sum()
    return tasks.select(
        *sums, tasks=pl.len(), errors=(1 - pl.col("confidence")).sum(), waiting=pl.col("label").null_count()
    )


def _fields(found: labels.Labelled, names: labels.Names, ask: int) -> dict[str, Any]:
    """What a result has beside its tables, from small sums of the partitions."""
    total = pl.concat(found.tasks.gather(_totals)).cast(pl.Float64).sum().row(0, named=True)
    summary = [
        f"Tasks: {total['tasks']:,.0f}. Answers: {total['answers']:,.0f}. Different labels: {len(names.labels):,}.",
        f"Expected errors left: {total['errors']:,.1f}. Ties: {total['tie']:,.0f}.",
        *([f"Tasks with no answer yet: {total['waiting']:,.0f}."] if total["waiting"] else []),
        *([f"Checked tasks that no worker answered: {total['checked']:,.0f}."] if total["checked"] else []),
        *found.worker_report.summary(),
    ]
    best = pl.concat(found.tasks.gather(most_gain, ask, ["task"])) if ask else None
    return {
        "summary": summary,
        "expected_errors": total["errors"],
        "questions": None if best is None else best_questions(best, ask, ["task"], "task"),
        "details": {"copying": found.worker_report.copying},
        "evidence": {"classes": names.classes},
    }
