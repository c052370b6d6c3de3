import pytest

from verifuse import VerifuseError


@pytest.mark.parametrize(
    ("policy", "claims", "value"),
    [
        ("largest", ["9", "9", "10"], "10"),
        ("largest", ["900 g", "900 g", "1 kg"], "1000 g"),
        ("largest", ["3 Feb 2024", "3 Feb 2024", "2024-11-01"], "1 Nov 2024"),
        ("smallest", ["5", "5", "0", "N/A"], "0"),
        ("smallest", ["5", "5", "-12"], "-12"),
        ("mean", ["10", "20"], "15"),
        ("mean", ["1 kg", "1 kg", "1000 g"], "1 kg"),
        ("mean", ["$10", "$20"], "$15"),
        ("mean", ["24495000000001", "24495000000001"], "24495000000001"),
        ("union", ["Byron, Ada", "Ada Byron; Alan M. Turing"], "Ada Byron; Alan M. Turing"),
        ("union", ["red; blue", "Blue; green", "blue"], "blue; green; red"),
        ("priority:c,b", ["x", "x", "y"], "y"),
        ("priority:c,b", ["x", "y", "N/A", "x"], "y"),
        ("priority:c", ["x", "x", None, "y"], "x"),
    ],
)
def test_a_policy_replaces_inference(settle, policy, claims, value):
    assert settle(*claims, policy={"v": policy})["value"] == value


def test_a_mean_leans_to_the_trusted_source(settle):
    assert 10 < float(settle("10", "20", policy={"v": "mean"}, trust={"a": 0.99, "b": 0.6})["value"]) < 15


def test_a_value_that_fell_through_is_credited_to_its_source(fuse):
    result = fuse(
        "by,id,phone", "crm,1,", "web,1,555-010-0199", "old,1,555-010-0100", policy={"phone": "priority:crm,web"}
    )
    assert result.explain("1", "phone").filter("chosen").select("value", "source", "reason").rows() == [
        ("555-010-0199", "web", "policy")
    ]


@pytest.mark.parametrize("policy", ["largest", "mean", "union", "priority:a"])
def test_a_check_beats_a_policy(settle, checks, policy):
    assert settle("9", "5", policy={"v": policy}, checked=checks(("k", "v", "2")))["value"] == "2"


@pytest.mark.parametrize("policy", ["largest", "mean", "union", "priority:a"])
def test_rules_hold_after_a_policy(fuse, policy):
    lines = ["a,1,K,4", "b,1,K,8", "a,2,K,2", "b,2,K,4", "a,3,L,1"]
    table = fuse("by,id,cpu,cores", *lines, policy={"cores": policy}, rule="cpu -> cores").table
    assert table["cpu"].to_list() == ["K", "K", "L"]
    assert table["cores"][0] == table["cores"][1] is not None


def test_newest_goes_by_the_meaning_of_times_and_skips_blanks(fuse):
    lines = ["a,1,9 Jan 2024,old", "b,1,9 Jan 2024,old", "c,1,10 Feb 2024,new", "d,1,11 Mar 2024,"]
    assert fuse("by,id,at,v", *lines, time="at", policy={"v": "newest"}).table["v"][0] == "new"


@pytest.mark.parametrize(("early", "late"), [("2024-01-01", "2024-01-02"), ("9", "10"), ("9:30", "1:15 PM")])
def test_a_later_claim_replaces_the_same_sources_earlier_ones(fuse, early, late):
    result = fuse("by,id,at,v", f"a,1,{late},new", f"a,1,{early},aged", f"a,1,{early},aged", time="at")
    assert result.cells.select("value", "tie").rows() == [("new", False)]


def test_a_stale_value_loses_to_a_fresh_change(fuse):
    lines = [*(f"{source},1,2024-01-05,Bonn" for source in "abc"), "c,1,2024-03-01,Ulm"]
    assert fuse("by,id,at,city", *lines, time="at").table["city"][0] == "Ulm"


def test_being_a_day_newer_does_not_beat_a_majority(fuse):
    lines = ["a,1,2024-01-05,Bonn", "b,1,2024-01-05,Bonn", "c,1,2024-01-06,Ulm"]
    assert fuse("by,id,at,city", *lines, time="at").table["city"][0] == "Bonn"


def test_a_time_column_without_times_is_refused(fuse):
    with pytest.raises(VerifuseError, match="'at'"):
        fuse("by,id,at,v", "a,1,soon,x", "b,1,later,y", time="at")


def test_columns_kept_together_come_from_one_record(fuse, frame):
    claims = frame("by,id,street,city", "a,1,Elm,Bonn", "b,1,Elm,Hof", "c,1,Oak,Ulm", "d,1,Ash,Ulm")
    assert fuse(claims).table.row(0)[1:] == ("Elm", "Ulm")
    assert fuse(claims, together="street,city").table.row(0) in claims.drop("by").rows()


def test_a_group_follows_its_checked_or_preferred_member(fuse, checks):
    lines = ["by,id,street,city", "a,1,Elm,Bonn", "b,1,Elm,Bonn", "c,1,Oak,Ulm"]
    for option in ({"checked": checks(("1", "city", "Ulm"))}, {"policy": {"city": "priority:c"}}):
        assert fuse(*lines, together=[["street", "city"]], **option).table.row(0) == ("1", "Oak", "Ulm")


@pytest.mark.parametrize(("trust", "winner"), [({"a": 0.95}, "x"), ({"b": 0.95}, "y"), ({"a": 0.1}, "y")])
def test_trust_breaks_a_tie(settle, trust, winner):
    cell = settle("x", "y", trust=trust)
    assert (cell["value"], cell["tie"]) == (winner, False)


def test_a_trusted_source_outweighs_two_doubted_ones(settle):
    assert settle("x", "y", "y", trust={"a": 0.99, "b": 0.5, "c": 0.5})["value"] == "x"
