"""Records as words, and how many records have each word and each value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.inference.arrays import Bools, Floats, Ints, search_in_order
from verifuse.inference.partitions import map_in_threads, map_slices
from verifuse.inference.tfidf import Sparse
from verifuse.linkage.fields import Field
from verifuse.linkage.text import Hashes, hash_text, hash_texts, mix, normalize, word_list
from verifuse.values import Meanings

SIGNIFICANT_DIGITS = 5
"""As a word, a number with decimals is rounded to this many digits."""
UNSEEN_RECORDS = 50
"""Frequencies are taken as if there were this many more records, so that in a tiny table not everything is common."""
VALUES_AT_ONCE = 20_000


@dataclass(frozen=True)
class TokenizedColumn:
    """A column's distinct values. The last stands for a blank, so the code -1 finds it."""

    field: Field
    codes: Ints
    """Each record's value."""
    letters: pl.Series
    """Each value's words, without the spaces."""
    lengths: Ints
    hashes: Hashes
    numbers: Floats
    words: Sparse
    """Values by the words of all columns."""

    @property
    def tokens(self) -> Hashes:
        """Each value as a token of this column alone."""
        return mix(self.hashes + hash_text(self.field.name))


@dataclass(frozen=True)
class TokenizedRecords:
    source: Ints
    columns: Sequence[TokenizedColumn]
    vocabulary: pl.Series
    """The distinct words, in the order of their hashes."""
    word_hashes: Hashes
    is_code: Bools
    """Whether a word has a digit or a sign, so that one other character makes it another word."""
    words: Sparse
    """Records by words, whichever column has them."""

    def __len__(self) -> int:
        return len(self.source)

    @cached_property
    def contents(self) -> list[TokenizedColumn]:
        """The columns that make up the whole row."""
        return [column for column in self.columns if column.field.role != "serial"]

    def letters(self, records: Ints) -> pl.Series:
        """These records' whole rows, with a space before and after each cell and none inside."""
        cells = [pl.lit(column.letters[column.codes[records]]) for column in self.contents]
        edge = pl.repeat("", len(records))
        return pl.select(pl.concat_str(edge, *cells, edge, separator=" ")).to_series()


def tokenize(columns: Mapping[str, Meanings], source: Ints, fields: Sequence[Field]) -> TokenizedRecords:
    """A record's tokens depend on that record and the fields alone."""
    values = map_in_threads(lambda n: _DistinctValues(fields[n], columns[fields[n].name]), len(fields), len(source))
    texts = pl.concat([pl.Series([""]), *(each.texts for each in values)], rechunk=True)
    is_text = np.repeat(
        [False, *(field.kind == "text" for field in fields)], [1, *(len(each.texts) for each in values)]
    )
    parts = map_slices(lambda some: _SplitValues(texts[some], is_text[some]), len(texts), VALUES_AT_ONCE)

    word_hashes, word = np.unique(np.concatenate([part.word_hashes for part in parts]), return_inverse=True)
    example = np.empty(len(word_hashes), np.int64)
    example[word] = np.arange(len(word))
    vocabulary = pl.concat((part.words for part in parts), rechunk=True)[example]
    starts = np.append(0, np.concatenate([part.word_counts for part in parts]).cumsum()).astype(np.int32)
    value_words = Sparse((np.ones(len(word), bool), word.astype(np.int32), starts), (len(texts), len(vocabulary)))
    value_words.sum_duplicates()
    letters = pl.concat((part.letters for part in parts), rechunk=True)
    lengths = letters.str.len_chars().to_numpy().astype(np.int32)
    hashes = np.concatenate([part.hashes for part in parts])

    tokenized = []
    row_values = []
    start = 1
    for field, each in zip(fields, values, strict=True):
        own = slice(start, start + len(each.texts))
        words = value_words[own]
        codes = np.where(np.diff(words.indptr)[each.codes] > 0, each.codes, np.int32(-1))
        tokenized.append(TokenizedColumn(field, codes, letters[own], lengths[own], hashes[own], each.numbers, words))
        if field.role != "serial":
            row_values.append(np.where(codes < 0, np.int32(0), codes + np.int32(start)))
        start = own.stop
    row_words = _united(value_words, row_values or [np.zeros(len(source), np.int32)])
    is_code = vocabulary.str.contains(f"[0-9+#]|^(?:{'|'.join(word_list('ordinals'))})$")
    return TokenizedRecords(source, tokenized, vocabulary, word_hashes, is_code.to_numpy(), row_words)


