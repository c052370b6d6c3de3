"""Comparing the values of one column: texts by their words and letters, numbers by their distance."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel, Postfix, Prefix

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.linkage.levels import PARAMETERS, Agreement, Level
from verifuse.linkage.nicknames import are_name_and_nickname
from verifuse.linkage.tokens import TokenCounts, TokenizedColumn
from verifuse.linkage.words import WeightedWords, WordOverlap

FEMININE_ENDINGS = "a\u0430"
"""In Latin and Cyrillic letters."""
TextPairs = NDArray[np.object_]
"""Two rows of texts."""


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
        one = column.codes[left]
        other = column.codes[right]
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
        words = WordOverlap(self._column.words[one], self._column.words[other], self._words)
        texts = _gathered(self._column.letters, one, other)
        edits = _indels(texts)
        lengths = self._lengths[one], self._lengths[other]
        by_letters = 1 - 2 * edits / (lengths[0] + lengths[1])
        similarity = np.maximum(words.cosine, by_letters)

        has_own_code = words.own_codes.any(axis=0)
        is_cut_short = (edits == np.abs(lengths[0] - lengths[1])) & ~has_own_code
        is_cut_short[is_cut_short] = _common_start(texts[:, is_cut_short]) == np.minimum(*lengths)[is_cut_short]
        is_typo = _one_edit_apart(texts, (edits <= 2) & (np.maximum(*lengths) >= PARAMETERS.shortest_with_typo))

        one_for_one = (words.own == 1).all(axis=0) & (words.shared > 0)
        own = _gathered(self._words.texts, *words.only_own(one_for_one))
        is_replaced = one_for_one.copy()
        is_replaced[one_for_one] = ~_is_same_word(own, is_typo[one_for_one])
        is_nickname = np.zeros(len(one), bool)
        if self._column.field.role == "name":
            one_word = (words.own == 1).all(axis=0)
            is_nickname[one_word] = are_name_and_nickname(*self._words.hashes[words.only_own(one_word)])
            similarity[is_nickname] = np.maximum(similarity[is_nickname], PARAMETERS.nickname)
            one_letter = one_word & is_typo
            is_replaced[one_letter] |= _is_other_gender(_gathered(self._words.texts, *words.only_own(one_letter)))
        is_contained = (words.own == 0).any(axis=0)
        grade = np.digitize(similarity, PARAMETERS.text_steps)
        conditions = {
            Level.ONE_CODE_REPLACED: one_for_one & has_own_code,
            Level.ONE_WORD_REPLACED: is_replaced & ~is_nickname,
            Level.CODE_ADDED: is_contained & has_own_code & (words.own_codes == words.own).all(axis=0),
            Level.ONE_DIGIT_OFF: is_typo & has_own_code,
            Level.ONE_LETTER_OFF: is_typo,
            Level.CONTAINED: is_contained | is_cut_short | is_nickname,
            Level.ALIKE_BUT_OTHER_CODE: (grade >= 2) & words.own_codes.all(axis=0),
            Level.VERY_ALIKE: grade == 3,
            Level.ALIKE: grade == 2,
            Level.SLIGHTLY_ALIKE: grade == 1,
        }
        as_misspelling = self._misspelling_surprisal(one, other) * np.where(is_typo, 1, by_letters.clip(0))
        by_rarest_word = words.rarest_shared() * np.sqrt(similarity)
        return Agreement.of(conditions, similarity, np.maximum(by_rarest_word, as_misspelling), words.total_shared())

    def _numbers(self, one: Ints, other: Ints) -> Agreement:
        """Also for symbols, which have no distance."""
        column = self._column
        first, second = column.numbers[one], column.numbers[other]
        between = np.nan_to_num(np.abs(self._ranks[one] - self._ranks[other]), nan=1)
        has_decimals = (first != np.floor(first)) | (second != np.floor(second))
        is_rounded = has_decimals & (np.abs(first - second) < PARAMETERS.rounding * np.abs(first))
        may_be_typo = np.maximum(self._lengths[one], self._lengths[other]) >= PARAMETERS.shortest_with_typo
        may_be_typo &= column.field.role != "serial"
        texts = _gathered(column.letters, one, other)
        is_typo = _one_edit_apart(texts, may_be_typo)
        if column.field.role in ("birth", "date"):
            within_a_year = _common_start(texts) >= 4
            is_typo[within_a_year] |= _has_day_and_month_swapped(texts[:, within_a_year])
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


def _indels(texts: TextPairs) -> Ints:
    """The letters to insert and delete."""
    return process.cpdist(*texts, scorer=Indel.distance, dtype=np.int32)


def _common_start(texts: TextPairs) -> Ints:
    return process.cpdist(*texts, scorer=Prefix.similarity, dtype=np.int32)


def _one_edit_apart(texts: TextPairs, possible: Bools) -> Bools:
    apart = possible.copy()
    apart[possible] = process.cpdist(*texts[:, possible], scorer=OSA.distance, score_cutoff=1) <= 1
    return apart


def _is_same_word(words: TextPairs, is_typo: Bools) -> Bools:
    """Whether one word is a misspelling or an abbreviation of the other."""
    lengths = np.fromiter(map(len, words.ravel()), np.int32).reshape(words.shape)
    edits = _indels(words)
    is_abbreviation = edits == np.abs(lengths[0] - lengths[1])
    is_alike = 1 - edits / lengths.sum(axis=0) >= PARAMETERS.same_word
    # In bytes, so that a single ideograph is long enough for a slip, and a single Latin letter is not.
    is_slip = is_typo.copy()
    is_short = is_typo & (lengths.max(axis=0) < 3)
    is_slip[is_short] = [max(len(one.encode()), len(other.encode())) >= 3 for one, other in words[:, is_short].T]
    return is_slip | ((_common_start(words) > 0) & (is_abbreviation | is_alike))


def _is_other_gender(words: TextPairs) -> Bools:
    """Whether a final `a` is all that differs, as between Mario and Maria or Ivanov and Ivanova. That is no slip."""

    def is_feminine(word: str, other: str) -> bool:
        return word[-1] in FEMININE_ENDINGS and other in (word[:-1], word[:-1] + "o")

    is_other = np.zeros(words.shape[1], bool)
    suspects = np.flatnonzero(process.cpdist(*words, scorer=Postfix.similarity) <= 1)
    is_other[suspects] = [is_feminine(a, b) or is_feminine(b, a) for a, b in words[:, suspects].T.tolist()]
    return is_other


def _has_day_and_month_swapped(dates: TextPairs) -> Bools:
    one, other = dates.astype("U8", order="C").view("U2").reshape(2, -1, 4)
    return (one[:, 2] == other[:, 3]) & (one[:, 3] == other[:, 2])


def _gathered(texts: pl.Series, one: Ints, other: Ints) -> TextPairs:
    return texts[np.append(one, other)].to_numpy().reshape(2, -1)
