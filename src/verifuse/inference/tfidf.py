"""Bags of tokens as unit vectors, so that every likeness is one sparse product."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.encoding import encode

Bags: TypeAlias = sparse.csr_array
"""Items by tokens."""


def counted(tokens: pl.DataFrame, size: int) -> Bags:
    """From the columns `item`, `token` and `weight`. A list in `token` is several tokens."""
    if tokens.schema["token"] == pl.List:
        tokens = tokens.explode("token")
    tokens = tokens.drop_nulls("token")
    codes = encode(tokens["token"].cast(pl.String))[1]
    shape = size, int(codes.max(initial=0)) + 1
    return Bags(
        (tokens["weight"].cast(pl.Float64).to_numpy(), (tokens["item"].cast(pl.Int32).to_numpy(), codes)), shape
    )


def from_lists(tokens: Sequence[Sequence[str]] | pl.Series) -> Bags:
    """From each item's list of tokens; a token counts once."""
    frame = pl.DataFrame({"token": pl.Series(tokens, dtype=pl.List(pl.String))}).with_row_index("item")
    return counted(frame.with_columns(weight=1), frame.height).sign()


def rarity(bags: Bags) -> Floats:
    """Each token's inverse document frequency."""
    holders = np.bincount(bags.indices, minlength=bags.shape[1])
    return np.log1p(int(bags.shape[0]) / np.maximum(holders, 1))


def unit(bags: Bags, weights: Floats | float = 1.0) -> Bags:
    """Weigh the tokens and scale each row to length one."""
    weighed = Bags(bags * weights)
    lengths = np.sqrt(weighed.power(2).sum(axis=1))
    return Bags(weighed * (1 / np.maximum(lengths, 1e-12))[:, None])


def by_rarity(bags: Bags) -> Bags:
    return unit(bags, rarity(bags))


def dots(bags: Bags, left: Ints, right: Ints) -> Floats:
    """The product of rows `left[i]` and `right[i]`, for each i."""
    return np.asarray((bags[left] * bags[right]).sum(axis=1), dtype=np.float64)


def plain(text: pl.Expr) -> pl.Expr:
    """Lower case, without accents."""
    return text.str.normalize("NFKD").str.replace_all(r"\p{M}", "").str.to_lowercase()
