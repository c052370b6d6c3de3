"""A column's numbers with the precision at which they are written, and their conversion into another unit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Floats

FEWEST_DIGITS = 3
"""Of a converted number, so that 6 lb become 2.72 kg and not 3 kg."""


@dataclass(frozen=True)
class Amounts:
    """Unlike `values`, this reads bare numbers only, and by a decimal sign that a stored mapping can hold."""

    numbers: Floats
    """NaN for a cell that is no bare number."""
    steps: Floats
    """The unit of each number's last written digit."""

    @classmethod
    def of(cls, cells: pl.Series, *, decimal_comma: bool) -> Self:
        point, group = (",", r"\.") if decimal_comma else (".", ",")
        digits = cells.str.replace_all(rf"[{group}'\s](\d{{3}})", "${1}").str.replace(point, ".", literal=True)
        numbers = digits.cast(pl.Float64, strict=False).to_numpy()
        decimals = digits.str.extract(r"\.(\d+)").str.len_chars().fill_null(0).to_numpy()
        exponents = digits.str.extract(r"[eE]([-+]?\d\d?)$").cast(pl.Float64, strict=False).fill_null(0).to_numpy()
        return cls(np.where(np.isfinite(numbers), numbers, np.nan), 10.0 ** (exponents - decimals))


@dataclass(frozen=True)
class UnitConversion:
    """`factor * x + offset`, for the numbers of a column."""

    factor: float
    offset: float = 0.0
    unit: str = ""
    """The unit that the numbers have before, if it is known. A cell may repeat it."""
    decimal_comma: bool = False

    def apply(self, cells: pl.Series) -> pl.Series:
        """A cell such as `3-4` cannot be converted. It gets its unit, so that it is not read in the new one."""
        without_unit = cells.str.strip_chars().str.strip_suffix(self.unit).str.strip_chars_end()
        amounts = Amounts.of(without_unit, decimal_comma=self.decimal_comma)
        written = pl.Series(self._converted(amounts), nan_to_null=True).cast(pl.String).str.strip_suffix(".0")
        if self.decimal_comma:
            written = written.str.replace(".", ",", literal=True)
        return written.fill_null(labelled(cells, self.unit))

    def _converted(self, amounts: Amounts) -> Floats:
        """About as precise as the original: further digits would seem to contradict other sources."""
        exact = amounts.numbers * self.factor + self.offset
        as_given = np.round(-np.log10(amounts.steps * abs(self.factor)))
        leading_place = np.floor(np.log10(np.maximum(np.abs(exact), amounts.steps * abs(self.factor))))
        decimals = np.maximum(as_given, FEWEST_DIGITS - 1 - leading_place).clip(min=0)
        return np.round(exact * 10**decimals) / 10**decimals


def has_decimal_comma(texts: Iterable[str]) -> bool:
    """Whether more numbers can only be read with a decimal comma than only with a point."""
    every = "|".join(texts)
    commas, points = (
        len(re.findall(rf"\d{point}(?:\d\d?|\d{{4,}})\b|\b0{point}\d|{group}\d{{3}}{group}\d{{3}}", every))
        for point, group in ((",", r"\."), (r"\.", ","))
    )
    return commas > points


def ungrouped(text: str) -> str:
    """Without the signs that may stand between thousands."""
    return text if text.startswith("0") else re.sub(r"[.,'\s](\d{3})\b", r"\1", text)


def labelled(cells: pl.Series, label: str) -> pl.Series:
    """With a unit or currency after each number that has none."""
    is_bare = cells.str.contains(r"\d\s*$") & ~cells.str.contains(r"\p{Sc}|\pL\pL") & bool(label)
    return (cells.str.strip_chars() + (label if label == "%" else f" {label}")).zip_with(is_bare, cells)
