"""Free text, less the differences that carry no meaning; and text that counts letter by letter."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from verifuse.values.kinds.base import Kind, TextSample, Variation
from verifuse.values.letters import TEXT, unaccented, unescaped
from verifuse.values.wordlists import word_map

_ONE_WORD = "^[A-Za-z][a-z]*$"
_WORD = r"(?:(?:^| )[-.][0-9]+|[0-9]+(?:[.,:/][0-9]+)+|[^\p{P}\s]|[#%@*])+"
"""Signs stay where they tell values apart: 1.5, -3, C++, A*."""
_ADDRESS = r"[^ ]@[^ ]|://|^[^ ]+[^ .]\.[a-z]{2,}(?:/[^ ]*)?$"
"""An email, a URL, a host or a file name, in which every sign counts."""
_CODE = r"^[^ @]*(?:[0-9]|[a-z][A-Z]|://.+/.)[^ @]*$"
_CAPITALIZED = r"^[A-Z][a-z]+(?:[A-Z][a-z]{2,})?[^A-Za-z]*$"


@dataclass(frozen=True)
class TextKind(Kind):
    """The case of words, punctuation between them and common abbreviations never count."""

    name = "text"
    free_text = True
    variations = (Variation("accents"), Variation("spacing"), Variation("case"))

    @classmethod
    def fits(cls, sample: TextSample) -> bool:
        return True

    def parse(self, texts: pl.Series, *, european: bool = False) -> pl.DataFrame:
        if texts.str.contains(_ONE_WORD).all():
            return texts.str.to_lowercase().to_frame("core")
        texts = unescaped(texts)
        lower, accents = unaccented(texts.str.to_lowercase())
        spaced = _words(lower)
        # The case of `aB3x` may be all that tells it from another id. That of `Kirin935` is a word's.
        is_code = TEXT.str.contains(_CODE) & ~TEXT.str.contains(_CAPITALIZED) & TEXT.str.contains("[A-Za-z]")
        words = pl.col("words")
        return pl.DataFrame({"text": texts, "words": spaced, "accents": accents}).select(
            core=words.str.replace_all(" ", "", literal=True),
            accents="accents",
            spacing=pl.when(words.str.contains(" ", literal=True)).then(words),
            case=pl.when(is_code).then(pl.when(is_code).then(TEXT).str.replace_all("[^A-Za-z]+", "")),
        )


@dataclass(frozen=True)
class ExactKind(Kind):
    """Only when the user asks for it. Nothing is a missing marker."""

    name = "exact"
    free_text = True

    def parse(self, texts: pl.Series, *, european: bool = False) -> pl.DataFrame:
        return texts.str.strip_chars().to_frame("core")


def _words(lower: pl.Series) -> pl.Series:
    """Words with one space between them. Beside a digit, a space counts only before another digit."""
    lower = _amended(lower, "[^a-z0-9 ]|  ", _unpunctuated, unless=_ADDRESS)
    lower = _abbreviated(lower)
    return _amended(lower, "[0-9] | [0-9]", _closed_up)


def _amended(texts: pl.Series, pattern: str, step: Callable[[pl.Series], pl.Series], unless: str = "") -> pl.Series:
    """Take a costly step only for the texts that need it."""
    rows = texts.str.contains(pattern).arg_true()
    if unless:
        rows = rows.filter(~texts[rows].str.contains(unless))
    return texts.clone().scatter(rows, step(texts[rows])) if len(rows) else texts


def _unpunctuated(texts: pl.Series) -> pl.Series:
    """A text of nothing but signs stays as it is."""
    signed = (
        TEXT.str.replace_all(r"([a-z0-9])-([ ,;/)]|$)", "${1}−${2}")  # B-, HER2-
        .str.replace_all(r"([0-9])'([^a-z]|$)", "${1}°ft${2}")
        .str.replace_all(r"(?-u:\b)([a-z])\.", "${1}")  # U.S.A.
        .str.replace_many({"&": " and ", "'": ""})
    )
    spaced = signed.str.extract_all(_WORD).list.join(" ").str.replace_all("  ", " ", literal=True).str.strip_chars()
    both = texts.to_frame("text").with_columns(spaced=spaced)
    return both.select(pl.when(spaced="").then(TEXT).otherwise("spaced")).to_series()


def _abbreviated(texts: pl.Series) -> pl.Series:
    """A word that stands alone is never abbreviated."""
    short = word_map("abbreviations")
    rows = (texts.str.contains_any(list(short)) & texts.str.contains(" ", literal=True)).arg_true()
    if not len(rows):
        return texts
    padded = " " + texts[rows].str.replace_all(" ", "  ", literal=True) + " "
    shortened = padded.str.replace_many({f" {word} ": f" {abbreviation} " for word, abbreviation in short.items()})
    return texts.clone().scatter(rows, shortened.str.replace_all("  ", " ", literal=True).str.strip_chars())


def _closed_up(texts: pl.Series) -> pl.Series:
    """`Kirin 935` is `Kirin935`, but `1 23` is not `12 3`."""
    digits = "0123456789"
    apart = _amended(texts, "[0-9] [0-9]", lambda some: some.str.replace_all(r"([0-9]) (?-u:\b)", "${1}_"))
    apart = _amended(apart, "_[^0-9]", lambda some: some.str.replace_all("_([^0-9])", "${1}"))
    after = apart.str.replace_many({f"{digit} ": digit for digit in digits})
    return after.str.replace_many({f" {digit}": digit for digit in digits})
