"""From answers by name to a sheet of numbers."""

import numpy as np
import polars as pl

from verifuse.crowd.sheet import Sheet
from verifuse.errors import VerifuseError
from verifuse.tables import Feedback
from verifuse.trust.arrays import Ints
from verifuse.trust.ballots import Ballots


def numbers(names: pl.Series, among: pl.Series) -> Ints:
    return names.cast(pl.Enum(among)).to_physical().to_numpy().astype(np.int64)


def sheet_of(said: pl.DataFrame, tasks: int, workers: pl.Series, labels: int) -> Sheet:
    """`said` has a numbered `task` and `label`, and a `worker` who is null where the label is checked."""
    said = said.select(pl.col("task", "label").cast(pl.Int64), "worker")
    answers, checks = said.drop_nulls("worker"), said.filter(pl.col("worker").is_null())
    checked = np.full(tasks, -1)
    checked[checks["task"].to_numpy()] = checks["label"].to_numpy()
    task, label, worker = answers["task"].to_numpy(), answers["label"].to_numpy(), numbers(answers["worker"], workers)
    return Sheet.of(Ballots.cast(task, label, worker, items=tasks, voters=max(len(workers), 1)), labels, checked)


def refuse_contradictions(said: pl.DataFrame, feedback: Feedback) -> None:
    checks = said.filter(pl.col("worker").is_null()).unique(["task", "label"], keep="first", maintain_order=True)
    if len(twice := checks.filter(pl.len().over("task") > 1)):
        first, second = twice.filter(task=twice["task"][0])["entry"][:2]
        raise VerifuseError(
            f"{feedback.where(first)} and {feedback.where(second)} check the same thing with different labels. "
            "Keep one; or, if they are opinions, give them as --answers with a worker column."
        )
