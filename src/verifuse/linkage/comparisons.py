"""The comparison vector of a pair of records: how each column agrees, and how the whole rows do."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.partitions import map_in_threads
from verifuse.inference.tfidf import Sparse
from verifuse.linkage.blocking import rarest_words
from verifuse.linkage.levels import ColumnComparer, Level
from verifuse.linkage.tokens import TokenCounts, TokenizedRecords

ROW_MEASURES = (
    "trigram cosine",
    "trigram containment",
    "word cosine",
    "word containment",
    "shared words",
    "shared code",
    "code on one side",
    "codes on both sides",
)
CODES_SOUGHT = 2
"""This many of a record's rarest codes are sought anywhere in the other record's text."""
SHORTEST_CODE = 4
PAIRS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Comparisons:
    """Arrays whose last axis is the pairs."""

    left: Ints
    right: Ints
    sources: Ints
    """The sources of the two ends."""
    row: Floats
    """By `ROW_MEASURES`."""
    level: Ints
    """By field, as are the next two."""
    similarity: Floats
    surprisal: Floats

    def __len__(self) -> int:
        return len(self.left)

    def take(self, pairs: Ints | Bools | slice) -> Self:
        return type(self)(*(getattr(self, each.name)[..., pairs] for each in fields(self)))

    @classmethod
    def concat(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts], axis=-1) for each in fields(cls)))


def compare(records: TokenizedRecords, counts: TokenCounts, left: Ints, right: Ints) -> Comparisons:
    """A pair's comparison depends on its two records and the counts alone."""
    word_counts = counts.of(records.word_hashes)
    word_surprisal = counts.surprisal(word_counts)
    rows = _RowComparer(records, counts, word_counts)
    columns = [ColumnComparer(column, counts, word_surprisal, records.is_code) for column in records.columns]
    starts = range(0, max(len(left), 1), PAIRS_AT_ONCE)

    def part(number: int) -> Comparisons:
        chunk = slice(starts[number], starts[number] + PAIRS_AT_ONCE)
        one, other = left[chunk], right[chunk]
        agreements = [column.compare(one, other) for column in columns]
        level = np.array([each.level for each in agreements], np.int8)
        similarity = np.array([each.similarity for each in agreements], np.float32)
        surprisal = np.array([each.surprisal for each in agreements], np.float32)
        for field, pairs, value_surprisal in _swaps(records, counts, one, other, level):
            level[field, pairs] = Level.SWAPPED
            similarity[field, pairs] = 1
            surprisal[field, pairs] = value_surprisal
        sources = np.array([records.source[one], records.source[other]], np.int32)
        return Comparisons(one, other, sources, rows.compare(one, other), level, similarity, surprisal)

    return Comparisons.concat(map_in_threads(part, len(starts), len(left)))


def _swaps(
    records: TokenizedRecords, counts: TokenCounts, left: Ints, right: Ints, level: Ints
) -> list[tuple[int, Ints, Floats]]:
    """For each field, the pairs in which it has changed places with another, and the surprisal of its values."""
    swaps = []
    unlike = (level != Level.BLANK) & (level < Level.ONE_DIGIT_OFF)
    for first, one in enumerate(records.columns):
        for second, other in enumerate(records.columns[:first]):
            if one.field.kind != other.field.kind:
                continue
            pairs = np.flatnonzero(unlike[first] & unlike[second])
            pairs = pairs[one.hashes[one.codes[left[pairs]]] == other.hashes[other.codes[right[pairs]]]]
            pairs = pairs[one.hashes[one.codes[right[pairs]]] == other.hashes[other.codes[left[pairs]]]]
            for field, column in ((first, one), (second, other)) if len(pairs) else ():
                commoner = (
                    counts.of(column.tokens[column.codes[[left[pairs], right[pairs]]]].ravel()).reshape(2, -1).max(0)
                )
                swaps.append((field, pairs, counts.surprisal(commoner)))
    return swaps


class _RowComparer:
    """Compares whole rows, so that it does not matter which column holds a word."""

    def __init__(self, records: TokenizedRecords, counts: TokenCounts, word_counts: Ints) -> None:
        self._records = records
        self._rarest = float(counts.surprisal(np.ones(1))[0])
        self._word_rarity = counts.surprisal(word_counts) / self._rarest
        self._word_weights = self._word_rarity**2
        self._trigram_weights = np.zeros(len(counts.trigrams), np.float32)
        seen = records.trigrams.indices
        seen = seen if len(seen) < len(counts.trigrams) else np.arange(len(counts.trigrams))
        self._trigram_weights[seen] = counts.surprisal(counts.trigrams[seen]) ** 2
        self._trigram_totals = records.trigrams @ self._trigram_weights
        self._word_totals = records.words @ self._word_weights

        in_text = np.zeros(len(word_counts), bool)
        for column in records.columns:
            in_text[column.words.indices] |= column.field.kind == "text"
        is_code = records.is_code & (records.vocabulary.str.len_chars().to_numpy() >= SHORTEST_CODE)
        self._code_rarity = self._word_rarity * is_code
        none = Sparse(records.words.shape, dtype=bool)
        written = sum((each.words[each.codes] for each in records.columns if each.field.kind == "text"), none)
        codes = np.flatnonzero(is_code)
        self._codes = np.append(codes, -1)[rarest_words(written[:, codes], word_counts[codes], CODES_SOUGHT)]
        self._code_rarity = self._word_rarity * is_code

    def compare(self, left: Ints, right: Ints) -> Floats:
        records = self._records
        shared_trigrams = (records.trigrams[left] * records.trigrams[right]) @ self._trigram_weights
        shared_words = records.words[left] * records.words[right]
        found_left, lacking_left = self._seek_codes(left, right)
        found_right, lacking_right = self._seek_codes(right, left)
        measures = (
            *_cosine_and_containment(shared_trigrams, self._trigram_totals[left], self._trigram_totals[right]),
            *_cosine_and_containment(
                shared_words @ self._word_weights, self._word_totals[left], self._word_totals[right]
            ),
            np.log1p(shared_words @ self._word_rarity),
            np.maximum(found_left, found_right),
            np.maximum(lacking_left, lacking_right),
            np.minimum(lacking_left, lacking_right),
        )
        return np.array(measures, np.float32)

    def _seek_codes(self, holder: Ints, other: Ints) -> tuple[Floats, Floats]:
        """The rarity of the holder's rarest code that the other record's text has, and of its rarest that it lacks."""
        rarities = np.zeros((2, len(holder)), np.float32)
        for codes in self._codes[::-1, holder]:
            pairs = np.flatnonzero(codes >= 0)
            texts = self._records.letters.gather(other[pairs])
            lacks = ~texts.str.contains(self._records.vocabulary.gather(codes[pairs]), literal=True).to_numpy()
            rarities[lacks.astype(int), pairs] = self._word_rarity[codes[pairs]]
        return rarities[0], rarities[1]


def _cosine_and_containment(shared: Floats, one: Floats, other: Floats) -> tuple[Floats, Floats]:
    """The shared weight as a share of both records' weight, and of the lighter one's."""
    tiny = 1e-9
    return shared / np.sqrt(one * other + tiny), shared / (np.minimum(one, other) + tiny)
