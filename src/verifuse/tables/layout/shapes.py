"""Telling column names from values by their shape: a word above numbers is a name, and a number is not."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

NUMBER = re.compile(r"\W*\d[\d\W]*")
"""Digits and signs: an amount, a date, a time or a phone number."""
USUAL_SHARE = 0.6
_AMOUNT = re.compile(r"[^\w\s]?\s?-?\d+([.,]\d+)*\s?%?")
_YEAR = re.compile(r"(19|20)\d\d")


def shape(cell: str) -> str | None:
    """`9` for an amount, `@` for an email address, `P-9` for `P-0071`, and None for words."""
    if _AMOUNT.fullmatch(cell):
        return "9"
    if re.fullmatch(r"\S+@\S+\.\w+", cell):
        return "@"
    masked = re.sub(r"\d+", "9", cell)
    return masked if "9" in masked else None


def usual_shape(cells: Iterable[str]) -> str | None:
    """The shape that most of a column's cells have."""
    counts = Counter(map(shape, cells))
    return next((found for found, count in counts.items() if count >= USUAL_SHARE * counts.total()), None)


def reads_as_data(first: Sequence[str], columns: Sequence[Sequence[str]]) -> bool:
    """Whether a first row is like the filled cells below it: in every column that has a shape, or else by repeats."""
    named = [(name, cells) for name, cells in zip(first, columns, strict=False) if name and cells]
    is_a_remark = len(named) == 1 and " " in named[0][0]
    if is_a_remark or _is_a_series([name for name, _ in named]):
        return False
    has_shapes = False
    for name, cells in named:
        if expected := usual_shape(cells):
            is_a_year_above_amounts = _YEAR.fullmatch(name) and not any(map(_YEAR.fullmatch, cells))
            if shape(name) != expected or is_a_year_above_amounts:
                return False
            has_shapes = True
    repeated = sum(name in cells for name, cells in named)
    return has_shapes or (repeated > 0 and 2 * repeated >= len(named) > 1)


def _is_a_series(names: Sequence[str]) -> bool:
    """Numbered columns, such as years or pandas' 0, 1, 2."""
    numbers = [int(name) for name in names if re.fullmatch(r"[0-9]{1,4}", name)]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    return steps in ({1}, {-1}) and (len(numbers) > 2 or numbers[0] == 0 or numbers[0] > 1900)
