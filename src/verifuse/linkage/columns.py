"""Comparing the values of one column: texts by their words and letters, numbers by their distance."""

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.tfidf import Sparse
from verifuse.linkage.levels import PARAMETERS, Agreement, Level
from verifuse.linkage.tokens import TokenCounts, TokenizedColumn, TokenizedRecords


class WeightedWords:
    """The vocabulary, with what each word counts for."""

    def __init__(self, records: TokenizedRecords, counts: TokenCounts) -> None:
        self.texts = records.vocabulary
        self.counts = counts.of(records.word_hashes)
        self.surprisal = counts.surprisal(self.counts)
        self.rarest = counts.surprisal(np.ones(1))[0]
        number = np.arange(len(self.counts))
        self.measures = np.column_stack([np.ones(len(number)), records.is_code, self.surprisal**2, number])
        """To be summed over sets of words. The sum of the numbers of a set of one word tells which word it is."""


class ColumnComparer:
    def __init__(self, column: TokenizedColumn, words: WeightedWords, counts: TokenCounts) -> None:
        self._column = column
        self._words = words
        self._counts = counts
        self._value_counts = counts.of(column.tokens)
        self._lengths = column.lengths
        self._value_surprisal = counts.surprisal(self._value_counts)
        self._word_totals = column.words @ words.surprisal
        self._ranks = column.field.rank(column.numbers)

    def compare(self, left: Ints, right: Ints) -> Agreement:
        """The agreement of pairs of records."""
        column = self._column
        one, other = column.codes[left], column.codes[right]
        filled = (one >= 0) & (other >= 0)
        equal = filled & (column.hashes[one] == column.hashes[other])
        level = equal * np.int8(Level.EQUAL)
        similarity = equal.astype(np.float32)
        surprisal = equal * self._value_surprisal[one]
        shared_words = equal * self._word_totals[one]
        unequal = np.flatnonzero(filled & ~equal)
        if len(unequal):
            compare = self._texts if column.field.kind == "text" else self._numbers
            found = compare(one[unequal], other[unequal])
            level[unequal] = found.level
            similarity[unequal] = found.similarity
            surprisal[unequal] = found.surprisal
            shared_words[unequal] = found.shared_words
        return Agreement(level, similarity, surprisal, shared_words)

    def surprisal_of_either(self, left: Ints, right: Ints) -> Floats:
        """That of the commoner of two records' values."""
        return self._value_surprisal[self._column.codes[[left, right]]].min(axis=0)

    def _texts(self, one: Ints, other: Ints) -> Agreement:
        left, right = self._column.words[one], self._column.words[other]
        shared_words = left * right
        totals = np.array([(left @ self._words.measures).T, (right @ self._words.measures).T])
        shared = (shared_words @ self._words.measures).T
        own_words, own_codes, _, own_numbers = (totals - shared).swapaxes(0, 1)
        by_words = shared[2] / np.sqrt(totals[0, 2] * totals[1, 2])
        texts = self._column.letters[one], self._column.letters[other]
        edits = _indels(*texts)
        lengths = self._lengths[one], self._lengths[other]
        by_letters = 1 - 2 * edits / (lengths[0] + lengths[1])
        similarity = np.maximum(by_words, by_letters)

        has_own_code = own_codes.any(axis=0)
        is_cut_short = (edits == np.abs(lengths[0] - lengths[1])) & ~has_own_code
        if is_cut_short.any():
            is_cut_short[is_cut_short] = _one_begins_other(*(each.filter(is_cut_short) for each in texts))
        is_typo = _one_edit_apart(*texts, (edits <= 2) & (np.maximum(*lengths) >= PARAMETERS.shortest_with_typo))

        one_for_one = (own_words == 1).all(axis=0) & (shared[0] > 0)
        is_replaced = one_for_one.copy()
        if one_for_one.any():
            own = [self._words.texts[number[one_for_one].astype(np.int64)] for number in own_numbers]
            is_replaced[one_for_one] = ~_is_same_word(*own, is_typo[one_for_one])
        is_contained = (own_words == 0).any(axis=0)
        grade = np.digitize(similarity, PARAMETERS.text_steps)
        conditions = {
            Level.ONE_CODE_REPLACED: one_for_one & has_own_code,
            Level.ONE_WORD_REPLACED: is_replaced,
            Level.CODE_ADDED: is_contained & has_own_code & (own_codes == own_words).all(axis=0),
            Level.ONE_DIGIT_OFF: is_typo & has_own_code,
            Level.ONE_LETTER_OFF: is_typo,
            Level.CONTAINED: is_contained | is_cut_short,
            Level.ALIKE_BUT_OTHER_CODE: (grade >= 2) & own_codes.all(axis=0),
            Level.VERY_ALIKE: grade == 3,
            Level.ALIKE: grade == 2,
            Level.SLIGHTLY_ALIKE: grade == 1,
        }
        as_misspelling = self._misspelling_surprisal(one, other) * np.where(is_typo, 1, by_letters.clip(0))
        by_rarest_word = row_maxima(shared_words, self._words.surprisal) * np.sqrt(similarity)
        return Agreement.of(
            conditions, similarity, np.maximum(by_rarest_word, as_misspelling), shared_words @ self._words.surprisal
        )

    def _numbers(self, one: Ints, other: Ints) -> Agreement:
        """Also for symbols, which have no distance."""
        column = self._column
        first, second = column.numbers[one], column.numbers[other]
        between = np.nan_to_num(np.abs(self._ranks[one] - self._ranks[other]), nan=1)
        has_decimals = (first != np.floor(first)) | (second != np.floor(second))
        is_rounded = has_decimals & (np.abs(first - second) < PARAMETERS.rounding * np.abs(first))
        may_be_typo = np.maximum(self._lengths[one], self._lengths[other]) >= PARAMETERS.shortest_with_typo
        may_be_typo &= column.field.role != "serial"
        is_typo = _one_edit_apart(column.letters[one], column.letters[other], may_be_typo)
        grade = np.digitize(between, PARAMETERS.number_steps)
        conditions = {
            Level.ROUNDED: is_rounded,
            Level.ONE_DIGIT_OFF: is_typo & ((grade < 3) | (column.field.role == "birth")),
            Level.VERY_ALIKE: grade == 3,
            Level.ALIKE: grade == 2,
            Level.SLIGHTLY_ALIKE: grade == 1,
        }
        as_close = 2 * between * self._counts.records + np.maximum(self._value_counts[one], self._value_counts[other])
        by_distance = self._counts.surprisal(as_close).clip(0)
        surprisal = np.maximum(by_distance, is_typo * self._misspelling_surprisal(one, other) / 2)
        similarity = np.where(is_rounded, 1, surprisal / self._words.rarest)
        return Agreement.of(conditions, similarity, surprisal, is_rounded * self._word_totals[one])

    def _misspelling_surprisal(self, one: Ints, other: Ints) -> Floats:
        commoner = np.maximum(self._value_counts[one], self._value_counts[other])
        return self._counts.surprisal(PARAMETERS.misspellings * commoner).clip(0)


