"""Texts as words and as character trigrams, named by hashes that are the same in every run and on every machine."""

from functools import cache
from importlib import resources

import numpy as np
import polars as pl
from numpy.typing import NDArray

from verifuse.inference.arrays import Ints, run_starts
from verifuse.inference.tfidf import Sparse

Hashes = NDArray[np.uint64]

LONGEST_TEXT = 400
"""Only this many characters of a cell are compared."""
TRIGRAM_BITS = 20
"""Trigrams are hashed into this many bits."""
IDEOGRAPH = r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]"
LETTER = rf"[\pL\pM--{IDEOGRAPH}]"
CODE = rf"(?:{LETTER}+-)*{LETTER}*\d(?:{LETTER}|\d|[-/]{LETTER}|[-/.]\d)*"
WORD = rf"(?:~?{CODE}|{LETTER}+)[+#]*|{IDEOGRAPH}"
"""A code with its sign, a run of letters, or one character of a script that is written without spaces."""
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_POWERS = np.cumprod(np.full(4096, _MULTIPLIER))


@cache
def word_list(name: str) -> list[str]:
    """The lines of a file in `data`, without its comments."""
    lines = resources.files(__package__).joinpath("data", f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def normalize(texts: pl.Series) -> pl.Series:
    """Each text's words in lower case, with single spaces. Signs, decimal points and units stay with their numbers.

    >>> normalize(pl.Series(["Café KX-T4410/B, 0,5 m", "Learn (C++)"])).to_list()
    ['cafe kxt4410b 0.5m', 'learn c++']
    """
    texts = texts.str.slice(0, LONGEST_TEXT)
    if (texts.str.len_bytes() > texts.str.len_chars()).any():
        texts = texts.str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "").str.normalize("NFC")
    texts = texts.str.to_lowercase()
    rewrites = {
        "['’]": "",
        r"(^|[ (])-(\d)": "${1}~${2}",
        r"(\d),(\d)": "${1}.${2}",
        r"(^| )(\d)/(\d)": "${1}${2}.${3}",
        rf"(\d) ({'|'.join(word_list('units'))})($|[^\pL\d])": "${1}${2}${3}",
    }
    for pattern, replacement in rewrites.items():
        texts = texts.str.replace_all(pattern, replacement)
    return texts.str.extract_all(WORD).list.join(" ").str.replace_many({"-": "", "/": ""})


def hash_texts(texts: pl.Series) -> Hashes:
    """A polynomial hash of each text's bytes."""
    lengths = texts.str.len_bytes().to_numpy().astype(np.int64) + 1
    if not len(lengths):
        return np.zeros(0, np.uint64)
    letters = np.frombuffer((texts.str.join("\n").item() + "\n").encode(), np.uint8)
    starts = lengths.cumsum() - lengths
    place = np.arange(len(letters)) - starts.repeat(lengths)
    return mix(np.add.reduceat(_POWERS.take(place, mode="wrap") * letters, starts))


def hash_text(text: str) -> Hashes:
    return hash_texts(pl.Series([text]))


def mix(hashes: Hashes) -> Hashes:
    """Spread every bit over the whole hash."""
    hashes = (hashes ^ (hashes >> np.uint64(31))) * _MULTIPLIER
    return hashes ^ (hashes >> np.uint64(29))


def trigrams(texts: pl.Series) -> Sparse:
    """Which trigrams each text has."""
    lengths = texts.str.len_chars().to_numpy().astype(np.int64)
    letters = np.frombuffer((texts.str.join("").item() + "  ").encode("utf-32-le"), np.uint32)
    prime = np.uint32(0x9E3779B1)
    hashes = (((letters[:-2] * prime + letters[1:-1]) * prime + letters[2:]) * prime) >> np.uint32(32 - TRIGRAM_BITS)
    whole = np.ones(len(hashes), bool)
    ends = lengths.cumsum()[lengths > 0]
    whole[ends - 1] = whole[np.maximum(ends - 2, 0)] = False
    rows = np.arange(len(texts)).repeat(np.maximum(lengths - 2, 0))
    return presence(rows, hashes[whole], (len(texts), 1 << TRIGRAM_BITS))


def presence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    """A matrix that is true at these places, which may repeat."""
    places = (rows.astype(np.int64, copy=False) << 32) | columns
    places.sort()
    places = places[run_starts(places)]
    starts = np.searchsorted(places, np.arange(shape[0] + 1) << 32).astype(np.int32)
    return Sparse((np.ones(len(places), bool), places.astype(np.int32), starts), shape)
