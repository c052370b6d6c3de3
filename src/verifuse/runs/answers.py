"""The SQLite file in which the review app keeps people's answers. It outlives every run into its folder."""

import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR, fingerprints

FILE = "answers.sqlite"
VERSION = 1
FIELDS = ("key", "column", "value", *PAIR, "task", "label", fingerprints.COLUMN)

SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS limits (target REAL, budget INTEGER);
CREATE TABLE IF NOT EXISTS progress (answers INTEGER PRIMARY KEY, expected_errors REAL NOT NULL);
CREATE TABLE IF NOT EXISTS invitations (
    token TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    quota INTEGER,           -- answers asked of each worker
    code TEXT,               -- the completion code of a Prolific study
    revoked INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE IF NOT EXISTS people (
    id INTEGER PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,
    worker TEXT UNIQUE,      -- the name in the results; null for the owner
    name TEXT NOT NULL,      -- as typed
    invitation TEXT REFERENCES invitations,
    session TEXT,            -- a Prolific submission
    ruling TEXT CHECK (ruling IN ('allowed', 'blocked')),
    answers INTEGER NOT NULL DEFAULT 0 -- kept by the triggers, so that a budget needs no count of all turns
);
CREATE TABLE IF NOT EXISTS turns (
    person INTEGER NOT NULL REFERENCES people,
    question TEXT NOT NULL,
    card TEXT NOT NULL,      -- JSON: the question as it was shown
    shown REAL NOT NULL,
    answered REAL,           -- null while the question is on the person's screen
    answer TEXT,             -- JSON: a row of an answers file; null for "not sure"
    UNIQUE (person, question)
);
CREATE INDEX IF NOT EXISTS turns_by_time ON turns (answered);
CREATE INDEX IF NOT EXISTS turns_by_person ON turns (person, answered);
CREATE INDEX IF NOT EXISTS blanks ON turns (question, answered) WHERE answer IS NULL;
CREATE TRIGGER IF NOT EXISTS answered AFTER UPDATE OF answer ON turns BEGIN
    UPDATE people SET answers = answers + (new.answer IS NOT NULL) - (old.answer IS NOT NULL) WHERE id = new.person;
END;
CREATE TRIGGER IF NOT EXISTS withdrawn AFTER DELETE ON turns WHEN old.answer IS NOT NULL BEGIN
    UPDATE people SET answers = answers - 1 WHERE id = old.person;
END;
PRAGMA user_version = {VERSION};
COMMIT;
"""


def connect(out: str | Path) -> sqlite3.Connection:
    """Open the store of an output folder, making it if need be. A commit has reached the disk when it returns."""
    path = Path(out) / FILE
    try:
        if not path.exists():
            path.touch(mode=0o600)  # it holds the tokens of the links
        store = sqlite3.connect(path, timeout=30, check_same_thread=False)
        store.row_factory = sqlite3.Row
        (version,) = store.execute("PRAGMA user_version").fetchone()
        if version == 0:
            store.execute("PRAGMA journal_mode = WAL")
            store.executescript(SCHEMA)
        store.execute("PRAGMA synchronous = FULL")
    except (OSError, sqlite3.Error) as error:
        raise VerifuseError(f"{path}: cannot open the stored answers ({error}). Restore or move the file.") from error
    if version > VERSION:
        store.close()
        raise VerifuseError(f"{path} has format {version}, and this verifuse reads format {VERSION}. Upgrade verifuse.")
    return store


def stored(out: str | Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The workers' answers and the owner's checks, laid out as `--answers` and `--checked` files.

    Answers of workers whom the owner blocked are left out. The frames have the columns of every kind of question, so
    that a command which is run into the folder can pass over the kinds that it does not use.
    """
    rows = []
    if (Path(out) / FILE).exists():
        with closing(connect(out)) as store:
            store.row_factory = None
            rows = store.execute(
                "SELECT worker, answer FROM turns JOIN people ON person = id "
                "WHERE answer IS NOT NULL AND ruling IS NOT 'blocked' ORDER BY answered"
            ).fetchall()
    frame = pl.DataFrame(rows, schema={"worker": pl.String, "answer": pl.String}, orient="row")
    frame = frame.with_columns(pl.col("answer").str.json_decode(pl.Struct(dict.fromkeys(FIELDS, pl.String))))
    frame, by_owner = frame.unnest("answer"), pl.col("worker").is_null()
    return frame.filter(~by_owner), frame.filter(by_owner).drop("worker")