def _indels(one: pl.Series, other: pl.Series) -> Ints:
    """The letters to insert and delete."""
    return process.cpdist(one.to_list(), other.to_list(), scorer=Indel.distance, dtype=np.int32)


def _one_edit_apart(one: pl.Series, other: pl.Series, possible: Bools) -> Bools:
    apart = possible.copy()
    if not possible.any():
        return apart
    texts = one.filter(possible).to_list(), other.filter(possible).to_list()
    apart[possible] = process.cpdist(*texts, scorer=OSA.distance, score_cutoff=1) <= 1
    return apart


def _one_begins_other(one: pl.Series, other: pl.Series) -> Bools:
    return (one.str.starts_with(other) | other.str.starts_with(one)).to_numpy()


def _is_same_word(one: pl.Series, other: pl.Series, is_typo: Bools) -> Bools:
    """Whether one word is a misspelling or an abbreviation of the other."""
    lengths = one.str.len_chars().to_numpy().astype(int), other.str.len_chars().to_numpy().astype(int)
    edits = _indels(one, other)
    is_abbreviation = edits == np.abs(lengths[0] - lengths[1])
    is_alike = 1 - edits / (lengths[0] + lengths[1]) >= PARAMETERS.same_word
    begins_alike = (one.str.head(1) == other.str.head(1)).to_numpy()
    # In bytes, so that a single ideograph is long enough for a slip, and a single Latin letter is not.
    is_long = np.maximum(one.str.len_bytes().to_numpy(), other.str.len_bytes().to_numpy()) >= 3
    return (is_typo & is_long) | (begins_alike & (is_abbreviation | is_alike))


def row_maxima(matrix: Sparse, values: Floats) -> Floats:
    """For each row, the largest value of the columns that it has; 0 if it has none."""
    maxima = np.zeros(matrix.shape[0], values.dtype)
    filled = np.diff(matrix.indptr) > 0
    maxima[filled] = np.maximum.reduceat(values[matrix.indices], matrix.indptr[:-1][filled])
    return maxima
