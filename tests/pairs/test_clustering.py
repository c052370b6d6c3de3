import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from verifuse.pairs.clustering import group


def grouped(pairs, source, same_source=-np.inf):
    left, right = np.array(list(pairs)).T
    chance = np.array(list(pairs.values()))
    return group(left, right, chance, chance > 0.5, np.array(source), same_source=same_source).tolist()


def test_a_long_chain_of_links_does_not_become_one_group():
    groups = grouped({(n, n + 1): 0.95 for n in range(39)}, range(40))
    assert 2 <= np.bincount(groups).max() <= 4


def test_one_link_does_not_join_groups_whose_other_pairs_speak_against_it():
    pairs = {(0, 1): 0.99, (2, 3): 0.99, (1, 2): 0.8, (0, 2): 0.01, (0, 3): 0.01, (1, 3): 0.01}
    assert grouped(pairs, range(4)) == [0, 0, 2, 2]


def test_two_items_that_were_never_compared_are_joined_by_a_third():
    assert grouped({(0, 1): 0.95, (1, 2): 0.95}, range(3)) == [0, 0, 0]


@given(
    st.dictionaries(st.tuples(st.integers(0, 3), st.integers(4, 11)), st.sampled_from([0, 0.2, 0.9, 1.0]), min_size=1)
)
def test_no_group_holds_a_source_twice_or_a_pair_checked_as_different(pairs):
    source = [0] * 4 + [1] * 4 + [2] * 4
    groups = grouped(pairs, source)
    assert len(set(zip(groups, source, strict=True))) == len(source)
    assert all(groups[a] != groups[b] for (a, b), chance in pairs.items() if chance == 0)
