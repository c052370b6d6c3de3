"""Output folders that earlier releases wrote still open. `formats/N` has those of version N, and is never edited.

Each holds a stored run and one check that the owner made in the review app.
"""

import shutil
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

from verifuse import Lookup, VerifuseError, explain, merge, runs
from verifuse.commands.repeat import repeat
from verifuse.report.dealing import deal
from verifuse.runs import answers, stored
from verifuse.runs.register import earlier_merge

FORMATS = Path(__file__).with_name("formats")
# For each command: the checked cell's column, what its sources wrote, and what the owner typed.
CHECKS = {"merge": ("year", {"1981", "1982"}, "1983"), "repair": ("city", {"Bonn"}, "Mitte")}


@pytest.fixture(params=sorted(FORMATS.glob("*/*")), ids=lambda path: f"{path.parent.name}-{path.name}")
def out(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "out")


def test_the_current_version_has_its_folders():
    version = str(max(stored.VERSION, answers.VERSION))
    assert sorted(path.name for path in (FORMATS / version).iterdir()) == sorted(CHECKS)


def test_a_stored_run_is_explained(out):
    column, written, _ = CHECKS[runs.command(out)]
    [key] = answers.stored(out)[1]["key"]
    assert set(explain(out, key, column)["text"].drop_nulls()) == written


def test_a_stored_check_still_finds_its_cell(out):
    column, _, typed = CHECKS[runs.command(out)]
    cells = repeat(runs.load(out), out, 0).cells
    assert cells.filter(reason="checked").select("column", "value").rows() == [(column, typed)]


def test_a_question_keeps_its_id(out):
    with closing(answers.connect(out)) as store:
        [(question,)] = store.execute("SELECT question FROM turns")
    assert question in deal(repeat(runs.load(out), None, 50))


def test_answers_of_a_newer_version_are_refused(tmp_path):
    with closing(answers.connect(tmp_path)) as store:
        store.execute(f"PRAGMA user_version = {answers.VERSION + 1}")
    with pytest.raises(VerifuseError, match="Upgrade verifuse"):
        answers.stored(tmp_path)


@pytest.mark.parametrize("version", sorted(path.name for path in FORMATS.iterdir()))
def test_the_next_merge_keeps_the_keys_and_the_check(version, tmp_path):
    out = shutil.copytree(FORMATS / version / "merge", tmp_path / "out")
    keys = runs.evidence(out, "keys")["key"]
    files = {table.name: table.frame.reverse().with_columns(week=2) for table in runs.load(out).inputs["files"]}
    result = merge(files, out=out)
    assert set(result.records["key"]) == set(keys)
    assert result.cells.filter(reason="checked")["value"].to_list() == ["1983"]
    assert (result.key_changes.height, result.lapsed) == (0, None)


def test_a_records_file_of_version_1_is_unedited_even_where_the_links_differ_today(tmp_path):
    out = shutil.copytree(FORMATS / "1" / "merge", tmp_path / "out")
    files = runs.load(out).inputs["files"]
    register = earlier_merge(out).register.records
    listed = register.select("source", "key", row=pl.col("row") + 1, confidence=0.9)
    for _ in range(2):
        assert merge(files, records=listed, threshold=1, out=out).figures["corrected_records"] == 0
    edited = listed.with_columns(key=pl.when(pl.int_range(pl.len()) == 0).then(pl.lit("mine")).otherwise("key"))
    assert merge(files, records=edited, out=out).figures["corrected_records"] == 1


def test_a_merge_of_version_1_asks_to_be_run_again_before_a_lookup(tmp_path):
    with pytest.raises(VerifuseError, match="Run it again"):
        Lookup(shutil.copytree(FORMATS / "1" / "merge", tmp_path / "out"))


@pytest.mark.parametrize("version", sorted(path.name for path in FORMATS.iterdir() if path.name != "1"))
def test_a_stored_link_model_finds_its_own_records(version, tmp_path):
    out = shutil.copytree(FORMATS / version / "merge", tmp_path / "out")
    frame = runs.load(out).inputs["files"][0].frame
    found = [Lookup(out).find_one(row).key for row in frame.iter_rows(named=True)]
    assert set(found) <= set(runs.evidence(out, "keys")["key"])
    assert len(set(found)) == frame.height
