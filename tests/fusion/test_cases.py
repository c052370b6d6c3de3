"""Small inputs whose right result is plain to see."""

import pandas as pd
import polars as pl
import pytest
from xlsxwriter import Workbook

import verifuse

HEADERS = {
    "with signs": ["8:00-9:00", "a.b", "unit price", "select"],
    "like patterns": ["^a.*$", "*"],
    "like ours": ["key", "value", "source", "row", "c0", "column", "confidence", "file", "time", "text", "literal"],
}


@pytest.mark.parametrize(
    ("claims", "winner"),
    [
        (["0", "0", "5"], "0"),
        (["false", "false", "true"], "false"),
        (["10", "10.0", "10.00", "12", "12"], "10"),
        (["2:05 PM", "14:05", "14:05", "15:05", "15:05"], "14:05"),
        (["1.5 kg", "1.5 kg", "1500 g", "2 kg", "2 kg"], "1.5 kg"),
        (["Kirin935", "Kirin955", "Kirin955"], "Kirin955"),
        (["N/A", "n/a", "Not available", "Berlin"], "Berlin"),
        (["Contact airline", "Contact airline", "9:15", "9:15", "9:20"], "9:15"),
        (["BERLIN", "Berlin", "Berlin", "Bonn", "Bonn"], "Berlin"),
        (["2024", "March 2024", "2024-03-04", "2023-01-01", "2023-01-01"], "2024-03-04"),
        (["0071", "0071", "71"], "0071"),
        (["2449500000000", "2449500000000", "2449600000000"], "2449500000000"),
    ],
)
def test_the_winner_is_a_claimed_value_in_its_commonest_spelling(settle, claims, winner):
    cell = settle(*claims)
    assert (cell["value"], cell["tie"]) == (winner, False)


def test_five_sources_are_surer_than_one(fuse):
    cells = fuse("by,id,v", "a,1,x", *(f"{source},2,y" for source in "bcdef")).cells
    assert cells["confidence"][0] < cells["confidence"][1] < 1


def test_one_against_one_is_a_tie_in_either_order(settle):
    first, second = settle("yes", "no"), settle("no", "yes")
    assert first == second
    assert first["tie"]
    assert first["confidence"] <= 0.5


def test_a_source_has_one_vote_however_often_it_speaks(fuse):
    assert fuse("by,id,v", *["a,1,x"] * 5, "b,1,y", "c,1,y").table.rows() == [("1", "y")]


def test_a_source_that_says_two_things_splits_its_vote(fuse):
    cells = fuse("by,id,v", "a,1,x", "a,1,y", "b,1,z").cells
    assert cells.select("value", "tie").row(0) == ("z", False)


def test_near_numbers_support_each_other(settle):
    assert settle("100.1", "100.2", "100.3", "7", "950")["value"].startswith("100.")


def test_a_partial_list_supports_the_full_one(settle):
    lists = ["Ada Byron; Alan Turing", "Ada Byron; Alan Turing", "Ada Byron", "Grace Hopper", "Grace Hopper"]
    assert settle(*lists)["value"] == "Ada Byron; Alan Turing"


def test_ids_that_look_like_numbers_stay_apart(fuse):
    assert set(fuse("by,id,v", "a,0071,x", "b,71,y", "c,3e10,z").table.rows()) == {
        ("0071", "x"),
        ("71", "y"),
        ("3e10", "z"),
    }


def test_keys_that_a_source_tells_apart_by_case_stay_apart(fuse):
    assert fuse("by,id,v", "a,ab,x", "a,AB,y", "b,ab,x").table.rows() == [("AB", "y"), ("ab", "x")]


def test_keys_agree_regardless_of_case_and_space_where_that_is_unambiguous(fuse):
    assert fuse("by,id,v", "a,AB 1,x", "b,AB 1,x", "c, ab  1 ,y").table.rows() == [("AB 1", "x")]


def test_headers_that_differ_in_case_alone_stay_apart(fuse):
    result = fuse("by,id,Name,name", "a,1,x,y", "b,2,x,z", rule="name -> Name")
    assert result.table.to_dicts()[1] == {"id": "2", "Name": "x", "name": "z"}


def test_options_find_headers_regardless_of_case(fuse):
    assert fuse("By,ID,Unit Price", "a,1,3", "b,1,4", policy={"unit price": "largest"}).table.to_dicts() == [
        {"ID": "1", "Unit Price": "4"}
    ]


