"""Numbers and names as messages, summaries and reports write them."""

from collections.abc import Iterable, Sequence

LISTED = 20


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
