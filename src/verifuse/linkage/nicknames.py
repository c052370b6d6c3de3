"""Given names and their familiar forms, such as Robert and Bob. No comparison of letters finds these."""

from functools import cache

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools
from verifuse.linkage.text import Hashes, hash_texts
from verifuse.values.wordlists import word_pairs


def are_name_and_nickname(one: Hashes, other: Hashes) -> Bools:
    """For pairs of words, in either order."""
    pairs = _pairs()
    sums = one + other
    return pairs[np.searchsorted(pairs, sums).clip(max=len(pairs) - 1)] == sums


@cache
def _pairs() -> Hashes:
    """The sums of their hashes, ascending."""
    nicknames, names = zip(*word_pairs("nicknames", "verifuse.linkage"), strict=True)
    return np.sort(hash_texts(pl.Series(names)) + hash_texts(pl.Series(nicknames)))
