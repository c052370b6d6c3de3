"""Deciding plain labels. A partition is a frame of `task`, `worker` and `label` that holds all rows of its tasks.

A null worker marks a checked label, and a null label a task that waits for its first answer.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from verifuse.crowd import baselines
from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.crowd.confusion import WorkerSkill
from verifuse.crowd.difficulty import effective_workers
from verifuse.crowd.expectation import posterior
from verifuse.crowd.model import CrowdModel
from verifuse.crowd.worker_report import WorkerReport
from verifuse.inference.arrays import TIE, Bools, Floats, Ints, expit, logit
from verifuse.inference.encoding import encode
from verifuse.inference.partitions import Local, Partitions
from verifuse.inference.questions import WORKER_ACCURACY, expected_gain

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Codebook:
    """The workers and labels of all partitions, in the order of their numbers."""

    workers: pl.Series
    labels: pl.Series
    classes: pl.DataFrame
    """Each `label` and its `answers`: the offered ones in their order, or else the commonest first."""

    @classmethod
    def of(cls, parts: Partitions[pl.DataFrame], offered: Sequence[str] = ()) -> Self:
        """`offered` are labels to choose from, which nobody need have given yet."""
        classes = pl.concat(parts.gather(classes_of)).group_by("label").sum()
        classes = classes.sort("answers", "label", descending=[True, False])
        if offered:
            listed = pl.DataFrame({"label": offered})
            classes = listed.join(classes, "label", "full", coalesce=True, maintain_order="left_right").fill_null(0)
        return cls(pl.concat(parts.gather(_workers)).unique().sort(), classes["label"].sort(), classes)


@dataclass(frozen=True)
class LabelDecisions:
    tasks: Partitions[pl.DataFrame]
    """`task`, `label`, `confidence`, `tie`, `answers`, `checked` and the `gain` from asking once more."""
    worker_report: WorkerReport


def joint(parts: Partitions[pl.DataFrame], codebook: Codebook) -> LabelDecisions:
    if codebook.labels.is_empty():  # no answers yet, and no labels to choose from
        return LabelDecisions(parts.derive(_undecided), WorkerReport.judged(codebook.workers, None))
    log.info("Weighing %d workers", len(codebook.workers))
    crowd = CrowdModel.start(parts.derive(_answer_matrix, codebook), max(len(codebook.workers), 1)).learn()
    log.info("Looking for copiers and spammers")
    crowd = crowd.with_copiers().with_difficulty().learn()
    tasks = crowd.parts.derive(_decided, crowd.skill, crowd.error_correlation, codebook.labels)
    return LabelDecisions(tasks, WorkerReport.judged(codebook.workers, crowd))


def baseline(part: pl.DataFrame, codebook: Codebook, method: str) -> LabelDecisions:
    if codebook.labels.is_empty():
        return joint(Local([part]), codebook)
    answers = _answer_matrix(part, codebook)
    beliefs = baselines.posterior(answers, method)
    best, confidence, tie = _best(beliefs)
    tasks = _table(answers, codebook.labels.gather(best), confidence, tie, expected_gain(confidence, WORKER_ACCURACY))
    return LabelDecisions(Local([tasks]), WorkerReport.of(codebook.workers, *baselines.agreement(answers, beliefs)))


def _workers(part: pl.DataFrame) -> pl.Series:
    return part["worker"].drop_nulls().unique()


def classes_of(part: pl.DataFrame) -> pl.DataFrame:
    return part.drop_nulls("label").group_by("label").agg(answers=pl.len().cast(pl.Int64))


def _answer_matrix(part: pl.DataFrame, codebook: Codebook) -> AnswerMatrix:
    names, task = encode(part["task"])
    label = pl.col("label").cast(pl.Enum(codebook.labels)).to_physical()
    rows = part.select("worker", task=task, label=label).drop_nulls("label")
    return replace(AnswerMatrix.from_rows(rows, len(names), codebook.workers, len(codebook.labels)), names=names)


def _undecided(part: pl.DataFrame) -> pl.DataFrame:
    answers = _answer_matrix(part, Codebook(_workers(part), pl.Series([""]), pl.DataFrame()))
    nothing = np.zeros(answers.tasks)
    return _table(answers, pl.Series([""] * answers.tasks, dtype=pl.String), nothing, nothing > 0, nothing)


def _decided(answers: AnswerMatrix, skill: WorkerSkill, error_correlation: float, labels: pl.Series) -> pl.DataFrame:
    is_label = answers.options < answers.labels
    best, chance, tie = _best(posterior(answers, skill) * is_label)
    label = np.minimum(answers.options[np.arange(len(best)), best], answers.labels - 1)
    design_effect = 1 + error_correlation * effective_workers(answers, skill)
    confidence = np.minimum(chance, expit(logit(chance.clip(1e-15, 1 - 1e-15)) / design_effect))
    # A task that has split many workers is hard, and one more answer does little for it.
    gain = expected_gain(np.maximum(confidence, 0.5), WORKER_ACCURACY) / design_effect
    return _table(answers, labels.gather(label), confidence, tie, gain)


def _best(beliefs: Floats) -> tuple[Ints, Floats, Bools]:
    """Each task's likeliest option (the first of equals), its probability, and whether that was a tie."""
    chance = beliefs.max(axis=1)
    leaders = beliefs >= chance[:, None] - TIE
    return leaders.argmax(axis=1), chance, leaders.sum(axis=1) > 1


def _table(answers: AnswerMatrix, label: pl.Series, confidence: Floats, tie: Bools, gain: Floats) -> pl.DataFrame:
    """A task with no answer has no label and counts as wrong, so its first answer gains as much as it is right."""
    is_checked = answers.checked >= 0
    is_known = is_checked | (answers.answers > 0)
    table = {
        "task": answers.names,
        "label": label.set(pl.Series(~is_known), None),
        "confidence": np.where(is_checked, 1.0, confidence * is_known).round(6),
        "tie": tie & is_known,
        "answers": answers.answers,
        "checked": is_checked,
        "gain": np.where(is_known, gain * ~is_checked, WORKER_ACCURACY),
    }
    return pl.DataFrame(table)
