"""Currencies, through Babel. Amounts are never converted between them."""

from functools import cache

from verifuse.values.wordlists import word_map


def currency_code(text: str) -> str | None:
    """The ISO 4217 code that a sign or code such as `€`, `US$` or `CHF` stands for; None if there is none.

    A bare `$` is the US dollar and `¥` the yen. Since `cup` and `all` are words, only a major currency's code
    may be in lower case.
    """
    text = text.strip()
    if text.lower() in word_map("units"):
        return None
    return text if text in _codes() else _signs().get(text.lower())


@cache
def _codes() -> frozenset[str]:
    """The currencies that are legal tender somewhere."""
    from babel.core import get_global

    uses = (use for territory in get_global("territory_currencies").values() for use in territory)
    return frozenset(code for code, _start, end, tender in uses if tender and end is None)


@cache
def _signs() -> dict[str, str]:
    from babel import Locale

    symbols = Locale("en").currency_symbols
    major = {code: sign for code, sign in symbols.items() if code in _codes() and sign != code}
    signs = {sign.lower(): code for code, sign in major.items()}
    return {code.lower(): code for code in major} | signs | word_map("currencies")
