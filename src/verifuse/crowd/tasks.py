"""Between tasks by name and a sheet of numbers."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.inference.arrays import Bools
from verifuse.inference.encoding import codes_among
from verifuse.inference.votes import VoteMatrix


def sheet_of(said: pl.DataFrame, tasks: int, workers: pl.Series, labels: int) -> AnswerMatrix:
    """`said` has a numbered `task` and `label`, and a `worker` who is null where the label is checked."""
    said = said.select(pl.col("task", "label").cast(pl.Int64), "worker")
    answers, checks = said.drop_nulls("worker"), said.filter(pl.col("worker").is_null())
    checked = np.full(tasks, -1)
    checked[checks["task"].to_numpy()] = checks["label"].to_numpy()
    task, label = answers["task"].to_numpy(), answers["label"].to_numpy()
    worker = codes_among(answers["worker"], workers)
    return AnswerMatrix.of(
        VoteMatrix.cast(task, label, worker, items=tasks, voters=max(len(workers), 1)), labels, checked
    )


def without(sheet: AnswerMatrix, workers: Bools) -> AnswerMatrix:
    """The sheet without the answers of some workers."""
    keep = ~workers[sheet.worker]
    votes = sheet.task[keep], sheet.said[keep], sheet.worker[keep]
    return AnswerMatrix.of(
        VoteMatrix.cast(*votes, items=len(sheet.checked), voters=len(workers)), sheet.labels, sheet.checked
    )


def most_gain(tasks: pl.DataFrame, count: int, name: Sequence[str]) -> pl.DataFrame:
    """The unchecked tasks with the most `gain`, best first. `name` is the columns that name a task."""
    if count < 0:
        raise VerifuseError(f"The number of questions cannot be {count}.")
    open_ = tasks.filter(~pl.col("checked")).with_columns(pl.col("gain").round_sig_figs(6))
    by, descending = ["gain", "answers", *name], [True] + [False] * (len(name) + 1)
    return open_.bottom_k(count, by=by, reverse=descending).sort(by, descending=descending)


def best_questions(tasks: pl.DataFrame, count: int, name: Sequence[str], kind: str) -> pl.DataFrame:
    """The same in the layout of a checked file."""
    return most_gain(tasks, count, name).select(*name, label=pl.lit(None, pl.String), kind=pl.lit(kind), gain="gain")


def refuse_contradictions(said: pl.DataFrame, feedback: Feedback) -> None:
    checks = said.filter(pl.col("worker").is_null()).unique(["task", "label"], keep="first", maintain_order=True)
    if len(twice := checks.filter(pl.len().over("task") > 1)):
        first, second = twice.filter(task=twice["task"][0])["entry"][:2]
        raise VerifuseError(
            f"{feedback.where(first)} and {feedback.where(second)} check the same thing with different labels. "
            "Keep one; or, if they are opinions, give them as --answers with a worker column."
        )
