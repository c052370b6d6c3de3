"""Triangles, cycles, violations and hard constraints on small random networks, against plain enumeration."""

from itertools import combinations, permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from verifuse.feedback import PAIR
from verifuse.inference.arrays import components
from verifuse.pairs import cycles, hard, terms
from verifuse.pairs.graph import Graph

ITEMS = [(source, item) for source in "ABCD" for item in "xy"]
POSSIBLE = [(*a, *b) for a, b in combinations(ITEMS, 2) if a[0] != b[0]]
graphs = st.sets(st.sampled_from(POSSIBLE), min_size=1).map(
    lambda pairs: Graph.of(pl.DataFrame(sorted(pairs), schema=PAIR, orient="row"))
)
seeds = st.integers(0, 1000).map(np.random.default_rng)


def paths(graph, items):
    """Each path over so many items, with its pairs."""
    number = {frozenset(ends): pair for pair, ends in enumerate(graph.ends.T.tolist())}
    for path in permutations(range(len(graph.source)), items):
        steps = [number.get(frozenset(path[at : at + 2])) for at in range(items - 1)]
        if None not in steps:
            yield path, steps, number.get(frozenset((path[0], path[-1])))


def as_sets(arrays):
    return sorted(sorted(row) for rows in arrays for row in rows.tolist())


@given(graphs)
def test_every_cycle_is_found_once(graph):
    expected = {
        frozenset([*steps, closing])
        for length in (3, 4)
        for path, steps, closing in paths(graph, length)
        if closing is not None and len(set(graph.source[list(path)])) == length
    }
    assert as_sets(cycles.cycles(graph, 4)) == sorted(map(sorted, expected))
    assert as_sets([graph.triangles.T]) == sorted(sorted(each) for each in expected if len(each) == 3)


@given(graphs)
def test_every_minimal_violation_is_found_once(graph):
    expected = {
        frozenset(steps)
        for items in (3, 4, 5)
        for path, steps, _ in paths(graph, items)
        if graph.source[path[0]] == graph.source[path[-1]] and len(set(graph.source[list(path)])) == items - 1
    }
    assert as_sets(cycles.violations(graph, 4)) == sorted(map(sorted, expected))
    assert not any(a < b for a in expected for b in expected)


@given(graphs, seeds)
def test_detours_are_the_paths_to_another_item_of_the_partners_source(graph, rng):
    chance, expected = rng.random(graph.pairs), np.zeros(graph.pairs)
    for path, (pair, *steps), _ in paths(graph, 4):
        if graph.source[path[0]] == graph.source[path[-1]]:
            expected[pair] += chance[steps].prod()
    assert terms.detours(graph, chance, terms.paths(graph, chance)[0]) == pytest.approx(expected, abs=1e-9)


@given(graphs, seeds)
def test_hard_one_to_one_leaves_rivals_one_chance_to_share(graph, rng):
    chance = expit(hard.one_to_one(graph, rng.normal(1, 4, graph.pairs)))
    assert (graph.rivals(chance) + chance <= 1 + 1e-6).all()


def test_hard_one_to_one_is_exact_for_one_item():
    graph = Graph.of(pl.DataFrame([("A", "x", "B", item) for item in "pqr"], schema=PAIR, orient="row"))
    odds = np.array([4.0, 2.0, 1.0])
    assert expit(hard.one_to_one(graph, np.log(odds))) == pytest.approx(odds / (1 + odds.sum()))


@given(graphs, seeds, st.booleans())
def test_hard_transitivity_gives_a_partition(graph, rng, one_each):
    match = hard.transitive(graph, rng.normal(1, 3, graph.pairs), one_each) > 0
    group = components(*graph.ends[:, match], len(graph.source))
    assert (match == (group[graph.ends[0]] == group[graph.ends[1]])).all()
    assert not one_each or len(set(zip(group, graph.source, strict=True))) == len(group)
