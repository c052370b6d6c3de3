import polars as pl
import pytest

from verifuse.simulation.sources import generate


@pytest.mark.parametrize("concentration", [5, 20])
def test_the_claims_are_as_the_paper_describes(concentration):
    made = generate(error=0.1, concentration=concentration)
    assert made.claims.n_unique(["source", "model"]) == made.claims.height == pytest.approx(50_000, rel=0.01)
    assert (made.claims["model"].n_unique(), made.claims["source"].n_unique()) == (10_000, 500)
    assert made.truth.n_unique(["cpu", "cores", "frequency"]) == made.truth["cpu"].n_unique()
    assert made.sources["error"].var() == pytest.approx(0.1 * 0.9 / (concentration + 1), rel=0.25)
    cells = made.claims.rename({"model": "key"}).unpivot(index=["source", "key"], variable_name="column")
    rates = cells.with_columns(wrong=~made.right(cells)).group_by("source").agg(pl.col("wrong").mean())
    assert rates["wrong"].mean() == pytest.approx(0.1, abs=0.015)
    assert rates.join(made.sources, on="source").select(pl.corr("wrong", "error")).item() > 0.9


def test_a_seed_gives_the_same_claims():
    assert generate(50, seed=1).claims.equals(generate(50, seed=1).claims)
    assert not generate(50, seed=1).claims.equals(generate(50, seed=2).claims)


def test_a_copier_repeats_the_worst_source():
    made = generate(200, 5, copiers=1)
    [(copier, _, original)] = made.sources.drop_nulls().rows()
    copied, own = (set(made.claims.filter(source=name).drop("source").rows()) for name in (copier, original))
    assert copied < own
    assert len(copied) > 0.8 * len(own)
    assert made.sources.filter(source=original)["error"][0] == made.sources["error"].max()
