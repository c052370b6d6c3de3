"""Dates, and times of day with or without one."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Ints
from verifuse.values.kinds.base import Kind, Order, TextSample, Variation
from verifuse.values.moments.fields import DAY, NONE, Moments, ShapedTexts
from verifuse.values.moments.formats import MomentFormat
from verifuse.values.moments.recognition import POSIX_EARLIEST, has_moments, sampled_moments
from verifuse.values.moments.serials import SERIAL, written_out
from verifuse.values.parameters import PARAMETERS

FIRST_OF_JANUARY = "1 January"
"""The class of dates that often stand for a year alone."""

_DEFAULT_DATES = (10101, 17530101, 18991230, 18991231, 19000101, 19700101, 20991231, 29991231, 99990101, 99991231)
"""As YYYYMMDD: the first and last days of databases, spreadsheets and Unix."""


@dataclass(frozen=True)
class MomentKind(Kind):
    """Where nearly all texts state their zone, they compare as instants; otherwise by the clock on the wall."""

    variations = (Variation("zone", optional=True, is_note=True), Variation("remark", is_note=True))
    conventions = ("month-first", "day-first")
    maybe_ambiguous = "(?:^|[^0-9./-]|[^0-9][./-])(?:0?[0-9]|1[0-2])[-/.] ?(?:0?[0-9]|1[0-2])(?:[^0-9]|$)"
    has_type = True

    format: MomentFormat = field(default_factory=MomentFormat)
    zoned: bool = False
    earliest: int = POSIX_EARLIEST
    """A year of two digits lies in the hundred years from this one."""
    dated: bool = True
    """Whether any text has a whole date."""
    serials: bool = False
    """Whether a bare number is a spreadsheet's day number."""
    years_as_dates: bool = False
    """Whether the first of January is too common to be a real date each time."""

    @classmethod
    def learned(cls, sample: TextSample) -> Self:
        moments, serials = sampled_moments(sample)
        is_whole = moments.possible & (moments.year != NONE) & (moments.day != NONE)
        in_full = moments.possible & moments.shaped.flags(lambda shape: len(shape.part("year")) == 4)
        firsts = is_whole & (moments.day == 1) & (moments.seconds <= 0)
        new_years = firsts & (moments.month == 1)
        too_many = sample.share(new_years) > max(PARAMETERS.frequent, sample.share(firsts) / 2)
        return cls(
            format=MomentFormat.commonest(moments, list(sample.counts.values())),
            zoned=sample.share(is_whole & ~np.isnan(moments.offset)) > PARAMETERS.nearly_all,
            earliest=int(np.median(moments.year[in_full])) - 50 if in_full.any() else POSIX_EARLIEST,
            dated=bool(is_whole.any()),
            serials=serials,
            years_as_dates=too_many and len(set(moments.year[new_years])) > 1,
        )

    def parse(self, texts: pl.Series, *, european: bool = False) -> pl.DataFrame:
        """A date that no calendar has, such as 31 February, is a stand-in."""
        moments = self._read(texts, european)
        shaped = moments.shaped
        seconds = moments.seconds
        is_instant = self.zoned & (moments.year != NONE) & ~np.isnan(moments.offset)
        stamp = moments.days * DAY + np.maximum(seconds, 0) - np.where(is_instant, moments.offset, 0)
        number = np.where(moments.year != NONE, stamp, np.where(seconds != NONE, seconds, np.nan))
        core = pl.Series(self._core(moments)).cast(pl.String)
        levels = self._details(moments)
        if is_instant.any():
            core = ("@" + pl.Series(stamp).cast(pl.Int64).cast(pl.String)).zip_with(pl.Series(is_instant), core)
            levels = {name: np.where(is_instant, NONE, level) for name, level in levels.items()}
        if moments.fraction is not None:
            core = core + moments.fraction
        if any(shape.qualifier for shape in shaped.shapes):
            core = shaped.words(lambda shape: shape.qualifier).fill_null("") + core
        whole = moments.year * 10_000 + moments.month * 100 + moments.day
        has_remark = shaped.flags(lambda shape: shape.remark)
        parsed = {
            "core": core if moments.possible.all() else core.set(pl.Series(~moments.possible), None),
            **{name: _given(level, moments.possible) for name, level in levels.items()},
            "number": pl.Series(np.where(moments.possible, number, np.nan), nan_to_null=True),
            "awkward": has_remark | ~self.format.followed_by(moments),
            "stand_in": (~moments.possible & (moments.day != NONE)) | self._stand_ins(moments, whole, has_remark),
            "convention": (moments.convention * moments.possible).astype(np.int8),
            "ambiguous": moments.ambiguous,
            "hint": shaped.flags(lambda shape: shape.part("sign") == "."),  # hardly anyone writes 12.25.2024
        }
        if any("zone" in shape.spans for shape in shaped.shapes):
            parsed["zone"] = _zones(moments).set(pl.Series(is_instant | ~moments.possible), None)
        if has_remark.any():
            parsed["remark"] = shaped.words(lambda shape: shape.remark)
        if self.serials:
            parsed["awkward"] = parsed["awkward"] | texts.str.contains(SERIAL).to_numpy()
        if self.years_as_dates:
            new_year = (moments.month == 1) & (moments.day == 1) & (seconds <= 0)
            parsed["suspect"] = pl.Series([None, FIRST_OF_JANUARY]).gather(new_year.astype(np.int8))
        return pl.DataFrame(parsed)

    def rewrite(self, texts: pl.Series, order: Order, *, european: Bools) -> pl.Series:
        texts = written_out(texts) if self.serials else texts
        moments = self._read(texts, european)
        by_digits = moments.shaped.flags(lambda shape: "first" in shape.spans)
        other_order = by_digits if order == "tie" else moments.convention == (-1 if order == "european" else 1)
        differs = moments.possible & (other_order | ~self.format.followed_by(moments))
        return self.format.write(moments, order).zip_with(pl.Series(differs), texts) if differs.any() else texts

    def in_iso(self, texts: pl.Series, *, european: bool) -> pl.Series:
        """The whole dates among these texts in ISO 8601, with their times of day."""
        moments = self._read(texts, european)
        is_whole = moments.possible & (moments.year != NONE) & (moments.day != NONE)
        return MomentFormat().write(moments, "other").zip_with(pl.Series(is_whole), texts) if is_whole.any() else texts

    def form(self, order: Order) -> str:
        parts = [self.format.example(order)] * self.dated + [self.format.example_clock()] * self.format.timed
        return f"as {' '.join(parts)}" if parts else "as given"

    def needs_saying(self, order: Order, *, rewritten: bool) -> bool:
        return rewritten or "{first}" in self.format.date

    def typed(self, texts: pl.Series, *, european: bool) -> pl.Series:
        """Times of day, dates, or both; in UTC if they have zones. What lacks a part that others have does not fit."""
        moments = self._read(texts, european)
        plain = moments.possible & ~moments.shaped.flags(lambda shape: shape.remark or shape.qualifier)
        zoned = moments.shaped.flags(lambda shape: "zone" in shape.spans)
        micros = pl.Series(np.maximum(moments.seconds, 0).astype(np.int64) * 10**6)
        if moments.fraction is not None:
            micros += (("0" + moments.fraction).cast(pl.Float64) * 10**6).round().cast(pl.Int64)
        if not moments.shaped.flags(lambda shape: "date" in shape.spans).any():
            return (micros * 1000).set(pl.Series(~plain | zoned | (moments.seconds == DAY)), None).cast(pl.Time)
        fits = plain & (moments.year != NONE) & (moments.day != NONE)
        if not zoned.any() and not micros.max():
            return pl.Series(moments.days).set(pl.Series(~fits), None).cast(pl.Date)
        fits &= ~np.isnan(moments.offset) | ~zoned.any()
        micros += pl.Series((moments.days * DAY - np.nan_to_num(moments.offset).astype(np.int64)) * 10**6)
        return micros.set(pl.Series(~fits), None).cast(pl.Datetime("us", "UTC" if zoned.any() else None))

    def _read(self, texts: pl.Series, european: bool | Bools) -> Moments:
        texts = written_out(texts) if self.serials else texts
        return Moments.of(ShapedTexts.of(texts), day_first=european, earliest=self.earliest)

    @abstractmethod
    def _core(self, moments: Moments) -> Ints: ...

    @abstractmethod
    def _details(self, moments: Moments) -> dict[str, Ints]: ...

    def _stand_ins(self, moments: Moments, whole: Ints, has_remark: Bools) -> Bools:
        return np.isin(whole, _DEFAULT_DATES) & (moments.seconds <= 0)


