"""Comparing whole rows, so that it does not matter which column holds a word."""

import numpy as np

from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.tfidf import Sparse
from verifuse.linkage.blocking_keys import WordRanking
from verifuse.linkage.tokens import TokenizedRecords
from verifuse.linkage.words import WeightedWords

ROW_MEASURES = (
    "word cosine",
    "word containment",
    "shared words",
    "shared across columns",
    "shared code",
    "code on one side",
    "codes on both sides",
)
"""The cosine is that of TF-IDF. Words and codes count by their rarity, which is 1 for one that only the pair has."""
CODES_SOUGHT = 2
"""This many of a record's rarest codes are sought anywhere in the other record's letters."""
SHORTEST_CODE = 4
CONTACTS = ("email", "contact")
"""Their digits are no codes."""


class RowComparer:
    def __init__(self, records: TokenizedRecords, words: WeightedWords) -> None:
        self._records = records
        self._rarest = words.rarest
        self._rarity = words.surprisal / words.rarest
        self._squares = self._rarity**2
        self._totals = records.words @ self._squares
        written = Sparse(records.words.shape, dtype=bool)
        is_code = records.is_code & (records.vocabulary.str.len_chars().to_numpy() >= SHORTEST_CODE)
        for column in (
            each for each in records.contents if each.field.kind == "text" and each.field.role not in CONTACTS
        ):
            if is_code[column.words.indices].any():
                written += column.words[column.codes]
        self._codes = WordRanking(words.counts, np.flatnonzero(is_code)).rarest(written, CODES_SOUGHT)

    def compare(self, left: Ints, right: Ints, shared_in_columns: Floats) -> Floats:
        """By `ROW_MEASURES`. `shared_in_columns` is the surprisal of the words that both have in the same column."""
        shared = self._records.words[left] * self._records.words[right]
        squares = shared @ self._squares
        rarity = shared @ self._rarity
        found, lacking = self._seek_codes(np.append(left, right), np.append(right, left)).reshape(2, 2, len(left))
        tiny = 1e-30
        measures = (
            squares / np.sqrt(self._totals[left] * self._totals[right] + tiny),
            squares / (np.minimum(self._totals[left], self._totals[right]) + tiny),
            np.log1p(rarity),
            np.log1p((rarity - shared_in_columns / self._rarest).clip(0)),
            found.max(axis=0),
            lacking.max(axis=0),
            lacking.min(axis=0),
        )
        return np.array(measures, np.float32)

    def _seek_codes(self, holder: Ints, other: Ints) -> Floats:
        """The rarity of the holder's rarest code that the other record has, and of its rarest that it lacks."""
        turn, pair = np.nonzero(self._codes[:, holder] >= 0)
        code = self._codes[turn, holder[pair]]
        lacks = (self._codes[:, other[pair]] != code).all(axis=0)
        if lacks.any():
            texts = self._records.letters(other[pair[lacks]])
            lacks[lacks] = ~texts.str.contains(self._records.vocabulary[code[lacks]], literal=True).to_numpy()
        rarities = np.zeros((2, CODES_SOUGHT, len(holder)), np.float32)
        rarities[lacks.astype(np.int8), turn, pair] = self._rarity[code]
        return rarities.max(axis=1)
