"""How far all columns of two tables agree in rows that are lined up.

Two cells agree by the cosine of their tokens. With p the mean over the lined-up rows, and q the mean when one table's
rows are shifted by one, the agreement beyond chance is `(p - q) / (1 - q)`, as in Cohen's kappa. It is shrunk by
`n / (n + 2)` for the n rows in which both cells are filled.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from verifuse.inference.arrays import Floats
from verifuse.inference.tfidf import Sparse, normalized, plain, term_counts
from verifuse.schema.similarity.parameters import PARAMETERS


class RowOverlap(NamedTuple):
    """Matrices of the one table's columns by the other's, from 0 to 1."""

    kappa: Floats
    observed: Floats
    """How well a disagreement would have shown. It is 0 for columns that agree whatever the rows."""


def row_overlap(one: pl.DataFrame, other: pl.DataFrame) -> RowOverlap:
    texts = pl.concat([*one, *other]).str.slice(0, PARAMETERS.longest_value)
    cells = texts.to_frame("text").with_row_index("item")
    filled = texts.is_not_null().to_numpy().reshape(-1, one.height).astype(float)
    filled_left, filled_right = np.split(filled, [one.width])
    compared = filled_left @ filled_right.T
    compared_shifted = filled_left @ np.roll(filled_right, 1, axis=1).T

    def agreement(tokens: pl.Expr) -> tuple[Floats, Floats]:
        vectors = normalized(term_counts(cells.select("item", token=tokens, weight=1), cells.height).sign())
        rate = _summed_cosines(vectors, one.height, one.width, shift=0) / np.maximum(compared, 1)
        chance = _summed_cosines(vectors, one.height, one.width, shift=1) / np.maximum(compared_shifted, 1)
        return np.maximum(rate - chance, 0) / (1 + PARAMETERS.no_agreement - chance), chance

    text = plain(pl.col("text"))
    by_words, chance = agreement(_words_and_size(text))
    by_digits, _ = agreement(_significant_digits(text))
    shrinkage = compared / (compared + 2)
    return RowOverlap(np.maximum(by_words, by_digits) * shrinkage, shrinkage * (chance < 1 - PARAMETERS.some_agreement))


def _summed_cosines(cells: Sparse, rows: int, width: int, *, shift: int) -> Floats:
    """The cosine of two columns' cells, summed over the rows. The first `width` columns are one table's.

    Each column becomes one long vector over (row, token), so that all the sums are one product.
    """
    entries = cells.tocoo()
    column, row = np.divmod(entries.row.astype(np.int64), rows)
    row = (row + shift * (column >= width)) % rows
    row_and_token = np.unique(row * cells.shape[1] + entries.col, return_inverse=True)[1]
    columns = Sparse((entries.data, (column, row_and_token)), shape=(cells.shape[0] // rows, entries.nnz))
    return (columns[:width] @ columns[width:].T).toarray()


def _words_and_size(text: pl.Expr) -> pl.Expr:
    """A value's words, and a leading number's rough size in two overlapping bins."""
    size = (
        text.str.extract(r"^\W*(\d+(?:\.\d+)?)").cast(pl.Float64, strict=False).log1p() * PARAMETERS.coarse_bins_per_e
    )
    bins = "<" + size.floor().cast(pl.String), ">" + size.round().cast(pl.String)
    return pl.concat_list(text.str.extract_all(r"\p{L}+|[1-9]\d*"), *bins)


def _significant_digits(text: pl.Expr) -> pl.Expr:
    """By these, 1.5 kg is 1500 g."""
    return text.str.replace_all(r"\D", "").str.strip_chars("0").replace("", None)
