"""Missing markers and stand-ins: which texts may be ones, and what a column's claims show about them.

A stand-in says nothing about its key, so other sources confirm it no more often than chance would have it:
the share of a value's fellow claims that equal it is about its share of the column.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Ints
from verifuse.inference.partitions import Sums
from verifuse.values.letters import any_of
from verifuse.values.parameters import PARAMETERS
from verifuse.values.wordlists import word_list

_RIVAL_BUCKETS = 16
_OPEN = r"^[ \t\r\n\u00a0(\[]*"
_CLOSE = r"[ \t\r\n\u00a0)\].]*$"
_NAMES = ("Null", "Nan", "Na", "Nil")
"""No program writes a marker so, and people have these names."""


class Standing(IntEnum):
    """What a text is taken for, from a value to none."""

    VALUE = 0
    STAND_IN = 1
    """Loses to a value, and stays where there is none."""
    MARKER = 2
    """A stand-in that is missing if the column shows it to be, or holds no free text."""
    MISSING = 3


def is_missing(texts: pl.Series) -> pl.Series:
    """Whether each text is a blank or a common missing marker, whatever its column."""
    return texts.str.contains(f"{_missing()}|{_markers()}").fill_null(True) & ~texts.is_in(_NAMES).fill_null(False)


def standings(texts: pl.Series) -> Ints:
    """Each text's `Standing`, by its words alone."""
    standing = np.zeros(len(texts), dtype=np.int8)
    rows = texts.str.contains(f"{_missing()}|{_markers()}|{_stand_ins()}").to_numpy().nonzero()[0]
    if len(rows):
        some = texts.gather(rows)
        tests = [some.is_in(_NAMES), some.str.contains(_missing()), some.str.contains(_markers())]
        choices = [Standing.VALUE, Standing.MISSING, Standing.MARKER]
        standing[rows] = np.select([test.to_numpy() for test in tests], choices, Standing.STAND_IN)
    return standing


def marker_classes(texts: pl.Series) -> pl.Series:
    """Markers that begin with the same two words are judged together."""
    return texts.str.to_lowercase().str.extract(r"[a-z.]+(?: [a-z]+)?", 0)


@cache
def _missing() -> str:
    words = word_list("missing")
    exact = any_of([word for word in words if word != word.lower()] + ["null"])
    any_case = any_of(word for word in words if word == word.lower())
    return f"{_OPEN}(?:|[-–—_?]+|{exact}|(?i-u:{any_case})){_CLOSE}"


@cache
def _markers() -> str:
    phrases = (re.sub(r" (?:\\\.){3}$", r"(?:[ ,(].*)?", pl.escape_regex(word)) for word in word_list("markers"))
    return f"{_OPEN}(?i:{'|'.join(phrases)}){_CLOSE}"


@cache
def _stand_ins() -> str:
    return f"{_OPEN}(?i:{'|'.join(word_list('stand_ins'))}){_CLOSE}"


@dataclass(frozen=True)
class Confirmation(Sums):
    """How the other claims on the same keys treat one class of suspects."""

    claims: int
    confirming: int
    """The pairs of a claim of the class and another claim on its key that is of the class too."""
    pairs: int
    contradicted: int
    """The keys on which it meets a value."""
    rivals: Ints
    """Those values, counted in a few buckets by their hashes."""

    @property
    def rate(self) -> float:
        return self.confirming / max(self.pairs, 1)


@dataclass(frozen=True)
class SuspectEvidence:
    """That of several partitions adds up."""

    claims: int = 0
    classes: Mapping[str, Confirmation] = field(default_factory=dict)

    @classmethod
    def of(cls, names: list[str], member: Ints, is_value: Bools, hashes: Ints, keys: Ints) -> Self:
        """For each claim: its class among `names` or -1, whether it is a value, its meaning's hash, and its key."""
        size = int(keys.max(initial=0)) + 1
        values = np.bincount(keys[is_value], minlength=size)
        classes = {}
        for number, name in enumerate(names):
            inside = member == number
            own = np.bincount(keys[inside], minlength=size)
            others = values - np.bincount(keys[inside & is_value], minlength=size)
            is_rival = is_value & ~inside & (own[keys] > 0)
            confirming = int(own @ (own - 1))
            classes[name] = Confirmation(
                claims=int(inside.sum()),
                confirming=confirming,
                pairs=confirming + int(own @ others),
                contradicted=int(np.count_nonzero(own * others)),
                rivals=np.bincount((hashes[is_rival] % _RIVAL_BUCKETS).astype(int), minlength=_RIVAL_BUCKETS),
            )
        return cls(len(keys), classes)

    def __add__(self, other: Self) -> Self:
        both = {name: own + other.classes[name] for name, own in self.classes.items() if name in other.classes}
        return type(self)(self.claims + other.claims, {**self.classes, **other.classes, **both})

    def is_marker(self, name: str) -> bool:
        """Whether a marker word is one here: other sources mostly know better."""
        seen = self.classes[name]
        return seen.contradicted >= PARAMETERS.support and seen.rate < PARAMETERS.confirmed

    def is_unconfirmed(self, name: str) -> bool:
        """Whether a class that has the look of stand-ins behaves so."""
        seen = self.classes[name]
        return seen.contradicted > 1 and seen.rate < PARAMETERS.confirmed

    def is_default(self, name: str) -> bool:
        """Whether a frequent value is a stand-in. If its rivals are mostly one value, it is another word for that."""
        seen = self.classes[name]
        by_chance = min(seen.claims / self.claims + PARAMETERS.above_chance, PARAMETERS.confirmed)
        varied = 2 * seen.rivals.max() < seen.rivals.sum()
        return bool(seen.contradicted >= PARAMETERS.contradictions and seen.rate < by_chance and varied)
