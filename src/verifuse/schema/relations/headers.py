"""Whether two headers say that their columns are different things."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache

from verifuse.schema.word_lists import word_groups, word_set
from verifuse.schema.words import HeaderTokenizer, stem
from verifuse.tables.names import split


class Contrast(IntEnum):
    EQUAL = 0
    SYNONYMOUS = 1
    """`zip` and `post code`."""
    UNRELATED = 2
    """`sector` and `business segment`: the headers say nothing either way."""
    QUALIFIED = 3
    """`order date` and `payment date`, `price` and `net price`, `2023` and `2024`."""
    OPPOSITE = 4
    """`start` and `end`, `debit` and `credit`."""


class HeaderComparer:
    def __init__(self, headers: Sequence[str]) -> None:
        self.words = cache(HeaderTokenizer(headers).words)
        self.contrast = cache(self._contrast)

    def _contrast(self, one: str, other: str) -> Contrast:
        if "".join(split(one)) == "".join(split(other)):
            return Contrast.EQUAL
        if are_opposite(one, other):
            return Contrast.OPPOSITE
        if _is_placeholder(one) or _is_placeholder(other):
            return Contrast.UNRELATED
        if set(self.words(one)) == set(self.words(other)):
            return Contrast.SYNONYMOUS
        left, right = ({_heads().get(word, word) for word in self.words(header)} for header in (one, other))
        own = left - right, right - left
        if all(own):
            both_numbered = all(any(map(str.isdigit, words)) for words in own)
            is_qualified = bool(left & right) or both_numbered
        else:
            added = set(split(one)) ^ set(split(other))
            is_qualified = any(own) and bool(added & word_set("qualifiers"))
        return Contrast.QUALIFIED if is_qualified else Contrast.UNRELATED


def are_opposite(one: str, other: str) -> bool:
    left = _sides(one)
    right = _sides(other)
    return any(line in right and not sides & right[line] for line, sides in left.items())


@cache
def _sides(header: str) -> dict[int, set[int]]:
    """For each line of opposites that the header has words of, which of them."""
    found: dict[int, set[int]] = {}
    for word in split(header):
        for line, side in _opposites().get(stem(word), ()):
            found.setdefault(line, set()).add(side)
    return found


@cache
def _heads() -> dict[str, str]:
    return {word: words[0] for words in word_groups("heads") for word in words}


@cache
def _opposites() -> dict[str, list[tuple[int, int]]]:
    places: dict[str, list[tuple[int, int]]] = {}
    for line, sides in enumerate(word_groups("opposites")):
        for side, words in enumerate(sides):
            for word in words.split("/"):
                places.setdefault(stem(word), []).append((line, side))
    return places


def _is_placeholder(header: str) -> bool:
    words = split(header)
    return len(words) == 2 and words[0] in word_set("placeholders") and words[1].isdigit()
