"""How good a result is, and whether more answers pay, in plain words."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.phrases import amount, count
from verifuse.report.text import percent
from verifuse.results import Result
from verifuse.web.grid import Grid

NEXT_ANSWERS = 50
WORTHWHILE = 1 / 50  # errors that an answer must be expected to remove
Z_90 = 1.645  # standard deviations on either side of a 90% range


@dataclass(frozen=True)
class Quality:
    unit: str
    """What is decided: a cell, a label or a pair."""
    decisions: int
    undecided: int
    """Tasks that have no label yet. They are not among the decisions."""
    errors: float
    low: float
    high: float
    next_answers: int
    gain: float
    """The errors that the next answers should remove."""
    linking: str

    def verdict(self) -> str:
        if not self.decisions:
            return "No task has a label yet" if self.undecided else "Nothing is decided yet"
        things = count(self.decisions, self.unit)
        if self.errors < 0.5:
            return (
                f"Probably none of {things} is wrong"
                if self.decisions > 1
                else f"The one {self.unit} is probably right"
            )
        return f"About {self.errors:,.0f} of {things} {'is' if round(self.errors) == 1 else 'are'} wrong"

    def spread(self) -> str:
        waiting = f"Still without an answer: {count(self.undecided, 'task')}." if self.undecided else ""
        if self.high < 0.5:
            return waiting
        return f"Nine times in ten, the true number is from {int(self.low):,} to {math.ceil(self.high):,}. {waiting}"

    def advice(self) -> str:
        if self.undecided:
            return "Every task needs an answer first."
        if not self.next_answers:
            return "There is nothing left to ask. An audit would show whether the result is as good as it seems."
        answers = "answer" if self.next_answers == 1 else f"{self.next_answers} answers"
        outlook = f"The next {answers} should put about {amount(self.gain)} right"
        if self.gain >= max(WORTHWHILE * self.next_answers, 0.5):
            return f"{outlook}, so answering still pays."
        return f"{outlook}, so more answers no longer pay. An audit would confirm that you can stop."


def assess(result: Result, grid: Grid) -> Quality:
    """The command's own figures, where it states them.

    Otherwise errors count as independent: their variance is the sum of p (1 - p), and a check ends its own doubt.
    """
    tables = result.tables()
    figures = {name: figure for name, figure in result.figures.items() if isinstance(figure, int | float)}
    confidence = grid.confidence[grid.confidence >= 0].clip(max=1).astype(np.float64)
    undecided = tables["labels"]["label"].null_count() if "labels" in tables else 0
    errors = float((1 - confidence).sum()) if undecided else float(result.expected_errors)
    margin = Z_90 * math.sqrt((confidence * (1 - confidence)).sum())
    next_answers = 0 if result.questions is None else min(result.questions.height, NEXT_ANSWERS)
    largest_doubts = 1 - pl.Series(confidence).bottom_k(next_answers)
    linking = ""
    if "expected_precision" in figures:
        precision, recall = (percent(figures[f"expected_{name}"]) for name in ("precision", "recall"))
        linking = f"About {precision} of the joins of records are right, and {recall} of the true ones were found."
    decisions = int(figures.get("cells", len(confidence)))
    return Quality(
        unit="cell" if "table" in tables else "label" if "labels" in tables else "pair",
        decisions=decisions,
        undecided=undecided,
        errors=errors,
        low=figures.get("errors_low", max(errors - margin, 0)),
        high=figures.get("errors_high", min(errors + margin, decisions)),
        next_answers=int(figures.get("next_answers", next_answers)),
        gain=min(figures.get("next_gain", float(largest_doubts.sum())), errors),
        linking=linking,
    )
