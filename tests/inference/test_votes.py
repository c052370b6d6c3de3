from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from verifuse.inference.arrays import Choices, components
from verifuse.inference.votes import VoteMatrix

small = st.integers(0, 4)


@given(st.lists(st.tuples(small, small, small)), st.sampled_from([5, 2**31 - 1]))
def test_each_voter_has_one_vote_on_an_item_split_over_what_it_says(claims, size):
    item, value, voter = np.array(claims, dtype=int).reshape(-1, 3).T
    ballots = VoteMatrix.cast(item, value, voter, items=size, voters=size)
    votes = ballots.votes.tocoo()
    cast = zip(ballots.item[votes.row], ballots.value[votes.row], votes.col, strict=True)
    said = Counter((item, voter) for item, _, voter in set(claims))
    assert dict(zip(cast, votes.data, strict=True)) == {claim: 1 / said[claim[0], claim[2]] for claim in claims}


def test_options_are_found_by_item_and_value():
    ballots = VoteMatrix.cast(np.array([2, 0, 0]), np.array([1, 7, 3]), np.arange(3), items=3, voters=3)
    assert ballots.find(np.array([0, 0, 2, 1, 2, 0]), np.array([3, 7, 1, 3, 9, -1])).tolist() == [0, 1, 2, -1, -1, -1]


def test_softmax_survives_huge_scores_and_leaves_room_for_the_rest():
    choices = Choices(np.array([0, 0, 2]), 3)
    scores = np.array([5000, 5000 + np.log(3), -5000])
    assert choices.softmax(scores) == pytest.approx([0.25, 0.75, 1])
    assert choices.softmax(scores, np.array([0, 0, -5000.0])) == pytest.approx([0.25, 0.75, 0.5])


def test_rounding_does_not_break_a_tie():
    best, tie = Choices(np.array([0, 0, 2, 2]), 3).best(np.array([0.3, 0.1 + 0.2, 1, 2]))
    assert (best.tolist(), tie.tolist()) == ([0, -1, 3], [True, False, False])


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=25))
def test_components_agree_with_scipy(edges):
    left, right = np.array(edges, dtype=int).reshape(-1, 2).T
    _, labels = connected_components(sparse.coo_array((np.ones(len(left)), (left, right)), (20, 20)), directed=False)
    assert components(left, right, 20).tolist() == [labels.tolist().index(label) for label in labels]
