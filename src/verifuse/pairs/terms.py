"""Relational features: what the rest of the network says about each pair.

A term that depends on the pair's own answers seems to predict them, and its weight runs away. Only `soft_competition`
does.
"""

import numpy as np
from scipy import sparse

from verifuse.inference.arrays import Floats, softmax, softplus
from verifuse.inference.grouped import sum_by
from verifuse.pairs.graph import Graph


def rival_pressure(graph: Graph, log_odds: Floats) -> Floats:
    """1 - prod (1 - p) over the rivals for the pair's left item, plus the same for its right item."""
    return (1 - np.exp(-graph.rivals(softplus(log_odds)))).sum(axis=0)


def soft_competition(graph: Graph, log_odds: Floats, weight: float, pressure: Floats, steps: int) -> Floats:
    """Mean-field steps towards `pressure = rival_pressure(log_odds + weight * pressure)`: beaten rivals stop counting.

    Unlike `inference.competition`, which forbids two partners, this charges them a finite weight that can be learned.
    """
    step_size = 2 / (4 + abs(weight))  # short enough that equal rivals do not swing together
    for _ in range(steps):
        pressure = pressure + step_size * (rival_pressure(graph, log_odds + weight * pressure) - pressure)
    return pressure


def paths(graph: Graph, chance: Floats) -> tuple[Floats, Floats]:
    """For each pair, the expected triangles whose other two pairs both hold, and those where only one does."""
    sides = chance[graph.triangles]
    first, second = np.roll(sides, 1, axis=0), np.roll(sides, 2, axis=0)
    both = first * second
    one = first + second - 2 * both
    return sum_by(graph.triangles, both, graph.pairs), sum_by(graph.triangles, one, graph.pairs)


def detours(graph: Graph, chance: Floats, closing: Floats) -> Floats:
    """Expected two-step paths from one end into the other end's source that arrive at another item."""
    if graph.sources < 3:
        return np.zeros(graph.pairs)
    steps = graph.matrix(chance * graph.contested)
    entries = np.ones(graph.items), (np.arange(graph.items), graph.source)
    in_source = sparse.csr_array(entries, shape=(graph.items, graph.sources))
    arriving = steps @ (steps @ in_source)
    arriving.sort_indices()
    other_source = graph.source[graph.ends[::-1]]
    from_both_ends = arriving[graph.ends.ravel(), other_source.ravel()].reshape(2, -1).sum(axis=0)
    return np.maximum(from_both_ends - 2 * closing, 0) * graph.contested


def same_cluster(graph: Graph, coupling: Floats, states: int, steps: int) -> Floats:
    """How far the two items belong to one cluster, by paths of any length: it finds large clusters in few answers.

    This is belief propagation in a Potts model. Each item is drawn to the state of its neighbours, or pushed from it,
    by their pair's `coupling`. A message is a distribution over the states, less the uniform one; it leaves out what
    the receiver said. So the product of a pair's two messages does not depend on that pair's own answers.
    """
    sender = graph.ends.ravel()
    coupling = np.tile(coupling, 2).astype(np.float32)
    start = np.random.default_rng(0).normal(size=(states, graph.items)) / np.sqrt(states)
    message = start.astype(np.float32)[:, sender]
    for _ in range(steps):
        incoming = coupling * np.roll(message, graph.pairs, axis=1)
        field = np.array([sum_by(sender, state) for state in incoming], dtype=np.float32)
        field -= field.mean(axis=1, keepdims=True)  # keeps all items from taking one state
        cavity = field.take(sender, axis=1) - incoming
        message = (message + softmax(cavity.T).T - 1 / states) / 2
    return (message[:, : graph.pairs] * message[:, graph.pairs :]).sum(axis=0, dtype=float)
