"""The cells of a repair are known by their row's number. A fingerprint lets an answer follow its row when rows move."""

import json
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256

import polars as pl

from verifuse.tables.table import Note, Table

COLUMN = "fingerprint"


def fingerprint(row: Mapping[str, object]) -> str:
    """It begins with a letter, so that no spreadsheet takes it for a number."""
    return "f" + sha256(json.dumps(row, sort_keys=True).encode()).hexdigest()[:16]


def follow(answers: Table, rows: pl.DataFrame) -> Table:
    """Give each answer that has a fingerprint the number that its row has now, or set it aside if the row is gone."""
    if COLUMN not in answers.frame.columns:
        return answers
    given = list(zip(answers.text("key"), answers.text(COLUMN), strict=True))
    moved = {(key, mark) for key, mark in given if mark and not _is_at(key, mark, rows)}
    if not moved:
        return answers
    now = {fingerprint(row): str(number) for number, row in enumerate(rows.iter_rows(named=True), 1)}
    numbers = [now.get(mark) if (key, mark) in moved else key for key, mark in given]
    keys = pl.Series(answers.column("key"), numbers, pl.String)
    followed = replace(answers, frame=answers.frame.with_columns(keys)).filter(keys.is_not_null())
    if gone := keys.null_count():
        return followed.noting(Note(answers.origin, None, None, f"not used: {gone:,} about rows that have changed"))
    return followed


def _is_at(key: str | None, mark: str, rows: pl.DataFrame) -> bool:
    number = int(key) if key and key.isdecimal() else 0
    return 0 < number <= rows.height and fingerprint(rows.row(number - 1, named=True)) == mark
