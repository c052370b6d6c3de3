"""How often two columns agree in linked rows, and how often they would by chance.

The chance count is the mean over a few cyclic shifts of one column: a permutation test with fixed permutations.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process, utils

from verifuse import values
from verifuse.inference.arrays import Bools, Ints
from verifuse.schema.relations.parameters import PARAMETERS


@dataclass(frozen=True)
class AgreementCounts:
    rows: int
    agreed: int
    by_chance: float

    @classmethod
    def of(cls, rows: int, agree: Callable[[Ints], Bools]) -> "AgreementCounts":
        """`agree` compares the one column with the given rows of the other."""
        order = np.arange(rows)
        shifted = [agree(np.roll(order, shift)).sum() for shift in range(1, min(rows, PARAMETERS.shifts + 1))]
        return cls(rows, int(agree(order).sum()), float(sum(shifted)) / max(len(shifted), 1))

    @property
    def kappa(self) -> float:
        """Cohen's kappa: 0 at chance, and 1 if all rows agree."""
        if self.agreed == self.rows:
            return float(self.rows > 0)
        return (self.agreed - self.by_chance) / max(self.rows - self.by_chance, 1)

    @property
    def is_chance(self) -> bool:
        """Whether the count is within two standard deviations of chance, as a Poisson count would be."""
        margin = max(2 * self.by_chance**0.5, PARAMETERS.noise * self.rows)
        return self.rows > 1 and self.kappa <= 0.5 and self.agreed <= self.by_chance + margin


def count_agreement(left: pl.Series, right: pl.Series, *, exact_numbers: bool) -> AgreementCounts:
    """Cells agree if they mean the same, if they are close numbers, or if they are texts with most letters alike."""
    left, right = left.head(PARAMETERS.rows), right.head(PARAMETERS.rows)
    rows = len(left)
    if (left == right).all():
        return AgreementCounts(rows, rows, 0.0)
    texts = pl.concat([left, right])
    meanings = values.parse(texts).meanings(np.repeat([0, 1], rows))
    one, other = np.split(meanings.codes, 2)
    numbers = np.append(meanings.values["number"].to_numpy(), np.nan)  # the last is for cells that say nothing

    def agree(order: Ints) -> Bools:
        if meanings.kind == "number":
            tolerance = 0 if exact_numbers else PARAMETERS.same_number
            alike = np.isclose(numbers[one], numbers[other[order]], rtol=tolerance, atol=0)
        else:
            alike = _alike(left, right.gather(order), partly=meanings.kind in ("date", "time"))
        return (one == other[order]) | alike

    return AgreementCounts.of(rows, agree)


def _alike(left: pl.Series, right: pl.Series, *, partly: bool) -> Bools:
    """A date agrees with its year, whereas a name does not agree with its last word."""
    scorer = fuzz.token_set_ratio if partly else fuzz.token_sort_ratio
    scores = process.cpdist(left.to_list(), right.to_list(), scorer=scorer, processor=utils.default_process)
    return scores >= (100 if partly else PARAMETERS.same_text)
