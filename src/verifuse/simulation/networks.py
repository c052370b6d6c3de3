"""A generated matching network with a known truth."""

from itertools import combinations

import numpy as np
import polars as pl

from verifuse.feedback import PAIR
from verifuse.pairs.network import ordered

PRESENT = 0.8
"""The chance that a source has a given thing."""
FOUND = 0.9
"""The chance that the matcher lists a true pair."""
LOOKALIKES = 2
"""Wrong candidates for each item in each other source."""


def network(sources: int, items: int, rng: np.random.Generator) -> pl.DataFrame:
    """Candidates with a `score` and whether they are `true`. The truth keeps both constraints."""
    has = rng.random((sources, items)) < PRESENT
    names = np.array([rng.permutation(items) for _ in range(sources)])
    frames = []
    for a, b in combinations(range(sources), 2):
        left = np.arange(items).repeat(LOOKALIKES + 1)
        true = np.arange(len(left)) % (LOOKALIKES + 1) == 0
        right = np.where(true, left, rng.integers(items, size=len(left)))
        keep = has[a, left] & has[b, right] & np.where(true, rng.random(len(left)) < FOUND, left != right)
        score = rng.normal(np.where(true, 0.7, 0.45), 0.17).clip(0, 1).round(3)
        columns = dict(zip(PAIR, (f"s{a + 1}", names[a, left], f"s{b + 1}", names[b, right]), strict=True))
        frames.append(pl.DataFrame({**columns, "score": score, "true": true}).filter(keep))
    named = pl.concat(frames).with_columns(pl.format("c{}", side).alias(side) for side in ("left", "right"))
    return ordered(named).unique(PAIR, keep="first").sort(PAIR)
