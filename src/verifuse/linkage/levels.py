"""How two values of one column agree: a comparison level, and how surprising that is between strangers."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.tfidf import Sparse
from verifuse.linkage.tokens import TokenCounts, TokenizedColumn


class Level(IntEnum):
    BLANK = 0
    DIFFERENT = 1
    SLIGHTLY_ALIKE = 2
    ALIKE_BUT_OTHER_NUMBER = 3
    ALIKE = 4
    VERY_ALIKE_BUT_OTHER_NUMBER = 5
    VERY_ALIKE = 6
    ONE_DIGIT_OFF = 7
    ONE_LETTER_OFF = 8
    CONTAINED = 9
    SWAPPED = 10
    ROUNDED = 11
    EQUAL = 12

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


TEXT_STEPS = (0.15, 0.4, 0.7)
"""The similarities from which texts are slightly alike, alike and very alike."""
NUMBER_STEPS = (0.1, 0.02, 0.002)
"""The same for numbers, as the share of the column's values that lie between the two."""
ROUNDING = 1e-4
"""Numbers with decimals that differ by less than this share are roundings of one number."""
SHORTEST_WITH_TYPO = 4
NEIGHBOURS = 3
"""A value's misspellings are taken to be this many times as frequent among strangers as the value."""


@dataclass(frozen=True)
class Agreement:
    """Of one column, for each pair."""

    level: Ints
    similarity: Floats
    """From 0 to 1."""
    surprisal: Floats
    """Minus the log of the chance that a stranger would agree so well."""


def row_maxima(matrix: Sparse, values: Floats) -> Floats:
    """For each row, the largest value of the columns that it has; 0 if it has none."""
    maxima = np.zeros(matrix.shape[0], values.dtype)
    filled = np.diff(matrix.indptr) > 0
    maxima[filled] = np.maximum.reduceat(values[matrix.indices], matrix.indptr[:-1][filled])
    return maxima


