"""How the cells of one row stand in a longer text: in which order, and with what between them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

TAKEN = "\0"
"""Stands for the letters of a whole that a part explains."""
DECIMAL = re.compile(r"-?\d+\.\d+")

Span = tuple[int, int]


class PartLayout(NamedTuple):
    order: tuple[int, ...]
    """The places of the parts that were found, as they follow each other."""
    separators: tuple[str, ...]
    """The text before each of them, and after the last."""
    missing: tuple[int, ...]
    """The filled parts that are not in the whole."""


def layout(whole: str, parts: Sequence[str | None]) -> tuple[PartLayout, list[str | None]]:
    """With the parts, of which a rounded number is as the whole writes it. Earlier parts choose their place first."""
    text = whole.lower()
    original = whole if len(whole) == len(text) else text
    written = list(parts)
    spans = []
    missing = []
    for place, part in enumerate(parts):
        if part is None:
            continue
        if (span := find(text, part.lower())) is None:
            missing.append(place)
            continue
        start, end = span
        if DECIMAL.fullmatch(part):
            written[place] = text[start:end]
        text = text[:start] + TAKEN * (end - start) + text[end:]
        spans.append((start, end, place))
    spans.sort()
    ends = [0, *(end for _, end, _ in spans)]
    starts = [*(start for start, _, _ in spans), len(text)]
    separators = tuple(re.sub(r"\s+", " ", original[end:start]) for end, start in zip(ends, starts, strict=True))
    return PartLayout(tuple(place for _, _, place in spans), separators, tuple(missing)), written


def find(text: str, part: str) -> Span | None:
    """Where a part first stands. The month `3` may be written `03`, a name as its initial, and a number rounded."""
    if len(part) == 1 and part.isdigit():
        return _exactly(text, f"0{part}") or _exactly(text, part)
    if "." not in text:
        return _exactly(text, part)
    if DECIMAL.fullmatch(part):
        return next((found.span() for found in DECIMAL.finditer(text) if _round_alike(found[0], part)), None)
    return _exactly(text, part) or (_exactly(text, f"{part[0]}.") if part.isalpha() else None)


def _exactly(text: str, part: str) -> Span | None:
    """As whole words, if the text has words."""
    start = text.find(part)
    while start >= 0:
        end = start + len(part)
        is_within_a_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
        if not is_within_a_word or text.replace(TAKEN, "").isalnum():
            return start, end
        start = text.find(part, start + 1)
    return None


def _round_alike(one: str, other: str) -> bool:
    decimals = min(len(number.partition(".")[2]) for number in (one, other))
    return abs(float(one) - float(other)) <= 0.501 / 10**decimals
