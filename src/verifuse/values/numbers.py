"""Numbers, with their separators, units and currency signs."""

import re
from functools import cache
from typing import Any

import numpy as np
import polars as pl

CURRENCIES = {"$": "usd", "us$": "usd", "€": "eur", "£": "gbp", "¥": "jpy", "₹": "inr"}
CURRENCY = r"(?i:us\$|[$€£¥₹]|usd|eur|gbp|jpy|inr|chf|cad|aud|cny|sek|nok|dkk|pln|brl|mxn)"
DIGIT_RUN = "[.,]?[0-9](?:[0-9.,'’ \u00a0\u202f\u2009]*[0-9])?(?:[eE][-+]?[0-9]{1,3})?"
FRAME = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−])?\s*(?P<before>{CURRENCY})?\s*(?P<inner>[-−])?0"
    r"\s*(?P<scale>(?i:thousand|million|billion|trillion|bn))?\s*"
    rf"(?:(?P<after>{CURRENCY})|(?P<unit>[a-zA-Zµμ°%\"'][a-zA-Z°/²³]{{0,15}}))?\.?(?(open)\))(?P<trailing>-)?"
)
SURROUNDINGS = pl.Schema({"factor": pl.Float64, "unit": pl.String, "currency": pl.String})
PLAIN = r"^-?(?:0|[1-9][0-9]{0,7})(?:\.[0-9]{1,6})?$"
PERHAPS = rf"^[^0-9a-zA-Z]*{CURRENCY}?[^0-9a-zA-Z]*[0-9]"
SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12}
MONEY_SCALES = {"k": 1e3, "m": 1e6, "b": 1e9}
UNIT_SIGNS = {'"': "inch", "'": "foot", "°c": "degC", "c": "degC", "°f": "degF", "f": "degF", "mb": "MB", "ml": "ml"}
UNIT_SIGNS |= {"kb": "kB", "gb": "GB", "tb": "TB", "khz": "kHz", "mhz": "MHz", "ghz": "GHz", "kg": "kg", "g": "g"}
DIGITS = 14
"""A float tells apart this many digits and hides the noise of a unit conversion. Longer numbers compare as text."""
MOST_UNITS = 50


def parse_number(texts: pl.Series, *, decimal_comma: bool, unit: str | None) -> pl.DataFrame:
    """Amounts in the given unit. One with a leading zero, such as `0071`, is a code and no number."""
    texts = texts.str.strip_chars()
    if not decimal_comma and (texts.str.contains(PLAIN) | (texts == "")).all():
        return _named(texts.cast(pl.Float64, strict=False).to_frame("number"), pl.lit(""))
    found = split(texts, decimal_comma=decimal_comma)
    number, left = _convert(found["number"], found["unit"], unit)
    return _named(found.select("number", detail="currency").with_columns(number=number), pl.lit(left).fill_null(""))


def split(texts: pl.Series, *, decimal_comma: bool) -> pl.DataFrame:
    """Each text's `number`, `unit` and `currency`, as written. Many amounts share what stands around their digits."""
    point, group = (",", "[.'’ \u00a0\u202f\u2009]") if decimal_comma else (r"\.", "[,'’ \u00a0\u202f\u2009]")
    if texts.str.contains("[０-９]").any():
        texts = texts.str.normalize("NFKC")
    digits, frames = texts.str.extract(DIGIT_RUN, 0), texts.str.replace(DIGIT_RUN, "0")
    valid = digits.str.contains(
        rf"^(?:0?|[1-9][0-9]*|[1-9][0-9]?[0-9]?(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})(?:{point}[0-9]+)?(?:[eE].*)?$"
    )
    plain = digits.str.replace_all(group, "").str.replace(",", ".", literal=True)
    exact = plain.str.contains(".", literal=True) | (plain.str.strip_chars_end("0").str.len_bytes() <= DIGITS)
    distinct = frames.unique()
    known = pl.DataFrame([_surroundings(frame) for frame in distinct], SURROUNDINGS, orient="row")
    found = frames.to_frame("frame").join(known.with_columns(frame=distinct), "frame", "left", maintain_order="left")
    number = plain.cast(pl.Float64, strict=False) * found["factor"]
    number = number.set(~(valid & exact & number.is_finite()).fill_null(False), None)
    return found.select("unit", "currency").with_columns(number=number)


def _surroundings(frame: str) -> tuple[float | None, str | None, str | None]:
    """The factor, unit and currency of an amount whose digits are written as 0."""
    if not (found := FRAME.fullmatch(frame.strip())):
        return None, None, None
    currency, unit = (found["before"] or found["after"] or "").lower(), found["unit"]
    factor = SCALES.get((found["scale"] or "").lower(), 1.0)
    if currency and unit and unit.lower() in MONEY_SCALES:
        factor, unit = MONEY_SCALES[unit.lower()], None
    negative = any(found[sign] in ("-", "−", "(") for sign in ("open", "sign", "inner", "trailing"))
    return -factor if negative else factor, unit, CURRENCIES.get(currency, currency) or None


def _named(amounts: pl.DataFrame, unit: pl.Expr) -> pl.DataFrame:
    number = pl.col("number")
    name = pl.when(number == 0).then(pl.lit("0.0")).otherwise(number.round_sig_figs(DIGITS).cast(pl.String))
    return amounts.with_columns(core=name + unit, number=pl.when(unit == "").then(number))


def _convert(numbers: pl.Series, units: pl.Series, target: str | None) -> tuple[pl.Series, pl.Series]:
    """The numbers in the target unit, and the units that would not convert. A bare number is in the target unit."""
    amounts, left = numbers.to_numpy().copy(), units.str.to_lowercase()
    done = np.zeros(len(units), dtype=bool)
    counts = units.drop_nulls().value_counts().sort("count", "unit", descending=[True, False])
    for unit in counts["unit"].head(MOST_UNITS) if target else ():
        rows = units.eq_missing(unit).to_numpy()
        if (converted := _in_unit(amounts[rows], unit, str(target))) is not None:
            amounts[rows], done[rows] = converted, True
    return pl.Series(amounts, nan_to_null=True), left.set(pl.Series(done), None)


def _in_unit(amounts: Any, unit: str, target: str) -> Any:
    if unit == target:
        return amounts
    have, want = known_unit(unit), known_unit(target)
    if have is None or want is None:
        return amounts if unit.lower().rstrip("s") == target.lower().rstrip("s") else None
    if (have == "percent") != (want == "percent"):
        return None
    try:
        return _registry().Quantity(amounts, have).to(want).magnitude.round(11)
    except (TypeError, ValueError, ArithmeticError):  # Pint's own errors derive from these
        return None


@cache
def known_unit(text: str) -> str | None:
    names = (UNIT_SIGNS.get(text.lower()), text.replace("%", "percent"), text.lower())
    return next((name for name in names if name and _registry().parse_unit_name(name)), None)


@cache
def _registry() -> Any:
    import pint  # it takes half a second to load, so only a column with several units pays for it

    return pint.UnitRegistry()
