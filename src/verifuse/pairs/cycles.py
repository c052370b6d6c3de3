"""Paths that leave a source and come back to it through other sources, each visited once.

One that ends where it began is a cycle. One that ends at another item is a minimal violation: of one-to-one if it has
two pairs, and of the cycle constraint if it has more.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR
from verifuse.inference.arrays import Ints, concatenated_ranges
from verifuse.pairs.graph import Graph

LENGTH = 4
"""The most pairs in a cycle that is looked at."""
MAX_PATHS = 20_000_000


def cycles(graph: Graph, length: int) -> Iterator[Ints]:
    """For each length from 3 on, a row of pairs for each cycle. In one pool, each item stands for a source."""
    if graph.pooled:
        graph = Graph(np.arange(graph.items), graph.ends, pooled=False)
    for items, pairs in _returning(graph, length, from_first=True):
        if pairs.shape[1] > 2:
            yield pairs[(items[:, 0] == items[:, -1]) & (items[:, 1] < items[:, -2])]


def violations(graph: Graph, length: int) -> Iterator[Ints]:
    """For each length from 2 on, a row of pairs for each minimal violation."""
    for items, pairs in _returning(graph, length, from_first=False):
        yield pairs[items[:, 0] < items[:, -1]]


def constraint_of(violations: Ints) -> pl.Expr:
    """The name of the constraint that violations of this length break."""
    return pl.lit("one-to-one" if violations.shape[1] == 2 else "cycle")


def violation_table(matches: pl.DataFrame, length: int) -> pl.DataFrame:
    """The minimal violations among some pairs: a row for each pair of each, in the order of its path."""
    found = []
    count = 0
    for rows in violations(Graph.of(matches), length):
        number = count + 1 + np.arange(len(rows)).repeat(rows.shape[1])
        found.append(matches[rows.ravel()].with_columns(violation=number, constraint=constraint_of(rows)))
        count += len(rows)
    return pl.concat(found).select("violation", "constraint", *PAIR, "probability")


def _returning(graph: Graph, length: int, from_first: bool) -> Iterator[tuple[Ints, Ints]]:
    """The items and the pairs of the returning paths. `from_first` keeps those that begin in their first source."""
    sources = graph.sources
    start, end = graph.ends.ravel(), graph.ends[::-1].ravel()
    order = np.lexsort((end, start))
    start, end, pair = start[order], end[order], order % max(graph.pairs, 1)
    key = start * sources + graph.source[end]

    def extended(items: Ints, pairs: Ints, lowest: Ints | int, highest: Ints | int) -> tuple[Ints, Ints]:
        """The paths with one more step, into the sources of a range."""
        first = np.searchsorted(key, items[:, -1] * sources + lowest)
        count = np.searchsorted(key, items[:, -1] * sources + highest, side="right") - first
        if count.sum() > MAX_PATHS:
            raise VerifuseError(
                f"The network has more than {MAX_PATHS:,} paths of {pairs.shape[1] + 1} pairs, too many to follow. "
                "Lower --cycle-length, or use the method joint without --violations."
            )
        path = np.arange(len(items)).repeat(count)
        step = concatenated_ranges(first, count)
        return np.column_stack([items[path], end[step]]), np.column_stack([pairs[path], pair[step]])

    items: Ints = np.arange(graph.items)[:, None]
    pairs: Ints = items[:, :0]
    for _ in range(length - 1):
        items, pairs = extended(items, pairs, graph.source[items[:, 0]] + 1 if from_first else 0, sources - 1)
        visited = graph.source[items]
        fresh = (visited[:, :-1] != visited[:, -1:]).all(axis=1)
        items, pairs = items[fresh], pairs[fresh]
        yield extended(items, pairs, graph.source[items[:, 0]], graph.source[items[:, 0]])
