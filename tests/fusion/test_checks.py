"""Checks, workers' answers, and the questions that ask for them."""

import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError
from verifuse.simulation.sources import generate


def share_true(result):
    return result.table["v"].str.starts_with("true").mean()


@pytest.mark.parametrize(("value", "shown"), [("y", "y"), ("unclaimed", "unclaimed"), ("<none>", None)])
def test_a_check_always_wins(settle, checks, value, shown):
    cell = settle("x", "x", "x", "y", checked=checks(("k", "v", value)))
    assert (cell["value"], cell["confidence"], cell["tie"]) == (shown, 1, False)


def test_a_check_fills_a_cell_that_nobody_claimed(fuse, checks):
    assert fuse("by,id,v,w", "a,1,x,", checked=checks(("1", "w", "5"))).table.rows() == [("1", "x", "5")]


def test_a_blank_answer_is_no_answer(settle, checks):
    assert settle("x", "x", "y", checked=checks(("k", "v", ""))) == settle("x", "x", "y")


def test_a_check_is_compared_by_meaning(fuse, checks):
    result = fuse("by,id,v", "a,1,2 kg", "b,1,2 kg", "c,1,1500 g", checked=checks(("1", "V", "1.5 kg")))
    assert result.explain("1", "v").filter("chosen")["source"].to_list() == ["c"]


def test_checks_that_disagree_are_refused_with_their_rows(settle, write):
    with pytest.raises(VerifuseError, match=r"row 2.*row 3"):
        settle("x", "y", checked=write("checks.csv", "key,column,value\nk,v,x\nk,v,y\n"))


def test_a_check_of_an_unknown_cell_is_listed(fuse, checks):
    result = fuse("by,id,v", "a,1,x", checked=checks(("1", "v", "y"), ("9", "v", "z"), ("1", "w", "z")))
    assert result.table.rows() == [("1", "y")]
    assert result.lapsed.select("key", "column").rows() == [("9", "v"), ("1", "w")]


def test_a_few_checks_overturn_a_copying_majority(fuse, checks, herd):
    result = fuse(herd, checked=checks(*((f"k{n}", "v", f"true{n}") for n in range(10))))
    assert share_true(result) == 1
    reliability = dict(result.sources.select("source", "reliability").rows())
    assert reliability["good1"] > 0.9
    assert reliability["copy1"] == pytest.approx(0.5, abs=0.1)


def test_checks_teach_whom_to_trust_column_by_column(fuse, checks):
    rows = [(s, f"k{n}", *(f"{s == best}{n}" for best in "ab")) for n in range(60) for s in "ab"]
    claims = pl.DataFrame(rows, ["by", "id", "v", "w"], orient="row")
    result = fuse(claims, checked=checks(*((f"k{n}", column, f"True{n}") for n in range(6) for column in "vw")))
    assert result.cells["value"].str.starts_with("True").all()


def test_the_questions_filled_in_are_a_checked_file_that_mends_other_cells(fuse, herd):
    questions = fuse(herd, ask=8).questions
    assert questions["key"].n_unique() == questions["value"].null_count() == 8
    assert share_true(fuse(herd, checked=questions.with_columns(value=pl.col("key").str.replace("k", "true")))) == 1


def test_questions_go_to_doubtful_cells_and_are_not_repeated():
    made = generate(300, 10, per_object=3, error=0.2)
    options = {"key": "model", "source": "source", "ask": 20}
    first = verifuse.fuse(made.claims, **options)
    asked = first.questions.select("key", "column").join(first.cells, on=["key", "column"])
    assert made.right(asked).mean() < made.accuracy(first.cells) - 0.2
    assert first.questions["gain"][0] >= first.questions["gain"][-1] > 0
    second = verifuse.fuse(made.claims, checked=asked.select("key", "column", "value"), **options)
    assert second.questions.join(asked, on=["key", "column"]).is_empty()


def test_no_more_is_asked_than_there_is_to_know(fuse, checks):
    result = fuse("by,id,v", "a,1,x", "b,1,y", "a,2,x", "b,2,y", ask=50, checked=checks(("1", "v", "x")))
    assert result.questions["key"].to_list() == ["2"]


def test_a_worker_settles_a_tie_but_is_not_certain(settle, checks):
    cell = settle("x", "y", answers=checks(("k", "v", "y", "ann")))
    assert (cell["value"], cell["tie"]) == ("y", False)
    assert 0.5 < cell["confidence"] < 1


@pytest.mark.parametrize(("value", "shown"), [("z", "z"), ("<none>", None)])
def test_workers_who_agree_can_overrule_the_sources(settle, checks, value, shown):
    assert settle("x", "y", answers=checks(*(("k", "v", value, worker) for worker in "pqr")))["value"] == shown


def test_workers_count_not_their_rows(settle, checks):
    answers = checks(*[("k", "v", "x", "ann")] * 3, ("k", "v", "y", "bo"), ("k", "v", "y", "cy"))
    assert settle("x", "y", answers=answers)["value"] == "y"


def test_a_worker_who_passes_the_checks_outweighs_two_who_fail(fuse, checks):
    lines = [f"s{n}{value},{n},{value}" for n in range(6) for value in "xy"]
    said = {"ann": "y", "bo": "x", "cy": "x"}
    answers = checks(*((str(n), "v", value, worker) for n in range(6) for worker, value in said.items()))
    result = fuse("by,id,v", *lines, answers=answers, checked=checks(*((str(n), "v", "y") for n in range(5))))
    assert result.table["v"][5] == "y"


def test_answers_teach_as_checks_do(fuse, checks, herd):
    answers = checks(*((f"k{n}", "v", f"true{n}", worker) for n in range(20) for worker in "pqr"))
    assert share_true(fuse(herd, answers=answers)) == 1
