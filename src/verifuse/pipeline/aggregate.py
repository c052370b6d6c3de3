"""Plain crowd labels: gather the rows, give each label one spelling, decide the tasks, choose the questions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from verifuse import cluster
from verifuse.crowd import content, labels
from verifuse.crowd.labels import Codebook, LabelDecisions
from verifuse.crowd.spelling import common_spellings
from verifuse.crowd.tasks import best_questions, refuse_contradictions
from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback, read_feedback
from verifuse.feedback.naming import as_known
from verifuse.feedback.reading import WORKER
from verifuse.inference.partitions import THREADS, Local, Partitions, Threaded
from verifuse.inference.questions import top_gains
from verifuse.phrases import SummaryLine, listed
from verifuse.tables import Table
from verifuse.tables.names import candidates

SPLIT_FROM = 200_000
"""Rows."""


@dataclass(frozen=True)
class AggregateOptions:
    method: str
    ask: int
    label: Sequence[str]
    """The labels to choose from, if they are fixed."""
    instructions: str | None
    show: Sequence[str]


@dataclass(frozen=True)
class Aggregation:
    decisions: LabelDecisions
    summary: list[str]
    expected_errors: float
    questions: pl.DataFrame | None
    evidence: dict[str, pl.DataFrame]


def on_one_machine(
    answers: Sequence[Table], checked: Sequence[Table], tasks: Sequence[Table], options: AggregateOptions
) -> Aggregation:
    feedback = read_feedback(answers, checked, ["tasks"])
    spelling = common_spellings(labels.classes_of(feedback.tasks), options.label)
    feedback = replace(feedback, tasks=_respelled(feedback.tasks, spelling))
    rows = _rows(feedback, [content.task_names(table).to_frame() for table in tasks])
    if rows.is_empty():
        raise _no_answers([*answers, *tasks])
    parts = _by_task(rows)
    codebook = Codebook.of(parts, options.label)
    described = content.describe(tasks, answers, codebook.labels, options.show)
    if options.method == "joint":
        found = _summed_up(labels.joint(parts, codebook), codebook, options)
    else:
        found = _summed_up(labels.baseline(rows, codebook, options.method), codebook, options)
    return replace(
        found,
        summary=[*found.summary, *_unshown(described, options)],
        questions=None if found.questions is None else content.with_content(found.questions, described),
        evidence={**found.evidence, "content": described},
    )


def on_cluster(pieces: cluster.Pieces, feedback: Feedback, options: AggregateOptions) -> Aggregation:
    """`feedback` is what the client has read: checks, and the answers given in review."""
    frames = pieces.tables.derive(_piece_rows)
    meant = pl.concat(frames.gather(_possibly_meant, feedback.tasks.select("task")))
    frames = cluster.numbered(frames).derive(_with_given, _rows(feedback, [meant]))
    classes = Codebook.of(frames).classes
    if classes.is_empty():
        raise _no_answers(pieces.heads)
    respelled = frames.derive(_respelled, common_spellings(classes, options.label))
    parts = cluster.regroup(respelled, "task", pl.Series.clone)
    codebook = Codebook.of(parts, options.label)
    return _summed_up(labels.joint(parts, codebook), codebook, options)


def _by_task(rows: pl.DataFrame) -> Local[pl.DataFrame]:
    """Many rows are split, so that threads share the work. The split depends on the tasks' names alone."""
    if rows.height < SPLIT_FROM:
        return Local([rows])
    part = (rows["task"].hash() % THREADS).cast(pl.UInt8)
    return Threaded([rows.filter(part == number) for number in range(THREADS)])


def _rows(feedback: Feedback, other_tasks: Sequence[pl.DataFrame] = ()) -> pl.DataFrame:
    """Answers and checks, and a row with no label for each task that is only listed, so that it is asked."""
    with_workers = (table for table in feedback.tables if table.find(*WORKER))
    blanks = (table.filter(table.frame[table.column("label")].is_null()) for table in with_workers)
    waiting = [blank.text("task").drop_nulls().to_frame("task") for blank in blanks]
    answers = feedback.tasks.drop_nulls("worker")
    if other_tasks:
        answers = as_known(answers, pl.concat(other_tasks), feedback)
    answers = pl.concat([answers, *waiting, *other_tasks], how="diagonal")
    checks = feedback.tasks.filter(pl.col("worker").is_null())
    if checks.height:
        checks = as_known(checks, answers.select("task"), feedback)
        refuse_contradictions(checks, feedback)
    return pl.concat([answers, checks]).select("task", "worker", "label")


