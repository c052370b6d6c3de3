"""A column's one format for dates and times, and writing moments in it."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Ints
from verifuse.values.kinds.base import Order
from verifuse.values.moments.fields import NONE, Moments
from verifuse.values.moments.names import month_names
from verifuse.values.moments.shapes import MomentShape
from verifuse.values.moments.templates import (
    PLAIN_CLOCK,
    clock_template,
    date_template,
    half_words,
    joint_template,
    month_width,
    padding,
)

ISO_DATE = "{year}-{month}-{day}"


@dataclass(frozen=True)
class MomentFormat:
    """Templates name their fields in braces. The default is ISO 8601."""

    date: str = ISO_DATE
    clock: str = PLAIN_CLOCK
    both: str = "{date} {clock}"
    halves: tuple[str, str] = ("AM", "PM")
    language: str = "en"
    width: str = "abbreviated"
    """Of the months' names; or `wide`."""
    padded: frozenset[str] = frozenset({"date", "clock"})
    """Where a day, month or hour has a leading zero."""
    timed: bool = False
    """Whether most texts have a time of day, so that midnight is written too."""

    @classmethod
    def commonest(cls, moments: Moments, counts: Sequence[int]) -> Self:
        """The commonest date, clock and way to join them. Of equals, ISO 8601 wins."""
        shaped = moments.shaped
        weights = np.array(counts) * moments.possible
        by_shape = np.bincount(shaped.shape, weights, len(shaped.shapes))

        def usual(trait: Callable[[MomentShape], str], default: str, among: Bools | bool = True) -> str:
            totals = defaultdict[str, float](float)
            for shape, weight in zip(shaped.shapes, by_shape * among, strict=True):
                if weight and trait(shape):
                    totals[trait(shape)] += weight
            return min(totals, key=lambda each: (-totals[each], each != default, each), default=default)

        date = usual(date_template, ISO_DATE)
        clock = usual(clock_template, PLAIN_CLOCK)
        has_date = np.array([date_template(shape) == date for shape in shaped.shapes], dtype=bool)
        has_clock = np.array([clock_template(shape) == clock for shape in shaped.shapes], dtype=bool)
        on_calendar = _is_padded(moments, "date", weights * has_date[shaped.shape], default="{name}" not in date)
        on_clock = _is_padded(moments, "clock", weights * has_clock[shaped.shape], default="{half}" not in clock)
        return cls(
            date=date,
            clock=clock,
            both=usual(joint_template, "{date} {clock}", has_date | ~has_date.any()),
            halves=half_words(usual(lambda shape: shape.part("half"), "AM", has_clock)),
            language=usual(lambda shape: shape.month.language if shape.month else "", "en", has_date),
            width=usual(month_width, "abbreviated", has_date),
            padded=frozenset(["date"] * on_calendar + ["clock"] * on_clock),
            timed=bool(2 * weights[moments.seconds != NONE].sum() > weights.sum()),
        )

    def in_order(self, order: Order) -> Self:
        """With the day and the month in their places. If neither order is the commoner, the year comes first."""
        if "{first}" not in self.date:
            return self
        if order == "tie":
            return replace(self, date=ISO_DATE, padded=self.padded | {"date"})
        first, other = ("{day}", "{month}") if order == "european" else ("{month}", "{day}")
        return replace(self, date=self.date.replace("{first}", first).replace("{other}", other))

    def followed_by(self, moments: Moments) -> Bools:
        """Whether each text is in this format, whatever its order of day and month."""
        follows = moments.shaped.flags(self._fits)
        if not self.timed:
            follows &= (moments.seconds != 0) | (moments.year == NONE)
        for whole in ("date", "clock"):
            with_zero, without = padding(moments, whole)
            follows &= ~(without if whole in self.padded else with_zero)
        return follows

    def _fits(self, shape: MomentShape) -> bool:
        """Many names of months are those of several languages, so only English is told from the others."""
        parts = [
            (date_template(shape), self.date),
            (clock_template(shape), self.clock),
            (joint_template(shape), self.both),
        ]
        if shape.month and date_template(shape) and self.language == "en":
            parts += [(shape.month.language, "en"), (month_width(shape), self.width)]
        same_half = shape.part("half") in ("", *self.halves)
        return same_half and all(own in ("", usual) for own, usual in parts)

    def example(self, order: Order) -> str:
        """Such as `DD/MM/YYYY`."""
        letters = {"year": "YYYY", "month": "MM", "day": "DD", "name": "Month" if self.width == "wide" else "Mon"}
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
        partial = pl.when("misleads").then(ordered._date("{day} {name}")).when(pl.col("given") != "").then("given")
        date = pl.when("whole").then(ordered._date(ordered.date)).otherwise(partial)
        needless = pl.col("midnight") & (pl.col("fraction") == "") & (not self.timed)
        clock = pl.when((pl.col("seconds") != NONE) & ~needless).then(self._clock() + pl.col("zone"))
        moment = pl.coalesce(_filled(self.both, date=date, clock=clock), date, clock)
        return fields.select(pl.concat_str("before", moment, "after", ignore_nulls=True)).to_series()

    def _digits(self, whole: str, number: pl.Expr) -> pl.Expr:
        return _two_digits(number) if whole in self.padded else number.cast(pl.String)

    def _date(self, template: str) -> pl.Expr:
        names = pl.lit(pl.Series(["", *month_names(self.language, wide=self.width == "wide")]))
        return _filled(
            template,
            year=pl.col("year").cast(pl.String).str.zfill(4),
            month=self._digits("date", pl.col("month")),
            day=self._digits("date", pl.col("day")),
            name=names.gather(pl.col("month")),
        )

    def _clock(self) -> pl.Expr:
        """Seconds are written where the format has them or they are not zero."""
        seconds = pl.col("seconds")
        hour = seconds // 3600
        half = pl.when(hour % 24 < 12).then(pl.lit(self.halves[0])).otherwise(pl.lit(self.halves[1]))
        second = ":" + _two_digits(seconds % 60) + pl.col("fraction")
        if "{second}" not in self.clock:
            second = pl.when(second != ":00").then(second).otherwise(pl.lit(""))
        return _filled(
            self.clock.replace(":{second}", ""),
            hour=self._digits("clock", (hour + 11) % 12 + 1 if "{half}" in self.clock else hour),
            minute=_two_digits(seconds // 60 % 60) + second,
            half=half,
        )


def _filled(template: str, **fields: pl.Expr) -> pl.Expr:
    pieces = re.split(r"\{(\w+)\}", template)
    return pl.concat_str(fields[piece] if place % 2 else pl.lit(piece) for place, piece in enumerate(pieces))


def _two_digits(number: pl.Expr) -> pl.Expr:
    return number.cast(pl.String).str.zfill(2)


def _is_padded(moments: Moments, whole: str, weights: Ints, *, default: bool) -> bool:
    with_zero, without = (weights[flags].sum() for flags in padding(moments, whole))
    return bool(with_zero > without) if with_zero != without else default
