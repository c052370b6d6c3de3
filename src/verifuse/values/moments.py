"""Dates and times of day."""

import re

import polars as pl

from verifuse.values.text import TEXT, lower

MONTHS = (
    "jan(?:uary|uar|vier|v)?|enero",
    "feb(?:ruary|ruar|rero)?|fevr(?:ier)?",
    "mar(?:ch|zo|z|s)?",
    "apr(?:il)?|avr(?:il)?|abr(?:il)?",
    "mayo?|mai",
    "jun(?:e|io|i)?|juin",
    "jul(?:y|io|i)?|juil(?:let)?",
    "aug(?:ust)?|aout|agosto",
    "sep(?:tember|tembre|tiembre|t)?",
    "o[ck]t(?:ober|obre|ubre)?",
    "nov(?:ember|embre|iembre)?",
    "de[cz](?:ember|embre)?|dic(?:iembre)?",
)
MONTH = "|".join(MONTHS)
WEEKDAY = r"\b(mon|tue|wed|thu|fri|sat|sun)(?:day|sday|nesday|rsday|urday|s|rs)?\b"
NO_REMARK = rf"{WEEKDAY}|\b(?:at|[a-z]{{1,2}}[sde]t)\b"
CLOCK = (
    r"\b(?:(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9](?:\.[0-9]+)?))?"
    r"(?:\s*(?<half>[ap])(?:\.?\s?m)?\b\.?|\s*noon)?|(?<whole>[0-9]{1,2})\s*(?<whole_half>[ap])\.?m\b\.?)"
    r"(?:\s*(?<utc>z|utc|gmt)\b)?"
)
OFFSET = r"(?:[(\s]|utc|gmt|:\d\d:\d\d(?:\.\d+)?)(?<east>[-+])(?<hours>[01]?[0-9]):?(?<minutes>00|30|45)\b"
DAY = r"(?<d>[0-9]{1,2})(?:st|nd|rd|th|er)?"
DATES = (
    r"\b(?<y>[0-9]{4})[-/.](?<m>[0-9]{1,2})[-/.](?<d>[0-9]{1,2})\b",
    r"\b(?<a>[0-9]{1,2})[-/.]\s?(?<b>[0-9]{1,2})[-/.]\s?(?<y>[0-9]{4}|[0-9]{2})\b",
    rf"\b(?<y>[0-9]{{4}})[-/\s](?<name>{MONTH})[-/\s]{DAY}\b",
    rf"\b{DAY}[-./\s]*(?:of |de )?(?<name>{MONTH})(?:[-./,\s]*(?:de )?(?<y>[0-9]{{4}}|[0-9]{{2}}))?\b",
    rf"\b(?<name>{MONTH})[-./\s]*{DAY}(?:[-/,\s]+(?<y>[0-9]{{4}}|[0-9]{{2}}))?\b",
    rf"\b(?<name>{MONTH})[-./,\s]*(?<y>[0-9]{{4}})\b",
    r"^\s*(?<y>[12][0-9]{3})(?:[-/]?(?<m>[01][0-9])(?<d>[0-3][0-9])?)?\s*$",
    r"\b(?<a>[0-9]{1,2})/(?<b>[0-9]{1,2})\b",
)
PERHAPS = (
    rf"(?i)[0-9][-/:] ?[0-9]|[0-9]\.[0-9]+\. ?[0-9]|[0-9] ?[ap]\.?m|(?:^|[^a-z])(?:{MONTH}|f[ée]v|ao[uû]|d[ée]c|m[äa]r)"
)
PARTS = ("y", "m", "d", "a", "b", "name")
CENTURY_PIVOT = 69
"""Two-digit years from here on are in the 1900s, as in POSIX."""


def _ascii(pattern: str) -> str:
    """The same pattern for plain digits and letters, which compiles and runs many times as fast."""
    return pattern.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]")


CLOCK, OFFSET, WEEKDAY, NO_REMARK = map(_ascii, (CLOCK, OFFSET, WEEKDAY, NO_REMARK))


def split(texts: pl.Series, *, day_first: bool) -> pl.DataFrame:
    """Each text's `year`, `month`, `day`, `seconds` after midnight, `offset` from UTC, and the `rest` of it."""
    spaced = lower(texts).str.replace(r"(\d)t(\d)", "${1} ${2}")
    spaced = spaced.str.replace(rf"(\d\s?[ap](?:\.?m)?\.?)({MONTH})", "${1} ${2}")
    clocks = _clocks(spaced)
    distinct = clocks["rest"].unique()  # many moments share a date
    dates = _dates(distinct, day_first).with_columns(date=distinct)
    return clocks.rename({"rest": "date"}).join(dates, on="date", how="left", maintain_order="left").drop("date")


