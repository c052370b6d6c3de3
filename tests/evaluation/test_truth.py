import itertools
from datetime import date

import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError
from verifuse.feedback import PAIR


@pytest.fixture
def merged(table, tmp_path):
    """Joined by their key: a1 with b1, and a2 with b2. In truth a2 is a stranger to b2, and a3 is b3."""
    a = table("id|sku|name|price", "a1|1|Kettle|$45.50", "a2|2|Blender|$89.00", "a3|3|Grinder|$30.00")
    b = table("ref|sku|name|price", "b1|1|Kettle|$45.50", "b2|2|Blender|$89.00", "b3|4|Grinder XL|$31.00")
    verifuse.merge({"a": a, "b": b}, key="sku", out=tmp_path / "out")
    return tmp_path / "out"


def measures(result, subject):
    return dict(result.scores.filter(subject=subject).select("measure", "value").rows())


@pytest.mark.parametrize(
    "truth",
    [
        ("source|row|entity", "a|1|x", "b|1|x", "a|2|y", "b|2|z", "a|3|w", "b|3|w"),
        ("Ident|Cluster ID", "a1|x", "b1|x", "a2|", "b2|", "a3|w", "b3|w"),
        ("left_source|left|right_source|right", "b|1|a|1", "a|3|b|3"),
        ("left|right|label", "a1|b1|yes", "a2|b2|no", "b3|a3|1", "a1|b3|no"),
    ],
)
def test_every_form_of_truth_about_links_gives_the_same_figures_and_mistakes(merged, table, truth):
    result = verifuse.evaluate(merged, truth=table(*truth))
    assert measures(result, "links") == {"precision": 0.5, "recall": 0.5, "F1": 0.5}
    shown = {
        (decided, frozenset([left[:2], right[:2]]))
        for decided, left, right in result.mistakes.select("decided", "left_values", "right_values").rows()
    }
    assert shown == {("yes", frozenset(["a2", "b2"])), ("no", frozenset(["a3", "b3"]))}


def test_pairs_of_large_groups_are_counted_as_if_each_were_listed(tmp_path):
    rows = pl.DataFrame({"key": [f"k{n % 4}" for n in range(40)], "n": range(40)})
    verifuse.merge({"a": rows[:25], "b": rows[25:]}, key="key", out=tmp_path)
    places = [("a", n + 1, n) if n < 25 else ("b", n - 24, n) for n in range(40)]
    truth = pl.DataFrame([(source, row, n % 6) for source, row, n in places], ["source", "row", "entity"], orient="row")
    result = verifuse.evaluate(tmp_path, truth=truth)
    for subject, within in (("links", False), ("duplicates", True)):
        gaps = [b[2] - a[2] for a, b in itertools.combinations(places, 2) if (a[0] == b[0]) == within]
        found, true, both = (sum(gap % step == 0 for gap in gaps) for step in (4, 6, 12))
        expected = {"precision": both / found, "recall": both / true, "F1": 2 * both / (found + true)}
        assert measures(result, subject) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "truth",
    [
        ("key|column|value", "1|price|45.5", "2|Price|$98.00", "3|name|GRINDER", "9|name|Toaster"),
        ("SKU|price|name", "1|45.5|", "2|$98.00|", "3||GRINDER", "9||Toaster"),
    ],
)
def test_cells_are_compared_by_meaning(merged, table, truth):
    result = verifuse.evaluate(merged, truth=table(*truth))
    assert measures(result, "cells")["accuracy"] == pytest.approx(2 / 3, abs=1e-4)
    assert result.mistakes.select("key", "column", "decided", "truth").rows() == [("2", "price", "$89.00", "$98.00")]
    assert any("Left out: 1 of the 4" in line for line in result.summary)


def test_a_true_table_finds_its_rows_where_the_keys_were_made_up(feeds, people, tmp_path):
    verifuse.merge(feeds[0], out=tmp_path)
    result = verifuse.evaluate(tmp_path, truth=people.drop("number").unique("name", keep="none"))
    assert result.figures["cells_judged"] > 700
    assert result.figures["cells_accuracy"] > 0.95


def test_a_repair_is_judged_by_the_clean_table(table, tmp_path):
    verifuse.repair(table("zip|city", "1|Bonn", "1|Bonn", "1|Bon", "2|Ulm"), rule="zip -> city", out=tmp_path)
    result = verifuse.evaluate(tmp_path, truth=table("zip|city", "1|Bonn", "1|Bonn", "1|Bonn", "2|Jena"))
    assert result.mistakes.select("key", "decided", "truth").rows() == [("4", "Ulm", "Jena")]


def test_labels_have_accuracy_and_calibration(table, tmp_path):
    answers = table("task|worker|label", "1|a|cat", "1|b|cat", "2|a|dog", "2|b|dog")
    labels = verifuse.aggregate(answers, out=tmp_path).labels
    result = verifuse.evaluate(tmp_path, truth=table("task|label", "1|Cat", "2|cat"))
    gap = labels["confidence"].mean() - 0.5
    assert measures(result, "labels") == pytest.approx({"accuracy": 0.5, "calibration error": gap}, abs=1e-3)


