import numpy as np
import polars as pl
import pytest

from verifuse import reconcile
from verifuse.feedback import PAIR
from verifuse.pairs.graph import Graph
from verifuse.pairs.published import constrained_error

TRUE = [("A", f"x{n}", "B", f"p{n}") for n in range(6)]
FALSE = [("A", f"x{n}", "B", f"q{n}") for n in range(6)]


def answers(**approved):
    rows = [(*pair, worker, pair in pairs) for worker, pairs in approved.items() for pair in TRUE + FALSE]
    return pl.DataFrame(rows, schema=[*PAIR, "worker", "label"], orient="row")


def published(said, **options):
    return reconcile(answers=said, method="published", **options)


def graph(pairs):
    return Graph.of(pl.DataFrame(pairs, schema=PAIR, orient="row"))


def test_constraints_lower_the_error_and_never_change_the_decision():
    rivals, hard = graph([TRUE[0], FALSE[0]]), {"one-to-one": 0.0, "cycle": 0.0}
    assert constrained_error(rivals, np.array([0.8, 0.4]), hard, 4) == pytest.approx([0.2, 0.08 / 0.68])
    assert constrained_error(rivals, np.array([0.8, 0.8]), hard, 4) == pytest.approx([0.2, 0.2])


def test_cycles_count_up_to_the_stated_length():
    square = graph([(a, "x", b, "x") for a, b in ("AB", "BC", "CD", "AD")])
    chance, strengths = np.array([0.9, 0.9, 0.9, 0.6]), {"one-to-one": 1.0, "cycle": 0.2}
    assert constrained_error(square, chance, strengths, 3)[3] == pytest.approx(0.4)
    assert constrained_error(square, chance, strengths, 4)[3] < 0.1


def test_strength_is_the_mean_share_of_workers_who_made_each_violation():
    result = published(answers(a=TRUE, b=TRUE, c=TRUE + FALSE[:1], d=TRUE + FALSE[:2]))
    assert dict(result.details["constraints"].rows()) == {"one-to-one": (2 / 4 + 1 / 4) / 2, "cycle": 0.5}
    assert result.workers["violation_rate"].to_list() == pytest.approx([0, 0, 1 / 6, 2 / 6], abs=1e-3)


def test_strength_stays_at_a_half_before_twenty_answers():
    assert published(answers(a=TRUE + FALSE)).details["constraints"]["strength"].to_list() == [0.5, 0.5]


def test_spammers_are_found_by_violations_and_dropped_but_a_naysayer_escapes():
    result = published(answers(honest=TRUE, naysayer=[], yes1=TRUE + FALSE, yes2=TRUE + FALSE[:5]))
    assert result.workers.filter("spammer")["worker"].to_list() == ["yes1", "yes2"]
    assert not result.matches.filter(pl.col("right").str.starts_with("q"))["match"].any()


def test_a_group_counts_once_and_one_changed_answer_escapes():
    wrong = TRUE + FALSE[:3]
    result = published(answers(a=TRUE, b=TRUE, c=wrong, d=wrong, e=wrong))
    assert result.workers["group"].to_list() == [None, None, 1, 1, 1]
    assert result.matches.filter("match").select(PAIR).rows() == TRUE
    assert published(answers(a=TRUE, c=wrong, d=wrong[:5] + wrong[6:])).workers["group"].count() == 0


def test_it_asks_only_while_the_error_is_above_the_threshold():
    said = answers(a=TRUE, b=TRUE, c=TRUE)
    open_pair = pl.DataFrame([("A", "z", "B", "r")], schema=PAIR, orient="row")
    result = published(said, candidates=open_pair, ask=50)
    assert result.questions["left"].to_list() == ["z"]
    assert (result.matches["error"] <= result.matches["error_alone"]).all()
    assert published(said, ask=50).questions.is_empty()
