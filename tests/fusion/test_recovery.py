"""Generated sources have known reliabilities, copiers and truths, and the default method must find them."""

import numpy as np
import polars as pl
import pytest

import verifuse
from verifuse.simulation.sources import RULES, generate


def fused(made, **options):
    return verifuse.fuse(made.claims, key="model", source="source", **options)


def calibration_error(made, cells):
    bins = cells.with_columns(right=made.right(cells)).group_by((pl.col("confidence") * 10).floor().alias("bin"))
    return bins.agg(gap=(pl.col("confidence") - pl.col("right")).sum().abs())["gap"].sum() / cells.height


@pytest.mark.parametrize("seed", range(3))
def test_reliabilities_are_recovered_and_independent_sources_form_no_group(seed):
    made = generate(1500, 20, error=0.2, seed=seed)
    sources = fused(made).sources.join(made.sources, on="source")
    assert np.abs(sources["reliability"] - (1 - sources["error"])).max() < 0.06
    assert sources["group"].count() == 0


@pytest.mark.parametrize("seed", range(3))
def test_copiers_are_found_and_discounted(seed):
    made = generate(800, 8, per_object=4, error=0.2, concentration=10, copiers=3, seed=seed)
    result = fused(made)
    copying = made.sources.drop_nulls("copies")
    grouped = result.sources.drop_nulls("group")
    assert set(grouped["source"]) == {*copying["source"], *copying["copies"]}
    assert grouped["group"].n_unique() == 1
    assert 1 - made.accuracy(result.cells) < (1 - made.accuracy(fused(made, method="vote").cells)) / 2


@pytest.mark.parametrize("rules", [(), RULES], ids=["free", "ruled"])
@pytest.mark.parametrize(
    "world",
    [{"sources": 20}, {"sources": 8, "copiers": 3}, {"sources": 3000}],
    ids=["few sources", "copiers", "long tail"],
)
def test_confidence_matches_accuracy(world, rules):
    made = generate(1500, per_object=3, error=0.25, **world)
    result = fused(made, rule=rules)
    assert calibration_error(made, result.cells) < 0.05
    assert result.expected_errors == pytest.approx((~made.right(result.cells)).sum(), rel=0.4)


def test_a_long_tail_of_one_claim_sources_does_no_worse_than_a_vote():
    made = generate(1000, 50_000, error=0.2)
    assert made.accuracy(fused(made).cells) >= made.accuracy(fused(made, method="vote").cells) - 0.005


def test_reliability_is_learned_column_by_column(fuse):
    rng = np.random.default_rng(0)
    accuracy = {"a": (0.95, 0.4), "b": (0.4, 0.95), "c": (0.7, 0.7), "d": (0.7, 0.7)}
    rows = [
        (source, f"k{n}", *(f"true{n}" if rng.random() < p else f"false{rng.integers(10**6)}" for p in rates))
        for n in range(500)
        for source, rates in accuracy.items()
    ]
    found = fuse(pl.DataFrame(rows, ["by", "id", "v", "w"], orient="row")).details["reliability"]
    for source, column, reliability in found.select("source", "column", "reliability").rows():
        assert reliability == pytest.approx(accuracy[source]["vw".index(column)], abs=0.07)


def test_under_rules_it_makes_half_the_published_methods_errors():
    made = generate(2000, 100, per_object=3, error=0.1)
    ours, theirs = (1 - made.accuracy(fused(made, rule=RULES, method=method).cells) for method in ("joint", "sdtd"))
    assert ours <= theirs / 2
