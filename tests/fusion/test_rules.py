import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError

BERLIN = ["by,id,zip,city", "a,1,10115,Berlin", "a,2,10115,Berlin", "a,3,10115,Bonn"]


@pytest.mark.parametrize("unrelated", [0, 2000])
def test_unrelated_rows_do_not_sway_a_group(frame, fuse, unrelated):
    claims = frame(*BERLIN, *(f"a,x{n},{20000 + n},{'Bonn' if n % 2 else f'town{n}'}" for n in range(unrelated)))
    for table in (fuse(claims, rule="zip -> city").table, verifuse.repair(claims, rule="zip -> city").table):
        assert (
            table.filter(pl.col("id").is_in(["1", "2", "3"])).select("zip", "city").rows() == [("10115", "Berlin")] * 3
        )


def test_what_a_rule_changed_is_listed(fuse):
    result = fuse(*BERLIN, rule="zip -> city")
    [(*change, rule)] = result.details["rule_changes"].rows()
    assert change == ["3", "city", "Berlin", "Bonn"]
    assert "zip -> city" in rule


def test_a_blank_on_the_left_is_outside_the_rule(fuse):
    table = fuse("by,id,zip,city", "a,1,,Berlin", "a,2,,Bonn", "a,3,N/A,Ulm", "a,4,N/A,Hof", rule="zip -> city").table
    assert table["city"].to_list() == ["Berlin", "Bonn", "Ulm", "Hof"]


def test_a_rule_fills_a_blank_on_its_right(fuse):
    assert fuse(*BERLIN[:2], "a,2,10115,", rule="zip -> city").table["city"].to_list() == ["Berlin"] * 2


def test_a_condition_limits_its_rule(fuse):
    lines = ["a,1,DE,1,x", "a,2,DE,1,x", "a,3,DE,1,y", "a,4,US,1,p", "a,5,US,1,q"]
    assert "".join(fuse("by,id,land,zip,city", *lines, rule="land = DE, zip -> city").table["city"]) == "xxxpq"


def test_a_fact_gives_a_value_that_nobody_claimed(fuse):
    result = fuse("by,id,cpu,cores", "a,1,Elk8,2", "a,2,ELK 8,", "a,3,Fox9,8", rule="cpu = Elk8 -> cores = 4")
    assert result.table["cores"].to_list() == ["4", "4", "8"]


def test_a_constant_is_read_in_the_convention_of_its_column(fuse):
    result = fuse("by,id,day,open", "a,1,03/04/2024,yes", "a,2,25/04/2024,yes", rule="day = 03/04/2024 -> open = no")
    assert result.table["open"].to_list() == ["no", "yes"]


def test_a_change_names_the_rule_that_made_it(fuse):
    result = fuse("by,id,zip,city", "a,1,1,Ulm", "a,2,2,", rule=["zip = 1 -> city = Hof", "zip = 2 -> city = Kiel"])
    assert [rule.endswith(value) for value, rule in result.details["rule_changes"]["value", "rule"].rows()] == [
        True
    ] * 2


def test_a_rule_can_make_a_column_unique(fuse):
    result = fuse("by,id,code", "a,1,x", "b,1,x", "c,1,x", "a,2,x", "b,2,y", rule="code -> id")
    assert result.table.rows() == [("1", "x"), ("2", "y")]


def test_a_check_that_breaks_a_fact_moves_its_left_side_or_is_refused(fuse, checks):
    lines = ["by,id,cpu,cores", "a,1,K,8", "b,1,K,8"]
    options = {"rule": "cpu = K -> cores = 8", "checked": checks(("1", "cores", "4"))}
    assert fuse(*lines, "c,1,L,4", **options).table.rows() == [("1", "L", "4")]
    with pytest.raises(VerifuseError, match="cpu = K -> cores = 8"):
        fuse(*lines, **options)


def test_rules_compare_by_meaning(fuse):
    lines = ["a,1,1.5 kg,small", "a,2,1.5 kg,small", "a,3,1500 g,large"]
    assert fuse("by,id,weight,size", *lines, rule="weight -> size").table["size"].to_list() == ["small"] * 3


def test_the_right_side_helps_to_decide_the_left(fuse):
    known = [
        f"{s},{cpu}{n},{cpu},{rest}" for s in "ab" for n in range(4) for cpu, rest in (("A", "4,2.5"), ("B", "8,3"))
    ]
    result = fuse("by,id,cpu,cores,ghz", *known, "a,x,A,8,3", "b,x,B,8,3", rule="cpu -> cores, ghz")
    assert result.table.filter(id="x").row(0) == ("x", "B", "8", "3")


def test_a_rule_may_name_a_key_column_which_never_changes(fuse):
    lines = ["a,f1,mon,Oslo", "a,f1,tue,Oslo", "a,f1,wed,Rome", "a,f2,mon,Rome"]
    table = fuse("by,flight,day,to", *lines, key=["flight", "day"], rule="flight -> to").table
    assert table.rows() == [("f1", "mon", "Oslo"), ("f1", "tue", "Oslo"), ("f1", "wed", "Oslo"), ("f2", "mon", "Rome")]


def test_one_check_carries_its_whole_group(fuse, checks):
    result = fuse(*BERLIN, rule="zip -> city", checked=checks(("3", "city", "Bonn"), ("3", "zip", "10115")))
    assert result.table["city"].to_list() == ["Bonn"] * 3


def test_a_cell_that_no_value_can_fill_stays_blank_and_is_listed(fuse):
    result = fuse("by,id,a,b,c", "s,1,x,y,1", rule=["a = x -> c = 1", "b = y -> c = 2"])
    [(column, value)] = result.details["rule_changes"].select("column", "value").rows()
    assert value is result.table[column][0] is None
    assert result.table.null_count().sum_horizontal()[0] == 1


def test_rules_that_contradict_each_other_are_refused_by_name(fuse):
    with pytest.raises(VerifuseError, match=r"(?s)city = Berlin.*city = Bonn"):
        fuse(*BERLIN, rule=["zip = 10115 -> city = Berlin", "zip = 10115 -> city = Bonn"])


@pytest.mark.parametrize("rule", ["zip -> city", "zip = 10115 -> city = Berlin"])
def test_a_rule_that_contradicts_checks_is_refused_by_name(fuse, checks, rule):
    checked = checks(("1", "zip", "10115"), ("1", "city", "Berlin"), ("3", "zip", "10115"), ("3", "city", "Bonn"))
    with pytest.raises(VerifuseError, match=rule):
        fuse(*BERLIN, rule=rule, checked=checked)


def test_a_rule_that_overturns_agreed_cells_needs_force(fuse):
    lines = ["by,id,brand,model", *(f"{s},{n},brand{n % 2},model{n}" for n in range(20) for s in "ab")]
    with pytest.raises(VerifuseError, match=r"(?s)brand -> model.*model\d.*--force-rules"):
        fuse(*lines, rule="brand -> model")
    table = fuse(*lines, rule="brand -> model", force_rules=True).table.drop_nulls()
    assert table.n_unique(["brand", "model"]) == table["brand"].n_unique()


def test_all_faults_of_a_rules_file_are_reported_at_once(fuse, write):
    with pytest.raises(VerifuseError, match=r"(?s)town.*nonsense"):
        fuse(*BERLIN, rules=write("rules.txt", "zip -> town\nnonsense\nzip -> city\n"))
