"""A constant factor between two columns of numbers, as linked rows show it.

Numbers x and y fit `y = factor * x + offset` if they are no further from it than their rounding allows. The known
conversions of units are tried first. Otherwise the factor is the median of y / x.
"""

from dataclasses import dataclass

import numpy as np

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.schema.amounts import Amounts
from verifuse.schema.relations.agreement import AgreementCounts
from verifuse.schema.relations.measures import Affine
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.word_lists import word_groups

SCALES = (60, 100, 1000, 1024, 3600, 1e6, 1e9)
"""Factors between units that also arise between different things, so that the headers must bear them out."""


@dataclass(frozen=True)
class Factor:
    conversion: Affine
    is_unit: bool = False
    """Whether it is that of two units, such as feet and metres, and would hardly arise otherwise."""
    is_scale: bool = False


def fit(left: Amounts, right: Amounts, conversion: Affine) -> AgreementCounts:
    """How often the left numbers, converted, are the right ones."""
    rows = np.flatnonzero(~np.isnan(left.numbers + right.numbers))
    converted = left.numbers[rows] * conversion.factor + conversion.offset
    rounding = left.steps[rows] * abs(conversion.factor)

    def agree(order: Ints) -> Bools:
        wanted = right.numbers[rows[order]]
        slack = np.maximum(rounding, right.steps[rows[order]]) / 2 + PARAMETERS.factor_tolerance * np.abs(wanted)
        return np.abs(converted - wanted) <= slack

    return AgreementCounts.of(len(rows), agree)


def find_factor(left: Amounts, right: Amounts) -> Factor | None:
    """From the left numbers to the right ones; None if they agree as they are, or by no constant factor."""
    usable = np.nan_to_num(left.numbers * right.numbers) != 0
    x = left.numbers[usable]
    y = right.numbers[usable]
    if min(len(np.unique(x)), len(np.unique(y))) < PARAMETERS.least_rows:
        return None
    ratio = float(np.median(y / x))
    if abs(ratio - 1) <= PARAMETERS.same_number or fit(left, right, Affine()).kappa > 1 - PARAMETERS.factor_agree:
        return None
    near = [known for known in _known() if _is_near(known.conversion, x, y)]
    fits = {factor: fit(left, right, factor.conversion).kappa for factor in (*near, Factor(Affine(ratio)))}
    best = max(fits, key=fits.__getitem__)  # of equals, a known one
    known_fits = [factor for factor in near if fits[factor] >= fits[best] - PARAMETERS.noise]
    return (known_fits or [best])[0] if fits[best] >= PARAMETERS.factor_agree else None


def _is_near(conversion: Affine, x: Floats, y: Floats) -> bool:
    return bool(abs(np.median((x * conversion.factor + conversion.offset) / y) - 1) <= PARAMETERS.noise)


def _known() -> list[Factor]:
    units = [Affine(float(factor), float(offset)) for _, _, factor, offset in word_groups("conversions")]
    return [
        *(Factor(each, is_unit=True) for unit in units for each in (unit, unit.inverse())),
        *(Factor(Affine(each), is_scale=True) for scale in SCALES for each in (scale, 1 / scale)),
    ]
