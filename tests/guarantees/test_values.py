"""Nothing is invented or lost, ties are marked, and a source has one vote."""

import polars as pl
import pytest

import verifuse


@pytest.mark.parametrize(
    ("command", "table", "column", "expected"),
    [
        ("merge", "table", "zip", {"01067", "20095", "00184"}),
        ("repair", "table", "zip", {"01067", "20095"}),
        ("rules", "violations", "left", {"01067", "20095"}),
        ("aggregate", "labels", "task", {"0071", "city"}),
        ("reconcile", "matches", "left", {"0071", "city"}),
    ],
)
def test_leading_zeros_stay(job, table, column, expected):
    assert set(job().run().tables()[table][column]) == expected


@pytest.mark.parametrize("command", ["merge"])
def test_every_row_and_column_is_accounted_for(job):
    result = job().run()
    assert (result.records.height, result.columns.height) == (7, 6)
    assert set(result.records["key"]) == set(result.table["key"])
    assert set(result.columns["merged"]) == {"name", "zip", "city"}
    assert sorted(result.table["name"]) == ["Ann Lee", "Bob Ray", "Cy Fox", "Di Orr", "Ed Poe"]


def test_a_merged_row_without_its_key_is_listed(write):
    result = verifuse.merge([write("a.csv", "sku,size\nA,1\n,2\n"), write("b.csv", "sku,size\nA,1\n")], key="sku")
    assert result.table.rows() == [("A", "1")]
    assert result.tables()["set_aside"]["row"].to_list() == [3]


@pytest.mark.parametrize("command", ["merge", "fuse"])
def test_one_against_one_is_a_tie_however_often_one_repeats_itself(command, write):
    files = [write("a.csv", "id,city\n" + "A1,Ulm\n" * 3), write("b.csv", "id,city\nA1,Kiel\n")]
    cell = getattr(verifuse, command)(files, key="id").cells.row(0, named=True)
    assert cell["tie"]
    assert cell["confidence"] <= 0.5


def test_a_repair_on_an_even_split_is_a_tie(write):
    changes = verifuse.repair(write("a.csv", "zip,city\n1,Ulm\n1,Kiel\n"), rule="zip -> city").changes
    assert changes.select("tie", pl.col("confidence") <= 0.5).rows() == [(True, True)]
