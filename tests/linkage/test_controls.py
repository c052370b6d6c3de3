import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError, runs


def test_a_source_without_duplicates_gives_one_record_to_a_row(people):
    rows = people.drop("number")
    files = {"a": pl.concat([rows, rows[:20].with_columns(pl.col("name").str.to_uppercase())]), "b": rows}
    assert verifuse.merge(files).table.height == 300
    records = verifuse.merge(files, no_duplicates="A").records
    assert not records.filter(source="a")["key"].is_duplicated().any()


def test_an_ignored_column_is_no_evidence_but_stays_in_the_table(table):
    rows = table("name|born", "Ann Lee|1961-02-03", "ann lee|1990-07-19", "Bo Ek|1972-05-06", "Cy Oh|1983-08-09")
    assert verifuse.merge(rows).table.height == 4
    result = verifuse.merge(rows, ignore="born")
    assert result.table.height == 3
    assert "born" in result.table.columns


def test_an_identifier_always_links_and_always_parts(table):
    rows = table("tax|name|town", "7|Ann Lee|Oslo", "7|A. Berg|Rome", "8|Bo Ek|Kyiv", "9|Bo Ek|Kyiv", "|Ann Lee|Oslo")
    keys = verifuse.merge(rows, identifier="tax").records["key"]
    assert keys[0] == keys[1] == keys[4]
    assert keys.n_unique() == 3


def test_a_record_without_the_identifier_does_not_bridge_two_values(table):
    rows = table("tax|name|town", "8|Bo Ek|Kyiv", "9|Bo Ek|Kyiv", "|Bo Ek|Kyiv", "1|Cy Oh|Bern")
    keys = verifuse.merge(rows, identifier="tax").records["key"]
    assert keys[0] != keys[1]


def test_a_higher_threshold_only_takes_links_away(repeated, together):
    rows = repeated.select("name", "town")
    low, usual, high = (together(verifuse.merge(rows, threshold=p).records["key"]) for p in (0.2, None, 0.9999))
    assert low >= usual > high


def test_files_with_the_key_go_by_it_and_the_others_are_linked(people):
    keyed = people.select("name", "born", id=pl.format("C{}", "number"))
    renamed = keyed[:50].with_columns(name=pl.lit("withheld"), born=None)
    result = verifuse.merge({"a": keyed, "b": renamed, "c": people.select("name", "born")[:100]}, key="id")
    assert result.table.height == 300
    assert result.records.filter(source="c")["key"].to_list() == keyed["id"][:100].to_list()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 90}, "such as 0.9"),
        ({"no_duplicates": "crm"}, "names no source"),
        ({"ignore": "nme"}, "nme"),
        ({"ignore": "name", "identifier": "name"}, "both be ignored"),
    ],
)
def test_controls_that_cannot_be_followed_are_refused(table, options, message):
    with pytest.raises(VerifuseError, match=message):
        verifuse.merge(table("name", "Ann", "Bo"), **options)


def test_the_command_takes_the_controls_and_the_run_keeps_them(cli, write, tmp_path):
    write("a.csv", "tax,name,note\n7,Ann Lee,x\n7,A. Berg,y\n8,Bo Ek,z\n")
    write("b.csv", "name,note\nBo Ek,q\n")
    options = ["--identifier", "tax", "--ignore", "note", "--no-duplicates", "b", "--threshold", "0.6"]
    assert cli("merge", "a.csv", "b.csv", *options, "-o", "out").returncode == 0
    run = runs.load(tmp_path / "out")
    assert (
        verifuse.merge(**run.inputs, **run.options).table.height == pl.read_csv(tmp_path / "out/table.csv").height == 2
    )
