"""A few stored records and some new ones under one vocabulary, so that they can be compared."""

import numpy as np
import polars as pl

from verifuse.inference.arrays import Ints, concatenated_ranges
from verifuse.inference.tfidf import Sparse
from verifuse.linkage.tokens import TokenizedColumn, TokenizedRecords

Rows = tuple[Ints, Ints]
"""Rows of a sparse matrix: the size of each, and the columns of all."""


def subset(records: TokenizedRecords, rows: Ints, new: TokenizedRecords) -> TokenizedRecords:
    """These rows of the records, and then the new ones. The cost does not depend on the number of all records."""
    values = [_rows(column.words, column.codes[rows] % len(column.hashes)) for column in records.columns]
    used = np.unique(np.concatenate([words for _, words in values]))
    hashes = np.append(records.word_hashes[used], new.word_hashes)
    word_hashes, first, word = np.unique(hashes, return_index=True, return_inverse=True)

    def words(stored: Rows, added: Sparse) -> Sparse:
        columns = np.append(word[np.searchsorted(used, stored[1])], word[len(used) + added.indices])
        return _matrix(np.append(stored[0], np.diff(added.indptr)), columns, len(word_hashes))

    def column(stored: TokenizedColumn, stored_words: Rows, added: TokenizedColumn) -> TokenizedColumn:
        """Each stored row gets a value of its own. The blank stays last."""
        codes = stored.codes[rows]
        own = np.where(codes < 0, -1, np.arange(len(rows)))
        return TokenizedColumn(
            field=stored.field,
            codes=np.append(own, np.where(added.codes < 0, -1, added.codes + len(rows))),
            letters=_followed_by(stored.letters, codes % len(stored.hashes), added.letters),
            lengths=np.append(stored.lengths[codes], added.lengths),
            hashes=np.append(stored.hashes[codes], added.hashes),
            numbers=np.append(stored.numbers[codes], added.numbers),
            words=words(stored_words, added.words),
        )

    return TokenizedRecords(
        source=np.append(records.source[rows], new.source),
        columns=list(map(column, records.columns, values, new.columns)),
        vocabulary=_followed_by(records.vocabulary, used, new.vocabulary)[first],
        word_hashes=word_hashes,
        is_code=np.append(records.is_code[used], new.is_code)[first],
        words=words(_rows(records.words, rows), new.words),
    )


def _rows(matrix: Sparse, rows: Ints) -> Rows:
    sizes = matrix.indptr[rows + 1] - matrix.indptr[rows]
    return sizes, matrix.indices[concatenated_ranges(matrix.indptr[rows], sizes)]


def _matrix(sizes: Ints, columns: Ints, width: int) -> Sparse:
    return Sparse((np.ones(len(columns), bool), columns, np.append(0, sizes.cumsum())), (len(sizes), width))


def _followed_by(texts: pl.Series, rows: Ints, added: pl.Series) -> pl.Series:
    return texts[rows].append(added)
