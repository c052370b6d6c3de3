import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from verifuse import VerifuseError, reconcile
from verifuse.feedback import PAIR
from verifuse.simulation.networks import network

METHODS = ["joint", "published", "dawid-skene", "vote"]
HEAD = "left_source,left,right_source,right"


def pairs(*texts, **columns):
    """Pairs written as "A.x B.p"."""
    rows = [tuple(text.replace(" ", ".").split(".")) for text in texts]
    return pl.DataFrame(rows, schema=PAIR, orient="row").with_columns(
        pl.Series(name, values) if isinstance(values, list) else pl.lit(values).alias(name)
        for name, values in columns.items()
    )


def matched(result):
    return {f"{a}.{b} {c}.{d}" for a, b, c, d in result.matches.filter("match").select(PAIR).rows()}


@pytest.mark.parametrize("method", METHODS)
def test_one_yes_and_one_no_is_a_tie_whichever_way_the_pair_is_written(method):
    result = reconcile(answers=pairs("A.x B.p", "B.p A.x", worker=["ann", "bo"], label=["yes", "no"]), method=method)
    assert result.matches.select("probability", "tie").rows() == [(0.5, True)]


@pytest.mark.parametrize("method", METHODS)
def test_people_count_not_rows(method):
    said = pairs(*["A.x B.p"] * 5, worker=["ann"] * 3 + ["bo", "cy"], label=[1, 1, 1, 0, 0])
    assert not matched(reconcile(answers=said, method=method))


def test_the_worker_who_passes_the_checks_outweighs_two_who_fail():
    names, truth = [f"A.x{n} B.p{n}" for n in range(7)], [True, False] * 3 + [True]
    said = [
        pairs(*names, worker=name, label=[each == (name == "cy") for each in truth]) for name in ("ann", "bo", "cy")
    ]
    result = reconcile(answers=pl.concat(said), checked=pairs(*names[:5], label=truth[:5]))
    assert result.matches["match"].to_list() == truth


@pytest.mark.parametrize("score", [0.9, 1.0])
@pytest.mark.parametrize("mode", ["learn", "hard"])
def test_equal_rivals_are_not_both_matched_but_asked(mode, score):
    candidates = pairs("A.x B.p", "A.x B.q", "A.y B.r", "A.z B.s", score=[score, score, 0.95, 0.95])
    result = reconcile(candidates, one_to_one=mode, ask=2)
    assert matched(result) == {"A.y B.r", "A.z B.s"}
    assert set(result.questions["right"]) == {"p", "q"}
    assert "A.x B.q" in matched(reconcile(candidates, one_to_one=mode, checked=pairs("A.x B.p", label="no")))


def test_one_to_one_can_be_off():
    assert len(matched(reconcile(pairs("A.x B.p", "A.x B.q", score=0.9), one_to_one="off"))) == 2


def test_a_chain_back_to_another_column_is_listed_and_a_hard_network_cuts_it():
    chain = pairs("A.start B.date", "B.date C.day", "C.day A.end", score=[0.95, 0.95, 0.9])
    listed = reconcile(chain, violations=True).violations
    assert listed.select("violation", "constraint").rows() == [(1, "cycle")] * 3
    cut = reconcile(chain, one_to_one="hard", transitive="hard", violations=True)
    assert matched(cut) == {"A.start B.date", "B.date C.day"}
    assert cut.violations.is_empty()


def test_two_matches_lift_the_third_side():
    triangle, checked = pairs("A.x B.x", "B.x C.x", "A.x C.x", score=0.4), pairs("A.x B.x", "B.x C.x", label=1)
    chances = [
        reconcile(triangle, checked=checked, transitive=mode).matches["probability"][1] for mode in ("learn", "off")
    ]
    assert chances[0] > chances[1]


def test_pairs_are_proposed_only_on_request_and_only_between_compared_sources():
    candidates = pairs("A.x B.x", "B.x C.x", "A.y C.y", "C.x D.x", score=0.95)
    assert reconcile(candidates, ask=9).questions.height == 4
    result = reconcile(candidates, ask=9, propose=True)
    assert result.matches.filter("proposed").select(PAIR).rows() == [("A", "x", "C", "x")]
    assert result.questions.height == 5


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_rows_and_ends_changes_nothing(method):
    rng = np.random.default_rng(0)
    made = network(4, 15, rng)
    said = pl.concat(
        made.select(*PAIR, worker=n, label=made["true"] ^ pl.Series(rng.random(len(made)) < 0.2)) for n in range(3)
    )
    swap = dict(zip(PAIR, PAIR[2:] + PAIR[:2], strict=True))
    first = reconcile(made, answers=said, method=method, ask=20)
    second = reconcile(
        made.reverse().rename(swap), answers=said.sample(fraction=1, shuffle=True, seed=1), method=method, ask=20
    )
    for name, table in first.tables().items():
        assert_frame_equal(table, second.tables()[name], check_exact=True)


