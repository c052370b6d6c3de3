"""Tasks and pairs by name: the questions about them, and checks that contradict each other."""

from collections.abc import Sequence

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.inference.questions import top_gains


def best_questions(tasks: pl.DataFrame, count: int, name: Sequence[str], kind: str) -> pl.DataFrame:
    """The `top_gains` in the layout of a checked file."""
    return top_gains(tasks, count, name).select(*name, label=pl.lit(None, pl.String), kind=pl.lit(kind), gain="gain")


def refuse_contradictions(said: pl.DataFrame, feedback: Feedback) -> None:
    checks = said.filter(pl.col("worker").is_null()).unique(["task", "label"], keep="first", maintain_order=True)
    if len(twice := checks.filter(pl.len().over("task") > 1)):
        first, second = twice.filter(task=twice["task"][0])["entry"][:2]
        raise VerifuseError(
            f"{feedback.where(first)} and {feedback.where(second)} check the same thing with different labels. "
            "Keep one; or, if they are opinions, give them as --answers with a worker column."
        )