@pytest.mark.parametrize("headers", HEADERS.values(), ids=HEADERS)
def test_any_header_is_kept_and_usable_in_rules(headers, tmp_path):
    claims = pl.DataFrame({"id": ["1", "2", "3"], "zip": "10115"} | {name: ["Ulm", name, "Ulm"] for name in headers})
    rules = [f'zip -> "{name}"' for name in headers]
    fused, repaired = verifuse.fuse(claims, key="id", rule=rules, out=tmp_path), verifuse.repair(claims, rule=rules)
    assert fused.table.rows() == repaired.table.rows() == [(key, "10115", *["Ulm"] * len(headers)) for key in "123"]
    assert verifuse.explain(tmp_path, "2", headers[0])["value"].to_list() == ["Ulm", headers[0]]
    assert pl.read_csv(tmp_path / "table.csv", has_header=False).row(0) == tuple(claims.columns)
    # Polars cannot address a column that is named like a pattern, so in a frame such a name has a space after it.
    assert [name.strip() for name in fused.table.columns] == claims.columns


@pytest.mark.parametrize(("key", "source"), [("^k.*$", "*"), ("source", "key"), ("value", "column"), ("c0", "row")])
def test_any_header_can_be_the_key_or_the_source(key, source):
    claims = pl.DataFrame({key: ["1"] * 3, source: ["a", "b", "c"], "v": ["x", "y", "y"]})
    assert verifuse.fuse(claims, key=key, source=source).table.rows() == [("1", "y")]


def test_several_key_columns_are_joined_reversibly(fuse):
    keys = [("a|b", "c"), ("a", "b|c"), ("a\\", "|c"), ("a", "c")]
    claims = pl.DataFrame([("s", *key, f"v{n}") for n, key in enumerate(keys)], ["by", "x", "y", "v"], orient="row")
    result = fuse(claims, key=["x", "y"])
    assert set(result.table.rows()) == set(claims.drop("by").rows())
    assert result.cells["key"].n_unique() == len(keys)


def test_rows_without_a_key_are_counted_and_listed(write):
    result = verifuse.fuse(write("a.csv", "id,v\n1,x\n,y\n2,z\n"), key="id")
    assert result.table["id"].to_list() == ["1", "2"]
    assert result.set_aside["row"].to_list() == [3]
    assert "Set aside 1 row" in repr(result)


def test_sheets_with_other_columns_keep_their_places(tmp_path):
    with Workbook(tmp_path / "book.xlsx") as book:
        pl.DataFrame({"a": ["1"], "b": ["x"]}).write_excel(book, "first")
        pl.DataFrame({"b": ["y"], "a": ["2"], "c": ["z"]}).write_excel(book, "second")
    result = verifuse.fuse(tmp_path / "book.xlsx", key="a")
    assert result.table.rows() == [("1", "x", None), ("2", "y", "z")]
    [(file, *place)] = result.explain("2", "c").select("file", "sheet", "row").rows()
    assert file.endswith("book.xlsx")
    assert place == ["second", 2]


def test_each_file_is_a_source_and_may_lack_columns(write):
    files = [write("a.csv", "id,v\n1,x\n"), write("b.tsv", "V\tID\tw\ny\t1\tp\n"), write("c.csv", "id,v\n1,y\n")]
    result = verifuse.fuse(files, key="id")
    assert result.table.to_dicts() == [{"id": "1", "v": "y", "w": "p"}]
    assert result.sources.select("source", "claims").rows() == [("a", 1), ("b", 2), ("c", 1)]


def test_in_one_file_without_sources_each_row_has_a_vote(fuse):
    assert fuse("id,v", "1,y", "1,x", "1,y", source=None).cells.select("value", "tie").row(0) == ("y", False)


@pytest.mark.parametrize("library", [pd, pl])
def test_typed_frames_give_the_values_that_they_show(library):
    claims = library.DataFrame({"by": [1, 2, 3], "id": [7] * 3, "n": [0, None, 0], "ok": [False, False, True]})
    assert verifuse.fuse(claims, key="id", source="by").table.rows() == [(7, 0, False)]


@pytest.mark.parametrize("method", ["joint", "vote", "crh", "catd", "sdtd", "crh+clean"])
@pytest.mark.parametrize(
    ("lines", "rows"),
    [
        (["a,1,x,"], [("1", "x", None)]),
        (["a,1,,"], [("1", None, None)]),
        (["a,1,N/A,", "b,2,-,"], [("1", None, None), ("2", None, None)]),
        (["a,1,x,5", "b,1,x,5", "a,2,x,5"], [("1", "x", "5"), ("2", "x", "5")]),
    ],
)
def test_blank_constant_and_single_columns(fuse, method, lines, rows):
    options = {"rule": "v -> w"} if method in ("joint", "sdtd", "crh+clean") else {}
    result = fuse("by,id,v,w", *lines, method=method, ask=2 * (method == "joint"), **options)
    assert result.table.rows() == rows
    assert all(0 < confidence <= 1 for confidence in result.cells["confidence"])


