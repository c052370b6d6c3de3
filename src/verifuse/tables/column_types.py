"""Typed columns as text, and that text as the same typed column again."""

from collections.abc import Iterable

import polars as pl

_DATE = "%Y-%m-%d"
_TIME = "%H:%M:%S%.f"
_DURATION = r"^(?<sign>-?)(?<hours>\d+):(?<minutes>[0-5]\d)(?::(?<seconds>[0-5]\d)(?:\.(?<fraction>\d{1,9}))?)?$"
_DIGITS = {"ms": 3, "us": 6, "ns": 9}
"""The decimals of a second in each of Polars' time units."""


def to_text(column: pl.Series) -> pl.Series:
    """A column of plain values as text, with every digit. A duration is `H:MM`, or `H:MM:SS` where it has seconds."""
    kind = column.dtype
    if kind.is_float():
        # Whole numbers become floats wherever one of them is missing.
        text = column.fill_nan(None).cast(pl.String)
        return text.str.strip_suffix(".0") if text.str.ends_with(".0").all() else text
    if isinstance(kind, pl.Datetime):
        if kind.time_zone:
            return column.dt.to_string(f"{_DATE} {_TIME}%:z")
        has_times = (column != column.dt.truncate("1d")).any()
        return column.dt.to_string(f"{_DATE} {_TIME}" if has_times else _DATE)
    if isinstance(kind, pl.Duration):
        return _duration_as_text(column, _DIGITS[kind.time_unit])
    if kind == pl.Time:
        return column.dt.to_string(_TIME)
    return column.bin.encode("hex") if kind == pl.Binary else column.cast(pl.String)


def from_text(text: pl.Series, kind: pl.DataType) -> pl.Series | None:
    """The inverse of `to_text`, or None if the type cannot hold one of the values exactly, as `2.5` in an integer."""
    text = text.cast(pl.String)
    typed = _parse(text, kind).alias(text.name)
    if typed.null_count() > text.null_count():
        return None
    if kind.is_decimal() or kind.is_temporal():
        rounded = _decimals(text) > _decimals(to_text(typed))
        return None if rounded.any() else typed
    return typed


def common_type(kinds: Iterable[pl.DataType | None]) -> pl.DataType | None:
    """The type that holds all of these. There is none if one is untyped (None), or if numbers meet dates or text."""
    given = list(dict.fromkeys(kinds))
    if len(given) < 2:
        return next(iter(given), None)
    typed = [kind for kind in given if kind is not None]
    if len(typed) < len(given):
        return None
    if all(kind in (pl.String, pl.Categorical, pl.Enum) for kind in typed):
        return pl.String()
    if all(kind in (pl.Date, pl.Datetime) for kind in typed):
        zones = {getattr(kind, "time_zone", None) for kind in typed}
        if len(zones) > 1 and None in zones:
            return None
        unit = max((kind.time_unit for kind in typed if isinstance(kind, pl.Datetime)), key=_DIGITS.__getitem__)
        return pl.Datetime(unit, zones.pop() if len(zones) == 1 else "UTC")
    if all(kind.is_numeric() for kind in typed) or all(kind == pl.Duration for kind in typed):
        return pl.concat((pl.DataFrame(schema={"": kind}) for kind in typed), how="vertical_relaxed").dtypes[0]
    return None


def _parse(text: pl.Series, kind: pl.DataType) -> pl.Series:
    """Null for each value that does not fit."""
    if isinstance(kind, pl.Datetime):
        if kind.time_zone:
            moments = text.str.to_datetime(f"{_DATE} {_TIME}%:z", time_unit=kind.time_unit, strict=False)
            return moments.dt.convert_time_zone(kind.time_zone)
        timed = text.str.replace(r"^(\d{4}-\d\d-\d\d)$", "$1 00:00:00")
        return timed.str.to_datetime(f"{_DATE} {_TIME}", time_unit=kind.time_unit, strict=False)
    if isinstance(kind, pl.Duration):
        return _parse_duration(text, _DIGITS[kind.time_unit]).cast(kind)
    if kind == pl.Date:
        return text.str.to_date(_DATE, strict=False)
    if kind == pl.Time:
        return text.str.to_time(_TIME, strict=False)
    if kind == pl.Boolean:
        return text.replace_strict({"true": True, "false": False}, default=None, return_dtype=pl.Boolean)
    if kind == pl.Binary:
        return text.str.decode("hex", strict=False)
    return (text.str.replace(r"\.0+$", "") if kind.is_integer() else text).cast(kind, strict=False)


def _decimals(text: pl.Series) -> pl.Series:
    """How many decimals each value has, less the trailing zeros."""
    return text.str.extract(r"\.(\d*[1-9])").str.len_bytes().fill_null(0)


def _duration_as_text(column: pl.Series, digits: int) -> pl.Series:
    ticks = pl.first().to_physical()
    seconds = ticks.abs() // 10**digits
    text = pl.format(
        "{}{}:{}:{}.{}",
        pl.when(ticks < 0).then(pl.lit("-")).otherwise(pl.lit("")),
        seconds // 3600,
        (seconds // 60 % 60).cast(pl.String).str.zfill(2),
        (seconds % 60).cast(pl.String).str.zfill(2),
        (ticks.abs() % 10**digits).cast(pl.String).str.zfill(digits),
    )
    return column.to_frame().select(text.str.replace(r"(:00)?\.0+$|0+$", "")).to_series().alias(column.name)


def _parse_duration(text: pl.Series, digits: int) -> pl.Series:
    parts = text.str.extract_groups(_DURATION).struct.unnest()
    hours, minutes, seconds = (pl.col(name).cast(pl.Int64, strict=False) for name in ("hours", "minutes", "seconds"))
    fraction = pl.col("fraction").fill_null("").str.pad_end(digits, "0").str.head(digits).cast(pl.Int64)
    ticks = (hours * 3600 + minutes * 60 + seconds.fill_null(0)) * 10**digits + fraction
    return parts.select(pl.when(pl.col("sign") == "-").then(-ticks).otherwise(ticks)).to_series()
