"""The keys under which records meet (token blocking; Papadakis and others, 2013)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, combinations

import numpy as np

from verifuse.inference.arrays import Bools, Ints
from verifuse.inference.partitions import map_slices
from verifuse.inference.tfidf import Sparse
from verifuse.linkage.text import Hashes, hash_text, hash_texts, mix, trigrams
from verifuse.linkage.tokens import TokenCounts, TokenizedColumn, TokenizedRecords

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
RECORDS_AT_ONCE = 20_000


@dataclass(frozen=True)
class BlockingKeys:
    """A row for each key of each record."""

    record: Ints
    key: Hashes


def record_mask(records: int) -> np.uint64:
    """The last bits of a key, which give way to the number of one of so many records when keys are sorted."""
    return np.uint64((1 << records.bit_length()) - 1)


def blocking_keys(records: TokenizedRecords, counts: TokenCounts) -> BlockingKeys:
    parts = map_slices(_KeyMaker(records, counts).keys, len(records), RECORDS_AT_ONCE)
    holders, keys = zip(*chain.from_iterable(parts), strict=True)
    return BlockingKeys(np.concatenate(holders), np.concatenate(keys))


class WordRanking:
    """Some eligible words, from the lowest count up."""

    def __init__(self, counts: Ints, eligible: Ints) -> None:
        by_count = eligible[np.argsort(counts[eligible], kind="stable")].astype(np.int32)
        self._words = np.append(by_count, np.int32(-1))
        self._rank = np.full(len(counts), len(by_count), np.int32)
        self._rank[by_count] = np.arange(len(by_count))

    def rarest(self, words: Sparse, wanted: int) -> Ints:
        """Each row's first words: `wanted` rows of words, with -1 for none."""
        rows = np.arange(words.shape[0]).repeat(np.diff(words.indptr))
        entries = rows << 32 | self._rank[words.indices]
        entries.sort()
        ranked = np.append(self._words[entries.astype(np.int32)], np.int32(-1))
        places = words.indptr[:-1] + np.arange(wanted, dtype=np.int32)[:, None]
        return ranked[np.where(places < words.indptr[1:], places, -1)]


class _KeyMaker:
    """What is known of each word and value, from which any slice of the records gets its keys."""

    def __init__(self, records: TokenizedRecords, counts: TokenCounts) -> None:
        self._records = records
        self._is_small = counts.records <= PARAMETERS.trigram_records
        word_counts = counts.of(records.word_hashes)
        self._ranking = WordRanking(word_counts, np.flatnonzero(word_counts > 1))
        self._is_common = np.append(
            word_counts > (np.inf if self._is_small else PARAMETERS.common * counts.records), False
        )
        self._hashes = np.append(records.word_hashes, np.uint64(0))
        self._is_long = records.vocabulary.str.len_chars().to_numpy() >= PARAMETERS.unspaced
        self._ranges = [(column.codes, _range_tokens(column)) for column in records.columns if column.field.quantiles]
        self._wholes = [(column.codes, column.tokens, _is_whole_key(column)) for column in records.columns]

    def keys(self, rows: slice) -> list[Entries]:
        words = self._records.words[rows]
        holder = np.arange(words.shape[0]).repeat(np.diff(words.indptr))
        telling = ~self._is_common[words.indices]
        parts = [(holder[telling], self._hashes[words.indices[telling]])]
        parts += self._word_pairs(words, rows)
        parts += self._whole_values(rows)
        if self._is_small:
            parts.append(trigrams(self._records.letters(np.arange(rows.start, rows.stop))))
        else:
            parts += self._word_ends(words, holder)
        return [((record + rows.start).astype(np.int32), key) for record, key in parts]

    def _word_pairs(self, words: Sparse, rows: slice) -> Iterator[Entries]:
        rarest = self._ranking.rarest(words, PARAMETERS.paired_words)
        has_word = rarest >= 0
        has_word[3:] &= ~self._is_common[rarest[3:]]
        ranked = list(zip(has_word, self._hashes[rarest], strict=True))
        pairs = list(combinations(ranked, 2))
        for codes, tokens in self._ranges:
            pairs += [((codes[rows] >= 0, tokens[codes[rows]]), word) for word in ranked[:2]]
        # A record with one word gets three keys, which cut a huge block at different places.
        lone = (has_word[0] & ~has_word[1], ranked[0][1])
        pairs += [(lone, (lone[0], np.full(words.shape[0], salt, np.uint64))) for salt in (1, 2, 3)]
        for (has_one, one), (has_other, other) in pairs:
            holder = np.flatnonzero(has_one & has_other)
            yield holder, mix(one[holder] + other[holder])

    def _whole_values(self, rows: slice) -> Iterator[Entries]:
        for codes, tokens, is_key in self._wholes:
            holder = np.flatnonzero(is_key[codes[rows]] & (codes[rows] >= 0))
            yield holder, tokens[codes[rows][holder]]

    def _word_ends(self, words: Sparse, holder: Ints) -> Iterator[Entries]:
        entries = np.flatnonzero(self._is_long[words.indices])
        if not len(entries):
            return
        texts = self._records.vocabulary[words.indices[entries]]
        for ends in (texts.str.head(PARAMETERS.unspaced // 2), texts.str.tail(PARAMETERS.unspaced // 2)):
            yield holder[entries], mix(hash_texts(ends))


def _range_tokens(column: TokenizedColumn) -> Hashes:
    ranges = np.nan_to_num(column.field.rank(column.numbers) * PARAMETERS.number_ranges).astype(np.uint64)
    return mix(ranges + hash_text(column.field.name))


def _is_whole_key(column: TokenizedColumn) -> Bools:
    """Values of several words, and serial numbers, which are no words of the row."""
    return (np.diff(column.words.indptr) > 1) | (column.field.role == "serial")
