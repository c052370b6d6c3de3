"""A column's one format for dates and times, and writing moments in it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools
from verifuse.values.kinds.base import Order
from verifuse.values.moments.fields import NONE, Moments, ShapedTexts
from verifuse.values.moments.names import month_names
from verifuse.values.moments.shapes import MOST_SHAPES, MomentShape

ISO_DATE = "{year}-{month}-{day}"
PLAIN_CLOCK = "{hour}:{minute}"


@dataclass(frozen=True)
class MomentFormat:
    """Templates name their fields in braces. The default is ISO 8601."""

    date: str = ISO_DATE
    clock: str = PLAIN_CLOCK
    both: str = "{date} {clock}"
    halves: tuple[str, str] = ("AM", "PM")
    language: str = "en"
    wide: bool = False
    """Whether months' names are written out."""
    padded: frozenset[str] = frozenset({"month", "day", "hour"})
    """The fields that have a leading zero."""
    timed: bool = False
    """Whether most texts have a time of day, so that midnight is written too."""

    @classmethod
    def commonest(cls, moments: Moments, counts: Sequence[int]) -> Self:
        """The commonest date, clock and way to join them. Of equals, ISO 8601 wins."""
        shaped = moments.shaped
        weights = np.bincount(shaped.shape, np.array(counts) * moments.possible, len(shaped.shapes))
        shapes = [(shape, weight) for shape, weight in zip(shaped.shapes, weights, strict=True) if weight]
        found = cls()
        date = _commonest([(_date(shape), weight) for shape, weight in shapes], found.date)
        clock = _commonest([(_clock(shape), weight) for shape, weight in shapes], found.clock)
        dated = [(shape, weight) for shape, weight in shapes if _date(shape) == date]
        timed = [(shape, weight) for shape, weight in shapes if _clock(shape) == clock]
        months = [(shape.month, weight) for shape, weight in dated if shape.month]
        unpadded = {
            name for shape, _ in dated for name in ("month", "day", "first", "other") if len(shape.part(name)) == 1
        }
        if unpadded & {"first", "other"}:
            unpadded |= {"month", "day"}
        if any(len(shape.part("hour")) == 1 for shape, _ in timed):
            unpadded.add("hour")
        if "{name}" in date and not (moments.day[shaped.flags(lambda shape: _date(shape) == date)] < 10).any():
            unpadded.add("day")
        half = _commonest([(shape.part("half"), weight) for shape, weight in timed], "AM")
        return cls(
            date,
            clock,
            _commonest([(_both(shape), weight) for shape, weight in dated], found.both),
            _halves(half),
            _commonest([(month.language, weight) for month, weight in months], "en"),
            bool(
                2 * sum(weight for month, weight in months if month.wide) > sum(w for m, w in months if m.number != 5)
            ),
            found.padded - unpadded,
            bool(2 * sum(weight for shape, weight in shapes if "clock" in shape.spans) > weights.sum()),
        )

    def in_order(self, order: Order) -> Self:
        """With the day and the month in their places. If neither order is the commoner, the year comes first."""
        if "{first}" not in self.date:
            return self
        if order == "tie":
            return replace(self, date=ISO_DATE, padded=self.padded | {"month", "day"})
        first, other = ("{day}", "{month}") if order == "european" else ("{month}", "{day}")
        return replace(self, date=self.date.replace("{first}", first).replace("{other}", other))

    def followed_by(self, shaped: ShapedTexts) -> Bools:
        """Whether each text is in this format, whatever its order of day and month."""

        def follows(shape: MomentShape) -> bool:
            same_language = shape.month is None or shape.month.language == self.language or self.language != "en"
            parts = (_date(shape), self.date), (_clock(shape), self.clock), (_both(shape), self.both)
            needless_clock = "clock" in shape.spans and "date" in shape.spans and not self.timed
            return same_language and not needless_clock and all(own in ("", usual) for own, usual in parts)

        return shaped.flags(follows)

    def example(self, order: Order) -> str:
        """Such as `DD/MM/YYYY`."""
        letters = {"year": "YYYY", "month": "MM", "day": "DD", "name": "Month" if self.wide else "Mon"}
        return self.in_order(order).date.format(**letters)

    def example_clock(self) -> str:
        return self.clock.format(hour="hh", minute="mm", second="ss", half=self.halves[1])

    def write(self, moments: Moments, order: Order) -> pl.Series:
        """Zones and remarks stay as they were written, and so does a date that lacks a part, unless it misleads."""
        shaped = moments.shaped
        ordered = self.in_order(order)
        is_whole = (moments.year != NONE) & (moments.day != NONE)
        misleads = moments.convention == (-1 if order == "european" else 1)
        is_midnight = is_whole & (moments.seconds == 0) & ~shaped.flags(lambda shape: "zone" in shape.spans)
        fields = pl.DataFrame(
            {
                "year": moments.year,
                "month": np.clip(moments.month, 1, 12),
                "day": moments.day,
                "seconds": moments.seconds,
                "given": shaped.part("date"),
                "zone": shaped.part("zone"),
                "before": shaped.words(lambda shape: shape.before),
                "after": shaped.words(lambda shape: shape.after),
                "whole": is_whole,
                "misleads": misleads,
                "midnight": is_midnight,
            }
        ).with_columns(fraction=pl.lit("") if moments.fraction is None else moments.fraction)
        date = pl.when("whole").then(ordered._date(ordered.date))
        date = date.when("misleads").then(ordered._date("{day} {name}")).when(pl.col("given") != "").then("given")
        needless = pl.col("midnight") & (pl.col("fraction") == "") & (not self.timed)
        clock = pl.when((pl.col("seconds") != NONE) & ~needless).then(self._clock() + pl.col("zone"))
        both = pl.when("whole").then(_filled(self.both, date=date, clock=clock))
        moment = pl.coalesce(both, pl.concat_str(date, clock, separator=" ", ignore_nulls=True))
        return fields.select(pl.concat_str("before", moment, "after", ignore_nulls=True)).to_series()

    def _digits(self, name: str, number: pl.Expr) -> pl.Expr:
        return number.cast(pl.String).str.zfill(2 if name in self.padded or name in ("minute", "second") else 1)

    def _date(self, template: str) -> pl.Expr:
        names = pl.lit(pl.Series(["", *month_names(self.language, wide=self.wide)]))
        return _filled(
            template,
            year=pl.col("year").cast(pl.String).str.zfill(4),
            month=self._digits("month", pl.col("month")),
            day=self._digits("day", pl.col("day")),
            name=names.gather(pl.col("month")),
        )

    def _clock(self) -> pl.Expr:
        """Seconds are written where the format has them or they are not zero."""
        seconds = pl.col("seconds")
        hour = seconds // 3600
        half = pl.when(hour % 24 < 12).then(pl.lit(self.halves[0])).otherwise(pl.lit(self.halves[1]))
        second = ":" + self._digits("second", seconds % 60) + pl.col("fraction")
        if "{second}" not in self.clock:
            second = pl.when(second != ":00").then(second).otherwise(pl.lit(""))
        return _filled(
            self.clock.replace(":{second}", ""),
            hour=self._digits("hour", (hour + 11) % 12 + 1 if "{half}" in self.clock else hour),
            minute=self._digits("minute", seconds // 60 % 60) + second,
            half=half,
        )


def _filled(template: str, **fields: pl.Expr) -> pl.Expr:
    pieces = re.split(r"\{(\w+)\}", template)
    return pl.concat_str(fields[piece] if place % 2 else pl.lit(piece) for place, piece in enumerate(pieces))


def _commonest(weighted: Sequence[tuple[str, float]], default: str) -> str:
    totals: dict[str, float] = Counter()
    for trait, weight in weighted:
        if trait:
            totals[trait] += weight
    return min(totals, key=lambda trait: (-totals[trait], trait != default, trait), default=default)


@lru_cache(maxsize=MOST_SHAPES)
def _date(shape: MomentShape) -> str:
    """The template of a whole date, without the ending of an ordinal; empty for a part of one."""
    is_whole = "year" in shape.spans and ("day" in shape.spans or "first" in shape.spans)
    return re.sub(r"(?i)(?<=\{day\})(?:st|nd|rd|th|er)|'", "", shape.template("date")) if is_whole else ""


@lru_cache(maxsize=MOST_SHAPES)
def _clock(shape: MomentShape) -> str:
    """The template of a time of day. One such as `6 pm` or `14h30` counts as the usual one with a colon."""
    template = shape.template("clock").replace("{fraction}", "")
    if not template or PLAIN_CLOCK in template:
        return template
    return PLAIN_CLOCK + " {half}" * ("half" in shape.spans)


@lru_cache(maxsize=MOST_SHAPES)
def _both(shape: MomentShape) -> str:
    if not _date(shape) or "clock" not in shape.spans:
        return ""
    date = shape.spans["date"]
    clock = shape.spans["clock"][0], shape.spans.get("zone", shape.spans["clock"])[1]
    between = shape.text[min(date[1], clock[1]) : max(date[0], clock[0])]
    between = between if between in ("T", " ", ", ", " - ", " at ") else " "
    return f"{{date}}{between}{{clock}}" if date < clock else f"{{clock}}{between}{{date}}"


def _halves(word: str) -> tuple[str, str]:
    """Both halves of the day, written as one of them is."""
    if word[0].lower() not in "ap":
        return "AM", "PM"
    morning, afternoon = ("A", "P") if word[0].isupper() else ("a", "p")
    return morning + word[1:], afternoon + word[1:]
