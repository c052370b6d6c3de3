"""What every kind of value provides."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from string import digits
from typing import ClassVar, Literal, Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Ints

PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]{0,7})(?:\.[0-9]{1,6})?$"

Order = Literal["european", "other", "tie"]
"""The convention of an output column: that of most of its claims, if one has more."""


@dataclass(frozen=True)
class Variation:
    """A difference between two texts that may be mere spelling. It counts until the column shows otherwise."""

    name: str
    """The column of a parse that holds what each text has of it, or null."""
    optional: bool = False
    """Whether it may only be left out, as a title may: `Mr Hale` can agree with `Hale`, but never with `Mrs Hale`."""
    is_note: bool = False
    """Whether it is said beside the value. Only then may a repair count both texts for one value."""


class TextSample:
    """Some of a column's texts, with repeats and without missing markers."""

    def __init__(self, counts: Counter[str]) -> None:
        self.counts = counts
        self.distinct = pl.Series("text", list(counts), pl.String)
        self._weights = np.fromiter(counts.values(), np.int64, len(counts))
        self._characters = "".join(counts)

    def without(self, rows: Ints) -> "TextSample":
        """Less these of the distinct texts."""
        texts = list(self.counts)
        counts = self.counts.copy()
        for row in rows:
            del counts[texts[row]]
        return TextSample(counts)

    @cached_property
    def are_plain_numbers(self) -> bool:
        return self.has(digits) and self.distinct.str.contains(PLAIN_NUMBER).all()

    def has(self, characters: str) -> bool:
        """Whether any text has any of these characters. This is quick, and spares most columns most patterns."""
        return any(character in self._characters for character in characters)

    def share(self, which: str | pl.Series | Bools) -> float:
        """The share of the texts that match a pattern, or that are flagged among the distinct ones."""
        flags = self.distinct.str.contains(which) if isinstance(which, str) else which
        if isinstance(flags, pl.Series):
            flags = (flags.fill_null(False) if flags.has_nulls() else flags).to_numpy()
        return float(self._weights[flags].sum() / max(self._weights.sum(), 1))

    def commonest(self, traits: pl.Series) -> str | None:
        """The commonest of the distinct texts' traits; of equals, the first in sorted order."""
        totals = Counter[str]()
        for trait, count in zip(traits.to_list(), self.counts.values(), strict=True):
            if trait is not None:
                totals[trait] += count
        return min(totals, key=lambda trait: (-totals[trait], trait), default=None)


@dataclass(frozen=True)
class Kind(ABC):
    """A kind of value. An instance holds what a sample has shown about one column, such as its unit."""

    name: ClassVar[str]
    details: ClassVar[tuple[str, ...]] = ()
    """What a value may leave out and still agree, as a time may its date."""
    variations: ClassVar[tuple[Variation, ...]] = ()
    free_text: ClassVar[bool] = False
    """Whether any word could be a value. Among other kinds, mere words stand in for one."""
    has_type: ClassVar[bool] = False
    """Whether `typed` gives one."""
    conventions: ClassVar[tuple[str, str] | None] = None
    """If texts can be ambiguous, the two ways to read them, as `--kind` names them. The second is called European."""
    maybe_ambiguous: ClassVar[str] = ""
    """A pattern that every ambiguous text matches."""

    @classmethod
    def fits(cls, sample: TextSample) -> bool:
        """Whether a column is of this kind, given that no kind before it in `KINDS` fits."""
        return False

    @classmethod
    def learned(cls, sample: TextSample) -> Self:
        return cls()

    @abstractmethod
    def parse(self, texts: pl.Series, *, european: bool = False) -> pl.DataFrame:
        """A row for each text. What a text gets depends on no other text, so that all partitions read alike.

        | Column | Holds |
        |---|---|
        | `core` | What two values must share to be equal; null if the text is not of this kind |
        | each detail and variation | What the text has of it, or null |
        | `number` | For ordering and for closeness |
        | `awkward` | Whether another spelling would serve the result better |
        | `stand_in` | Whether it only holds the place of a value |
        | `suspect` | The name of a class of values that may turn out to be stand-ins |
        | `convention` | 1 if it was read the European way, -1 if the other way, 0 if that makes no difference |
        | `ambiguous` | Whether both conventions can read it, so that `european` decided |
        | `hint` | Whether an ambiguous text looks European |

        Only `core` is required.
        """

    def rewrite(self, texts: pl.Series, order: Order, *, european: Bools) -> pl.Series:
        """Texts in the column's one form. `european` says how to read each, if it is ambiguous."""
        return texts

    def form(self, order: Order) -> str | None:
        """The column's one form, in a few words for the summary."""
        return None

    def needs_saying(self, order: Order, *, rewritten: bool) -> bool:
        """Whether the summary should name the form, though all sources follow one convention."""
        return rewritten

    def typed(self, texts: pl.Series, *, european: bool) -> pl.Series | None:
        """Texts in the narrowest type that holds them, with null for each that does not fit. None for no type."""
        return None
