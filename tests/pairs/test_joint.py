import numpy as np
import polars as pl
import pytest

from verifuse import reconcile
from verifuse.feedback import PAIR, read_feedback
from verifuse.pairs import PairFeatures, decide_pairs, ordered
from verifuse.simulation.networks import network
from verifuse.tables import read


def answered(pairs, rng, each=1, accuracy=0.75):
    rows = pl.concat([pairs.with_columns(turn=turn) for turn in range(each)])
    worker = rng.integers(10, size=len(rows)) + 10 * rows["turn"].to_numpy()
    return rows.select(*PAIR, worker=worker, label=rows["true"] == pl.Series(rng.random(len(rows)) < accuracy))


def errors(result, pairs):
    return (result.matches["match"] != pairs["true"]).sum()


def weight(result, name):
    return result.details["weights"].filter(evidence=name)["weight"].item()


def test_the_network_removes_most_errors_and_knows_how_many_are_left():
    rng = np.random.default_rng(0)
    pairs = network(6, 60, rng)
    given = {"candidates": pairs.drop("true"), "answers": answered(pairs, rng, each=2)}
    joint, alone = reconcile(**given), reconcile(**given, one_to_one="off", transitive="off")
    assert errors(joint, pairs) < errors(alone, pairs) / 3
    assert errors(joint, pairs) / 2 < joint.expected_errors < errors(alone, pairs)


@pytest.mark.parametrize("holds", [True, False])
def test_it_learns_whether_one_to_one_holds(holds):
    rng = np.random.default_rng(1)
    left, right = np.divmod(np.arange(1200), 3)
    true = right == rng.integers(3, size=400)[left] if holds else rng.random(1200) < 0.5
    pairs = pl.DataFrame({"left": left, "right": 3 * left + right, "true": true})
    result = reconcile(answers=answered(pairs.with_columns(left_source=pl.lit("A"), right_source=pl.lit("B")), rng, 3))
    assert weight(result, "rivals") < -3 if holds else weight(result, "rivals") > -1


def pool(rng, items, pairs, clusters):
    cluster, (left, right) = rng.integers(clusters, size=items), rng.integers(items, size=(2, pairs))
    frame = pl.DataFrame(
        {"left": left.astype(str), "right": right.astype(str), "true": cluster[left] == cluster[right]}
    )
    frame = frame.filter(left != right).with_columns(left_source=pl.lit(""), right_source=pl.lit(""))
    return ordered(frame).unique(PAIR).sort(PAIR)


def test_large_clusters_show_in_one_answer_a_pair():
    rng = np.random.default_rng(2)
    pairs = pool(rng, items=300, pairs=6000, clusters=3)
    assert errors(reconcile(answers=answered(pairs, rng, accuracy=0.8)), pairs) < 0.07 * len(pairs)


def test_a_lone_yes_is_believed_where_matches_are_rare():
    rng = np.random.default_rng(3)
    pairs = pool(rng, items=20_000, pairs=1500, clusters=8)
    assert errors(reconcile(answers=answered(pairs, rng, accuracy=1.0)), pairs) < 0.01 * len(pairs)


def test_checks_teach_which_matcher_to_believe():
    rng = np.random.default_rng(4)
    true = rng.random(400) < 0.5
    pairs = pl.DataFrame({"left": [f"a{n:03}" for n in range(400)], "right": [f"b{n}" for n in range(400)]})
    scores = {"sound": np.where(true, 0.8, 0.2), "upside-down": np.where(true, 0.1, 0.9)}
    candidates = pl.concat(pairs.with_columns(score=score, matcher=pl.lit(name)) for name, score in scores.items())
    result = reconcile(candidates, checked=pairs.with_columns(label=true).head(40))
    assert (result.matches["match"].to_numpy() == true).all()


def test_settle_keeps_the_callers_rows_and_ignores_feedback_on_other_pairs():
    pairs = pl.DataFrame([("B", "q", "A", "y"), ("A", "x", "B", "p")], schema=PAIR, orient="row")
    checked = pl.DataFrame([("A", "y", "B", "q", "no"), ("A", "z", "B", "p", "yes")], [*PAIR, "label"], orient="row")
    evidence = PairFeatures.of({"similarity": (np.array([2.0, 2.0]), (1.0, 0.01))})
    settled = decide_pairs(pairs, evidence, read_feedback([], [read(checked)]), ask=5)
    assert settled.matches.select(*PAIR, "match").rows() == [("B", "q", "A", "y", False), ("A", "x", "B", "p", True)]
    assert settled.questions["left"].to_list() == ["x"]


def test_no_pairs_are_no_trouble():
    nothing = pl.DataFrame(schema=dict.fromkeys(PAIR, pl.String))
    settled = decide_pairs(nothing, PairFeatures.of({"any": (np.empty(0), (0.0, 1.0))}), ask=3)
    assert settled.matches.is_empty()
    assert settled.expected_errors == 0
