"""The expected number of wrong cells, its range, and what answers should gain."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import verifuse
from verifuse.fusion.calibration import held_out_scores
from verifuse.inference.arrays import Choices
from verifuse.inference.regression import ConditionalLogit, fit_weights
from verifuse.simulation.sources import generate


def wrong(made, result):
    return int((~made.right(result.cells)).sum())


def answered(made, questions):
    true = made.truth.rename({"model": "key"}).unpivot(index="key", variable_name="column")
    return questions.select("key", "column").join(true, ["key", "column"])


@pytest.mark.parametrize("seed", range(3))
def test_the_range_holds_the_real_errors_and_answers_gain_what_was_promised(seed):
    made = generate(1000, 10, per_object=4, error=0.25, seed=seed)
    options = {"key": "model", "source": "source", "ask": 50}
    before = verifuse.fuse(made.claims, **options)
    after = verifuse.fuse(made.claims, **options, checked=answered(made, before.questions))
    for result in (before, after):
        assert result.figures["errors_low"] <= wrong(made, result) <= result.figures["errors_high"]
    assert before.figures["next_answers"] == 50
    assert before.figures["next_gain"] == pytest.approx(wrong(made, before) - wrong(made, after), rel=0.5)


def test_the_estimate_falls_with_the_real_errors_once_checks_have_exposed_a_herd(fuse, herd):
    first = fuse(herd, ask=24)
    known = first.questions.select("key", "column", value="true" + pl.col("key").str.slice(1))
    result = fuse(herd, checked=known)
    assert result.table["v"].str.starts_with("true").all()
    assert result.expected_errors < 0.6 * first.expected_errors
    assert result.figures["errors_low"] == 0


def test_checks_on_disputes_leave_the_undisputed_cells_as_sure_as_they_were(fuse, checks):
    rows = [f"{by},{n},v{n}" for by in "ab" for n in range(300)]
    rows += [f"{by},x{n},{by}{n}" for by in "ab" for n in range(30)]
    nobody_was_right = checks(*((f"x{n}", "v", f"c{n}") for n in range(5)))
    before, after = (fuse("by,id,v", *rows, checked=known).cells[0, "confidence"] for known in (None, nobody_was_right))
    assert 1 - after < 4 * (1 - before)


def test_held_out_scores_are_those_of_a_fit_without_the_cell():
    rng = np.random.default_rng(0)
    cells = Choices(np.arange(30).repeat(3), 30)
    features = sparse.csr_array(rng.normal(size=(90, 8)))
    target = np.eye(3)[rng.integers(3, size=30)].ravel()
    prior = np.zeros(8), np.full(8, 0.5)
    known = ConditionalLogit(cells, features, np.zeros(90), target)
    fit = fit_weights(known, *prior)
    without = fit_weights(ConditionalLogit(cells, features, np.zeros(90), target * (cells.item != 7)), *prior)
    exact = (features @ without.weights)[21:24]
    assert held_out_scores(known, fit)[21:24] == pytest.approx(exact, abs=0.05)
    assert (features @ fit.weights)[21:24] != pytest.approx(exact, abs=0.05)
