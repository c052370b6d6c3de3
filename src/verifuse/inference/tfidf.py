"""TF-IDF vectors as sparse matrices, so that all cosine similarities are one product.

Of n items, let n_t have the term t. An item's weight for t is `tf * log(1 + n / n_t)`, and its vector is scaled to
length one. This is the vector space model of information retrieval; the 1 keeps a term that all items have above zero.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.encoding import encode

Sparse: TypeAlias = sparse.csr_array


def term_counts(tokens: pl.DataFrame, size: int) -> Sparse:
    """`size` items by terms, from the columns `item`, `token` and `weight`. A list in `token` is several tokens."""
    if tokens.schema["token"] == pl.List:
        tokens = tokens.explode("token")
    tokens = tokens.drop_nulls("token")
    items = tokens["item"].cast(pl.Int32).to_numpy()
    terms = encode(tokens["token"].cast(pl.String))[1]
    weights = tokens["weight"].cast(pl.Float64).to_numpy()
    return Sparse((weights, (items, terms)), shape=(size, int(terms.max(initial=0)) + 1))


def term_presence(tokens: Sequence[Sequence[str]] | pl.Series) -> Sparse:
    """Items by terms, from each item's list of tokens: 1 where the item has the term, however often."""
    frame = pl.DataFrame({"token": pl.Series(tokens, dtype=pl.List(pl.String))}).with_row_index("item")
    return term_counts(frame.with_columns(weight=1), frame.height).sign()


def idf(counts: Sparse) -> Floats:
    """Each term's inverse document frequency."""
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.log1p(int(counts.shape[0]) / np.maximum(holders, 1))


def normalized(counts: Sparse, weights: Floats | float = 1.0) -> Sparse:
    """Weigh the terms and scale each row to length one."""
    weighed = Sparse(counts * weights)
    lengths = np.sqrt(weighed.power(2).sum(axis=1))
    return Sparse(weighed * (1 / np.maximum(lengths, 1e-12))[:, None])


def tfidf(counts: Sparse) -> Sparse:
    """Each item's TF-IDF vector."""
    return normalized(counts, idf(counts))


def row_dots(vectors: Sparse, left: Ints, right: Ints) -> Floats:
    """The dot product of the rows `left[i]` and `right[i]`, for each i."""
    return np.asarray((vectors[left] * vectors[right]).sum(axis=1), dtype=np.float64)


def plain(text: pl.Expr) -> pl.Expr:
    """Lower case, without accents."""
    return text.str.normalize("NFKD").str.replace_all(r"\p{M}", "").str.to_lowercase()