class ColumnComparer:
    def __init__(self, column: TokenizedColumn, counts: TokenCounts, word_surprisal: Floats, is_code: Bools) -> None:
        self._column = column
        self._counts = counts
        self._value_counts = counts.of(column.tokens)
        self._letters = column.letters.to_numpy()
        self._lengths = column.letters.str.len_chars().to_numpy().astype(np.int32)
        self._ranks = column.field.rank(column.numbers)
        self._word_surprisal = word_surprisal
        self._word_measures = np.column_stack([np.ones_like(word_surprisal), is_code, word_surprisal**2])
        self._totals = column.words @ self._word_measures

    def compare(self, left: Ints, right: Ints) -> Agreement:
        """The agreement of pairs of records. Each distinct pair of unequal values is compared once."""
        column = self._column
        one, other = column.codes[left], column.codes[right]
        filled = (one >= 0) & (other >= 0)
        equal = filled & (column.hashes[one] == column.hashes[other])
        level = equal * np.int8(Level.EQUAL)
        similarity = equal.astype(np.float32)
        surprisal = equal * self._counts.surprisal(self._value_counts[one])
        unequal = np.flatnonzero(filled & ~equal)
        if len(unequal):
            distinct, place = np.unique(one[unequal].astype(np.int64) << 32 | other[unequal], return_inverse=True)
            compare = self._texts if column.field.kind == "text" else self._numbers
            found = compare(distinct >> 32, distinct.astype(np.int32))
            level[unequal] = found.level[place]
            similarity[unequal] = found.similarity[place]
            surprisal[unequal] = found.surprisal[place]
        return Agreement(level, similarity, surprisal)

    def _texts(self, one: Ints, other: Ints) -> Agreement:
        shared_words = self._column.words[one] * self._column.words[other]
        shared = shared_words @ self._word_measures
        own_words, own_codes, _ = (np.minimum(self._totals[one], self._totals[other]) - shared).T
        by_words = shared[:, 2] / np.sqrt(self._totals[one, 2] * self._totals[other, 2])

        edits = process.cpdist(self._letters[one], self._letters[other], scorer=Indel.distance, dtype=np.int32)
        shorter = np.minimum(self._lengths[one], self._lengths[other])
        both = self._lengths[one] + self._lengths[other]
        by_letters = 1 - 2 * edits / both
        similarity = np.maximum(by_words, by_letters)

        has_own_code = np.maximum(self._totals[one, 1], self._totals[other, 1]) > shared[:, 1]
        shortened = (edits == both - 2 * shorter) & ~has_own_code
        shortened[shortened] = self._one_begins_other(one[shortened], other[shortened])
        typo = self._one_edit_apart(one, other, edits <= 2)
        other_number = own_codes > 0
        grade = np.digitize(similarity, TEXT_STEPS)
        conditions = {
            Level.ONE_DIGIT_OFF: typo & has_own_code,
            Level.ONE_LETTER_OFF: typo,
            Level.CONTAINED: (own_words == 0) | shortened,
            Level.VERY_ALIKE_BUT_OTHER_NUMBER: (grade == 3) & other_number,
            Level.VERY_ALIKE: grade == 3,
            Level.ALIKE_BUT_OTHER_NUMBER: (grade == 2) & other_number,
            Level.ALIKE: grade == 2,
            Level.SLIGHTLY_ALIKE: grade == 1,
        }
        level = np.select(list(conditions.values()), list(conditions), Level.DIFFERENT)

        as_misspelling = self._misspelling_surprisal(one, other) * np.where(typo, 1, by_letters.clip(0))
        surprisal = np.maximum(row_maxima(shared_words, self._word_surprisal) * np.sqrt(similarity), as_misspelling)
        return Agreement(level, similarity, surprisal * (level != Level.DIFFERENT))

    def _numbers(self, one: Ints, other: Ints) -> Agreement:
        """Also for symbols, which have no distance."""
        first, second = self._column.numbers[one], self._column.numbers[other]
        between = np.nan_to_num(np.abs(self._ranks[one] - self._ranks[other]), nan=1)
        rounded = (np.abs(first - second) < ROUNDING * np.abs(first)) & ((first % 1 != 0) | (second % 1 != 0))
        typo = self._one_edit_apart(one, other, np.full(len(one), self._column.field.role != "serial"))
        grade = np.digitize(between, NUMBER_STEPS)
        conditions = {
            Level.ROUNDED: rounded,
            Level.VERY_ALIKE: grade == 3,
            Level.ONE_DIGIT_OFF: typo,
            Level.ALIKE: grade == 2,
            Level.SLIGHTLY_ALIKE: grade == 1,
        }
        level = np.select(list(conditions.values()), list(conditions), Level.DIFFERENT)

        as_close = 2 * between * self._counts.records + np.maximum(self._value_counts[one], self._value_counts[other])
        by_distance = self._counts.surprisal(as_close).clip(0)
        surprisal = np.maximum(by_distance, typo * self._misspelling_surprisal(one, other) / 2)
        similarity = np.where(rounded, 1, surprisal / self._counts.surprisal(np.ones(1)))
        return Agreement(level, similarity, surprisal * (level != Level.DIFFERENT))

    def _one_edit_apart(self, one: Ints, other: Ints, possible: Bools) -> Bools:
        lengths = self._lengths[one], self._lengths[other]
        apart = possible & (np.maximum(*lengths) >= SHORTEST_WITH_TYPO) & (np.abs(lengths[0] - lengths[1]) <= 1)
        texts = self._letters[one[apart]], self._letters[other[apart]]
        apart[apart] = process.cpdist(*texts, scorer=OSA.distance, score_cutoff=1) <= 1
        return apart

    def _one_begins_other(self, one: Ints, other: Ints) -> Bools:
        first, second = self._column.letters.gather(one), self._column.letters.gather(other)
        return (first.str.starts_with(second) | second.str.starts_with(first)).to_numpy()

    def _misspelling_surprisal(self, one: Ints, other: Ints) -> Floats:
        commoner = np.maximum(self._value_counts[one], self._value_counts[other])
        return self._counts.surprisal(NEIGHBOURS * commoner).clip(0)
