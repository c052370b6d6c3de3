"""The few lines that sum up a run on cells."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from verifuse.fusion.beliefs import Reason
from verifuse.fusion.estimate import Outlook, error_range
from verifuse.fusion.outcome import DOUBTFUL, Marks
from verifuse.inference.arrays import Floats
from verifuse.inference.partitions import Sums
from verifuse.phrases import SummaryLine, abridged, amount, count
from verifuse.tables import Note

KINDS_SHOWN = 6


@dataclass(frozen=True)
class Totals(Sums):
    rows: int
    keys: int
    overruled: int
    blanked: int
    errors: float
    error_variance: float
    cells: int
    doubtful: int
    ties: int
    checked: int

    @classmethod
    def of(cls, marks: Sequence[Marks], rows: int, keys: int, rule_changes: pl.DataFrame) -> Self:
        def sums(mark: Marks) -> Floats:
            confidence = mark.confidence[mark.filled].astype(float).round(4)
            doubt = 1 - confidence
            flags = confidence < DOUBTFUL, mark.tie, mark.reason == Reason.CHECKED
            return np.array([doubt.sum(), (doubt * confidence).sum(), len(doubt), *map(np.count_nonzero, flags)])

        errors, variance, *counts = np.sum(list(map(sums, marks)), axis=0)
        blanked = rule_changes["value"].null_count()
        return cls(rows, keys, rule_changes.height, blanked, float(errors), float(variance), *map(int, counts))


def fused(totals: Totals, sources: int) -> Iterator[str]:
    line = f"Fused {count(totals.rows, 'row')} from {count(sources, 'source')} into {count(totals.keys, 'row')}."
    yield SummaryLine(line, fused_rows=totals.rows, sources=sources, keys=totals.keys)
    if totals.overruled:
        yield SummaryLine(f"Rules changed {count(totals.overruled, 'cell')}.", changed_by_rules=totals.overruled)


def notes(
    totals: Totals, kinds: pl.DataFrame, forms: Iterable[str], sources: pl.DataFrame, set_aside: pl.DataFrame
) -> Iterator[str]:
    if totals.blanked:
        line = f"No value obeys the rules in {count(totals.blanked, 'cell')}, which stay blank; the report lists them."
        yield SummaryLine(line, blanked_by_rules=totals.blanked)
    if read := {name: kind for name, kind in kinds.iter_rows() if kind != "text"}:
        named = [f"{name} as {kind}" for name, kind in read.items()]
        yield SummaryLine(f"Read {abridged(named, KINDS_SHOWN)}; --kind overrides.", kinds=read)
    yield from forms
    if len(groups := sources["group"].drop_nulls()):
        line = f"{len(groups):,} sources copy each other, in {count(groups.n_unique(), 'group')}; see sources.csv."
        yield SummaryLine(line, copying_sources=len(groups), copying_groups=groups.n_unique())
    if set_aside.height:
        line = f"Set aside {count(set_aside.height, 'row')}, listed in set_aside.csv. {Note(*set_aside.row(0))}."
        yield SummaryLine(line, set_aside=set_aside.height)


def quality(totals: Totals, tested: float, outlook: Outlook | None) -> Iterator[str]:
    """The errors to expect, and what to do about them."""
    low, high = error_range(totals.errors, totals.error_variance, totals.cells, tested)
    facts = [f"likely {low:,} to {high:,}"] if low < high else []
    facts.append(f"{totals.doubtful:,} below {DOUBTFUL:.0%} confidence")
    if totals.ties:
        facts.append(count(totals.ties, "tie"))
    if totals.checked:
        facts.append(f"{totals.checked:,} checked")
    yield SummaryLine(
        f"Expect about {amount(totals.errors)} wrong of {count(totals.cells, 'cell')} ({', '.join(facts)}).",
        cells=totals.cells,
        errors_low=low,
        errors_high=high,
        doubtful_cells=totals.doubtful,
        ties=totals.ties,
        checked_cells=totals.checked,
    )
    if outlook and outlook.answers:
        answers = outlook.answers
        gain = min(outlook.gain, totals.errors)
        yield SummaryLine(
            "Next: fill in questions.csv, and run again with it as --checked. "
            f"{count(answers, 'answer')} should mend about {amount(gain)} cells.",
            next_answers=answers,
            next_gain=round(gain, 3),
        )
    elif totals.doubtful:
        yield "Next: add --ask 30 for the cells most worth checking, or run verifuse review."
