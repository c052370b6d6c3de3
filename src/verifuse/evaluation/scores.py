"""The measures, and the tables and sentences that give them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from verifuse.feedback import PAIR
from verifuse.inference.arrays import Bools, Floats
from verifuse.phrases import SummaryLine, count

BINS = 10
SCORES = {
    "subject": pl.String,
    "measure": pl.String,
    "value": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
    "judged": pl.Int64,
}
MISTAKES = {
    **dict.fromkeys(("subject", "key", "column", "task", *PAIR, "decided", "truth"), pl.String),
    "confidence": pl.Float64,
    **dict.fromkeys(("left_values", "right_values"), pl.String),
}
UNITS = {"cells": "cell", "labels": "task"}


class Score(NamedTuple):
    subject: str
    measure: str
    value: float | None
    low: float | None
    high: float | None
    """With `low`, the 95% interval of an estimate."""
    judged: int


@dataclass(frozen=True)
class Evaluation:
    scores: pl.DataFrame
    mistakes: pl.DataFrame
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, scores: Iterable[Score], mistakes: Iterable[pl.DataFrame], notes: Iterable[str] = ()) -> Self:
        """The mistakes that were made with the most confidence come first."""
        table = pl.DataFrame(list(scores), SCORES, orient="row").with_columns(
            pl.col(pl.Float64).round(4).fill_nan(None)
        )
        wrong = pl.concat([pl.DataFrame(schema=MISTAKES), *mistakes], how="diagonal_relaxed").select(*MISTAKES)
        wrong = wrong.sort("subject", -pl.col("confidence"), "key", "column", "task", *PAIR, nulls_last=True)
        return cls(table, wrong, tuple(notes))

    @classmethod
    def together(cls, parts: Iterable["Evaluation"]) -> Self:
        parts = list(parts)
        scores = (Score(*row) for part in parts for row in part.scores.rows())
        return cls.of(scores, (part.mistakes for part in parts), (note for part in parts for note in part.notes))

    def summary(self) -> Iterator[str]:
        for (subject,), scores in self.scores.drop_nulls("value").group_by("subject", maintain_order=True):
            rows = [Score(*row) for row in scores.rows()]
            judged = count(rows[0].judged, UNITS.get(subject, "pair"))
            basis = f"a sample of {judged}, with 95% intervals" if rows[0].low is not None else judged
            figures = {name: value for score in rows for name, value in _figures(score).items()}
            yield SummaryLine(f"{subject.capitalize()}: {', '.join(map(_text, rows))} (on {basis}).", **figures)
        yield from self.notes


def pair_measures(hits: Floats, false_matches: Floats, misses: Floats) -> dict[str, Floats]:
    """NaN where there is nothing to divide by."""
    with np.errstate(invalid="ignore"):
        return {
            "precision": hits / (hits + false_matches),
            "recall": hits / (hits + misses),
            "F1": 2 * hits / (2 * hits + false_matches + misses),
        }


def exact_pair_scores(subject: str, hits: int, false_matches: int, misses: int, judged: int) -> list[Score]:
    measures = pair_measures(*np.array([hits, false_matches, misses], dtype=float))
    return [Score(subject, name, float(value), None, None, judged) for name, value in measures.items()]


def calibration_error(confidence: Floats, right: Bools) -> float:
    """The mean gap between confidence and accuracy over ten bins of confidence (Naeini, Cooper, Hauskrecht, 2015).

    >>> round(calibration_error(np.array([0.9, 0.9]), np.array([True, False])), 2)
    0.4
    """
    gaps = np.bincount(confidence_bin(confidence), confidence - right)
    return float(np.abs(gaps).sum() / len(confidence)) if len(confidence) else np.nan


def confidence_bin(confidence: Floats) -> np.ndarray:
    return np.minimum(confidence * BINS, BINS - 1).astype(int)


def _text(score: Score) -> str:
    interval = "" if score.low is None else f" ({score.low:.3f} to {score.high:.3f})"
    return f"{score.measure} {score.value:.3f}{interval}"


def _figures(score: Score) -> Mapping[str, float | None]:
    name = f"{score.subject}_{score.measure}".lower().replace(" ", "_")
    interval = {} if score.low is None else {f"{name}_low": score.low, f"{name}_high": score.high}
    return {name: score.value, **interval, f"{score.subject}_judged": score.judged}
