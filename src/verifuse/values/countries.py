"""Countries by any of their names and codes: ISO 3166 through pycountry, and other languages through Babel."""

import re
import unicodedata
from functools import cache

import polars as pl

from verifuse.values.wordlists import word_list, word_map


def country_codes(texts: pl.Series, *, translated: bool = True) -> pl.Series:
    """The ISO alpha-2 code of each text, or null. Without `translated`, only English counts, which loads sooner."""
    known = _translated() if translated else _english()
    codes = {text: known.get(name_key(text)) for text in texts.drop_nulls().unique()}
    return texts.replace_strict(codes, default=None, return_dtype=pl.String)


def country_as(code: str, style: str) -> str:
    """A country written as its `alpha_2` or `alpha_3` code, or by its English `name`."""
    import pycountry

    country = pycountry.countries.lookup(code)
    return getattr(country, "common_name", country.name) if style == "name" else getattr(country, style)


def name_key(name: str) -> str:
    """A name regardless of case, accents, punctuation, the order of its words and a footnote such as `[a]`."""
    letters = unicodedata.normalize("NFKD", re.sub(r"\[\w\]$", "", name).replace("&", " and ").casefold())
    words = re.findall(r"\w+", re.sub("[.'’\u0300-\u036f]", "", letters))
    return " ".join(sorted("saint" if word == "st" and len(words) > 1 else word for word in words if word != "the"))


@cache
def _english() -> dict[str, str]:
    import pycountry

    fields = ("official_name", "common_name", "name", "alpha_3", "alpha_2")
    names = {getattr(country, field, ""): country.alpha_2 for field in fields for country in pycountry.countries}
    return {name_key(name): code for name, code in (names | word_map("countries")).items() if name}


@cache
def _translated() -> dict[str, str]:
    from babel import Locale

    codes = set(_english().values())
    names: dict[str, str] = {}
    for language in reversed(word_list("languages")):
        names |= {name_key(name): code for code, name in Locale(language).territories.items() if code in codes}
    return names | _english()
