"""Whether one number is another one, rounded."""

import numpy as np

from verifuse.inference.arrays import Bools, Floats

DIGITS = 14
"""A float tells apart this many significant digits and hides the noise of a unit conversion."""


def is_rounded(short: Floats, long: Floats) -> Bools:
    """Whether each `short` is its `long` with fewer digits.

    Zeros before the decimal sign count as rounding only from 10,000 on, so 1990 is not 1994 rounded. A number of one
    significant digit must lie within 5% of the other.

    >>> is_rounded(np.array([40.75, 3.5e9, 1990, 40.7]), np.array([40.7479, 3.512e9, 1994, 40.8])).tolist()
    [True, True, False, False]
    """
    step = last_place(short)
    step = np.where(np.abs(short) < 10_000, np.minimum(step, 1), step)
    gap = np.abs(short - long)
    return (gap > 0) & (gap <= step / 2 * (1 + 1e-9)) & (gap <= 0.05 * np.abs(long))


def last_place(numbers: Floats) -> Floats:
    """The place value of the last digit that is not zero: 0.01 for 40.75 and 100 for 3,500."""
    size = np.where(np.isfinite(numbers) & (np.abs(numbers) > 1e-200), np.abs(numbers), 1.0)
    place = 10.0 ** (np.floor(np.log10(size)) - DIGITS + 1)
    digits = np.rint(size / place).astype(np.int64)
    zeros = sum(digits % 10**count == 0 for count in range(1, DIGITS + 1))
    return place * 10.0**zeros
