"""Amounts in their column's unit."""

import polars as pl

from verifuse.values.parameters import PARAMETERS
from verifuse.values.units import Conversion, conversion

_FACTOR_DIGITS = 11
"""Beyond these, a converted amount shows the rounding of its factor."""
_MOST_UNITS = 50
"""Of a column's different units, only so many are looked up."""


def in_unit(amounts: pl.DataFrame, target: str | None, *, fractions: bool = False) -> pl.DataFrame:
    """With the `amount` in the target unit, whether it was `converted`, and any `foreign` unit that stays.

    A bare number is in the target unit already, unless it is one of the `fractions` among percentages.
    """
    if not fractions and set(amounts["unit"].unique()) <= {None, target}:
        return amounts.with_columns(amount="number", converted=False, foreign=pl.lit(None, pl.String))
    units = amounts["unit"].drop_nulls().value_counts().sort("count", "unit", descending=[True, False])["unit"]
    ways = {name: way for name in units.head(_MOST_UNITS) if target and (way := _conversion(name, target))}
    unit = pl.col("unit")
    factor = unit.replace_strict({name: way.factor for name, way in ways.items()}, default=1.0, return_dtype=pl.Float64)
    offset = unit.replace_strict({name: way.offset for name, way in ways.items()}, default=0.0, return_dtype=pl.Float64)
    if fractions:
        factor = pl.when(unit.is_null()).then(100.0).otherwise(factor)
    scaled = pl.col("number") * factor
    shifted = pl.when(offset == 0).then(scaled).otherwise((scaled + offset).round(8))
    converted = ((factor != 1) | (offset != 0)) & pl.col("number").is_not_null()
    return amounts.with_columns(
        amount=pl.when(converted).then(shifted.round_sig_figs(_FACTOR_DIGITS)).otherwise("number"),
        converted=converted,
        foreign=pl.when(~unit.is_in(list(ways))).then(unit),
    )


def _conversion(unit: str, target: str) -> Conversion | None:
    """A word that Pint does not know, such as `boxes`, is itself in any case and number."""
    if unit == target:
        return Conversion(1.0)
    stems = {word.lower().removesuffix("s").removesuffix("e") for word in (unit, target)}
    same_word = len(stems) == 1 and len(stems.pop()) > 1
    return conversion(unit, target) or (Conversion(1.0) if same_word else None)


def are_fractions(amounts: pl.DataFrame) -> bool:
    """Whether several bare numbers are a hundredth of a sample's percentages, and few are equal to one."""
    percentages = amounts.filter(unit="%")["number"].implode()
    bare = amounts.filter(pl.col("unit").is_null(), pl.col("number") != 0)["number"].unique()
    as_fractions = int((bare * 100).round(9).is_in(percentages).sum())
    return as_fractions >= PARAMETERS.support and bare.is_in(percentages).sum() < PARAMETERS.some * as_fractions
