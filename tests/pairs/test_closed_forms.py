from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifuse.pairs.closed_forms import given_cycle, given_one_to_one, imitation

chances = st.lists(st.floats(0.01, 0.99), min_size=3, max_size=6).map(np.array)
strengths = st.floats(0, 1)


def by_brute_force(chance, constraint):
    worlds = np.array(list(product([0, 1], repeat=len(chance))))
    weight = np.where(worlds, chance, 1 - chance).prod(axis=1) * [constraint(world.sum()) for world in worlds]
    return weight @ worlds / weight.sum()


def test_figure_4a():
    given_rule = given_one_to_one(np.array([0.8, 0.5]), np.array([0, 0]), strength=0)
    assert 1 - given_rule[1] == pytest.approx(0.8333, abs=5e-5)


def test_figure_4b():
    assert given_cycle(np.array([[0.8, 0.8, 0.5]]), strength=0.2)[0, 2] == pytest.approx(0.9, abs=5e-3)


def test_example_1():
    assert imitation(np.array([3.0]), np.array([9.0]), prior=0.3) == pytest.approx(0.99247, abs=5e-6)


def test_a_hard_cycle_forces_a_match_as_published():
    assert given_cycle(np.full((1, 3), 0.1), strength=0) == pytest.approx(1)


@given(chances, strengths)
def test_equation_16_is_the_posterior_under_equation_1(chance, strength):
    expected = by_brute_force(chance, lambda true: 1 if true <= 1 else strength)
    found = given_one_to_one(chance, np.zeros(len(chance), dtype=int), strength)
    assert found == pytest.approx(expected)
    assert (found <= chance + 1e-12).all()  # theorem 1


@given(chances, strengths)
def test_equation_17_is_the_posterior_under_equation_2(chance, strength):
    expected = by_brute_force(chance, lambda true: {0: 1, 1: 0}.get(len(chance) - true, strength))
    assert given_cycle(chance[None], strength)[0] == pytest.approx(expected)


@given(st.integers(1, 6), st.integers(0, 12), st.floats(0.01, 0.99))
def test_equation_13_is_a_lower_bound_of_equation_11(violations, extra, accuracy):
    pairs = 2 * violations + extra
    bound = imitation(np.array([violations]), np.array([pairs]), prior=0.3)
    for wrong in range(violations, pairs - violations + 1):
        assert 1 / (1 + 0.7 / 0.3 * accuracy ** (pairs - wrong) * (1 - accuracy) ** wrong) >= bound - 1e-12
