import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from verifuse.inference.arrays import Choices
from verifuse.inference.questions import expected_gain, select_batch
from verifuse.inference.regression import ConditionalLogit, fit_weights
from verifuse.inference.reliability import fit_beta_prior, shrink


def test_one_right_vote_proves_less_than_ninety_of_a_hundred():
    lucky, steady, silent = shrink(np.array([1.0, 90, 0]), np.array([1.0, 100, 0]), 0.7, 5)
    assert silent == pytest.approx(0.7)
    assert silent < lucky < steady < 0.9


def test_the_population_of_voters_is_recovered():
    rng = np.random.default_rng(0)
    total = rng.integers(5, 60, size=3000)
    mean, strength = fit_beta_prior(rng.binomial(total, rng.beta(8, 2, size=3000)).astype(float), total.astype(float))
    assert mean == pytest.approx(0.8, abs=0.01)
    assert strength == pytest.approx(10, rel=0.2)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_weights_of_a_choice_are_recovered_within_their_stated_spread(form):
    rng, true, items = np.random.default_rng(0), np.array([1.5, -1, 0]), 2000
    features = rng.normal(size=(items * 3, 3))
    utility = (features @ true + rng.gumbel(size=items * 3)).reshape(items, 3)
    target = (utility == utility.max(axis=1, keepdims=True)).ravel().astype(float)
    lessons = ConditionalLogit(Choices(np.arange(items).repeat(3), items), form(features), np.zeros(items * 3), target)
    found = fit_weights(lessons, np.zeros(3), np.full(3, 10.0))
    spread = np.sqrt(np.diag(found.covariance))
    assert (np.abs(found.weights - true) < 3 * spread).all()
    assert (spread < 0.1).all()


def test_a_weight_that_no_lesson_touches_keeps_its_prior_and_the_others_stay_finite():
    lessons = ConditionalLogit.binary(np.array([[1.0, 0]] * 5), np.zeros(5), np.ones(5), np.zeros(5))
    found = fit_weights(lessons, np.array([0, 0.7]), np.array([1, 2.0]))
    assert found.weights[0] == pytest.approx(5 * (1 - expit(found.weights[0])), abs=1e-3)
    assert (found.weights[1], found.covariance[1, 1]) == pytest.approx((0.7, 4))


def test_doubt_is_worth_asking_about_unless_the_answer_is_a_guess():
    confidence = np.array([0.5, 0.9, 1])
    assert expected_gain(confidence) == pytest.approx([0.5, 0.18, 0])
    assert expected_gain(confidence, accuracy=0.5) == pytest.approx([0, 0, 0])


def test_a_batch_of_questions_does_not_ask_one_thing_twice():
    covariance, confidence = 9 * np.kron(np.eye(2), np.ones((3, 3))), np.full(6, 0.5)
    picks, gains = select_batch(expected_gain(confidence), confidence, covariance, np.array([110.0] * 3 + [100] * 3), 2)
    assert (picks // 3).tolist() == [0, 1]
    assert gains[0] >= gains[1] > 0.5
