import numpy as np
import pytest
from scipy import sparse

from verifuse.inference.copying import correlate, independence, overlap

ITEMS = 2000


@pytest.fixture(scope="module")
def residuals():
    """Of six voters, 1 and 3 are exact copies of 0, and 5 takes half of its answers from 4."""
    noise = np.random.default_rng(0).normal(size=(ITEMS, 6))
    noise[:, 1] = noise[:, 3] = noise[:, 0]
    noise[::2, 5] = noise[::2, 4]
    return noise


def sums(residuals):
    return overlap(sparse.csr_array(residuals), np.arange(len(residuals)), len(residuals))


def test_links_are_the_correlations_of_residuals(residuals):
    links = correlate(sums(residuals))
    assert links.strength == pytest.approx(np.corrcoef(residuals.T)[links.left, links.right], abs=0.01)
    assert links.where(links.strength > 0.2).groups().tolist() == [1, 1, 0, 1, 2, 2]


def test_the_sums_of_parts_are_those_of_the_whole(residuals):
    whole, parts = correlate(sums(residuals)), correlate(sums(residuals[:700]) + sums(residuals[700:]))
    assert parts.matrix.toarray() == pytest.approx(whole.matrix.toarray())


def test_voters_who_never_met_take_no_room():
    assert overlap(sparse.eye_array(100_000, format="csr"), np.arange(100_000), 100_000).met.nnz == 100_000


def test_exact_copies_that_agree_have_one_vote_together(residuals):
    links = correlate(sums(residuals))
    votes = sparse.csr_array(np.array([[1.0, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0]]))
    assert independence(votes, links.where(links.strength > 0.2)) == pytest.approx([1 / 3, 1 / 3, 1, 1 / 3, 1, 1])
