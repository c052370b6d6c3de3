import numpy as np
import pytest

from verifuse import VerifuseError, simulate
from verifuse.simulation.networks import network
from verifuse.simulation.workers import RANGES, Mix, hire, opinions

PAIRS = network(4, 15, np.random.default_rng(0))


def test_joint_reaches_the_target_for_less_than_the_published_method(tmp_path):
    joint, published = simulate(error=0.03, out=tmp_path).costs.rows(named=True)
    assert joint["reached"]
    assert joint["real_error"] <= 0.04
    assert joint["cost"] == pytest.approx(0.02 * joint["answers"])
    assert joint["cost"] < 0.7 * published["cost"]
    assert "joint, real" in (tmp_path / "errors_by_cost.svg").read_text()


def test_the_budget_is_kept():
    [row] = simulate(PAIRS, error=0.001, price=0.1, budget=7, method="joint").costs.rows(named=True)
    assert (row["answers"], row["reached"]) == (70, False)


def test_a_given_truth_is_what_perfect_workers_find():
    crowd = {"accuracy": 1, "experts": 0, "spammers": 0}
    result = simulate(PAIRS, truth=PAIRS.filter("true"), method="vote", error=0.001, **crowd)
    assert result.costs.select("answers", "real_error").row(0) == (len(PAIRS), 0)


@pytest.mark.parametrize("options", [{"spammers": 0.9}, {"error": 5}, {"workers": 0}, {"truth": PAIRS}])
def test_impossible_plans_are_refused(options):
    with pytest.raises(VerifuseError):
        simulate(**options)


def test_simulated_workers_answer_as_their_kind_does():
    rng, mix = np.random.default_rng(0), Mix(experts=0.2, sloppy=0.2, spammers=0.2, copiers=0.2)
    crowd, truth = hire(50, mix, rng), rng.random(8000) < 0.5
    said = opinions(crowd, truth, mix, rng)
    assert sorted(crowd["kind"].value_counts()["count"]) == [5, 5, 10, 10, 10, 10]
    for kind, leader, own in zip(crowd["kind"], crowd["leader"], said, strict=True):
        rates = [own[truth].mean(), 1 - own[~truth].mean()]
        if kind == "copier":
            assert (own == said[leader]).mean() == pytest.approx(0.95, abs=0.02)
        else:
            rates = [max(rates), 1 - min(rates)] if kind == "uniform" else rates
            assert RANGES[kind][0] - 0.03 < min(rates) <= max(rates) < RANGES[kind][1] + 0.03


def test_the_command(cli):
    assert "vote: falls short at 50 answers" in cli("simulate", "--method", "vote", "--budget", 1).stdout