@dataclass(frozen=True)
class DateKind(MomentKind):
    """The core is the year, so that `March 2024` agrees with a day in that month."""

    name = "date"
    details = ("month", "day", "seconds")

    @classmethod
    def fits(cls, sample: TextSample) -> bool:
        return has_moments(sample)

    def _core(self, moments: Moments) -> Ints:
        without_year = -(moments.month * 100 + moments.day) * (moments.day != NONE)
        return np.where(moments.year != NONE, moments.year, without_year)

    def _details(self, moments: Moments) -> dict[str, Ints]:
        return {
            "month": moments.month,
            "day": moments.day,
            "seconds": np.where((moments.seconds > 0) | (moments.month == NONE), moments.seconds, NONE),
        }


@dataclass(frozen=True)
class TimeKind(MomentKind):
    """The core is the time of day, so that `9:14` agrees with `Dec 8, 9:14`."""

    name = "time"
    details = ("date", "year", "weekday")

    @classmethod
    def fits(cls, sample: TextSample) -> bool:
        if not has_moments(sample):
            return False
        moments, _ = sampled_moments(sample)
        return 2 * sample.share(moments.seconds > 0) > sample.share(moments.possible)

    def _core(self, moments: Moments) -> Ints:
        return moments.seconds

    def _details(self, moments: Moments) -> dict[str, Ints]:
        weekday = moments.shaped.numbers(lambda shape: shape.weekday or NONE)
        return {
            "date": np.where(moments.month != NONE, moments.month * 100 + np.maximum(moments.day, 0), NONE),
            "year": moments.year,
            "weekday": np.where(moments.day == NONE, weekday, NONE),
        }

    def _stand_ins(self, moments: Moments, whole: Ints, has_remark: Bools) -> Bools:
        """A remark in the place of the time is one, too."""
        return super()._stand_ins(moments, whole, has_remark) | (has_remark & (moments.seconds == NONE))


def _given(level: Ints, possible: Bools) -> pl.Series:
    return pl.Series(np.where((level == NONE) | ~possible, np.nan, level), nan_to_null=True).cast(pl.Int32)


def _zones(moments: Moments) -> pl.Series:
    """The offset, or failing that the name."""
    names = moments.shaped.words(lambda shape: shape.part("zone_name").upper())
    return pl.Series(moments.offset, nan_to_null=True).cast(pl.Int32).cast(pl.String).fill_null(names)
