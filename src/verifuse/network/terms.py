"""What the rest of the network says about each pair.

No term may depend on the pair's own answers. One that did would seem to predict them, and its weight would run away.
"""

import numpy as np
from scipy import sparse

from verifuse.network.evidence import softplus
from verifuse.network.graph import Graph, others
from verifuse.trust.arrays import Floats, sigmoid

CONTEST_STEPS = 12
DIMENSIONS, AFFINITY_STEPS = 4, 20
FAINT = 0.2
"""An item whose pull is weaker than this has no direction, so that chance links fade out."""


def taken(graph: Graph, log_odds: Floats) -> Floats:
    """The chance that a rival holds the pair's left item, plus the same for its right item."""
    return (1 - np.exp(-graph.rivals(softplus(log_odds)))).sum(axis=0)  # type: ignore[no-any-return]


def contest(graph: Graph, log_odds: Floats, weight: float) -> Floats:
    """`taken`, once each pair has given way to its rivals, so that a beaten rival no longer counts."""
    pressure = taken(graph, log_odds)
    step = 2 / (4 + abs(weight))  # small enough that equal rivals do not swing together
    for _ in range(CONTEST_STEPS if pressure.any() else 0):
        pressure += step * (taken(graph, log_odds + weight * pressure) - pressure)
    return pressure


def paths(graph: Graph, chance: Floats) -> tuple[Floats, Floats]:
    """For each pair, the expected triangles whose other two pairs both hold, and those where only one does."""
    sides = chance[graph.triangles]
    first, second = np.roll(sides, 1, axis=0), np.roll(sides, 2, axis=0)
    both, pair = first * second, graph.triangles.ravel()
    closing, broken = (np.bincount(pair, each.ravel(), graph.pairs) for each in (both, first + second - 2 * both))
    return closing.astype(float), broken.astype(float)


def detours(graph: Graph, chance: Floats, closing: Floats) -> Floats:
    """Expected two-step paths from one end into the other end's source that arrive at another item."""
    items, sources = len(graph.source), int(graph.source.max(initial=0)) + 1
    if sources < 3:
        return np.zeros(graph.pairs)
    steps = graph.matrix(chance * graph.contested)
    belongs = sparse.csr_array((np.ones(items), (np.arange(items), graph.source)), shape=(items, sources))
    arriving = steps @ (steps @ belongs)
    arriving.sort_indices()
    total = arriving[graph.ends.ravel(), graph.source[graph.ends[::-1]].ravel()].reshape(2, -1).sum(axis=0)
    return np.maximum(total - 2 * closing, 0) * graph.contested  # type: ignore[no-any-return]


def company(graph: Graph, chance: Floats) -> Floats:
    """How many other partners the two items have: many columns match nothing anywhere."""
    return np.log1p(others(graph.ends, chance)).sum(axis=0)  # type: ignore[no-any-return]


def affinity(graph: Graph, heard: Floats, base: float) -> Floats:
    """How far the two items belong to one cluster, by paths of any length: it finds large clusters in few answers.

    Each item gets a direction, drawn towards the items that it was said to match and away from the others. What an
    item tells a neighbour leaves out what that neighbour told it.
    """
    chance, pairs, item = sigmoid(base + heard), graph.pairs, graph.ends.ravel()
    pull = np.tile(2 * (chance - chance.mean()) * (heard != 0), 2).astype(np.float32)
    start = np.random.default_rng(0).normal(size=(DIMENSIONS, len(graph.source))) / np.sqrt(DIMENSIONS)
    told = start.astype(np.float32)[:, item]
    for _ in range(AFFINITY_STEPS):
        incoming = pull * np.roll(told, pairs, axis=1)
        field = np.array([np.bincount(item, each) for each in incoming], dtype=np.float32)
        field = (field - field.mean(axis=1, keepdims=True)).take(item, axis=1) - incoming
        told = (told + field / np.sqrt(FAINT + (field**2).sum(axis=0))) / 2
    return (told[:, :pairs] * told[:, pairs:]).sum(axis=0, dtype=float)  # type: ignore[no-any-return]
