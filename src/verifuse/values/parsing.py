"""A column that is parsed once, and then serves linking and fusion alike."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.encoding import encode
from verifuse.values.kinds import ColumnProfile, infer, sample
from verifuse.values.meanings import Meanings, Spelled, conventions
from verifuse.values.text import MISSING


@dataclass(frozen=True)
class Conventions:
    """How each source writes one column."""

    sums: Floats

    @property
    def european(self) -> bool:
        return conventions(self.sums)[1]


@dataclass(frozen=True)
class ConventionEvidence:
    """Counts that tell how each source writes one column. Those of several partitions add up."""

    sums: Floats

    def __add__(self, other: Self) -> Self:
        return replace(self, sums=self.sums + other.sums)

    def conventions(self) -> Conventions:
        return Conventions(self.sums)


@dataclass(frozen=True)
class ParsedColumn:
    """A column's distinct texts, each parsed in every convention that it might follow."""

    profile: ColumnProfile
    texts: pl.Series
    codes: Ints
    """Each row's text, as a row of `texts`; -1 for a blank."""
    parses: tuple[pl.DataFrame, ...]

    @property
    def kind(self) -> str:
        return self.profile.kind

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Ints | Bools) -> Self:
        """Some of the rows, in the given order."""
        return replace(self, codes=self.codes[rows])

    def extended(self, texts: pl.Series) -> "ParsedColumn":
        """With more rows after its own."""
        return parse(pl.concat([self._cells(), texts]), profile=self.profile) if len(texts) else self

    def rewritten(self, rows: Ints, texts: pl.Series) -> "ParsedColumn":
        """With these rows read as other texts, such as a value map gives."""
        return parse(self._cells().scatter(rows, texts), profile=self.profile) if len(texts) else self

    def evidence(self, sources: Ints, source_count: int, keys: Ints | None = None) -> ConventionEvidence:
        """Rows of the source numbered `source_count` are checks and answers, and come last."""
        return ConventionEvidence(self._spelled(sources, source_count, keys).leanings(source_count + 1))

    def meanings(
        self,
        sources: Ints | None = None,
        keys: Ints | None = None,
        conventions: Conventions | None = None,
        *,
        complete: bool = True,
    ) -> Meanings:
        """Each row's meaning. Without `conventions`, they are learned from these rows."""
        if sources is None:
            sources = np.zeros(len(self), dtype=np.int32)
        if conventions is None:
            conventions = self.evidence(sources, int(sources.max(initial=0)) + 1, keys).conventions()
        spelled = self._spelled(sources, conventions.sums.shape[1] - 1, keys)
        return replace(spelled.meanings(conventions.sums, complete=complete), conventions=conventions)

    def _cells(self) -> pl.Series:
        return self.texts.extend_constant(None, 1).gather(self.codes)

    def _spelled(self, sources: Ints, source_count: int, keys: Ints | None) -> Spelled:
        claims = int((sources < source_count).sum())
        return Spelled(self.profile, self.texts, self.codes, sources, keys, self.parses, claims)


def parse(
    cells: pl.Series, kind: str | None = None, *, profile: ColumnProfile | None = None, strict: bool = False
) -> ParsedColumn:
    """Parse a column. Its profile is inferred, unless it is given so that all partitions read alike."""
    texts, codes = encode(cells)
    if profile is None:
        profile = infer(sample(pl.DataFrame({"text": texts, "rank": texts.hash()}))["text"], kind, strict=strict)
    choices = (False, True) if profile.has_conventions(texts) else (False,)
    padded = texts.extend_constant("", 1)
    return ParsedColumn(profile, texts, codes, tuple(profile.parse(padded, european=each) for each in choices))


def constant_meanings(texts: pl.Series, profile: ColumnProfile, learned: Conventions) -> pl.Series:
    """The meaning of each text, such as a rule's constant, as the column would read it; null for a missing marker."""
    spelled = Spelled.parse(texts, profile, np.zeros(len(texts), int), None, len(texts))
    usual = np.array([[0, 0], [1 if conventions(learned.sums)[1] else -1, 0]])
    return spelled.meanings(spelled.leanings(2) * [[1], [0]] + usual).texts()


def is_missing(texts: pl.Series) -> pl.Series:
    """Whether each text is a blank or a common missing marker, whatever its column."""
    return texts.str.contains(MISSING).fill_null(True)
