"""Numbers, with their separators, units and currency signs."""

from functools import cache
from typing import Any

import numpy as np
import polars as pl

from verifuse.values.text import TEXT

CURRENCIES = {"$": "usd", "us$": "usd", "€": "eur", "£": "gbp", "¥": "jpy", "₹": "inr"}
CURRENCY = r"(?i:us\$|[$€£¥₹]|usd|eur|gbp|jpy|inr|chf|cad|aud|cny|sek|nok|dkk|pln|brl|mxn)"
NUMBER = (
    rf"^(?<open>\()?(?<sign>[-+−])?\s*(?<before>{CURRENCY})?\s*(?<inner>[-−])?"
    r"(?<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?)(?<power>[eE][-+]?[0-9]{1,3})?"
    rf"\s*(?<scale>(?i:thousand|million|billion|trillion|bn)\b)?\s*"
    rf"(?:(?<after>{CURRENCY})|(?<unit>[\p{{L}}°%\"'][\p{{L}}°/²³]{{0,15}}))?\.?\)?$"
)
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
    point = "," if decimal_comma else r"\."
    if texts.str.contains(rf"^-?(?:0|[1-9][0-9]{{0,7}})(?:{point}[0-9]{{1,6}})?$").all():
        number = texts.str.replace(",", ".", literal=True).cast(pl.Float64)
        return _named(pl.DataFrame({"number": number}), pl.lit(""))
    found = split(texts, decimal_comma=decimal_comma)
    number, left = _convert(found["number"], found["unit"], unit)
    return _named(found.select("number", detail="currency").with_columns(number=number), pl.lit(left).fill_null(""))


def split(texts: pl.Series, *, decimal_comma: bool) -> pl.DataFrame:
    """Each text's `number`, `unit` and `currency`, as written."""
    point, group = (",", r"[.'’\s]") if decimal_comma else (r"\.", r"[,'’\s]")
    digits, unit = pl.col("digits"), pl.col("unit").str.strip_chars()
    valid = digits.str.contains(rf"^(?:0?|[1-9]\d*|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})(?:{point}\d+)?$")
    plain = digits.str.replace_all(group, "").str.replace(",", ".", literal=True)
    exact = plain.str.contains(".", literal=True) | (plain.str.strip_chars_end("0").str.len_bytes() <= DIGITS)
    currency = pl.coalesce("before", "after").str.to_lowercase().replace(CURRENCIES)
    money_scale = pl.when(currency.is_not_null()).then(
        unit.str.to_lowercase().replace_strict(MONEY_SCALES, default=None)
    )
    scale = pl.coalesce(pl.col("scale").str.to_lowercase().replace_strict(SCALES, default=None), money_scale, 1.0)
    negative = pl.coalesce("inner", "sign", "open").is_in(["-", "−", "("])
    amount = pl.concat_str(plain, "power", ignore_nulls=True).cast(pl.Float64, strict=False) * scale
    return (
        pl.DataFrame({"text": texts})
        .select(TEXT.str.strip_chars().str.extract_groups(NUMBER).struct.unnest())
        .select(
            number=pl.when(valid & exact & amount.is_finite()).then(pl.when(negative).then(-amount).otherwise(amount)),
            unit=pl.when(money_scale.is_null()).then(unit),
            currency=currency,
        )
    )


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
    if have.dimensionality != want.dimensionality or (have == _registry().percent) != (want == _registry().percent):
        return None
    return _registry().Quantity(amounts, have).to(want).magnitude.round(11)


@cache
def known_unit(text: str) -> Any:
    names = (UNIT_SIGNS.get(text.lower()), text.replace("%", "percent"), text.lower())
    known = (name for name in names if name and _registry().parse_unit_name(name))
    return next((_registry().Unit(name) for name in known), None)


@cache
def _registry() -> Any:
    import pint  # it takes half a second to load, so only a column with several units pays for it

    return pint.UnitRegistry()