@pytest.mark.parametrize("scores", [("0.9", "0.1"), ("0,9", "0,1"), ("90%", "10 %"), ("90", "10"), ("7.5", "-12")])
def test_scores_as_people_write_them(scores):
    assert matched(reconcile(pairs("A.x B.p", "A.y B.q", score=list(scores)))) == {"A.x B.p"}


def test_texts_reach_the_questions_on_the_right_side():
    candidates = pairs("B.p A.x", score=0.5, left_text="a price", right_text="a cost")
    assert reconcile(candidates, ask=1).questions.select("left_text", "right_text").row(0) == ("a cost", "a price")


@pytest.mark.parametrize(
    ("role", "text", "message"),
    [
        ("answers", f"{HEAD},worker,label\nA,x,B,p,w,yes\nA,x,B,q,w,perhaps\n", "f.csv, row 3: the label is 'perhaps'"),
        ("answers", f"{HEAD},worker,label\nA,x,B,p,w,yes\nA,x,A,x,w,no\n", "f.csv, row 3 pairs 'x' with itself"),
        ("candidates", "left,right\na,b\nc,c\n", "f.csv, row 3 pairs 'c' with itself"),
        ("candidates", f"{HEAD},score\nA,x,B,p,0.5\nA,x,B,q,high\n", "f.csv, row 3: the score is 'high'"),
        ("candidates", f"{HEAD},score\nA,x,B,p,NaN\n", "f.csv, row 2: the score is 'NaN'"),
        ("candidates", f"{HEAD}\nA,x,B,\n", "f.csv, row 2 has no right item"),
        ("candidates", f"{HEAD}\n", "no pairs"),
        ("checked", f"{HEAD},label\nA,x,B,p,1\nB,p,A,x,0\n", "f.csv, row 2 and .*f.csv, row 3 check the same"),
        ("checked", f"{HEAD},label\nA,x,B,p,1\n,y,,q,0\n", "name their sources, but .*f.csv, row 3"),
    ],
)
def test_bad_rows_are_named(write, role, text, message):
    with pytest.raises(VerifuseError, match=message):
        reconcile(**{role: write("f.csv", text)})


@pytest.mark.parametrize(
    ("checked", "options"),
    [
        (pairs("A.x B.p", "A.x B.q", label=1), {"one_to_one": "hard"}),
        (pairs("A.x B.x", "B.x C.x", "A.x C.x", label=[1, 1, 0]), {"transitive": "hard"}),
    ],
)
def test_checks_that_break_a_hard_constraint_are_refused_and_otherwise_win(checked, options):
    with pytest.raises(VerifuseError, match=r"row \d.*declared hard"):
        reconcile(checked=checked, **options)
    assert reconcile(checked=checked).matches["match"].sum() == checked["label"].sum()


@pytest.mark.parametrize(
    "options",
    [{"method": "best"}, {"one_to_one": "yes"}, {"method": "vote", "transitive": "hard"}, {"cycle_length": 2}],
)
def test_options_that_mean_nothing_are_refused(options):
    with pytest.raises(VerifuseError):
        reconcile(pairs("A.x B.p"), **options)


def test_filled_questions_are_a_checked_file(cli, write, tmp_path):
    write("c.csv", "left,right,score\na,b,0.55\nc,d,0.99\n")
    assert "Expected errors left" in cli("reconcile", "c.csv", "--ask", 1).stdout
    write("filled.csv", (tmp_path / "out/questions.csv").read_text().replace(",,pair", ",no,pair"))
    assert cli("reconcile", "c.csv", "--checked", "filled.csv").returncode == 0
    assert pl.read_csv(tmp_path / "out/matches.csv")["match"].to_list() == [False, True]


def test_feedback_finds_its_pair_after_a_spreadsheet_changed_the_names():
    candidates = pairs("A.009 A.010", "shop.Price feed.cost", score=0.9)
    result = reconcile(
        candidates,
        answers=pairs("A.9 A.10", "A.9 A.11", worker="ann", label=1),
        checked=pairs("Shop.price feed.Cost", label=0),
    )
    assert result.matches.select("left", "answers", "checked").rows() == [
        ("009", 1, False),
        ("11", 1, False),
        ("cost", 0, True),
    ]
    assert "no candidates: 1" in result.summary[-1]


@pytest.mark.parametrize(
    ("scores", "matches"),
    [
        ([950, 990, 970, 960], 4),
        ([9.5, 9.9, 10, 9.6], 4),
        ([95, 99, 97, 96], 4),
        ([95, 9, 7, 6], 1),
        ([15, 40, 30, 20], 2),
    ],
)
def test_scores_near_a_power_of_ten_are_shares_of_it_and_others_go_by_rank(scores, matches):
    candidates = pl.DataFrame({"left": list("aceg"), "right": list("bdfh"), "score": scores})
    assert reconcile(candidates).matches["match"].sum() == matches
