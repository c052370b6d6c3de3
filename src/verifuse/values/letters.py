"""Steps on texts that several kinds share."""

import html
from collections.abc import Iterable

import polars as pl

TEXT = pl.col("text")

_UNDECOMPOSED = {"ß": "ss", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
_TYPOGRAPHIC = {"−": "-", "–": "-", "’": "'", "⁄": "/"}


def unescaped(texts: pl.Series) -> pl.Series:
    """Without HTML entities and outer space."""
    escaped = texts.str.contains(r"&#?[0-9A-Za-z]{2,}").arg_true()
    if len(escaped):
        texts = texts.clone().scatter(escaped, [html.unescape(text) for text in texts[escaped]])
    return texts.str.strip_chars()


def unaccented(lower: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Lower-case texts without Latin and Greek accents, and the accented letters of each (null for none)."""
    accents = blank(len(lower))
    rows = (lower.str.len_bytes() != lower.str.len_chars()).arg_true()
    if not len(rows):
        return lower, accents
    decomposed = lower[rows].str.normalize("NFKD")
    bare = decomposed.str.replace_all("([a-zα-ω])[\u0300-\u036f]+", "${1}").str.replace_many(
        _UNDECOMPOSED | _TYPOGRAPHIC
    )
    accented = found(decomposed, f"[a-zα-ω][\u0300-\u036f]+|[{''.join(_UNDECOMPOSED)}]")
    return lower.clone().scatter(rows, bare), accents.scatter(rows, accented)


def found(texts: pl.Series, pattern: str) -> pl.Series:
    """All matches in each text, joined; null for none."""
    rows = texts.str.contains(pattern).arg_true()
    matches = blank(len(texts))
    return matches.scatter(rows, texts[rows].str.extract_all(pattern).list.join(" ")) if len(rows) else matches


def joined_sets(rows: pl.Series, members: pl.Series, size: int) -> pl.Series:
    """For each row below `size`, its distinct members in sorted order; null for none."""
    pairs = pl.DataFrame({"row": rows, "member": members}).drop_nulls().unique().sort("member")
    sets = pairs.group_by("row").agg("member")
    return blank(size).scatter(sets["row"], sets["member"].list.join("|")) if sets.height else blank(size)


def blank(size: int) -> pl.Series:
    return pl.Series(dtype=pl.String).clear(size)


def any_of(words: Iterable[str]) -> str:
    """A pattern for these words, which tries the longer ones first."""
    escaped = (pl.escape_regex(word) for word in sorted(words, key=len, reverse=True))
    return f"(?:{'|'.join(escaped)})"