def parse_moment(texts: pl.Series, *, day_first: bool, by_clock: bool, zoned: bool) -> pl.DataFrame:
    """Times of day (`by_clock`), for which the date is a detail, or dates, for which all but the year is.

    Where all values state their zone (`zoned`) they compare as instants, and otherwise by the clock on the wall.
    """
    year, month, day, seconds, offset = map(pl.col, ("year", "month", "day", "seconds", "offset"))
    found = split(texts, day_first=day_first)
    days = pl.date(year, month.fill_null(1), 1).cast(pl.Int64) + day.fill_null(1) - 1
    stamp = days * 86400 + seconds.fill_null(0) - (offset.fill_null(0) if zoned else 0)
    date = pl.format("{}-{}", month, day)
    if zoned:
        levels = {"core": pl.format("@{}", stamp)}
    elif by_clock:
        undated = pl.when(~pl.col("remark")).then(pl.format("{}-{}", year, date))
        core = pl.coalesce(pl.format("{}s", seconds), undated)
        levels = {
            "core": core,
            "detail": date,
            "detail2": year,
            "detail3": pl.when(day.is_null()).then("weekday"),
            "detail4": offset,
        }
    else:
        core = pl.coalesce(year.cast(pl.String), date)
        levels = {"core": core, "detail": month, "detail2": day, "detail3": pl.when(seconds > 0).then(seconds)}
    dated_remark = seconds.is_null() & day.is_not_null() & pl.col("remark") & by_clock
    return (
        found.select(**levels, number=pl.coalesce(stamp, seconds), weak=dated_remark, awkward="remark")
        .with_columns(
            pl.exclude("number", "weak", "awkward").cast(pl.String),
        )
        .with_columns(pl.when(found["valid"]).then(pl.exclude("weak", "awkward")))
    )


def _clocks(texts: pl.Series) -> pl.DataFrame:
    hour, half = pl.coalesce("hour", "whole").cast(pl.Int64), pl.coalesce("half", "whole_half")
    hour = pl.when(half.is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    seconds = hour * 3600 + pl.col("minute").cast(pl.Int64).fill_null(0) * 60
    offset = pl.col("hours").cast(pl.Int64) * 3600 + pl.col("minutes").cast(pl.Int64) * 60
    offset = pl.when(pl.col("east") == "-").then(-offset).otherwise(offset)
    rest = TEXT.str.replace(CLOCK, " ").str.replace(r"(?:[(\s]|utc|gmt)\([-+]\d\d?:\d\d\)", " ")
    return (
        pl.DataFrame({"text": texts})
        .with_columns(TEXT.str.extract_groups(CLOCK).struct.unnest(), TEXT.str.extract_groups(OFFSET).struct.unnest())
        .select(
            seconds=pl.when(hour <= 24).then(seconds + pl.col("second").cast(pl.Float64).fill_null(0)),
            offset=pl.coalesce(offset, pl.when(pl.col("utc").is_not_null()).then(0)),
            rest=pl.when(offset.is_not_null()).then(rest.str.replace(r"[-+]\d\d?:?\d\d\)?\s*$", "")).otherwise(rest),
        )
    )


def _month(name: str) -> int:
    return next(number for number, names in enumerate(MONTHS, 1) if re.fullmatch(names, name))


def _dates(texts: pl.Series, day_first: bool) -> pl.DataFrame:
    blank = {part: pl.lit(None, pl.String) for part in PARTS}
    todo, done = pl.DataFrame({"text": texts}).with_row_index(), []
    for pattern in map(_ascii, DATES):
        if not todo["text"].str.contains("[0-9]").any():
            break
        hit = todo["text"].str.contains(pattern)
        if hit.any():
            parts = (
                todo.filter(hit).with_columns(**blank).with_columns(TEXT.str.extract_groups(pattern).struct.unnest())
            )
            done.append(parts.with_columns(TEXT.str.replace(pattern, " ")))
            todo = todo.filter(~hit)
    found = pl.concat([*done, todo.with_columns(**blank)]).sort("index")
    numbers = {name: _month(name) for name in found["name"].drop_nulls().unique()}
    named = pl.col("name").replace_strict(numbers, default=None, return_dtype=pl.Int64)
    y, m, d, a, b = (pl.col(part).cast(pl.Int64) for part in PARTS[:5])
    month, day = pl.coalesce(m, named, b if day_first else a), pl.coalesce(d, a if day_first else b)
    possible = month.is_between(1, 12).fill_null(True) & day.is_between(1, 31).fill_null(True)
    return found.select(
        year=pl.when(y >= 100).then(y).when(y >= CENTURY_PIVOT).then(y + 1900).otherwise(y + 2000),
        month=pl.when(possible).then(month),
        day=day,
        weekday=TEXT.str.extract(WEEKDAY),
        remark=TEXT.str.replace_all(NO_REMARK, "").str.contains(r"\p{L}"),
        valid=possible & ~TEXT.str.contains(r"\d"),
    )
