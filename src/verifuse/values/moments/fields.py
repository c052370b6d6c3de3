"""The numbers in dates and times, cut out of all texts at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.values.letters import unescaped
from verifuse.values.moments.shapes import MomentShape, moment_shape

DAY = 86_400
NONE = -1
"""In place of a field that a text does not give."""

_NINES = bytes.maketrans(b"012345678", b"9" * 9)
_NO_MOMENT = MomentShape("")


@dataclass(frozen=True)
class ShapedTexts:
    texts: pl.Series
    shapes: Sequence[MomentShape]
    """The distinct ones. That of a text which is no moment is empty."""
    shape: Ints
    """Each text's."""
    characters: Ints
    """The bytes of all texts, each followed by a zero."""
    starts: Ints
    """Where each text begins among those."""

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        """One pass over all bytes finds the shapes three times as fast as a replacement in each text."""
        texts = unescaped(texts)
        joined = _joined(texts)
        if joined.count(b"\0") > len(texts):
            joined = _joined(texts.str.replace_all("\0", "?", literal=True))
        characters = np.frombuffer(joined, dtype=np.uint8)
        starts = np.append(0, np.flatnonzero(characters == 0) + 1)[:-1]
        every = joined.translate(_NINES).split(b"\0")[:-1]
        number = {shape: n for n, shape in enumerate(dict.fromkeys(every))}
        shapes = [moment_shape(shape.decode()) or _NO_MOMENT for shape in number]
        return cls(texts, shapes, np.fromiter(map(number.__getitem__, every), np.int32, len(every)), characters, starts)

    def numbers(self, trait: Callable[[MomentShape], int]) -> Ints:
        """A number or a flag of each text's shape."""
        return np.array([trait(shape) for shape in self.shapes], dtype=np.int32)[self.shape]

    def flags(self, trait: Callable[[MomentShape], object]) -> Bools:
        return np.array([bool(trait(shape)) for shape in self.shapes], dtype=bool)[self.shape]

    def words(self, trait: Callable[[MomentShape], str | None]) -> pl.Series:
        """A text of each text's shape; null for an empty one."""
        return pl.Series([trait(shape) or None for shape in self.shapes], dtype=pl.String).gather(self.shape)

    def part(self, name: str) -> pl.Series:
        """A span of each text; empty where it has none."""
        spans = np.array([shape.spans.get(name, (0, 0)) for shape in self.shapes], dtype=np.int32).reshape(-1, 2)
        start, end = spans[self.shape].T
        return self.texts.str.slice(pl.lit(pl.Series(start)), pl.lit(pl.Series(end - start)))

    def begins_with_zero(self, name: str) -> Bools:
        """Whether a field of two digits does."""
        first, length = self._places(name)
        return (length == 2) & (self.characters[first] == ord("0"))

    def _places(self, name: str) -> tuple[Ints, Ints]:
        """Where a field begins among the `characters`, and its length."""
        places = np.array([shape.digits.get(name, (0, 0)) for shape in self.shapes], dtype=np.int32).reshape(-1, 2)
        return self.starts + places[:, 0][self.shape], places[:, 1][self.shape]

    def field(self, name: str) -> Ints:
        """The number that some digits of each text make."""
        if not any(name in shape.spans for shape in self.shapes):
            return np.full(len(self.shape), NONE, dtype=np.int32)
        first, length = self._places(name)
        number = np.zeros(len(self.shape), dtype=np.int32)
        for place in range(length.max()):
            digit = self.characters.take(first + place, mode="clip") - np.int32(ord("0"))
            number = np.where(place < length, number * 10 + digit, number)
        return np.where(length > 0, number, NONE)


def _joined(texts: pl.Series) -> bytes:
    return texts.str.join("\0").cast(pl.Binary).item() + b"\0" if len(texts) else b""


