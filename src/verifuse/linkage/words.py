"""The words that two values share, and those that each has for itself."""

import numpy as np

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.tfidf import Sparse
from verifuse.linkage.tokens import TokenCounts, TokenizedRecords


class WeightedWords:
    """The vocabulary, with what each word counts for."""

    def __init__(self, records: TokenizedRecords, counts: TokenCounts) -> None:
        self.texts = records.vocabulary
        self.hashes = records.word_hashes
        self.counts = counts.of(records.word_hashes)
        self.surprisal = counts.surprisal(self.counts)
        self.rarest = counts.surprisal(np.ones(1))[0]
        number = np.arange(len(self.counts))
        self.measures = np.column_stack([np.ones(len(number)), records.is_code, self.surprisal**2, number])
        """To be summed over sets of words. The sum of the numbers of a set of one word tells which word it is."""


class WordOverlap:
    """Of pairs of values, given as the rows of two matrices. What is `own` has a row for each side."""

    def __init__(self, left: Sparse, right: Sparse, words: WeightedWords) -> None:
        self._both = left * right
        self._surprisal = words.surprisal
        left_sums, right_sums, shared_sums = ((each @ words.measures).T for each in (left, right, self._both))
        own_sums = np.stack([left_sums - shared_sums, right_sums - shared_sums], axis=1)
        self.own, self.own_codes, own_squares, self._own_numbers = own_sums
        self.shared, _, shared_squares, _ = shared_sums
        self.cosine = shared_squares / np.sqrt((own_squares + shared_squares).prod(axis=0))

    def only_own(self, pairs: Bools) -> Ints:
        """For pairs in which each side has just one word of its own, those words."""
        return np.rint(self._own_numbers[:, pairs]).astype(np.int64)

    def total_shared(self) -> Floats:
        """The sum of the surprisals of the shared words."""
        return np.asarray(self._both @ self._surprisal)

    def rarest_shared(self) -> Floats:
        """The largest of them, or 0."""
        largest = np.zeros(len(self.shared), np.float32)
        starts = self._both.indptr[:-1][self.shared > 0]
        largest[self.shared > 0] = np.maximum.reduceat(self._surprisal[self._both.indices], starts)
        return largest
