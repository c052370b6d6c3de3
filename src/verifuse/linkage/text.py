"""Texts as words and as character trigrams, named by hashes that are the same in every run and on every machine."""

from functools import cache, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from verifuse.inference.arrays import Ints
from verifuse.values import wordlists

Hashes = NDArray[np.uint64]

LONGEST_TEXT = 400
"""Only this many characters of a cell are compared."""
IDEOGRAPH = r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]"
MINUS = "~"
"""Stands for a minus sign while hyphens are dropped."""
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


word_list = partial(wordlists.word_list, package="verifuse.linkage")


def normalize(texts: pl.Series) -> pl.Series:
    """Each text's words in lower case, with single spaces. Signs, points, units and editions stay with their numbers.

    >>> normalize(pl.Series(["Café KX-T4410/B, 0,5 m", "Learn (C++)", "東京1"])).to_list()
    ['cafe kxt4410b 0.5m', 'learn c++', '東 京 1']
    """
    texts = texts.str.head(LONGEST_TEXT).str.to_lowercase()
    is_ascii = texts.str.len_bytes() == texts.str.len_chars()
    others = (is_ascii & texts.str.contains("[^a-z]")).arg_true()
    if len(others):
        texts.scatter(others, _words(texts[others], "[a-z]", ""))
    if not is_ascii.all():
        others = (~is_ascii).arg_true()
        unaccented = texts[others].str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "")
        folded = unaccented.str.normalize("NFC").str.to_lowercase().str.replace_many({"\u2019": "", "\u2212": "-"})
        texts.scatter(others, _words(folded, rf"[\pL\pM--{IDEOGRAPH}]", f"|{IDEOGRAPH}"))
    return texts


def _words(texts: pl.Series, letter: str, or_ideograph: str) -> pl.Series:
    """A word is a code with its signs, a run of letters, or one character of a script written without spaces."""
    digit = r"\d" if or_ideograph else "[0-9]"
    code = rf"(?:{letter}+-)*{letter}*{digit}(?:{letter}|{digit}|[-/]{letter}|[-/.]{digit})*"
    edition = f"({'|'.join(word_list('editions'))})"
    rewritten = pl.first().str.replace_many({"'": "", MINUS: " "})
    rewrites = {
        rf"(^|[ (])-({digit})": f"${{1}}{MINUS}${{2}}",
        rf"({digit}),({digit})": "${1}.${2}",
        rf"(^| )({digit})/({digit})": "${1}${2}.${3}",
        rf"({digit}) ({'|'.join(word_list('units'))})($|[^a-z0-9])": "${1}${2}${3}",
        rf"({digit}) {edition}(?: {edition})?($|[^a-z0-9])": "${1}${2}${3}${4}",
    }
    if texts.str.contains(f"{digit}[ ,/]|-{digit}").any():
        for pattern, replacement in rewrites.items():
            rewritten = rewritten.str.replace_all(pattern, replacement)
    words = rewritten.str.extract_all(rf"(?:{MINUS}?{code}|{letter}+)[+#]*{or_ideograph}")
    return texts.to_frame().select(words.list.join(" ").str.replace_many({"-": "", "/": ""})).to_series()


def hash_texts(texts: pl.Series) -> Hashes:
    """A polynomial hash of each text's bytes."""
    lengths = texts.str.len_bytes().to_numpy().astype(np.int64) + 1
    if not len(lengths):
        return np.zeros(0, np.uint64)
    letters = np.frombuffer((texts.str.join("\n").item() + "\n").encode(), np.uint8)
    starts = lengths.cumsum() - lengths
    place = np.arange(len(letters)) - starts.repeat(lengths)
    powers = np.full(lengths.max(), _MULTIPLIER).cumprod()
    return mix(np.add.reduceat(powers.take(place) * letters, starts))


@cache
def hash_text(text: str) -> np.uint64:
    return np.uint64(hash_texts(pl.Series([text]))[0])


def mix(hashes: Hashes) -> Hashes:
    """Spread every bit over the whole hash."""
    hashes = (hashes ^ (hashes >> np.uint64(31))) * _MULTIPLIER
    return hashes ^ (hashes >> np.uint64(29))


def trigrams(texts: pl.Series) -> tuple[Ints, Hashes]:
    """Every three characters in a row: the number of their text, and their hash."""
    owner = np.arange(len(texts)).repeat(texts.str.len_chars().to_numpy())
    letters = np.frombuffer(texts.str.join("").item().encode("utf-32-le"), np.uint32).astype(np.uint64)
    hashes = letters[:-2] << np.uint64(42) | letters[1:-1] << np.uint64(21) | letters[2:]
    whole = owner[:-2] == owner[2:]
    return owner[:-2][whole], mix(hashes[whole])
