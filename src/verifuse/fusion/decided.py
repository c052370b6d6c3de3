"""Claims beside the verdicts on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from verifuse.constraints import Rule
from verifuse.crowd.worker_report import WorkerReport
from verifuse.fusion import calibration
from verifuse.fusion.beliefs import Verdict
from verifuse.fusion.claims import Claims
from verifuse.fusion.estimate import Outlook
from verifuse.inference.arrays import Floats
from verifuse.inference.copying import CopyLinks
from verifuse.inference.partitions import Partitions


@dataclass(frozen=True)
class Decided:
    """One partition."""

    claims: Claims
    verdicts: Sequence[Verdict]
    """One for each column."""

    def revised(self, verdicts: Mapping[int, Verdict]) -> Self:
        return replace(self, verdicts=[verdicts.get(n, old) for n, old in enumerate(self.verdicts)])


@dataclass(frozen=True)
class Questions:
    cells: pl.DataFrame
    """`key`, `column` (a number) and `gain`, best first."""
    outlook: Outlook


@dataclass(frozen=True)
class Judgement:
    """What a method gives."""

    decided: Partitions[Decided]
    weights: Sequence[Floats]
    """For each column, the weight of each source's vote. Empty where all are alike."""
    links: CopyLinks | None = None
    rules: Sequence[Rule] = ()
    """In the order in which reasons number them."""
    worker_report: WorkerReport | None = None
    questions: Questions | None = None
    tested: float = calibration.PARAMETERS.tested
    """How well the confidences are tested: see `fusion.estimate`."""
