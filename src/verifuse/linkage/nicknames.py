"""Given names and their familiar forms, such as Robert and Bob. No comparison of letters finds these."""

from functools import cache

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools
from verifuse.linkage.text import Hashes, hash_texts, word_list


def are_name_and_nickname(one: Hashes, other: Hashes) -> Bools:
    """For pairs of words, in either order."""
    pairs = _pairs()
    sums = one + other
    return pairs[np.searchsorted(pairs, sums).clip(max=len(pairs) - 1)] == sums


@cache
def _pairs() -> Hashes:
    """The sums of their hashes, ascending."""
    entries = (line.split(" = ") for line in word_list("nicknames"))
    names, nicknames = zip(*((name, each) for name, forms in entries for each in forms.split(", ")), strict=True)
    return np.sort(hash_texts(pl.Series(names)) + hash_texts(pl.Series(nicknames)))
