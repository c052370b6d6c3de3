"""Numbers and names as messages, summaries and reports write them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self, TypeAlias

LISTED = 20

Figure: TypeAlias = "float | str | Sequence[Figure] | Mapping[str, Figure] | None"
"""A plain JSON value."""


class SummaryLine(str):
    """A sentence of a summary, with the figures that it states. `summary.json` holds those by name.

    >>> line = SummaryLine("Fused 3 rows.", rows=3)
    >>> print(line, line.figures)
    Fused 3 rows. {'rows': 3}
    """

    figures: Mapping[str, Figure]

    def __new__(cls, text: str, /, **figures: Figure) -> Self:
        line = super().__new__(cls, text)
        line.figures = figures
        return line


def count(number: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def amount(expected: float) -> str:
    """An expected count: a decimal matters only while it is small."""
    return f"{expected:,.0f}" if expected >= 10 else f"{expected:.1f}"


def abridged(texts: Sequence[str], most: int) -> str:
    """`a, b, ...`, for a summary."""
    return ", ".join([*texts[:most], "..."] if len(texts) > most else texts)


def listed(names: Iterable[str]) -> str:
    """The first few names, quoted."""
    shown = [repr(name) for name in names]
    rest = f" and {len(shown) - LISTED:,} more" if len(shown) > LISTED else ""
    return ", ".join(shown[:LISTED]) + rest
