import numpy as np
import pytest
from scipy import sparse

from verifuse.inference import copying
from verifuse.inference.copying import CopyLinks, Residuals, correlate, independence
from verifuse.inference.partitions import Local

ITEMS = 2000


@pytest.fixture(scope="module")
def residuals():
    """Of six voters, 1 and 3 are exact copies of 0, and 5 takes half of its answers from 4."""
    noise = np.random.default_rng(0).normal(size=(ITEMS, 6))
    noise[:, 1] = noise[:, 3] = noise[:, 0]
    noise[::2, 5] = noise[::2, 4]
    return noise


def compared(*parts, more_than=0):
    matrices = [Residuals(sparse.csr_array(part), np.arange(part.shape[0]), part.shape[0]) for part in parts]
    return CopyLinks.joined(list(correlate(Local(matrices), lambda residuals: residuals.seen, more_than)))


def test_links_are_the_correlations_of_residuals(residuals):
    links = compared(residuals)
    assert len(links) == 15
    assert links.strength == pytest.approx(np.corrcoef(residuals.T)[links.left, links.right], abs=0.01)
    assert links.where(links.strength > 0.2).groups().tolist() == [1, 1, 0, 1, 2, 2]


def test_parts_and_blocks_give_the_links_of_the_whole(residuals, monkeypatch):
    whole = compared(residuals)
    monkeypatch.setattr(copying, "BLOCK", 20_000)
    assert compared(residuals[:700], residuals[700:]).matrix.toarray() == pytest.approx(whole.matrix.toarray())


def test_only_suspects_are_compared_and_only_on_the_items_that_both_saw():
    residuals = sparse.random_array((300, 40), density=0.1, rng=0, format="csr")
    links, dense = compared(residuals, more_than=4), residuals.toarray()
    seen = (dense != 0).astype(int)
    assert np.array_equal([links.left, links.right], np.nonzero(np.triu(seen.T @ seen, 1) > 4))
    assert links.left_squares == pytest.approx((dense.T**2 @ seen)[links.left, links.right])
    assert links.right_squares == pytest.approx((seen.T @ dense**2)[links.left, links.right])


def test_voters_who_never_met_take_no_room():
    assert len(compared(sparse.eye_array(100_000, format="csr"))) == 0


def test_exact_copies_that_agree_have_one_vote_together(residuals):
    links = compared(residuals)
    votes = sparse.csr_array(np.array([[1.0, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0]]))
    assert independence(votes, links.where(links.strength > 0.2)) == pytest.approx([1 / 3, 1 / 3, 1, 1 / 3, 1, 1])
