"""A regular expression that cuts a whole into its parts, and whether it is sure enough to use.

Each part takes the shape that its own column has: a number, one word, or free text without the separators' signs.
"""

import re
from collections.abc import Sequence

import polars as pl

from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.composites import Composite
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.transforms import Split, write_template
from verifuse.schema.word_lists import word_set

NUMBER = r"^\d\S*$"
KNOWN_PHRASES = 200
"""The commonest values of several words, such as `Mary Ann`, that a part of one word may also be."""


def sure_pattern(composite: Composite) -> str | None:
    """None unless it fits nearly all texts and gives back the linked rows' parts. A date is never split."""
    parts, separators = composite.parts, composite.separators
    if composite.examples.height < 2 or not all(separators[1:-1]) or is_date(parts):
        return None
    wholes, *wanted = composite.examples
    pattern = _pattern([_shape(part, separators) for part in parts], separators, [each.has_nulls() for each in wanted])
    names = [each.name for each in wanted]
    split = Split("text", write_template(names, separators), pattern, names[-1])
    found = split.apply(wholes.to_frame("text"))
    is_right = [found[each.name].str.to_lowercase().eq_missing(each.str.to_lowercase()) for each in wanted]
    right_share = pl.select(pl.all_horizontal(is_right).mean()).item()
    return pattern if min(right_share, composite.whole.share(pattern)) >= PARAMETERS.sure_split else None


def lenient_pattern(parts: Sequence[SourceColumn | None], separators: Sequence[str]) -> str:
    """For a template that the user gives. A part with no column to learn from is any text; so is the longest."""
    free = longest(parts)
    shapes = [_shape(part, separators) if part and place != free else ".+?" for place, part in enumerate(parts)]
    return _pattern(shapes, separators, [False] * len(parts))


def longest(parts: Sequence[SourceColumn | None]) -> int:
    """The place of the part that most often has several words; of equals, the last."""
    shares = [part.share(r"\s") if part else 1.0 for part in parts]
    return max(range(len(parts)), key=lambda place: (shares[place], place))


def is_date(parts: Sequence[SourceColumn]) -> bool:
    """Whether these are a year, and a month or a day."""
    has_year = any(part.share(r"^[12]\d{3}$") >= PARAMETERS.most for part in parts)
    return has_year and all(part.share(r"^(?:\d\d?|\d{4})$") >= PARAMETERS.most for part in parts)


def _shape(part: SourceColumn, separators: Sequence[str]) -> str:
    signs = "".join(sorted({_escaped(sign) for sign in "".join(separators) if not sign.isspace()}))
    word = rf"[^\s,;{signs}]+"
    if part.share(NUMBER) >= PARAMETERS.most:
        return rf"\d[^\s,;{signs}]*"
    if part.share(r"^\S+$") < PARAMETERS.most and (signs or part.share(r"\s") > 0.5):
        return rf"[^{signs}]+?" if signs else ".+?"
    texts = part.cells.str.strip_chars().alias("text")
    phrases = texts.filter(texts.str.contains(r"\s")).value_counts().sort("count", "text", descending=[True, False])
    known = sorted(phrases["text"].head(KNOWN_PHRASES), key=lambda phrase: (-len(phrase), phrase))
    particles = "|".join(sorted(word_set("particles")))
    return "|".join([*map(_escaped, known), rf"(?:(?:{particles}) )*{word}"])


def _pattern(shapes: Sequence[str], separators: Sequence[str], optional: Sequence[bool]) -> str:
    """An optional part goes missing with one separator: the one before it if that is a space, else the one after."""
    opening, *between, closing = (_separator(text) for text in separators)
    before = ["", *between]
    after = [""] * len(shapes)
    for place in range(len(shapes) - 1):
        follows_a_space = bool(before[place]) and separators[place].isspace()
        if optional[place] and not follows_a_space:
            after[place], before[place + 1] = before[place + 1], ""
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