@dataclass(frozen=True)
class Moments:
    """Each text's fields, in one convention."""

    shaped: ShapedTexts
    year: Ints
    month: Ints
    day: Ints
    convention: Ints
    """1 where a date of digits was read day first, -1 month first, 0 for all others."""
    ambiguous: Bools

    @classmethod
    def of(cls, shaped: ShapedTexts, *, day_first: bool | Bools, earliest: int) -> Self:
        """`day_first` decides only where both orders give a date. A year of two digits is `earliest` or later."""
        first = shaped.field("first")
        other = shaped.field("other")
        unordered = first != NONE
        telling = unordered & (first != other) & (np.minimum(first, other) <= 12)
        ambiguous = telling & (np.maximum(first, other) <= 12)
        swapped = np.where(ambiguous, day_first, first > 12)
        named = shaped.numbers(lambda shape: shape.month.number if shape.month else NONE)
        month = np.where(unordered, np.where(swapped, other, first), np.maximum(shaped.field("month"), named))
        day = np.where(unordered, np.where(swapped, first, other), shaped.field("day"))
        year = shaped.field("year")
        short = shaped.flags(lambda shape: len(shape.part("year")) == 2)
        year = np.where(short, earliest + (year - earliest) % 100, year)
        # Exports write 00 for a day or month that is not known.
        day = np.where((day == 0) & (year > 0), NONE, day)
        month = np.where((month == 0) & (day == NONE), NONE, month)
        return cls(shaped, year, month, day, np.where(swapped, 1, -1) * telling, ambiguous)

    @cached_property
    def seconds(self) -> Ints:
        """The whole seconds after midnight; more than a day's for a time that no clock shows."""
        hour, minute, second = map(self.shaped.field, ("hour", "minute", "second"))
        half = self.shaped.numbers(lambda shape: _half(shape.part("half")))
        hour = np.where((half != NONE) & (hour <= 12), hour % 12 + 12 * half, hour)
        seconds = hour * 3600 + np.maximum(minute, 0) * 60 + np.maximum(second, 0)
        return np.where(hour == NONE, NONE, np.where(np.maximum(minute, second) > 59, DAY + 1, seconds))

    @cached_property
    def fraction(self) -> pl.Series | None:
        """The decimals of the second, with their point and without final zeros. None if no text has any."""
        if not any("fraction" in shape.spans for shape in self.shaped.shapes):
            return None
        return self.shaped.part("fraction").str.replace(",", ".", literal=True).str.replace(r"\.?0*$", "")

    @cached_property
    def offset(self) -> Floats:
        """The zone's seconds east of UTC, or NaN."""
        named = np.array([shape.offset for shape in self.shaped.shapes], dtype=float)[self.shaped.shape]
        hours = self.shaped.field("hours")
        size = hours * 3600 + np.maximum(self.shaped.field("minutes"), 0) * 60
        return np.where(
            hours == NONE, named, size * np.where(self.shaped.flags(lambda s: s.part("east") == "+"), 1, -1)
        )

    @cached_property
    def days(self) -> Ints:
        """Since 1970. A missing month or day is the first, and a missing year a leap year."""
        return _days(self._months) + np.maximum(self.day, 1) - 1

    @cached_property
    def found(self) -> Bools:
        """Whether the text has the shape of a moment."""
        return self.shaped.flags(lambda shape: shape.spans)

    @cached_property
    def possible(self) -> Bools:
        """Whether it is one that the calendar and the clock have."""
        in_month = self.days < _days(self._months + 1)
        on_calendar = (self.year != 0) & (self.month != 0) & (self.month <= 12) & (self.day != 0) & in_month
        return self.found & on_calendar & (self.seconds <= DAY)

    @cached_property
    def _months(self) -> Ints:
        return (np.where(self.year == NONE, 2000, self.year) - 1970) * 12 + np.maximum(self.month, 1) - 1


def _days(months: Ints) -> Ints:
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def _half(word: str) -> int:
    """0 before noon and 1 after."""
    return int(word[0].lower() in "pn") if word else NONE
