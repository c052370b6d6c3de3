"""Pairs by name, and what people said about them as numbers."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.crowd.tasks import refuse_contradictions
from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR, Feedback, read_feedback
from verifuse.pairs.graph import Graph


def ordered(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with the lesser end of each pair on the left, so that a pair has one spelling."""
    left_source, left, right_source, right = map(pl.col, PAIR)
    swap = (left_source > right_source) | ((left_source == right_source) & (left > right))
    mirrored = zip(PAIR, (right_source, right, left_source, left), strict=True)
    return frame.with_columns(pl.when(swap).then(other).otherwise(name).alias(name) for name, other in mirrored)


def is_loop() -> pl.Expr:
    return (pl.col("left_source") == pl.col("right_source")) & (pl.col("left") == pl.col("right"))


@dataclass(frozen=True)
class Network:
    pairs: pl.DataFrame
    graph: Graph
    answers: AnswerMatrix
    """With a task for each pair, with the labels 0 and 1."""
    workers: pl.Series
    said: pl.DataFrame
    """The feedback on these pairs, with each pair's number as `task`."""
    feedback: Feedback

    @classmethod
    def of(cls, pairs: pl.DataFrame, feedback: Feedback | None) -> Self:
        pairs = pairs.select(PAIR)
        feedback = feedback or read_feedback([], [])
        if len(loops := feedback.pairs.filter(is_loop())):
            raise self_pair(feedback.where(loops["entry"][0]), loops["left"][0])
        numbered = ordered(pairs if len(feedback.pairs) else pairs.clear()).with_row_index("task")
        said = ordered(feedback.pairs).join(numbered, on=PAIR, maintain_order="left")
        refuse_contradictions(said, feedback)
        workers = said["worker"].drop_nulls().unique().sort()
        answers = AnswerMatrix.from_rows(said, pairs.height, workers, 2)
        return cls(pairs, Graph.of(pairs), answers, workers, said, feedback)

    def where(self, pair: int) -> str:
        """The row that checked a pair."""
        return self.feedback.where(self.said.filter(pl.col("worker").is_null(), task=pair)["entry"][0])


def self_pair(place: str, item: str) -> VerifuseError:
    return VerifuseError(
        f"{place} pairs {item!r} with itself. Remove the row; or, if these are items of two tables, "
        "name the tables in the columns left_source and right_source."
    )