def test_day_and_month_are_ordered_by_source_not_by_value(fuse):
    lines = ["eu,1,03/04/2024", "eu,2,25/12/2024", "us,1,04/03/2024", "us,2,12/25/2024", "iso,1,2024-03-04"]
    rivals = fuse("by,id,v", *lines).rivals(pl.DataFrame({"key": ["1"], "column": "v"}))
    assert rivals["sources"].to_list() == ["eu, us", "iso"]


def test_the_decimal_sign_is_chosen_by_source_not_by_value(fuse):
    lines = ['de,1,"1,250"', 'de,2,"3,5"', "us,1,1.25", "us,2,3.5", 'uk,1,"1,250"', 'uk,2,"1,000.5"']
    rivals = fuse("by,id,v", *lines).rivals(pl.DataFrame({"key": ["1"], "column": "v"}))
    assert rivals.select("value", "sources").rows() == [("1.25", "de, us"), ("1,250", "uk")]


def test_kinds_are_reported_and_can_be_overridden(fuse):
    lines = ["by,id,v", "a,1,1.10", "b,1,1.1", "c,1,1.100", "d,1,2.0", "e,1,2.0"]
    assert fuse(*lines).details["kinds"].rows() == [("v", "number")]
    assert fuse(*lines, kind={"v": "exact"}).table["v"][0] == "2.0"


def test_other_sources_show_that_a_point_stands_between_thousands(fuse):
    lines = ["de,1,1.200", "de,2,5", "us,1,1200", "us,2,5", "uk,1,1200", "a,1,7", "b,1,7"]
    assert fuse("by,id,v", *lines).explain("1").filter("chosen")["source"].to_list() == ["de", "uk", "us"]


def test_accents_saved_as_separate_characters_make_no_new_key_or_source(fuse):
    result = fuse("by,id,v", "Zoë,café,x", "b,cafe\u0301,x", "c,café,y", "Zoe\u0308,tea,z", "Zoë,rice,z")
    assert (result.table.height, result.sources.height) == (3, 3)


def test_a_proper_number_wins_a_tie_with_a_remark(fuse):
    lines = ["a,1,about 12.50", "b,1,12.50", "c,1,13", *(f"{source},2,4" for source in "abc")]
    assert fuse("by,id,v", *lines).table["v"][0] in ("12.50", "13")


def two_sources(first, second, **options):
    files = {
        "a": pl.DataFrame({"id": range(len(first)), "v": first}),
        "b": pl.DataFrame({"id": range(len(second)), "v": second}),
    }
    return verifuse.fuse(files, key="id", **options)


def test_dates_with_dots_are_day_first_and_show_the_other_source_to_be_month_first():
    result = two_sources(["03/04/2024", "05/06/2024"], ["04.03.2024", "06.05.2024"])
    assert result.rivals(result.cells).height == 2


def test_equal_values_are_written_in_one_format():
    result = two_sources(["2020-12-25", "2021-03-04", "2022-01-01"], ["25.12.2020", "04.03.2021"])
    assert result.table["v"].to_list() == ["2020-12-25", "2021-03-04", "2022-01-01"]


def test_a_phone_number_agrees_with_its_national_form_but_not_with_another_area():
    result = two_sources(["+49 30 1234567", "+49 30 7654321"], ["030 1234567", "040 7654321"])
    assert result.rivals(result.cells)["key"].rle_id().to_list() == [0, 1, 1]


@pytest.mark.parametrize(("claims", "typed"), [(("01067", "01069"), "1069"), (("2.25", "1.25"), "1,25")])
def test_a_check_that_a_spreadsheet_rewrote_gives_the_claimed_value(claims, typed):
    checked = pl.DataFrame({"key": "0", "column": "v", "value": typed})
    assert two_sources([claims[0]], [claims[1]], checked=checked).table["v"].to_list() == [claims[1]]


def test_repair_stops_at_a_rule_that_would_change_nearly_everything():
    table = pl.DataFrame({"team": ["a", "b"] * 20, "name": [f"player {n}" for n in range(40)]})
    with pytest.raises(verifuse.VerifuseError, match="probably false"):
        verifuse.repair(table, rule="team -> name")
    assert verifuse.repair(table, rule="team -> name", force_rules=True).changes.height == 38
