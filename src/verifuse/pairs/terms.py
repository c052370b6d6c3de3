"""What the rest of the network says about each pair.

A term that depends on the pair's own answers seems to predict them, and its weight runs away. Only `contest` does.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit

from verifuse.crowd.answer_matrix import softmax
from verifuse.inference.arrays import Floats
from verifuse.inference.grouped import sum_by
from verifuse.pairs.features import softplus
from verifuse.pairs.graph import Graph

STATES, AFFINITY_STEPS = 3, 20
"""Clusters are told apart by a few states, as countries are by colours: more clusters than states do no harm."""
PULL = 7.0
"""How far a sure answer moves an item towards its partner's state, in log-odds."""


def taken(graph: Graph, log_odds: Floats) -> Floats:
    """The chance that a rival holds the pair's left item, plus the same for its right item."""
    return (1 - np.exp(-graph.rivals(softplus(log_odds)))).sum(axis=0)


def contest(graph: Graph, log_odds: Floats, weight: float, pressure: Floats, steps: int) -> Floats:
    """`taken`, as each pair gives way to its rivals step by step, so that a beaten rival no longer counts."""
    stride = 2 / (4 + abs(weight))  # short enough that equal rivals do not swing together
    for _ in range(steps):
        pressure = pressure + stride * (taken(graph, log_odds + weight * pressure) - pressure)
    return pressure


def paths(graph: Graph, chance: Floats) -> tuple[Floats, Floats]:
    """For each pair, the expected triangles whose other two pairs both hold, and those where only one does."""
    sides = chance[graph.triangles]
    first, second = np.roll(sides, 1, axis=0), np.roll(sides, 2, axis=0)
    both, one = first * second, first + second - 2 * first * second
    return sum_by(graph.triangles, both, graph.pairs), sum_by(graph.triangles, one, graph.pairs)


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
    return np.maximum(total - 2 * closing, 0) * graph.contested


def affinity(graph: Graph, heard: Floats, base: float) -> Floats:
    """How far the two items belong to one cluster, by paths of any length: it finds large clusters in few answers.

    This is belief propagation in a Potts model. Each item is drawn to the state of those that it was said to match
    and away from the others, and what it tells a neighbour leaves out what that neighbour told it.
    """
    chance, pairs, item = expit(base + heard), graph.pairs, graph.ends.ravel()
    pull = np.tile(PULL * (chance - chance.mean()) * (heard != 0), 2).astype(np.float32)
    start = np.random.default_rng(0).normal(size=(STATES, len(graph.source))) / np.sqrt(STATES)
    told = start.astype(np.float32)[:, item]
    for _ in range(AFFINITY_STEPS):
        incoming = pull * np.roll(told, pairs, axis=1)
        field = np.array([sum_by(item, each) for each in incoming], dtype=np.float32)
        field = (field - field.mean(axis=1, keepdims=True)).take(item, axis=1) - incoming
        told = (told + softmax(field.T).T - 1 / STATES) / 2
    return (told[:, :pairs] * told[:, pairs:]).sum(axis=0, dtype=float)
