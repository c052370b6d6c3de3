"""The cells of a repair are known by their row's number. A fingerprint lets an answer follow its row when rows move."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from hashlib import sha256

import polars as pl

from verifuse.tables.table import Table

COLUMN = "fingerprint"
ENTRY = ("key", "column", "value")
GONE = "was "
"""Before the number of a row that has gone, so that the answer meets no other row and is listed as lapsed."""


def fingerprint(row: Mapping[str, object]) -> str:
    """It begins with a letter, so that no spreadsheet takes it for a number."""
    return "f" + sha256(json.dumps(row, sort_keys=True).encode()).hexdigest()[:16]


def of_rows(rows: pl.DataFrame) -> list[str]:
    return [fingerprint(row) for row in rows.iter_rows(named=True)]


def marked(answers: Table, rows: pl.DataFrame, earlier: Iterable[Table] = ()) -> Table:
    """Give each hand-written answer a fingerprint: the one that it had among `earlier` answers, or else its row's."""
    if not all(map(answers.find, ENTRY)) or answers.frame.is_empty():
        return answers
    known = {entry: mark for table in earlier for entry, mark in _entries(table)}
    marks = [mark or known.get(entry) or _at(entry[0], rows) for entry, mark in _entries(answers)]
    return replace(answers, frame=answers.frame.with_columns(pl.Series(COLUMN, marks, pl.String)))


def moved(tables: Iterable[Table], rows: pl.DataFrame) -> set[str]:
    """The fingerprints in these answers whose rows are no longer at their numbers."""
    return {mark for table in tables for key, mark in _subjects(table) if mark and not _is_at(key, mark, rows)}


def renumbered(answers: Table, rows: pl.DataFrame, places: Mapping[str, int]) -> Table:
    """The answers under today's numbers. `places` has the index of each moved row that is still there."""
    keys = []
    for key, mark in _subjects(answers):
        if mark and not _is_at(key, mark, rows):
            key = str(places[mark] + 1) if mark in places else GONE + (key or "").removeprefix(GONE)
        keys.append(key)
    if not keys:
        return answers
    return replace(answers, frame=answers.frame.with_columns(pl.Series(answers.column("key"), keys, pl.String)))


def _subjects(answers: Table) -> list[tuple[str | None, str | None]]:
    if COLUMN not in answers.frame.columns:
        return []
    return list(zip(answers.text("key"), answers.text(COLUMN), strict=True))


def _entries(answers: Table) -> list[tuple[tuple[str | None, ...], str | None]]:
    if not all(map(answers.find, ENTRY)):
        return []
    marks = answers.text(COLUMN) if COLUMN in answers.frame.columns else [None] * answers.frame.height
    return list(zip(zip(*map(answers.text, ENTRY), strict=True), marks, strict=True))


def _at(key: str | None, rows: pl.DataFrame) -> str | None:
    """The fingerprint of the row with this number."""
    number = int(key) if key and key.isdecimal() else 0
    return fingerprint(rows.row(number - 1, named=True)) if 0 < number <= rows.height else None


def _is_at(key: str | None, mark: str, rows: pl.DataFrame) -> bool:
    return _at(key, rows) == mark