def test_column_matches_are_judged_between_the_tables_that_the_truth_pairs(table, tmp_path):
    tables = {name: table("price|colour") for name in "abc"}
    verifuse.match(tables, out=tmp_path)
    truth = table("|".join(PAIR), "b|price|a|price", "a|colour|b|price")
    assert measures(verifuse.evaluate(tmp_path, truth=truth), "columns") == {"precision": 0.5, "recall": 0.5, "F1": 0.5}


def test_true_output_columns_judge_a_merge(merged, table):
    truth = table("source|column|merged", "a|name|n", "b|name|n", "a|price|net", "b|price|gross")
    assert measures(verifuse.evaluate(merged, truth=truth), "columns")["precision"] == 0.5


def test_the_command_shows_mistakes_and_writes_only_elsewhere(merged, cli, write, tmp_path):
    write("truth.csv", "left,right\na1,b1\na3,b3\n")
    done = cli("evaluate", "out", "--truth", "truth.csv", "-o", "proof")
    assert "Links: precision 0.500, recall 0.500, F1 0.500" in done.stdout
    assert "Grinder XL" in done.stdout
    assert pl.read_csv(tmp_path / "proof" / "mistakes.csv").height == 2
    with pytest.raises(VerifuseError, match="would replace the run"):
        verifuse.evaluate(merged, truth=tmp_path / "truth.csv", out=merged)


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        (("colour|size", "red|3"), "is no truth about a run of merge"),
        (("source|row|entity", "z|1|x"), "names nothing that the result has"),
        (None, "Give the truth with --truth"),
    ],
)
def test_useless_truth_is_refused(merged, table, truth, message):
    with pytest.raises(VerifuseError, match=message):
        verifuse.evaluate(merged, truth=truth and table(*truth))


@pytest.mark.parametrize("header", ["ltable_id|rtable_id|label", "idA|idB|match"])
def test_pairs_may_have_other_tools_headers(merged, table, header):
    truth = table(header, "a1|b1|1", "a2|b2|0", "a3|b3|1")
    assert measures(verifuse.evaluate(merged, truth=truth), "links")["F1"] == 0.5


def test_a_records_file_that_was_corrected_in_place_is_truth_and_not_the_result(merged):
    records = pl.read_csv(merged / "records.csv", infer_schema=False)
    records.with_columns(pl.col("key").replace("4", "3")).write_csv(merged / "records.csv")
    result = verifuse.evaluate(merged, truth=merged / "records.csv")
    assert measures(result, "links") == pytest.approx({"precision": 1, "recall": 2 / 3, "F1": 0.8}, abs=1e-4)


def test_an_edited_table_is_not_taken_for_the_result(merged):
    (merged / "table.csv").write_text((merged / "table.csv").read_text().replace("Kettle", "Pot"))
    with pytest.raises(VerifuseError, match=r"table\.csv is missing or was edited"):
        verifuse.evaluate(merged, truth=merged / "table.csv")


def test_typed_columns_are_judged_by_their_values(tmp_path, table):
    typed = pl.DataFrame({"id": [1, 2], "day": [date(2024, 3, 4), date(2024, 5, 6)], "price": [1.5, 20.0]})
    verifuse.merge({"a": typed, "b": typed}, key="id", out=tmp_path)
    result = verifuse.evaluate(tmp_path, truth=table("id|day|price", "1|4 March 2024|1.50", "2|7 May 2024|20"))
    assert result.mistakes.select("key", "column").rows() == [("2", "day")]


@pytest.fixture
def rewritten(tmp_path):
    """One source has whole names and grams, and the two others have names in parts and kilograms."""
    first = ["Ann", "Bo", "Cyril", "Dina", "Edwin", "Fay", "Gus", "Hana"]
    last = ["Varga", "Quist", "Marsh", "Olsen", "Pike", "Rhee", "Stone", "Tan"]
    kilograms = pl.Series([50.0, 61, 72, 83, 94, 55, 66, 77])
    parts = pl.DataFrame({"id": range(11, 19), "first name": first, "last name": last, "weight (kg)": kilograms})
    whole = parts.select("id", name=pl.concat_str("first name", "last name", separator=" "))
    whole = whole.with_columns((kilograms * 1000).alias("weight (g)"))
    result = verifuse.merge({"a": parts, "b": parts, "c": whole}, key="id", out=tmp_path)
    assert result.table.width == 4
    return whole


def test_a_truth_in_a_sources_layout_is_split_and_converted_as_that_source_was(rewritten, tmp_path):
    result = verifuse.evaluate(tmp_path, truth=rewritten.with_columns(pl.col("name").replace("Bo Quist", "Bo Quast")))
    assert result.mistakes.select("key", "decided", "truth").rows() == [("12", "Quist", "Quast")]
    assert result.figures["cells_judged"] == 24


def test_a_split_column_matches_each_of_its_parts(rewritten, table, tmp_path):
    pairs = ("id|c|id", "first name|c|name", "last name|c|name", "weight (kg)|c|weight (g)")
    truth = table("|".join(PAIR), *(f"a|{pair}" for pair in pairs))
    assert measures(verifuse.evaluate(tmp_path, truth=truth), "columns")["F1"] == 1
