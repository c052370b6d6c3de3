from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import verifuse
from verifuse import VerifuseError
from verifuse.fusion.rules import blocks, propagation


@pytest.fixture
def repair(frame):
    return lambda *lines, **options: verifuse.repair(frame(*lines), **{"rule": "zip -> city", **options})


def changes(result):
    return result.changes.select("row", "column", "old", "new").rows()


@pytest.mark.parametrize("library", [pd, pl])
def test_rows_order_and_columns_stay(library):
    given = {"note": ["z", " a ", "N/A", "z"], "city": ["Ulm", "Bonn", "Hof", "Ulm"], "zip": ["09", "09", "01", "09"]}
    result = verifuse.repair(library.DataFrame(given), rule="zip -> city")
    assert result.table.columns == list(given)
    assert result.table.to_dict(as_series=False) == given | {"city": ["Ulm", "Ulm", "Hof", "Ulm"]}
    assert changes(result) == [(2, "city", "Bonn", "Ulm")]
    assert 0.5 < result.changes["confidence"][0] < 1


def test_a_group_fills_its_blanks_and_settles_on_one_spelling(repair):
    result = repair("zip,city", "1,Ulm", "1,Ulm", "1,", "1,N/A", "1,ULM")
    assert result.table["city"].to_list() == ["Ulm"] * 5


def test_a_cell_that_nothing_speaks_against_is_left_alone(repair):
    result = repair("zip,city", "1,Ulm", "1,Ulm", "2,ULM", "3,Ulmm", "4,N/A", ",Ulm", "5,")
    assert changes(result) == []


def test_a_blank_between_two_groups_is_no_reason_to_change_either(repair):
    result = repair("zip,code,city", "1,p,Ulm", "2,q,Hof", "1,q,", rule=["zip -> city", "code -> city"])
    assert result.changes.drop_nulls("old").rows() == []


def test_a_left_hand_cell_is_mended_when_the_rest_of_its_row_speaks_against_it(repair):
    lines = [*["89073,Ulm,BW,0731"] * 6, *["53111,Bonn,NW,0228"] * 6, "89073,Bonn,NW,0228"]
    result = repair("zip,city,state,code", *lines, rule="zip -> city, state, code")
    assert changes(result) == [(13, "zip", "89073", "53111")]


def test_a_larger_majority_is_surer(repair):
    result = repair("zip,city", *["1,Ulm"] * 2, "1,Hof", *["2,Bonn"] * 9, "2,Kiel")
    assert result.changes["confidence"][0] < result.changes["confidence"][1]


def test_one_against_one_is_marked_as_a_tie(repair):
    [(confidence, tie)] = repair("zip,city", "1,Ulm", "1,Bonn").changes.select("confidence", "tie").rows()
    assert tie
    assert confidence <= 0.5


def test_a_careful_source_wins_where_it_is_one_against_one(repair):
    lines = [f"{source},{n},town{n}" for n in range(20) for source in ("good", "fair", "fine")]
    lines += [f"poor,{n},slip{n}" for n in range(20)]
    result = repair("by,zip,city", *lines, "poor,99,Aach", "good,99,Ulm", source="by")
    assert result.table["city"].tail(2).to_list() == ["Ulm", "Ulm"]
    assert result.table["by"].tail(2).to_list() == ["poor", "good"]
    assert result.sources.sort("reliability")["source"][0] == "poor"


def test_a_source_has_one_vote_in_a_group(repair):
    result = repair("by,zip,city", *["a,1,Ulm"] * 3, "b,1,Hof", "c,1,Hof", source="by")
    assert set(result.table["city"]) == {"Hof"}


@pytest.mark.parametrize(("usual", "slip"), [("Ulm", "Hof"), ("Hof", "Ulm")])
def test_a_lone_source_is_held_to_what_it_mostly_says(repair, usual, slip):
    result = repair("by,zip,city", *[f"a,1,{usual}"] * 9, f"a,1,{slip}", source="by")
    assert changes(result) == [(10, "city", slip, usual)]
    assert result.changes["confidence"][0] > 0.5


def test_a_check_wins_and_carries_its_group(repair, checks):
    result = repair("zip,city", "1,Ulm", "1,Ulm", "1,Bonn", checked=checks(("3", "city", "Bonn")))
    assert result.table["city"].to_list() == ["Bonn"] * 3


def test_a_check_reaches_a_column_without_rules(repair, checks):
    result = repair("zip,city,note", "1,Ulm,a", "1,Ulm,b", "2,Hof,B", checked=checks(("1", "note", "<none>")))
    assert changes(result) == [(1, "note", "a", None)]


def test_questions_are_about_the_doubtful_group(repair):
    questions = repair("zip,city", *["1,Ulm"] * 5, "2,Hof", "2,Bonn", ask=1).questions
    assert questions["key"][0] in ("6", "7")


