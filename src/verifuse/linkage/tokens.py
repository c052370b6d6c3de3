"""Records as tokens, and how many records have each token."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.partitions import map_in_threads
from verifuse.inference.tfidf import Sparse
from verifuse.linkage.fields import Field
from verifuse.linkage.text import TRIGRAM_BITS, Hashes, hash_text, hash_texts, mix, normalize, presence, trigrams
from verifuse.values import Meanings

SIGNIFICANT_DIGITS = 5
"""As a word, a number with decimals is rounded to this many digits."""
UNSEEN_RECORDS = 50
"""Frequencies are taken as if there were this many more records, so that in a tiny table not everything is common."""


@dataclass(frozen=True)
class TokenizedColumn:
    """A column's distinct values. The last stands for a blank, so the code -1 finds it."""

    field: Field
    codes: Ints
    """Each record's value."""
    letters: pl.Series
    """Each value's words, without the spaces."""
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
    letters: pl.Series
    """Each record's whole row as one text."""
    trigrams: Sparse

    def __len__(self) -> int:
        return len(self.source)


def tokenize(columns: Mapping[str, Meanings], source: Ints, fields: Sequence[Field]) -> TokenizedRecords:
    """A record's tokens depend on that record and the fields alone."""
    values = map_in_threads(lambda n: _DistinctValues(fields[n], columns[fields[n].name]), len(fields), len(source))
    hashes = np.concatenate([each.word_hashes for each in values])
    word_hashes, first, word = np.unique(hashes, return_index=True, return_inverse=True)
    vocabulary = pl.concat(each.words for each in values).gather(first)
    by_column = np.split(word, np.cumsum([len(each.words) for each in values])[:-1])
    tokenized = [each.column(words, len(vocabulary)) for each, words in zip(values, by_column, strict=True)]

    row = [(each, column) for each, column in zip(values, tokenized, strict=True) if column.field.role != "serial"]
    words = sum((column.words[column.codes] for _, column in row), Sparse((len(source), len(vocabulary)), dtype=bool))
    cells = [each.row_letters.gather(each.codes) for each, _ in row]
    start = pl.repeat(" ", len(source), eager=True)
    letters = pl.select(pl.concat_str(start, *(cell.alias(str(n)) for n, cell in enumerate(cells)))).to_series()
    is_code = vocabulary.str.contains(r"[\d+#]").to_numpy()
    return TokenizedRecords(source, tokenized, vocabulary, word_hashes, is_code, words, letters, trigrams(letters))


class _DistinctValues:
    def __init__(self, field: Field, column: Meanings) -> None:
        self.field = field
        if field.kind == "text":
            texts, codes = column.spellings, np.where(column.codes < 0, -1, column.spelling)
        else:
            texts, codes = column.values["meaning"], column.codes
        used = np.flatnonzero(np.bincount(codes + 1, minlength=len(texts) + 1)[1:])
        texts = texts.gather(used).extend_constant("", 1)
        self.numbers = np.full(len(texts), np.nan)
        if field.kind == "text":
            spaced = normalize(texts)
            self.letters = spaced.str.replace_all(" ", "", literal=True)
        else:
            self.numbers[:-1] = column.values["number"].to_numpy()[used]
            self.letters = texts.str.strip_suffix(".0")
            spaced = _as_words(self.letters, self.numbers)
        self.row_letters = (spaced.str.replace_all(" ", "", literal=True) + " ").str.strip_prefix(" ")

        place = np.full(int(codes.max(initial=0)) + 2, -1, np.int32)
        place[used] = np.where((self.letters != "").to_numpy()[:-1], np.arange(len(used)), -1)
        self.codes = place[codes]
        words = spaced.str.split(" ").to_frame("word").with_row_index("value").explode("word")
        words = words.filter(pl.col("word") != "")
        self.words = words["word"]
        self.word_values = words["value"].to_numpy()
        self.word_hashes = hash_texts(self.words)
        self.hashes = hash_texts(self.letters)

    def column(self, words: Ints, vocabulary_size: int) -> TokenizedColumn:
        matrix = presence(self.word_values, words, (len(self.letters), vocabulary_size))
        return TokenizedColumn(self.field, self.codes, self.letters, self.hashes, self.numbers, matrix)


