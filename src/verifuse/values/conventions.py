"""Whether each source writes a column the European way: the day before the month, or a decimal comma.

The first of these that gives a sign decides:

1. the source's texts that only one convention can read, such as `25/12/2024`;
2. the reading in which its ambiguous texts agree with other sources' claims on the same keys;
3. its other columns of the same kind;
4. the column's other sources;
5. the month first, and a decimal point.

From the third on, the convention counts as guessed. What the user states with the kind comes right after the first.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.partitions import Sums
from verifuse.values.kinds.base import Order
from verifuse.values.parameters import PARAMETERS

MOST_PAIRED = 64
"""Up to so many sources, the ambiguous texts of each two are compared with each other."""


@dataclass(frozen=True)
class Readings:
    """For each claim, what the two conventions make of it."""

    convention: Ints
    """As in a parse that was not European."""
    ambiguous: Bools
    hint: Bools
    usual: Floats
    european: Floats
    """Its number in each convention."""


@dataclass(frozen=True)
class OrderEvidence(Sums):
    """Counts by source. The last source stands for the people who check and answer."""

    european: Floats
    other: Floats
    """The texts that only this convention can read."""
    ambiguous: Floats
    hints: Floats
    agreement: Floats
    """The ambiguous texts that agree with a clear claim if read the European way, less those that do otherwise."""
    alike: Floats
    """Sources by sources: the ambiguous texts that agree if both are read alike, less those that do if not."""

    @classmethod
    def none(cls, sources: int) -> Self:
        paired = sources if sources <= MOST_PAIRED else 0
        zeros = np.zeros(sources)
        return cls(zeros, zeros, zeros, zeros, zeros, np.zeros((paired, paired)))

    @classmethod
    def of(cls, readings: Readings, source: Ints, sources: int, keys: Ints | None) -> Self:
        def count(flags: np.ndarray) -> Floats:
            return np.bincount(source, flags, sources).astype(float)

        ambiguous = readings.ambiguous
        clear = readings.convention * ~ambiguous
        nothing = cls.none(sources)
        agreement = nothing.agreement
        alike = nothing.alike
        if keys is not None and ambiguous.any():
            agreement, alike = _agreement(readings, source, keys, sources)
        return cls(
            count(clear > 0), count(clear < 0), count(ambiguous), count(readings.hint & ambiguous), agreement, alike
        )

    def signs(self, assumed: int = 0) -> Floats:
        """By the first two steps: 1 for a European source, -1 for another, 0 where they do not tell."""
        if assumed:
            is_clear = (self.european == 0) | (self.other == 0)
            return _first_sign((self.european - self.other) * is_clear, np.full(len(self.other), assumed))
        sign = _first_sign(self.european - self.other, self.agreement, self.hints)
        for _ in range(len(self.alike)):
            passed_on = _first_sign(sign, self.alike @ sign)
            if np.array_equal(passed_on, sign):
                break
            sign = passed_on
        return sign


@dataclass(frozen=True)
class SourceOrders:
    european: Bools
    """For each source."""
    guessed: Bools
    """Whether it has ambiguous texts, and no clear sign of how to read them."""
    output: Order
    mixed: bool
    """Whether the sources differ."""

    @classmethod
    def of(cls, evidence: OrderEvidence, elsewhere: Floats | float, assumed: int) -> Self:
        """`elsewhere` sums each source's signs in the table's columns of this kind. `assumed` is the user's sign."""
        own = evidence.signs(assumed)
        sign = _first_sign(own, np.broadcast_to(elsewhere, own.shape))
        texts = (evidence.european + evidence.other + evidence.ambiguous)[:-1]
        balance = texts @ sign[:-1]
        european = np.where(sign != 0, sign > 0, balance > 0)
        dissent = np.minimum(evidence.european, evidence.other) / np.maximum(evidence.european + evidence.other, 1)
        is_torn = dissent >= PARAMETERS.dissent
        guessed = (evidence.ambiguous > 0) & ((own == 0) | is_torn) & (assumed == 0)
        in_european = (evidence.european + evidence.ambiguous * european)[:-1].sum()
        in_other = texts.sum() - in_european
        output: Order = "european" if in_european > in_other else "tie" if 0 < in_european == in_other else "other"
        return cls(european, guessed, output, bool(in_european and in_other))


def _first_sign(*sums: Floats) -> Floats:
    sign = np.sign(sums[0])
    for later in sums[1:]:
        sign = np.where(sign != 0, sign, np.sign(later))
    return sign


def _agreement(readings: Readings, source: Ints, keys: Ints, sources: int) -> tuple[Floats, Floats]:
    has_ambiguous = np.bincount(keys, readings.ambiguous) > 0
    claims = pl.DataFrame(
        {
            "key": keys,
            "source": source,
            "number": readings.usual,
            "european": readings.european,
            "ambiguous": readings.ambiguous,
        }
    ).filter(has_ambiguous[keys] & ~np.isnan(readings.usual))
    ambiguous = claims.filter("ambiguous")
    clear = claims.filter(~pl.col("ambiguous")).select("key", "number")

    def agreeing(reading: str) -> Floats:
        found = ambiguous.join(clear, left_on=["key", reading], right_on=["key", "number"], how="semi")
        return np.bincount(found["source"].to_numpy(), minlength=sources).astype(float)

    agreement = agreeing("european") - agreeing("number")
    if sources > MOST_PAIRED:
        return agreement, np.zeros((0, 0))
    distinct = ambiguous.unique(["key", "source", "number"])

    def pairs(reading: str) -> Floats:
        met = distinct.join(
            distinct.select("key", "number", other="source"), left_on=["key", reading], right_on=["key", "number"]
        )
        cell = met["source"].to_numpy().astype(np.int64) * sources + met["other"].to_numpy()
        return np.bincount(cell, minlength=sources**2).reshape(sources, sources).astype(float)

    swapped = pairs("european")
    alike = pairs("number") - swapped - swapped.T
    np.fill_diagonal(alike, 0)
    return agreement, alike
