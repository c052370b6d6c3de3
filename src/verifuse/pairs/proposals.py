"""Pairs that the candidates missed."""

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.feedback import PAIR
from verifuse.feedback.reading import ends
from verifuse.pairs.graph import Graph
from verifuse.pairs.network import ordered

LIKELY = 0.3
"""Paths are followed along pairs with at least this chance."""
HUB = 200
"""An item with more likely partners than this says little about any two of them, at a quadratic cost."""


def propose(matches: pl.DataFrame, limit: int) -> pl.DataFrame:
    """Missing pairs that would close two-step paths of likely ones, best first. `support` is the expected paths.

    Two sources are compared only if some given pair compares them.
    """
    graph = Graph.of(matches)
    chance = matches["probability"].to_numpy()
    steps = graph.matrix(chance * (chance >= LIKELY))
    steps.eliminate_zeros()
    steps = steps[np.diff(steps.indptr) <= HUB]
    paths = sparse.triu(steps.T @ steps, k=1, format="coo")
    items = ends(ordered(matches))[np.unique(graph.ends, return_index=True)[1]]
    named = (*items[paths.row], *items[paths.col])
    found = pl.DataFrame(dict(zip(PAIR, named, strict=True))).with_columns(support=paths.data.round(9))
    given = ordered(matches.select(PAIR))
    found = found.join(given, on=PAIR[::2], how="semi").join(given, on=PAIR, how="anti")
    return found.sort("support", *PAIR, descending=[True] + [False] * 4).head(limit)
