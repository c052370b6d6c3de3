from pathlib import Path

import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError
from verifuse.simulation.sources import generate


@pytest.fixture
def out(write, tmp_path):
    files = [
        write("a.csv", "id,weight,colour\n2,1 kg,red\n1,1.5 kg,red\n"),
        write("b.csv", "Our stock\n\nid,weight,colour\n1,1500 g,N/A\n"),
        write("c.csv", "id,weight,colour\n1,2 kg,red\n"),
    ]
    verifuse.fuse(files, key="id", out=tmp_path / "out")
    for file in files:
        file.unlink()
    return tmp_path / "out"


def test_each_claim_is_shown_as_written_with_its_place(out):
    evidence = verifuse.explain(out, "1", "weight")
    shown = [(Path(file).name, *rest) for file, *rest in evidence.select("file", "row", "text", "chosen").rows()]
    assert shown == [("a.csv", 3, "1.5 kg", True), ("b.csv", 4, "1500 g", True), ("c.csv", 2, "2 kg", False)]
    assert evidence["value"][0] == evidence["value"][1]
    assert (evidence["weight"] > 0).all()
    assert evidence["probability"][2] < evidence["probability"][0] <= 1 - evidence["probability"][2]


def test_a_missing_marker_is_shown_but_does_not_count(out):
    assert verifuse.explain(out, "1", " Colour").filter(source="b").select("text", "value").rows() == [("N/A", None)]


def test_without_a_column_the_whole_row_is_explained(out):
    assert verifuse.explain(out, 2).select("column", "value").rows() == [("weight", "1 kg"), ("colour", "red")]


@pytest.mark.parametrize(("key", "column", "named"), [("9", None, "'9'"), ("1", "height", "height.*weight")])
def test_an_unknown_cell_is_named(out, key, column, named):
    with pytest.raises(VerifuseError, match=named):
        verifuse.explain(out, key, column)


def test_a_folder_without_results_is_named(tmp_path):
    with pytest.raises(VerifuseError, match=tmp_path.name):
        verifuse.explain(tmp_path, "1")


def test_the_rule_or_check_that_decided_is_named(fuse, checks):
    lines = ["by,id,zip,city", "a,1,7,Ulm", "a,2,7,Ulm", "a,3,7,Hof", "a,4,8,Kiel"]
    result = fuse(*lines, rule="zip -> city", checked=checks(("4", "city", "Bonn")))
    ruled, checked = (result.explain(key, "city") for key in "34")
    assert ruled.select("value", "chosen", "source").rows() == [("Ulm", True, None), ("Hof", False, "a")]
    assert "zip -> city" in ruled["reason"][0]
    assert checked.select("value", "probability", "reason").rows() == [("Bonn", 1, "checked"), ("Kiel", 0, "checked")]


@pytest.mark.parametrize("options", [{"policy": {"v": "mean"}}, {"policy": {"v": "smallest"}}, {"method": "sdtd"}])
def test_the_chosen_value_leads_however_it_was_chosen(fuse, options):
    result = fuse("by,id,v", "a,1,10", "b,1,20", "c,1,20", **options)
    assert result.explain("1", "v").select("value", "chosen").row(0) == (result.table["v"][0], True)


def test_copiers_are_shown_discounted_and_the_stored_evidence_is_the_same(tmp_path):
    made = generate(400, 8, per_object=4, error=0.2, copiers=2)
    result = verifuse.fuse(made.claims, key="model", source="source", out=tmp_path)
    discounts = dict(result.explain().group_by("source").agg(pl.col("discount").mean()).rows())
    assert min(discounts["s9"], discounts["s10"]) > 0.4
    assert result.explain("phone7").equals(verifuse.explain(tmp_path, "phone7"))


def test_a_repair_is_explained_by_row_number(frame, tmp_path):
    verifuse.repair(frame("zip,city", "1,Ulm", "1,Hof", "1,Ulm"), rule="zip -> city", out=tmp_path)
    assert verifuse.explain(tmp_path, "2", "city").select("value", "chosen").rows() == [("Ulm", True), ("Hof", False)]


def test_after_a_merge_any_header_names_its_column(tmp_path):
    ids, cities = ["1", "2", "3"], ["Bonn", "Kiel", "Ulm"]
    files = {"a": pl.DataFrame({"id": ids, "city": cities}), "b": pl.DataFrame({"id": ids, "town": cities})}
    merged = verifuse.merge(files, key="id", out=tmp_path)
    for header in ("city", "town"):
        for evidence in (merged.explain("2", header), verifuse.explain(tmp_path, "2", header)):
            assert evidence.select("source", "value").rows() == [("a", "Kiel"), ("b", "Kiel")]
