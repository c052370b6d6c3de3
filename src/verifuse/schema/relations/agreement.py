"""How often two columns agree in linked rows, and how often they would by chance.

The chance count is the mean over a few cyclic shifts of one column: a permutation test with fixed permutations.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process, utils

from verifuse import values
from verifuse.inference.arrays import Bools, Ints
from verifuse.schema.relations.parameters import PARAMETERS

TextPairs = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class AgreementCounts:
    rows: int
    agreed: int
    by_chance: float

    @classmethod
    def of(cls, rows: int, agree: Callable[[Ints], Bools]) -> Self:
        """`agree` compares the one column with the given rows of the other."""
        if not rows:
            return cls(0, 0, 0.0)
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
        return self.rows > 1 and self.kappa <= PARAMETERS.mostly_agree and self.agreed <= self.by_chance + margin


def equal_words(pairs: TextPairs) -> AgreementCounts:
    """The quick test: cells agree if they have the same words and numbers, in any order and case."""
    words = [" ".join(sorted(re.findall(r"^-?[\d.]+$|\w+", text.casefold()))) or text for row in pairs for text in row]
    left, right = np.array(words, dtype=object).reshape(-1, 2).T
    return AgreementCounts.of(len(pairs), lambda order: left == right[order])


def equal_meanings(pairs: TextPairs, *, exact_numbers: bool) -> AgreementCounts:
    """Cells agree if they mean the same, if they are close numbers, or if they are texts with most letters alike."""
    left, right = np.array(pairs, dtype=object).T
    meanings = values.parse(pl.Series([*left, *right])).meanings(np.repeat([0, 1], len(pairs)))
    one, other = np.split(meanings.codes, 2)
    numbers = np.append(meanings.values["number"].to_numpy(), np.nan)  # the last is for cells that say nothing
    tolerance = 0 if exact_numbers else PARAMETERS.same_number
    # A date agrees with its year, whereas a name does not agree with its last word.
    is_moment = meanings.kind in ("date", "time")
    scorer = fuzz.token_set_ratio if is_moment else fuzz.token_sort_ratio
    least_score = 100 if is_moment else PARAMETERS.same_text

    def agree(order: Ints) -> Bools:
        if meanings.kind == "number":
            alike = np.isclose(numbers[one], numbers[other[order]], rtol=tolerance, atol=0)
        else:
            alike = process.cpdist(left, right[order], scorer=scorer, processor=utils.default_process) >= least_score
        return (one == other[order]) | alike

    return AgreementCounts.of(len(pairs), agree)
