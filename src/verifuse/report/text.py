"""Numbers and users' texts as pages show them: shortened, but never so that two different things look alike."""

import re
from collections.abc import Iterable
from os.path import commonprefix

MOST_LETTERS = 400
LEAD_IN = 40  # letters shown before the place where two long texts part
WORD = re.compile(r"(\w+)")
# Spaces that a browser would not show: at either end, doubled, or other than the plain one.
UNSEEN = re.compile("^ +| +$| {2,}|[\t\u00a0\u2000-\u200b\u202f\u2060\u3000\ufeff]")
SIGNS = {" ": "␣", "\t": "⇥"}


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.3g}"


def percent(share: float) -> str:
    """Rounding must not turn a doubt into a certainty."""
    return f"{min(share, 0.99) if share < 1 else 1:.0%}"


def excerpt(text: str, rivals: Iterable[str | None] = (), letters: int = MOST_LETTERS) -> str:
    """The beginning of a long text; or, if a rival begins alike, the part where the two differ."""
    if len(text) <= letters:
        return text
    beginnings = (commonprefix([text, rival]) for rival in rivals if rival and rival != text)  # noqa: RUF071
    shared = max(map(len, beginnings), default=0)
    start = shared - LEAD_IN if shared > letters - LEAD_IN else 0
    return ("…" if start else "") + text[start : start + letters] + ("…" if start + letters < len(text) else "")


def visible_spacing(text: str) -> str:
    return UNSEEN.sub(lambda run: "".join(SIGNS.get(letter, "⍽") for letter in run[0]), text)


def words(text: str, others: Iterable[str | None]) -> list[tuple[str, bool]]:
    """The pieces of a text, each with whether it is a word that none of the other texts has."""
    known = set(WORD.findall(" ".join(filter(None, others)).casefold()))
    if not known:
        return [(text, False)]
    return [(piece, bool(place % 2) and piece.casefold() not in known) for place, piece in enumerate(WORD.split(text))]
