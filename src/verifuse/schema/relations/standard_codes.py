"""Standard vocabularies, in which a value has several forms: ISO's lists through pycountry, and everyday codes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import polars as pl

from verifuse.schema.word_lists import word_groups
from verifuse.values.countries import country_as, country_codes, name_key

Forms = tuple[str, ...]
"""The ways to write one entry, its name first. Within a standard, each place is one style: `Germany, DEU, DE`."""
Standard = Mapping[str, Forms]
"""The entry that each of some texts names. Texts that name none are left out."""

TRIED_COUNTRIES = 3


def everyday_codes(texts: Collection[str]) -> Iterator[Standard]:
    lists = defaultdict[str, list[Forms]](list)
    for name, *forms in word_groups("codes"):
        lists[name].append(tuple(forms))
    for entries in lists.values():
        known = {form: forms for forms in entries for form in forms}
        yield {text: known[text.casefold()] for text in texts if text.casefold() in known}


def countries(texts: Collection[str], *, translated: bool) -> Standard:
    codes = country_codes(pl.Series(list(texts), dtype=pl.String), translated=translated)
    return {text: _country(code) for text, code in zip(texts, codes, strict=True) if code}


def iso_lists(texts: Collection[str]) -> Iterator[Standard]:
    """Subdivisions, currencies and languages. A list is loaded only when its turn comes."""
    keys = {text: name_key(text) for text in texts}

    def read(entries: Iterable[Forms]) -> Standard:
        known = {name_key(form): forms for forms in entries for form in forms}
        return {text: known[key] for text, key in keys.items() if key in known}

    # `WA` is in the United States and in Australia, so the names say which country's subdivisions these are.
    named = Counter(country for key in set(keys.values()) for country in _countries_by_subdivision().get(key, ()))
    for country in sorted(named, key=lambda country: (-named[country], country))[:TRIED_COUNTRIES]:
        subdivisions = (entry for entry in _entries("subdivisions") if entry.country_code == country)
        yield read((entry.name, entry.code, entry.code.partition("-")[2]) for entry in subdivisions)
    yield read((entry.name, entry.alpha_3) for entry in _entries("currencies"))
    # The thousands of languages without a two-letter code would take up most three-letter words.
    languages = (entry for entry in _entries("languages") if hasattr(entry, "alpha_2"))
    yield read((entry.name, entry.alpha_3, entry.alpha_2) for entry in languages)


@cache
def _country(code: str) -> Forms:
    return country_as(code, "name"), country_as(code, "alpha_3"), code


@cache
def _countries_by_subdivision() -> Mapping[str, set[str]]:
    found = defaultdict[str, set[str]](set)
    for entry in _entries("subdivisions"):
        found[name_key(entry.name)].add(entry.country_code)
    return dict(found)


@cache
def _entries(kind: str) -> Sequence[Any]:
    import pycountry

    return list(getattr(pycountry, kind))
