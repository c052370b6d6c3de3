"""Pairs that the candidates missed."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.feedback import PAIR
from verifuse.feedback.reading import ends
from verifuse.pairs.graph import Graph
from verifuse.pairs.network import ordered


@dataclass(frozen=True)
class ProposalParameters:
    likely: float = 0.3
    """Paths are followed along pairs with at least this chance. Chosen on the schema networks of the benchmarks."""
    hub: int = 200
    """Bounds cost: an item with more likely partners than this says little about any two of them."""


PARAMETERS = ProposalParameters()


def propose(matches: pl.DataFrame, limit: int) -> pl.DataFrame:
    """Missing pairs that would close two-step paths of likely ones, best first. `support` is the expected paths.

    Two sources are compared only if some given pair compares them.
    """
    graph = Graph.of(matches)
    chance = matches["probability"].to_numpy()
    steps = graph.matrix(chance * (chance >= PARAMETERS.likely))
    steps.eliminate_zeros()
    steps = steps[np.diff(steps.indptr) <= PARAMETERS.hub]
    paths = sparse.triu(steps.T @ steps, k=1, format="coo")
    first_mention = np.unique(graph.ends, return_index=True)[1]
    items = ends(ordered(matches))[first_mention]
    named = (*items[paths.row], *items[paths.col])
    found = pl.DataFrame(dict(zip(PAIR, named, strict=True))).with_columns(support=paths.data.round(9))
    given = ordered(matches.select(PAIR))
    found = found.join(given, on=PAIR[::2], how="semi").join(given, on=PAIR, how="anti")
    return found.sort("support", *PAIR, descending=[True] + [False] * 4).head(limit)
