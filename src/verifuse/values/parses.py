"""The parses of a column's distinct texts, as arrays by which each row looks up its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.encoding import encode
from verifuse.values.kinds.base import Order
from verifuse.values.missing import Standing, SuspectEvidence
from verifuse.values.profiles import ColumnProfile


@dataclass(frozen=True)
class Parses:
    """Each array has one more entry than there are parses. It is that of a blank, which the code -1 finds."""

    frame: pl.DataFrame
    """A row for each text, and after those the European readings of the ambiguous ones."""
    european: Ints
    """Each text's row if it is read the European way."""

    @classmethod
    def of(cls, texts: pl.Series, profile: ColumnProfile) -> Self:
        frame = profile.parse(texts)
        european = np.append(np.arange(len(texts)), -1).astype(np.int32)
        if "ambiguous" in frame.columns and len(rows := np.flatnonzero(frame["ambiguous"].to_numpy())):
            frame = pl.concat(
                [frame, profile.parse(texts.gather(rows), european=True)], how="diagonal_relaxed", rechunk=True
            )
            european[rows] = len(texts) + np.arange(len(rows))
        return cls(frame, european)

    def array(self, name: str) -> np.ndarray:
        """A column of flags or small numbers; false or 0 where a parse has none."""
        if name not in self.frame.columns:
            return np.zeros(self.frame.height + 1, dtype=bool)
        column = self.frame[name]
        return np.append((column.fill_null(strategy="zero") if column.has_nulls() else column).to_numpy(), False)

    def numbers(self) -> Floats:
        """Also those in another currency."""
        numbers = self.frame["number"]
        return np.append(numbers.fill_null(self.frame["amount"]) if "amount" in self.frame.columns else numbers, np.nan)

    @cached_property
    def standing(self) -> Ints:
        """By the words alone."""
        return np.append(self.frame["standing"].to_numpy(), np.int8(Standing.MISSING))

    def standings(self, suspects: Mapping[str, Standing], *, keeps_markers: bool) -> Ints:
        """With what the column has shown."""
        standing = self.standing
        if suspects and "suspect" in self.frame.columns:
            shown = self.frame["suspect"].replace_strict(
                {name: int(each) for name, each in suspects.items()}, default=0
            )
            standing = np.maximum(standing, np.append(shown.to_numpy(), 0))
        return standing if keeps_markers else np.where(standing == Standing.MARKER, Standing.MISSING, standing)

    def awkward(self, order: Order) -> Bools:
        """A text in another convention than the output column's is awkward, too."""
        return self.array("awkward") | (self.array("convention") == (-1 if order == "european" else 1))

    def suspect_evidence(self, row: Ints, keys: Ints) -> SuspectEvidence:
        if "suspect" not in self.frame.columns:
            return SuspectEvidence(len(row))
        names, member = encode(self.frame["suspect"])
        hashes = self.frame["core"].hash().to_numpy()
        if "number" in self.frame.columns:  # the core of a date is only its year
            hashes = hashes ^ self.frame["number"].hash().to_numpy()
        return SuspectEvidence.of(names.to_list(), member[row], self.standing[row] == Standing.VALUE, hashes[row], keys)
