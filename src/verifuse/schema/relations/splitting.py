"""Regular expressions that cut a whole into its parts, and how often they cut it rightly.

Each part takes the shape that its own column has: a number, one word, or free text without the separators' signs.
"""

import re
from collections.abc import Sequence

import polars as pl

from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.composites import Composite, Example
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.transforms import cut
from verifuse.schema.word_lists import word_set

NUMBER = r"^[-+]?\d\S*$"
ANY_TEXT = ".+?"


def learned_patterns(composite: Composite) -> list[str]:
    """With all parts; with the phrases that the parts' columns have; and without the parts that may be blank."""
    parts = composite.parts
    separators = composite.separators
    plain = [_shape(part, separators) for part in parts]
    phrased = ["|".join([*_phrases(part, shape), shape]) for part, shape in zip(parts, plain, strict=True)]
    required = [False] * len(parts)
    blank = [part.cells.has_nulls() for part in parts]
    patterns = [_pattern(plain, separators, required), _pattern(phrased, separators, required)]
    return list(dict.fromkeys([*patterns, _pattern(phrased, separators, blank)]))


def split_accuracy(composite: Composite, patterns: Sequence[str]) -> float:
    """The lower of two shares: of the texts that fit, and of the linked rows that get their parts back.

    It is 0 for a date, which is better whole, and for parts that nothing separates.
    """
    if len(composite.examples) < 2 or not all(composite.separators[1:-1]) or is_date(composite.parts):
        return 0.0
    sample = composite.whole.sample
    texts = pl.Series([*sample, *(example.whole for example in composite.examples)])
    pieces = cut(texts, patterns).rows()
    fitting = sum(count for count, found in zip(sample.values(), pieces, strict=False) if any(found))
    right = sum(map(_is_right, composite.examples, pieces[len(sample) :]))
    return min(fitting / sum(sample.values()), right / len(composite.examples))


def lenient_pattern(parts: Sequence[SourceColumn | None], separators: Sequence[str]) -> str:
    """For a template that the user gives. A part with no column to learn from is any text; so is the longest."""
    free = longest(parts)
    shapes = [_shape(part, separators) if part and place != free else ANY_TEXT for place, part in enumerate(parts)]
    return _pattern(shapes, separators, [False] * len(parts))


def longest(parts: Sequence[SourceColumn | None]) -> int:
    """The place of the part that most often has several words; of equals, the last."""
    shares = [part.share(r"\s") if part else 1.0 for part in parts]
    return max(range(len(parts)), key=lambda place: (round(shares[place], 1), place))


def is_date(parts: Sequence[SourceColumn]) -> bool:
    """Whether these are a year, and a month or a day."""
    has_year = any(part.share(r"^[12]\d{3}$") >= PARAMETERS.most for part in parts)
    return has_year and all(part.share(r"^(?:\d\d?|\d{4})$") >= PARAMETERS.most for part in parts)


def _is_right(example: Example, found: Sequence[str | None]) -> bool:
    """A few rows have their parts swapped, which is their source's mistake. The cuts are right even so."""
    return sorted(part.lower() for part in example.parts if part) == sorted(part.lower() for part in found if part)


def _shape(part: SourceColumn, separators: Sequence[str]) -> str:
    signs = "".join(sorted({_escaped(sign) for sign in "".join(separators) if not sign.isspace()}))
    letter = rf"[^\s,;{signs}]"
    if part.share(NUMBER) >= PARAMETERS.most:
        return rf"[-+]?\d{letter}*"
    if part.share(r"^\S+$") < PARAMETERS.most and (signs or part.share(r"\s") > 0.5):
        return rf"[^{signs}]+?" if signs else ANY_TEXT
    particles = "|".join(sorted(word_set("particles")))
    return rf"(?:(?:{particles}) )*{letter}+"


def _phrases(part: SourceColumn, shape: str) -> list[str]:
    """The commonest values that do not have their column's shape, the longest first."""
    texts = part.cells.str.strip_chars().alias("text")
    counts = texts.filter(~texts.str.contains(f"(?i)^(?:{shape})$")).value_counts()
    commonest = counts.sort("count", "text", descending=[True, False])["text"].head(PARAMETERS.known_phrases)
    short = (text for text in commonest if 0 < len(text) <= PARAMETERS.longest_phrase)
    return [_escaped(text) for text in sorted(short, key=lambda text: (-len(text), text))]


def _pattern(shapes: Sequence[str], separators: Sequence[str], optional: Sequence[bool]) -> str:
    """An optional part goes missing with one separator: the one before it if that is a space, else the one after."""
    opening, *between, closing = (_separator(text) for text in separators)
    before = ["", *between]
    after = [""] * len(shapes)
    for place in range(len(shapes) - 1):
        follows_a_space = bool(before[place]) and separators[place].isspace()
        if optional[place] and not follows_a_space:
            after[place] = before[place + 1]
            before[place + 1] = ""
    pieces = []
    for place, shape in enumerate(shapes):
        if after[place]:
            pieces.append(f"{before[place]}(?:({shape}){after[place]})?")
        elif optional[place] and before[place]:
            pieces.append(f"(?:{before[place]}({shape}))?")
        else:
            pieces.append(f"{before[place]}({shape})")
    return f"(?i)^{opening}{''.join(pieces)}{closing}$"


def _separator(text: str) -> str:
    if not text:
        return ""
    return r"\s+" if text.isspace() else r"\s*" + r"\s*".join(map(_escaped, text.split())) + r"\s*"


def _escaped(text: str) -> str:
    """For Polars' regular expressions."""
    return re.sub(r"[\\.+*?()|\[\]{}^$#&~-]", r"\\\g<0>", text)