def _as_words(meanings: pl.Series, numbers: Floats) -> pl.Series:
    has_decimals = meanings.str.contains(r"^-?\d+\.\d+$")
    if not has_decimals.any():
        return meanings
    rounded = pl.Series(numbers).round_sig_figs(SIGNIFICANT_DIGITS).cast(pl.String).str.strip_suffix(".0")
    return rounded.zip_with(has_decimals, meanings)


@dataclass(frozen=True)
class TokenCounts:
    """How many records have each word, value and trigram. Those of several partitions add up."""

    records: int
    tokens: Hashes
    """Of words and values, ascending."""
    counts: Ints
    trigrams: Ints
    """A count for every trigram hash."""

    @classmethod
    def summed(cls, records: int, tokens: Hashes, counts: Ints, trigrams: Ints) -> Self:
        """From tokens that may repeat."""
        distinct, place = np.unique(tokens, return_inverse=True)
        return cls(records, distinct, np.bincount(place, counts).astype(np.int32), trigrams)

    def __add__(self, other: Self) -> Self:
        tokens = np.append(self.tokens, other.tokens)
        counts = np.append(self.counts, other.counts)
        return self.summed(self.records + other.records, tokens, counts, self.trigrams + other.trigrams)

    def of(self, tokens: Hashes) -> Ints:
        """Each token's count; 1 for one that is new."""
        if not len(self.tokens):
            return np.ones(len(tokens), np.int32)
        place = np.searchsorted(self.tokens, tokens).clip(max=len(self.tokens) - 1)
        return np.where(self.tokens[place] == tokens, self.counts[place], 1)

    def surprisal(self, counts: Ints | Floats) -> Floats:
        """Minus the log of the chance that another record, drawn at random, has a token with such a count."""
        return np.log((self.records + UNSEEN_RECORDS) / np.maximum(counts - 1, 1), dtype=np.float32)

    def to_frame(self) -> pl.DataFrame:
        """`kind`, `token` and `count`, with one row of the kind `records`."""
        trigrams = np.flatnonzero(self.trigrams)
        parts = {
            "records": ([0], [self.records]),
            "token": (self.tokens, self.counts),
            "trigram": (trigrams, self.trigrams[trigrams]),
        }
        schema = pl.Schema({"token": pl.UInt64, "count": pl.Int64})
        kinds = pl.Enum(list(parts))
        return pl.concat(
            pl.DataFrame(part, schema, orient="col").with_columns(kind=pl.lit(kind, kinds))
            for kind, part in parts.items()
        )

    @classmethod
    def from_frame(cls, frame: pl.DataFrame) -> Self:
        tokens = frame.filter(kind="token")
        seen = frame.filter(kind="trigram")
        trigrams = np.zeros(1 << TRIGRAM_BITS, np.int32)
        trigrams[seen["token"].to_numpy()] = seen["count"].to_numpy()
        records = frame.filter(kind="records")["count"].item()
        return cls(records, tokens["token"].to_numpy(), tokens["count"].to_numpy().astype(np.int32), trigrams)


def count_tokens(records: TokenizedRecords) -> TokenCounts:
    tokens = [records.word_hashes]
    counts = [np.bincount(records.words.indices, minlength=len(records.word_hashes))]
    for column in records.columns:
        tokens.append(column.tokens[:-1])
        counts.append(np.bincount(column.codes + 1, minlength=len(column.hashes))[1:])
    by_trigram = np.bincount(records.trigrams.indices, minlength=1 << TRIGRAM_BITS).astype(np.int32)
    return TokenCounts.summed(len(records), np.concatenate(tokens), np.concatenate(counts), by_trigram)
