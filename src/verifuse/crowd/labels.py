"""Deciding plain labels. A partition is a frame of `task`, `worker` and `label` that holds all rows of its tasks.

A null worker marks a checked label, and a null label a task that waits for its first answer.
"""

import logging
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy.special import expit, logit

from verifuse.crowd import baselines
from verifuse.crowd.answer_matrix import AnswerMatrix, softmax
from verifuse.crowd.confusion import USUAL_ACCURACY, Skill
from verifuse.crowd.model import CrowdModel, scores
from verifuse.crowd.residuals import voices
from verifuse.crowd.tasks import sheet_of
from verifuse.crowd.worker_report import WorkerReport
from verifuse.inference.arrays import TIE, Bools, Floats, Ints
from verifuse.inference.encoding import encode
from verifuse.inference.partitions import Local, Partitions
from verifuse.inference.questions import expected_gain

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Names:
    """The workers and labels of all partitions, in the order of their numbers."""

    workers: pl.Series
    labels: pl.Series
    classes: pl.DataFrame
    """Each `label` and its `answers`, commonest first."""

    @classmethod
    def of(cls, parts: Partitions[pl.DataFrame]) -> Self:
        classes = pl.concat(parts.gather(_classes)).group_by("label").sum()
        classes = classes.sort("answers", "label", descending=[True, False])
        return cls(pl.concat(parts.gather(_workers)).unique().sort(), classes["label"].sort(), classes)


@dataclass(frozen=True)
class Labelled:
    tasks: Partitions[pl.DataFrame]
    """`task`, `label`, `confidence`, `tie`, `answers`, `checked` and the `gain` from asking once more."""
    worker_report: WorkerReport


def joint(parts: Partitions[pl.DataFrame], names: Names) -> Labelled:
    log.info("Weighing %d workers", len(names.workers))
    crowd = CrowdModel.start(parts.derive(_sheet, names), max(len(names.workers), 1)).learn()
    log.info("Looking for copiers and spammers")
    crowd = crowd.with_copiers().with_hardness().learn()
    tasks = crowd.sheets.derive(_judged, crowd.skill, crowd.hardness, names.labels)
    return Labelled(tasks, WorkerReport.judged(names.workers, crowd))


def baseline(part: pl.DataFrame, names: Names, method: str) -> Labelled:
    sheet = _sheet(part, names)
    beliefs = baselines.believe(sheet, method)
    best, confidence, tie = _best(beliefs)
    tasks = _table(sheet, names.labels.gather(best), confidence, tie, expected_gain(confidence, USUAL_ACCURACY))
    return Labelled(Local([tasks]), WorkerReport.of(names.workers, *baselines.agreement(sheet, beliefs)))


def _workers(part: pl.DataFrame) -> pl.Series:
    return part["worker"].drop_nulls().unique()


def _classes(part: pl.DataFrame) -> pl.DataFrame:
    return part.drop_nulls("label").group_by("label").agg(answers=pl.len().cast(pl.Int64))


def _sheet(part: pl.DataFrame, names: Names) -> AnswerMatrix:
    tasks, task = encode(part["task"])
    label = pl.col("label").cast(pl.Enum(names.labels)).to_physical()
    said = part.select("worker", task=task, label=label).drop_nulls("label")
    return replace(sheet_of(said, len(tasks), names.workers, len(names.labels)), names=tasks)


def _judged(sheet: AnswerMatrix, skill: Skill, hardness: float, labels: pl.Series) -> pl.DataFrame:
    beliefs = softmax(scores(sheet, skill))
    factor = 1 / (1 + hardness * voices(sheet, skill))  # answers that fail together are worth fewer than their number
    best, chance, tie = _best(beliefs * (sheet.options < sheet.labels))
    confidence = np.minimum(chance, expit(logit(chance.clip(1e-15, 1 - 1e-15)) * factor))
    label = labels.gather(np.minimum(sheet.options[np.arange(len(best)), best], sheet.labels - 1))
    # A task that has split many workers is hard, and one more answer does little for it.
    return _table(sheet, label, confidence, tie, expected_gain(np.maximum(confidence, 0.5), USUAL_ACCURACY) * factor)


def _best(beliefs: Floats) -> tuple[Ints, Floats, Bools]:
    """Each task's likeliest option (the first of equals), its chance, and whether that was a tie."""
    chance = beliefs.max(axis=1)
    leaders = beliefs >= chance[:, None] - TIE
    return leaders.argmax(axis=1), chance, leaders.sum(axis=1) > 1


def _table(sheet: AnswerMatrix, label: pl.Series, confidence: Floats, tie: Bools, gain: Floats) -> pl.DataFrame:
    checked, answers = sheet.checked >= 0, sheet.answers
    known = checked | (answers > 0)
    table = {
        "task": sheet.names,
        "label": label.set(pl.Series(~known), None),
        "confidence": np.where(checked, 1.0, confidence * known).round(6),
        "tie": tie & known,
        "answers": answers,
        "checked": checked,
        "gain": np.where(known, gain * ~checked, USUAL_ACCURACY),
    }
    return pl.DataFrame(table)
