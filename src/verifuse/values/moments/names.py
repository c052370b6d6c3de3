"""The names of months and weekdays. Babel is loaded only for a word that is not English."""

import unicodedata
from functools import cache
from typing import NamedTuple

from verifuse.values.wordlists import word_list

_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"


class Month(NamedTuple):
    number: int
    language: str
    wide: bool
    """Whether it is written out."""


def month_named(word: str, *, foreign: bool) -> Month | None:
    """Only with `foreign` may the word be in another language than English."""
    key = _key(word)
    return _english_months().get(key) or (_foreign_months().get(key) if foreign else None)


def weekday_named(word: str, *, foreign: bool) -> int | None:
    """From 1 for Monday."""
    key = _key(word)
    return _english_weekdays().get(key) or (_foreign_weekdays().get(key) if foreign else None)


def month_names(language: str, *, wide: bool) -> list[str]:
    if language == "en":
        return [name if wide else name[:3] for name in _MONTHS.split()]
    from babel import Locale

    names = Locale(language).months["format"]["wide" if wide else "abbreviated"]
    return [names[number].rstrip(".") for number in range(1, 13)]


def _key(word: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", word.casefold())))


@cache
def _english_months() -> dict[str, Month]:
    names = enumerate(_MONTHS.lower().split(), 1)
    months = {name[:end]: Month(number, "en", end is None) for number, name in names for end in (None, 3)}
    return months | {"sept": months["sep"]}


@cache
def _english_weekdays() -> dict[str, int]:
    return {name[:end]: number for number, name in enumerate(_WEEKDAYS.split(), 1) for end in (None, 3, 4, 5)}


@cache
def _foreign_months() -> dict[str, Month]:
    from babel import Locale

    return {
        _key(name): Month(number, language, width == "wide")
        for language in reversed(word_list("languages"))
        for context in ("stand-alone", "format")
        for width in ("abbreviated", "wide")
        for number, name in Locale(language).months[context][width].items()
    }


@cache
def _foreign_weekdays() -> dict[str, int]:
    from babel import Locale

    return {
        _key(name): number + 1
        for language in reversed(word_list("languages"))
        for width in ("abbreviated", "wide")
        for number, name in Locale(language).days["format"][width].items()
    }
