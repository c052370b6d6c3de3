"""The keys under which records meet (token blocking; Papadakis and others, 2013)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from verifuse.inference.arrays import Bools, Ints
from verifuse.inference.tfidf import Sparse
from verifuse.linkage.text import Hashes, hash_text, hash_texts, mix, trigrams
from verifuse.linkage.tokens import TokenCounts, TokenizedRecords

Entries = tuple[Ints, Hashes]
"""Records, each with one key."""


@dataclass(frozen=True)
class KeyParameters:
    """Chosen for the recall of the candidates on the sets of `benchmarks/linking.py`, and for speed."""

    trigram_records: int = 60_000
    """Trigrams are keys up to this many records. Beyond, their blocks are too large to visit."""
    paired_words: int = 5
    """Every two of a record's rarest words are a key, since common words are rare together."""
    common: float = 0.2
    """A word that this share of a large table has is a key only for records that have little else."""
    number_ranges: int = 48
    """A number's range among this many is paired with the two rarest words, so that close numbers meet."""
    unspaced: int = 12
    """The two ends of a word that is this long are keys as well, as it may be a text without spaces."""


PARAMETERS = KeyParameters()


@dataclass(frozen=True)
class BlockingKeys:
    """A row for each key of each record."""

    record: Ints
    key: Hashes


def blocking_keys(records: TokenizedRecords, counts: TokenCounts) -> BlockingKeys:
    is_small = counts.records <= PARAMETERS.trigram_records
    word_counts = counts.of(records.word_hashes)
    is_common = word_counts > (np.inf if is_small else PARAMETERS.common * counts.records)
    holder = np.arange(len(records), dtype=np.int32).repeat(np.diff(records.words.indptr))
    telling = ~is_common[records.words.indices]
    parts = [(holder[telling], records.word_hashes[records.words.indices[telling]])]
    parts += _word_pairs(records, word_counts, is_common)
    parts += _whole_values(records)
    parts += [trigrams(records.letters(np.arange(len(records))))] if is_small else _word_ends(records, holder)
    holders, keys = zip(*parts, strict=True)
    return BlockingKeys(np.concatenate(holders, dtype=np.int32), np.concatenate(keys))


def rarest_words(words: Sparse, counts: Ints, eligible: Ints, wanted: int) -> Ints:
    """Of the `eligible` words, each row's with the lowest counts: `wanted` rows of words, with -1 for none."""
    by_count = eligible[np.argsort(counts[eligible], kind="stable")].astype(np.int32)
    rank = np.full(len(counts), len(by_count), np.int64)
    rank[by_count] = np.arange(len(by_count))
    rows = np.arange(words.shape[0]).repeat(np.diff(words.indptr))
    entries = rows << 32 | rank[words.indices]
    entries.sort()
    ranked = np.append(np.append(by_count, np.int32(-1))[entries.astype(np.int32)], np.int32(-1))
    places = words.indptr[:-1] + np.arange(wanted, dtype=np.int32)[:, None]
    return ranked[np.where(places < words.indptr[1:], places, -1)]


def _word_pairs(records: TokenizedRecords, word_counts: Ints, is_common: Bools) -> Iterator[Entries]:
    rarest = rarest_words(records.words, word_counts, np.flatnonzero(word_counts > 1), PARAMETERS.paired_words)
    has_word = rarest >= 0
    has_word[3:] &= ~np.append(is_common, False)[rarest[3:]]
    words = list(zip(has_word, np.append(records.word_hashes, np.uint64(0))[rarest], strict=True))
    pairs = list(combinations(words, 2))
    for column in records.columns:
        if column.field.quantiles:
            ranges = np.nan_to_num(column.field.rank(column.numbers) * PARAMETERS.number_ranges).astype(np.uint64)
            tokens = mix(ranges + hash_text(column.field.name))[column.codes]
            pairs += [((column.codes >= 0, tokens), word) for word in words[:2]]
    # A record with one word gets three keys, which cut a huge block at different places.
    lone = (has_word[0] & ~has_word[1], words[0][1])
    pairs += [(lone, (lone[0], np.full(len(records), salt, np.uint64))) for salt in (1, 2, 3)]
    for (has_one, one), (has_other, other) in pairs:
        rows = np.flatnonzero(has_one & has_other)
        yield rows, mix(one[rows] + other[rows])


def _whole_values(records: TokenizedRecords) -> Iterator[Entries]:
    """Values of several words, and serial numbers, which are no words of the row."""
    for column in records.columns:
        is_phrase = np.diff(column.words.indptr) > 1
        filled = np.flatnonzero((is_phrase | (column.field.role == "serial"))[column.codes] & (column.codes >= 0))
        yield filled, column.tokens[column.codes[filled]]


def _word_ends(records: TokenizedRecords, holder: Ints) -> Iterator[Entries]:
    is_long = records.vocabulary.str.len_chars().to_numpy() >= PARAMETERS.unspaced
    entries = np.flatnonzero(is_long[records.words.indices])
    if not len(entries):
        return
    words = records.vocabulary[records.words.indices[entries]]
    for ends in (words.str.head(PARAMETERS.unspaced // 2), words.str.tail(PARAMETERS.unspaced // 2)):
        yield holder[entries], mix(hash_texts(ends))
