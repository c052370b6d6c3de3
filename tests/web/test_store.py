"""The file that holds the answers."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import verifuse
from verifuse import VerifuseError
from verifuse.runs import answers
from verifuse.web.people import People

FIRST_VERSION = Path(__file__).parents[1] / "runs/formats/1"
TABLES = ("limits", "progress", "invitations", "people", "turns")


def contents(path):
    with closing(sqlite3.connect(path)) as store:
        store.row_factory = sqlite3.Row
        return {table: [dict(row) for row in store.execute(f"SELECT * FROM {table}")] for table in TABLES}


def layout(out):
    with closing(answers.connect(out)) as store:
        parts = store.execute("SELECT type, name FROM sqlite_master").fetchall()
        return {(kind, name): [row[1:] for row in store.execute(f"PRAGMA table_info({name})")] for kind, name in parts}


@pytest.mark.parametrize("folder", sorted(FIRST_VERSION.glob(f"*/{answers.FILE}")), ids=lambda path: path.parent.name)
def test_version_1_is_migrated_whole(folder, tmp_path):
    path = Path(shutil.copy(folder, tmp_path))
    before = contents(path)
    assert before["turns"]
    (tmp_path / "new").mkdir()
    assert layout(tmp_path) == layout(tmp_path / "new")
    for table, rows in contents(path).items():
        assert [{name: row[name] for name in before[table][0]} for row in rows] == before[table]
    with closing(answers.connect(tmp_path)) as store:
        assert store.execute("PRAGMA user_version").fetchone()[0] == answers.VERSION == 2
        assert not store.execute("PRAGMA foreign_key_check").fetchall()
        store.execute("DELETE FROM turns")
        assert store.execute("SELECT total(answers) FROM people").fetchone()[0] == 0, "the triggers still count"


def test_a_migration_that_fails_leaves_version_1_as_it_was(tmp_path, monkeypatch):
    path = Path(shutil.copy(FIRST_VERSION / "merge" / answers.FILE, tmp_path))
    before = contents(path)
    monkeypatch.setitem(answers.AFTER_SCHEMA, 1, ["SELECT * FROM a_table_that_is_not_there"])
    with pytest.raises(VerifuseError, match="cannot open"):
        answers.connect(tmp_path)
    assert contents(path) == before


def test_a_folder_of_version_1_keeps_its_links_and_its_checks_can_be_withdrawn(tmp_path, visit):
    out = shutil.copytree(FIRST_VERSION / "merge", tmp_path / "out")
    before = contents(out / answers.FILE)
    [owner_id] = [person["id"] for person in before["people"] if person["worker"] is None]
    checks = [turn["question"] for turn in before["turns"] if turn["person"] == owner_id and turn["answer"]]
    with verifuse.review(out, port=0) as app:
        owner = visit(app.owner_link)
        assert (owner.settled()["checked"], owner.settled()["problem"]) == (len(checks), None)
        assert all(f"check-q{question}" in owner.get("/checks").text for question in checks)
        owner.post("/withdraw", check=f"q{checks[0]}")
        assert owner.settled()["checked"] == len(checks) - 1
    with closing(answers.connect(out)) as store:
        assert all(People(store).person(person["token"]).id == person["id"] for person in before["people"])


def test_reading_makes_no_store(tmp_path):
    assert [frame.height for frame in answers.stored(tmp_path)] == [0, 0]
    assert not list(tmp_path.iterdir())


def test_a_newer_or_damaged_store_is_refused_and_left_alone(tmp_path):
    path = tmp_path / answers.FILE
    with closing(sqlite3.connect(path)) as store:
        store.execute("PRAGMA user_version = 99")
    with pytest.raises(VerifuseError, match="format 99"):
        answers.stored(tmp_path)
    path.write_text("not a database, " * 20)
    with pytest.raises(VerifuseError, match="cannot open the stored answers"):
        answers.stored(tmp_path)
    assert path.read_text().startswith("not a database")