def _piece_rows(table: Table) -> pl.DataFrame:
    return _rows(read_feedback([table], [], ["tasks"]))


def _possibly_meant(rows: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    """The tasks of a piece that the given ones could mean."""
    tasks = (rows if given.height else rows.clear()).select("task").unique()
    return tasks[candidates(given, tasks)["known"].unique()]


def _with_given(numbered: tuple[int, pl.DataFrame], given: pl.DataFrame) -> pl.DataFrame:
    """The first piece also carries the rows that the client read."""
    number, rows = numbered
    return rows if number else pl.concat([rows, given])


def _respelled(rows: pl.DataFrame, spelling: Mapping[str, str]) -> pl.DataFrame:
    return rows.with_columns(pl.col("label").replace(spelling)) if spelling else rows


def _no_answers(tables: Sequence[Table]) -> VerifuseError:
    origin = listed(table.origin for table in tables) or "the input"
    return VerifuseError(
        f"There are no answers in {origin}. Give rows with a task, a worker and a label; or --tasks to be labelled."
    )


def _summed_up(decisions: LabelDecisions, codebook: Codebook, options: AggregateOptions) -> Aggregation:
    """From small sums of the partitions."""
    totals = pl.concat(decisions.tasks.gather(_totals)).sum()
    classes = codebook.classes
    is_offered = classes["label"].is_in(options.label or classes["label"].implode())
    summary = [*_summary(totals, classes.height), *_unoffered(classes.filter(~is_offered))]
    return Aggregation(
        decisions,
        [*summary, *decisions.worker_report.summary()],
        totals["errors"].item(),
        _questions(decisions.tasks, options.ask) if options.ask else None,
        {"classes": classes.filter(is_offered)},
    )


def _questions(tasks: Partitions[pl.DataFrame], count: int) -> pl.DataFrame:
    return best_questions(pl.concat(tasks.gather(top_gains, count, ["task"])), count, ["task"], "task")


def _totals(tasks: pl.DataFrame) -> pl.DataFrame:
    return tasks.select(
        tasks=pl.len(),
        answers=pl.col("answers").sum(),
        ties=pl.col("tie").sum(),
        errors=(1 - pl.col("confidence")).sum(),
        waiting=pl.col("label").null_count(),
        only_checked=(pl.col("checked") & (pl.col("answers") == 0)).sum(),
    )


def _summary(totals: pl.DataFrame, different: int) -> Iterator[str]:
    tasks, answers, ties, errors, waiting, only_checked = totals.row(0)
    line = f"Tasks: {tasks:,}. Answers: {answers:,}. Different labels: {different:,}."
    yield SummaryLine(line, tasks=tasks, answers=answers, labels=different, unanswered_tasks=waiting)
    yield SummaryLine(f"Expected errors left: {errors:,.1f}. Ties: {ties:,}.", ties=ties)
    if waiting:
        yield f"Tasks with no answer yet: {waiting:,}. To have them labelled, run verifuse review on the results."
    if only_checked:
        yield SummaryLine(f"Checked tasks that no worker answered: {only_checked:,}.", only_checked_tasks=only_checked)


def _unoffered(classes: pl.DataFrame) -> Iterator[str]:
    if labels := classes["label"].to_list():
        line = f"Labels that were given, but are not among those to choose from: {listed(labels)}."
        yield SummaryLine(line, unoffered_labels=labels)


def _unshown(described: pl.DataFrame, options: AggregateOptions) -> Iterator[str]:
    hidden = described.filter(~pl.col("shown"))["column"].unique(maintain_order=True).to_list()
    if hidden and not options.show:
        line = f"Workers do not see {listed(hidden)}, which may give the answer away. --show names the columns to see."
        yield SummaryLine(line, hidden_columns=hidden)