def _united(words: Sparse, columns: Sequence[Ints]) -> Sparse:
    """For each record, the words of its values in all these columns."""

    def unite(records: slice) -> Sparse:
        cells = words[np.column_stack([column[records] for column in columns]).ravel()]
        starts = cells.indptr[:: len(columns)].copy()
        united = Sparse((cells.data, cells.indices, starts), (len(starts) - 1, words.shape[1]))
        united.sum_duplicates()
        return united

    return sparse.vstack(map_slices(unite, len(columns[0]), VALUES_AT_ONCE), format="csr")


class _DistinctValues:
    """The texts that some record has in a column, and then a blank."""

    def __init__(self, field: Field, column: Meanings) -> None:
        texts, codes = column.values["meaning"], column.codes
        if field.placeholders:
            codes = np.where(np.append(texts.is_in(field.placeholders), False)[codes], -1, codes)
        if field.kind == "text":
            texts, codes = column.spellings, np.where(codes < 0, -1, column.spelling)
        used = np.flatnonzero(np.bincount(codes + 1, minlength=len(texts) + 1)[1:])
        place = np.full(len(texts) + 1, -1, np.int32)
        place[used] = np.arange(len(used))
        self.codes = place[codes]
        self.texts = texts[used].append(pl.Series([""]))
        self.numbers = np.full(len(self.texts), np.nan)
        if field.kind != "text":
            self.numbers[:-1] = column.values["number"].to_numpy()[used]


class _SplitValues:
    """Texts are split into words. A number or symbol is one word, and a date is as in a text: `19880123`."""

    def __init__(self, texts: pl.Series, is_text: Bools) -> None:
        padded = pl.first().str.strip_suffix(".0").str.replace_all(r"\x1f([0-9])\b", "\x1f0${1}")
        whole = texts.to_frame().select(padded.str.replace_many({" ": "", "\x1f": ""})).to_series()
        places = np.flatnonzero(is_text)
        spaced = whole.clone().scatter(places, normalize(texts[places]))
        self.letters = spaced.str.replace_all(" ", "", literal=True)
        self.hashes = hash_texts(self.letters)
        if len(decimals := np.flatnonzero(~is_text & whole.str.contains(r"^-?[0-9]+\.[0-9]+$").to_numpy())):
            rounded = whole.gather(decimals).cast(pl.Float64).round_sig_figs(SIGNIFICANT_DIGITS)
            spaced.scatter(decimals, rounded.cast(pl.String).str.strip_suffix(".0"))
        is_filled = spaced != ""
        split = spaced.str.split(" ")
        self.word_counts = (split.list.len() * is_filled).to_numpy()
        self.words = split.filter(is_filled).explode(empty_as_null=False)
        self.word_hashes = hash_texts(self.words)


@dataclass(frozen=True)
class TokenCounts:
    """How many records have each word and each value. Those of several partitions add up."""

    records: int
    tokens: Hashes
    """Ascending."""
    counts: Ints

    @classmethod
    def summed(cls, records: int, tokens: Hashes, counts: Ints) -> Self:
        """From tokens that may repeat."""
        distinct, place = np.unique(tokens, return_inverse=True)
        return cls(records, distinct, np.bincount(place, counts).astype(np.int32))

    def __add__(self, other: Self) -> Self:
        tokens = np.append(self.tokens, other.tokens)
        return self.summed(self.records + other.records, tokens, np.append(self.counts, other.counts))

    def of(self, tokens: Hashes) -> Ints:
        """Each token's count; 1 for one that is new."""
        if not len(self.tokens):
            return np.ones(len(tokens), np.int32)
        place = search_in_order(self.tokens, tokens).clip(max=len(self.tokens) - 1)
        return np.where(self.tokens[place] == tokens, self.counts[place], np.int32(1))

    def surprisal(self, counts: Ints | Floats) -> Floats:
        """Minus the log of the chance that another record, drawn at random, has a token with such a count."""
        return np.log((self.records + UNSEEN_RECORDS) / np.maximum(counts - 1, 1), dtype=np.float32)


def count_tokens(records: TokenizedRecords) -> TokenCounts:
    tokens = [records.word_hashes]
    counts = [np.bincount(records.words.indices, minlength=len(records.word_hashes))]
    for column in records.columns:
        tokens.append(column.tokens[:-1])
        counts.append(np.bincount(column.codes + 1, minlength=len(column.hashes))[1:])
    return TokenCounts.summed(len(records), np.concatenate(tokens), np.concatenate(counts))
