"""The SQLite file in which the review app keeps people's answers. It outlives every run into its folder."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR, fingerprints

FILE = "answers.sqlite"
VERSION = 2
FIELDS = ("key", "column", "value", *PAIR, "task", "label", "source", "merged", fingerprints.COLUMN)
APPLIED = "files hold answers"
"""The setting that says whether the folder's results may have been made with stored answers."""

SCHEMA = Path(__file__).with_name("answers.sql")
# SQLite cannot drop a constraint, so `people` is made anew: in version 1, no two of them could be one worker.
BEFORE_SCHEMA = {
    1: [
        "ALTER TABLE turns ADD COLUMN reopened INTEGER NOT NULL DEFAULT 0",
        "CREATE TEMP TABLE earlier_people AS SELECT *, 0 AS earned, 0 AS finished FROM people",
        "DROP TABLE people",
    ]
}
AFTER_SCHEMA = {
    1: ["INSERT INTO people SELECT * FROM earlier_people", f"INSERT INTO settings VALUES ('{APPLIED}', 'true')"]
}
ANSWERS = """
    SELECT worker, answer FROM turns JOIN people ON person = id
    WHERE answer IS NOT NULL AND worker IS NOT NULL AND ruling IS NOT 'blocked' ORDER BY answered
"""
CHECKS = """
    SELECT NULL, answer, answered AS time FROM turns
    WHERE answer IS NOT NULL AND person = (SELECT id FROM people WHERE worker IS NULL)
    UNION ALL SELECT NULL, value, made FROM corrections, json_each(checks) ORDER BY time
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
        store.execute("PRAGMA synchronous = FULL")
        if version < VERSION:
            _upgrade(store)
    except (OSError, sqlite3.Error) as error:
        raise VerifuseError(f"{path}: cannot open the stored answers ({error}). Restore or move the file.") from error
    if version > VERSION:
        store.close()
        raise VerifuseError(f"{path} has format {version}, and this verifuse reads format {VERSION}. Upgrade verifuse.")
    return store


def _upgrade(store: sqlite3.Connection) -> None:
    """Make the tables, or bring those of an earlier version up to date: all in one transaction."""
    store.execute("PRAGMA journal_mode = WAL")
    with store:
        store.execute("BEGIN IMMEDIATE")
        (version,) = store.execute("PRAGMA user_version").fetchone()  # another process may have been quicker
        schema = SCHEMA.read_text(encoding="utf-8").split("\n\n")
        for statement in [*BEFORE_SCHEMA.get(version, []), *schema, *AFTER_SCHEMA.get(version, [])]:
            store.execute(statement)
        store.execute(f"PRAGMA user_version = {VERSION}")


def stored(out: str | Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The workers' answers and the owner's checks, laid out as `--answers` and `--checked` files.

    Answers of workers whom the owner blocked are left out, and so is a check that a later one replaces. The frames
    have the columns of every kind of question, so that a command which is run into the folder can pass over the kinds
    that it does not use.
    """
    return _said(out, ANSWERS), checks(out)


def checks(out: str | Path) -> pl.DataFrame:
    return _said(out, CHECKS).drop("worker").filter(_subject().is_last_distinct())


def _said(out: str | Path, query: str) -> pl.DataFrame:
    rows = []
    if (Path(out) / FILE).exists():
        with closing(connect(out)) as store:
            store.row_factory = None
            rows = [row[:2] for row in store.execute(query)]
    frame = pl.DataFrame(rows, schema={"worker": pl.String, "answer": pl.String}, orient="row")
    fields = pl.col("answer").str.json_decode(pl.Struct(dict.fromkeys([*FIELDS, "header"], pl.String)))
    said = frame.with_columns(fields).unnest("answer")
    return said.with_columns(column=pl.coalesce("header", "column")).drop("header")  # which outlasts a renaming


def _subject() -> pl.Expr:
    """What a check is about. The ends of a pair may come in either order."""
    left, right = (pl.concat_str(end, separator="\0", ignore_nulls=True) for end in (PAIR[:2], PAIR[2:]))
    ends = [pl.min_horizontal(left, right).alias("first"), pl.max_horizontal(left, right).alias("second")]
    return pl.struct("key", "column", "task", "source", fingerprints.COLUMN, *ends)


def setting(store: sqlite3.Connection, name: str) -> Any:
    """A JSON value, or None if it was never set."""
    row = store.execute("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
    return row and json.loads(row[0])


def set_setting(store: sqlite3.Connection, name: str, value: object) -> None:
    with store:
        store.execute("REPLACE INTO settings VALUES (?, ?)", [name, json.dumps(value)])