def test_a_repaired_table_needs_no_second_repair(repair):
    rules = ["zip -> city", "city -> state"]
    once = repair("zip,city,state", "1,Ulm,BW", "1,ulm,BY", "1,Hof,BW", "2,Hof,BY", "2,,BY", "3,Ulm,", rule=rules)
    assert changes(verifuse.repair(once.table, rule=rules)) == []


def test_a_repair_needs_rules(repair):
    with pytest.raises(VerifuseError, match="--rules"):
        repair("zip,city", "1,Ulm", rule=None)


@pytest.mark.parametrize("rule", ["land = DE, zip -> city", ["land = DE, zip -> city", "land = AT, zip -> city"]])
def test_a_source_has_one_vote_under_a_condition_too(repair, rule):
    lines = [*["a,DE,1,Ulm"] * 3, "b,DE,1,Hof", "c,DE,1,Hof", "a,US,1,Troy"]
    result = repair("by,land,zip,city", *lines, rule=rule, source="by")
    assert result.table["city"].to_list() == ["Hof"] * 5 + ["Troy"]


def test_each_of_many_facts_is_named_for_its_own_change(repair):
    facts = [f"zip = z{n} -> city = c{n}" for n in range(3000)]
    result = repair("zip,city", *(f"z{n},{'' if n % 7 else f'c{n}'}" for n in range(3000)), rule=facts)
    assert result.table["city"].to_list() == [f"c{n}" for n in range(3000)]
    assert result.changes["reason"].to_list() == [f"rule {facts[n]}" for n in range(3000) if n % 7]


def test_blocks_of_rows_give_the_repair_of_the_whole(monkeypatch):
    rng = np.random.default_rng(0)
    zips = rng.integers(30, size=300)
    clean = {"zip": zips, "city": zips // 2, "state": zips // 8}
    dirty = pl.DataFrame({n: np.where(rng.random(300) < 0.1, rng.permutation(c), c) for n, c in clean.items()})
    whole = verifuse.repair(dirty, rule=["zip -> city", "city -> state"])
    monkeypatch.setattr(blocks, "BLOCK", 70)
    assert whole.changes.height > 30
    assert_frame_equal(verifuse.repair(dirty, rule=["zip -> city", "city -> state"]).cells, whole.cells)


def test_screening_gives_what_belief_propagation_gives(monkeypatch):
    zips = np.random.default_rng(0).integers(40, size=120)
    table = pl.DataFrame({"zip": zips, "city": zips // 2, "kind": zips % 2, "fee": zips % 7})
    table[0, "city"] = 99
    rule = ["zip -> city", "kind = 1 -> fee = 3", "kind, city -> fee"]
    screened = verifuse.repair(table, rule=rule, force_rules=True).cells
    screen = propagation.screen
    monkeypatch.setattr(propagation, "screen", lambda *given: replace(screen(*given), disputed=np.arange(120)))
    assert_frame_equal(verifuse.repair(table, rule=rule, force_rules=True).cells, screened, abs_tol=0.02)


def test_a_written_check_follows_its_row_in_later_runs(repair, checks, tmp_path):
    rows = ["Alder Tea,1,Ulm", "Birch Toys,2,Hof", "Cedar Books,3,Kiel"]
    options = {"checked": checks(("2", "city", "Jena")), "out": tmp_path}
    repair("shop,zip,city", *rows, **options)
    for lines in (["Dune Rugs,4,Bonn", *rows], [rows[1], rows[2], rows[0]]):
        assert repair("shop,zip,city", *lines, **options).changes.select("old", "new").rows() == [("Hof", "Jena")]
    rewritten = repair("shop,zip,city", *rows, checked=checks(("3", "city", "Jena")), out=tmp_path)
    assert changes(rewritten) == [(3, "city", "Kiel", "Jena")]
    gone = repair("shop,zip,city", *rows[:2], "Elm Bikes,5,Gera", checked=checks(("3", "city", "Jena")), out=tmp_path)
    assert (changes(gone), gone.lapsed.height) == ([], 1)


def test_questions_about_a_few_large_groups_go_to_their_odd_rows():
    table = pl.DataFrame({"country": ["A", "B"] * 2500, "currency": ["x", "y"] * 2499 + ["z", "z"]})
    questions = verifuse.repair(table, rule="country -> currency", ask=4).questions
    assert set(questions["key"]) == {"4999", "5000"}


def test_in_a_nearly_clean_table_the_right_side_gives_way():
    zips = np.arange(2000) % 20
    table = pl.DataFrame({"zip": zips, "city": np.append(7, zips[1:])})
    result = verifuse.repair(table, rule="zip -> city")
    assert changes(result) == [(1, "city", "7", "0")]
    assert result.changes["confidence"].item() > 0.5
