"""Standard vocabularies, in which a value has several names: ISO's lists through pycountry, and everyday codes."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any

import polars as pl

from verifuse.schema.word_lists import word_groups
from verifuse.values.countries import country_codes, name_key

Standard = Mapping[str, str]
"""From a text to the one code of the thing that it names."""


def standards(codes: Collection[str], names: Collection[str]) -> Iterator[Standard]:
    """What each standard makes of the texts of two columns. A list is loaded only when its turn comes."""
    keys = {text: name_key(text) for text in (*codes, *names)}

    def read(known: Mapping[str, str]) -> Standard:
        return {text: known[key] for text, key in keys.items() if key in known}

    yield read({word: group[0] for group in word_groups("codes") for word in group})
    countries = country_codes(pl.Series(list(keys), dtype=pl.String), translated=False)
    yield {text: code for text, code in zip(keys, countries, strict=True) if code}
    # `WA` is in the United States and in Australia, so the names say which country's subdivisions these are.
    named = Counter(country for text in names for country in _subdivision_countries().get(keys[text], ()))
    for country in sorted(named, key=lambda country: (-named[country], country))[:3]:
        yield read(_subdivisions(country))
    yield read(_listed("currencies"))
    yield read(_listed("languages"))


@cache
def _subdivision_countries() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for entry in _entries("subdivisions"):
        found.setdefault(name_key(entry.name), set()).add(entry.country_code)
    return found


def _subdivisions(country: str) -> dict[str, str]:
    entries = [entry for entry in _entries("subdivisions") if entry.country_code == country]
    return {name_key(text): entry.code for entry in entries for text in (entry.name, entry.code, entry.code[3:])}


@cache
def _listed(kind: str) -> dict[str, str]:
    """Of the languages, only those with a two-letter code: the other thousands take up most three-letter words."""
    entries = [entry for entry in _entries(kind) if kind != "languages" or hasattr(entry, "alpha_2")]
    fields = ("name", "alpha_3", "alpha_2")
    return {
        name_key(getattr(entry, field)): entry.alpha_3 for entry in entries for field in fields if hasattr(entry, field)
    }


def _entries(kind: str) -> list[Any]:
    import pycountry

    return list(getattr(pycountry, kind))
