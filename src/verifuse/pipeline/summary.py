"""The few lines that sum up a run on cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from verifuse.fusion.beliefs import Reason
from verifuse.fusion.outcome import DOUBTFUL, Marks
from verifuse.inference.arrays import Floats
from verifuse.inference.partitions import Sums
from verifuse.phrases import abridged, amount, count
from verifuse.tables import Note

KINDS_SHOWN = 6


@dataclass(frozen=True)
class Totals(Sums):
    rows: int
    keys: int
    overruled: int
    blanked: int
    errors: float
    cells: int
    doubtful: int
    ties: int
    checked: int

    @classmethod
    def of(cls, marks: Sequence[Marks], rows: int, keys: int, rule_changes: pl.DataFrame) -> Self:
        def sums(mark: Marks) -> Floats:
            confidence = mark.confidence[mark.filled]
            flags = confidence < DOUBTFUL, mark.tie, mark.reason == Reason.CHECKED
            return np.array([(1 - confidence).sum(), len(confidence), *map(np.count_nonzero, flags)])

        errors, *counts = np.sum(list(map(sums, marks)), axis=0)
        blanked = rule_changes["value"].null_count()
        return cls(rows, keys, rule_changes.height, blanked, float(errors), *map(int, counts))


def fused(totals: Totals, sources: int) -> Iterator[str]:
    yield f"Fused {count(totals.rows, 'row')} from {count(sources, 'source')} into {count(totals.keys, 'row')}."
    if totals.overruled:
        yield f"Rules changed {count(totals.overruled, 'cell')}."


def lines(
    totals: Totals, kinds: pl.DataFrame, sources: pl.DataFrame, set_aside: pl.DataFrame, questions: pl.DataFrame | None
) -> Iterator[str]:
    if totals.blanked:
        yield f"No value obeys the rules in {count(totals.blanked, 'cell')}, which stay blank; the report lists them."
    if read := [f"{name} as {kind}" for name, kind in kinds.iter_rows() if kind != "text"]:
        yield f"Read {abridged(read, KINDS_SHOWN)}; --kind overrides."
    if len(groups := sources["group"].drop_nulls()):
        yield f"{len(groups):,} sources copy each other, in {count(groups.n_unique(), 'group')}; see sources.csv."
    if set_aside.height:
        yield f"Set aside {count(set_aside.height, 'row')}, listed in set_aside.csv. {Note(*set_aside.row(0))}."
    facts = [f"{totals.doubtful:,} below {DOUBTFUL:.0%} confidence"]
    if totals.ties:
        facts.append(count(totals.ties, "tie"))
    if totals.checked:
        facts.append(f"{totals.checked:,} checked")
    yield f"Expect about {amount(totals.errors)} wrong of {count(totals.cells, 'cell')} ({', '.join(facts)})."
    if questions is not None and questions.height:
        yield "Next: fill in questions.csv, and run again with it as --checked."
    elif totals.doubtful:
        yield "Next: add --ask 30 for the cells most worth checking, or run verifuse review."
