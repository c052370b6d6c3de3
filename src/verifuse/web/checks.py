"""The owner's checks in the store: answers to questions, and corrections made in the workbench."""

import json
import sqlite3
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from verifuse.feedback import NONE
from verifuse.report.cards import about
from verifuse.web.assignment import OWNER
from verifuse.web.inference import Inference

CheckRow = Mapping[str, str | None]
"""A row of a checked file."""

ANSWERED = f"FROM turns WHERE person = {OWNER} AND answer IS NOT NULL"
MADE = f"""
    SELECT 'q' || question AS id, answered AS time, card, NULL AS about, answer AS outcome {ANSWERED}
    UNION ALL SELECT 'c' || id, made, NULL, about, outcome FROM corrections
"""
SKIPPED = f"""
    SELECT 'q' || question AS id, answered AS time, card, NULL AS about, NULL AS outcome FROM turns
    WHERE person = {OWNER} AND answer IS NULL AND answered IS NOT NULL
"""


@dataclass(frozen=True)
class OwnerCorrection:
    """One action in the workbench. Its checks are made and withdrawn together."""

    about: str
    outcome: str
    checks: Sequence[CheckRow]


@dataclass(frozen=True)
class ListedCheck:
    id: str
    about: str
    outcome: str | None


class Checks:
    def __init__(self, store: sqlite3.Connection, inference: Inference) -> None:
        self._store = store
        self._inference = inference

    def add(self, correction: OwnerCorrection) -> str:
        """Store a correction and give its id. One that repeats the newest check is that check."""
        checks = json.dumps(correction.checks)
        newest = self._store.execute(f"SELECT id FROM ({MADE}) ORDER BY time DESC LIMIT 1").fetchone()
        same = "SELECT 1 FROM corrections WHERE 'c' || id = ? AND checks = ?"
        if newest and self._store.execute(same, [newest[0], checks]).fetchone():
            return newest[0]
        with self._store:
            row = [time.time(), correction.about, correction.outcome, checks]
            added = self._store.execute("INSERT INTO corrections VALUES (NULL, ?, ?, ?, ?)", row)
        self._inference.wake()
        return f"c{added.lastrowid}"

    def withdraw(self, check: str) -> None:
        """A check that this one had replaced holds again. A skipped question may be asked again."""
        with self._store:
            self._store.execute("DELETE FROM corrections WHERE 'c' || id = ?", [check])
            self._store.execute(f"DELETE FROM turns WHERE person = {OWNER} AND 'q' || question = ?", [check])
        self._inference.wake()

    def count(self, *, skipped: bool = False) -> int:
        return self._store.execute(f"SELECT count(*) FROM ({SKIPPED if skipped else MADE})").fetchone()[0]

    def listed(self, search: str = "", *, skipped: bool = False) -> list[ListedCheck]:
        """The newest first."""
        rows = self._store.execute(f"{SKIPPED if skipped else MADE} ORDER BY time DESC")
        words = search.casefold().split()
        checks = map(_listed, rows)
        return [each for each in checks if all(word in f"{each.about} {each.outcome}".casefold() for word in words)]


def _listed(row: sqlite3.Row) -> ListedCheck:
    if row["card"] is None:
        return ListedCheck(row["id"], row["about"], row["outcome"])
    card = json.loads(row["card"])
    answer = json.loads(row["outcome"] or "{}")
    return ListedCheck(row["id"], about(card), outcome(card["kind"], answer.get("value") or answer.get("label")))


def outcome(kind: str, value: str | None) -> str | None:
    if kind in ("cell", "task"):
        return "empty" if value == NONE else value
    return value and {"yes": "the same", "no": "different"}[value]
