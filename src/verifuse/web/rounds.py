"""The background process: on each request it repeats the run with the stored answers, and reports a snapshot."""

import os
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from verifuse import runs
from verifuse.errors import VerifuseError
from verifuse.results import Result, Run
from verifuse.runs import answers
from verifuse.web import snapshot
from verifuse.web.channel import Sender
from verifuse.web.snapshot import Snapshot

QUESTIONS = 500  # enough to keep a hundred workers busy until the next round
NICENESS = 10  # serving comes first where the two processes share a core

Repeat = Callable[[Run, Path | None, int], Result]


@dataclass(frozen=True)
class RoundOutcome:
    """The last message of a round. A snapshot may come before it."""

    problem: str | None
    stamp: object
    """That of the stored run which was used."""


class Rounds:
    run: Run
    before: Result
    """The run's result without the stored answers. Both are read anew when another run is saved in the folder."""

    def __init__(self, out: Path, repeat: Repeat) -> None:
        self.out = out
        self.repeat = repeat
        self.stamp: tuple[int, int] | None = None

    def next(self, show: Callable[[Snapshot], None]) -> str | None:
        """Do a round, and say what went wrong, if anything. The snapshot is shown before the files are written.

        Where the answers are refused, as when a check breaks a rule, the app must still open to withdraw them.
        """
        taken = time.time()
        is_new_run = self.stamp != runs.stamp(self.out)
        if is_new_run:
            stamp = runs.stamp(self.out)
            self.run = runs.load(self.out)
            _require_questions(self.run)
            self.before = self.repeat(self.run, None, QUESTIONS)
            self.stamp = stamp
        given, checked = answers.stored(self.out)
        count = given.height + checked.height
        with closing(answers.connect(self.out)) as store:
            try:
                result = self.repeat(self.run, self.out, QUESTIONS) if count else self.before
            except VerifuseError as error:
                if is_new_run:
                    show(snapshot.take(self.before, self.before, checked.clear(), taken, store))
                return str(error)
            self._record(store, count, result)
            show(snapshot.take(result, self.before, checked, taken, store))
            try:
                self._update_files(store, count, result)
            except VerifuseError as error:
                return str(error)
        return None

    def _update_files(self, store: sqlite3.Connection, count: int, result: Result) -> None:
        """The store notes whether the files may hold answers, so that a kill cannot leave a withdrawn one in them."""
        if count:
            answers.set_setting(store, answers.APPLIED, True)
        is_missing = not all((self.out / name).exists() for name in snapshot.file_names(result))
        if is_missing or answers.setting(store, answers.APPLIED):
            self._publish(result)
        if not count:
            answers.set_setting(store, answers.APPLIED, False)

    def _publish(self, result: Result) -> None:
        """Save the result as the owner's own run would have, unless they have run the job anew in the meantime."""
        ask = self.run.options.get("ask")
        questions = result.questions.head(ask) if ask and result.questions is not None else None
        summary = [line for line in result.summary if ask or "questions.csv" not in line]
        runs.save(replace(result, run=self.run, questions=questions, summary=summary), self.out, replacing=self.stamp)
        self.stamp = runs.stamp(self.out)

    def _record(self, store: sqlite3.Connection, count: int, result: Result) -> None:
        with store:
            store.execute("DELETE FROM progress WHERE answers >= ?", [count])
            points = [(0, float(self.before.expected_errors)), (count, float(result.expected_errors))]
            store.executemany("INSERT OR IGNORE INTO progress VALUES (?, ?)", points)


def _require_questions(run: Run) -> None:
    if run.command in ("fuse", "merge") and (method := run.options.get("method", "joint")) != "joint":
        raise VerifuseError(f"The method {method} asks no questions. Run {run.command} without --method to review it.")


def work(out: Path, repeat: Repeat) -> None:
    """Do a round for each line of standard input. That closes when the server ends, however it ends."""
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    rounds = Rounds(out, repeat)
    with suppress(BrokenPipeError), open(sys.stdout.fileno(), "wb", closefd=False) as server:
        send = Sender(server).send
        for _ in sys.stdin:
            try:
                send(RoundOutcome(rounds.next(send), rounds.stamp))
            except VerifuseError as error:
                send(RoundOutcome(str(error), runs.stamp(out)))
