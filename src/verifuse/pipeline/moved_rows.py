"""The first stage of `repair`: finding the rows that earlier answers are about, after they have moved or changed."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from verifuse import runs
from verifuse.feedback import fingerprints
from verifuse.linkage.register.following import follow
from verifuse.linkage.register.versions import PAIRS
from verifuse.runs.stored import StoredRun
from verifuse.tables import Table

EVIDENCE = "moved_rows"
SCHEMA = pl.Schema({"fingerprint": pl.String, "index": pl.UInt32})


@dataclass(frozen=True)
class MovedRows:
    rows: pl.DataFrame
    places: dict[str, int]
    """Today's index of the row that had each fingerprint."""
    some_have_gone: bool = False

    def renumbered(self, answers: Sequence[Table]) -> list[Table]:
        return [fingerprints.renumbered(table, self.rows, self.places) for table in answers]

    def evidence(self) -> dict[str, pl.DataFrame]:
        """By this the next run finds an edited row, whose old fingerprint no input has any more."""
        return {EVIDENCE: pl.DataFrame(sorted(self.places.items()), SCHEMA, orient="row")} if self.places else {}


def marked(rows: pl.DataFrame, answers: Sequence[Table], parameter: str, out: runs.Out | None) -> list[Table]:
    """A hand-written answer is about the row that had its number when a repair into this folder first saw it."""
    earlier = []
    if answers and out is not None and runs.is_rerun(out) and (run := StoredRun.open(out)).command == "repair":
        (table,) = run.inputs("file")
        earlier = [fingerprints.marked(each, table.frame) for each in run.inputs(parameter)]
    return [fingerprints.marked(each, rows, earlier) for each in answers]


def find(rows: pl.DataFrame, answers: Sequence[Table], out: runs.Out | None) -> MovedRows:
    if not (wanted := fingerprints.moved(answers, rows)):
        return MovedRows(rows, {})
    places = {mark: index for index, mark in enumerate(fingerprints.of_rows(rows)) if mark in wanted}
    if wanted - places.keys() and out is not None and runs.is_rerun(out):
        places = {
            mark: index for mark, index in _followed(rows, StoredRun.open(out)).items() if mark in wanted
        } | places
    return MovedRows(rows, places, len(places) < len(wanted))


def _followed(rows: pl.DataFrame, earlier: StoredRun) -> dict[str, int]:
    """Today's index for each fingerprint that the last repair knew."""
    if earlier.command != "repair":
        return {}
    (table,) = earlier.inputs("file")
    marks = fingerprints.of_rows(table.frame)
    known = {mark: index for index, mark in enumerate(marks)}
    if earlier.has(EVIDENCE):
        known |= dict(earlier.evidence(EVIDENCE).rows())
    today = dict(follow(table.frame, rows, PAIRS.to_frame(), pl.Series(marks)).rows())
    return {mark: today[index] for mark, index in known.items() if index in today}
