"""Task assignment: who gets which question next, and the taking of answers. All of its state is in the store.

Every call may be repeated, as after a double tap or a lost reply, and then changes nothing more.
"""

import json
import math
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from verifuse.report.cards import Card
from verifuse.web.inference import Inference
from verifuse.web.people import Person
from verifuse.web.snapshot import WorkerVerdict

LEASE = 120.0  # seconds after which a question on someone's screen counts as abandoned
UNCLEAR = 3  # after so many "not sure", a question waits until all others were asked

OWNER = "(SELECT id FROM people WHERE worker IS NULL)"
# The questions that a worker has seen, in any study, or that the owner has settled.
CLOSED = f"""
    SELECT question FROM turns WHERE person IN (SELECT id FROM people WHERE worker IS ?)
    UNION ALL SELECT question FROM turns WHERE person = {OWNER} AND answer IS NOT NULL
"""
# A row for each reason to put a question off: it is on a screen, newly answered, or unclear.
LOAD = f"""
    SELECT question FROM turns WHERE answered IS NULL AND shown > :live
    UNION ALL SELECT question FROM turns WHERE answered > :since AND answer IS NOT NULL
    UNION ALL SELECT question FROM turns WHERE answer IS NULL GROUP BY question HAVING count(answered) >= {UNCLEAR}
"""
LAST = """
    SELECT question, json_extract(card, '$.kind'),
        coalesce(json_extract(answer, '$.value'), json_extract(answer, '$.label'))
    FROM turns WHERE person = ? AND answered IS NOT NULL ORDER BY answered DESC LIMIT 1
"""
ON_SCREENS = f"SELECT count(*) FROM turns WHERE answered IS NULL AND person != {OWNER}"

State = Literal["asking", "waiting", "done"]
Queue = Mapping[str, Card] | None
"""Cards to give in their order, such as an audit's. None stands for the most useful ones."""


@dataclass(frozen=True)
class Turn:
    state: State
    question: str | None = None
    card: Card | None = None


@dataclass(frozen=True)
class LastAnswer:
    question: str
    kind: str
    value: str | None
    """None for "not sure"."""


class Assignment:
    def __init__(self, store: sqlite3.Connection, inference: Inference, clock: Callable[[], float] = time.time) -> None:
        self._store = store
        self._inference = inference
        self._clock = clock

    def turn(self, person: Person, queue: Queue = None, showing: str | None = None) -> Turn:
        """The question that the person holds, or else the best one open to them. The one `showing` never lapses."""
        with self._store:
            return self._turn(person, queue, showing)

    def card(self, person: Person, question: str) -> Card | None:
        """A question as it was shown to the person."""
        row = self._row(person, question)
        return json.loads(row["card"]) if row else None

    def answer(self, person: Person, question: str, value: str | None, queue: Queue = None) -> tuple[bool, Turn]:
        """Store the answer (None: not sure) to a question that the person was given, in place of an earlier one.

        Says whether it is stored, and what comes next.
        """
        with self._store:
            row = self._row(person, question)
            saved = row is not None and (value is None or self._may_answer(person, row))
            if row and saved:
                self._store.execute(
                    "UPDATE turns SET answered = ?, answer = ?, reopened = 0 WHERE person = ? AND question = ?",
                    [self._clock(), value and _answer_row(json.loads(row["card"]), value), person.id, question],
                )
            else:
                self._release(person)
            is_news = bool(row and saved and (value or row["answer"]))
            turn = self._turn(person, queue, is_news=is_news)
        if is_news:
            self._inference.wake()
        return saved, turn

    def last(self, person: Person) -> LastAnswer | None:
        row = self._store.execute(LAST, [person.id]).fetchone()
        return LastAnswer(*row) if row else None

    def undo(self, person: Person, question: str, queue: Queue = None) -> Turn:
        """If this is the person's last answer, take it back and put its question before them again."""
        if (last := self.last(person)) and last.question == question:
            with self._store:
                self._release(person)
                self._store.execute(
                    "UPDATE turns SET reopened = answer IS NOT NULL, answered = NULL, answer = NULL, shown = ? "
                    "WHERE person = ? AND question = ?",
                    [self._clock(), person.id, question],
                )
            self._inference.wake()
        return self.turn(person, queue)

    def tally(self, person: Person) -> tuple[int, int]:
        """How often the person answered, and how often they were not sure."""
        answers = self._number("SELECT answers FROM people WHERE id = ?", person.id)
        return answers, self._number("SELECT count(answered) FROM turns WHERE person = ?", person.id) - answers

    def has_met_quota(self, worker: Person) -> bool:
        return bool(worker.quota and self.tally(worker)[0] >= worker.quota)

    def limits(self) -> tuple[float | None, int | None]:
        target, budget = self._store.execute("SELECT * FROM limits").fetchone() or (None, None)
        return target, budget

    def limit(self, target: float | None, budget: int | None) -> None:
        with self._store:
            self._store.execute("REPLACE INTO limits (rowid, target, budget) VALUES (1, ?, ?)", [target, budget])

    def spent(self) -> int:
        """Workers' answers. The owner's own cost nothing."""
        return self._number("SELECT total(answers) FROM people WHERE worker IS NOT NULL")

    def stopped(self) -> str | None:
        """Why workers get no more questions, if so."""
        target, _ = self.limits()
        if target is not None and self._inference.snapshot.expected_errors <= target:
            return "target"
        return "budget" if self._room() <= 0 else None

    def _turn(self, person: Person, queue: Queue, showing: str | None = None, is_news: bool = False) -> Turn:
        """`is_news` says that an answer is being stored of which inference has not yet heard."""
        if person.ruling == "blocked" or person.revoked or person.finished:
            self._release(person)
            return Turn("done")
        if held := self._held(person, queue, showing):
            return held
        self._release(person)
        if not person.is_owner and (state := self._barred(person)):
            return Turn(state)
        cards = self._inference.snapshot.cards if queue is None else queue
        closed = {question for (question,) in self._store.execute(CLOSED, [person.worker])}
        load = self._load() if queue is None else Counter[str]()
        question = min((each for each in cards if each not in closed), key=load.__getitem__, default=None)
        if question is None:
            return Turn("waiting" if queue is None and (is_news or self._inference.behind) else "done")
        row = [person.id, question, json.dumps(cards[question]), self._clock()]
        self._store.execute("INSERT INTO turns (person, question, card, shown) VALUES (?, ?, ?, ?)", row)
        return Turn("asking", question, cards[question])

    def _held(self, person: Person, queue: Queue, showing: str | None) -> Turn | None:
        query = "SELECT * FROM turns WHERE person = ? AND answered IS NULL ORDER BY shown DESC"
        for row in self._store.execute(query, [person.id]).fetchall():
            is_live = row["shown"] > self._clock() - LEASE and (queue is None or row["question"] in queue)
            if is_live or row["reopened"] or row["question"] == showing:
                return Turn("asking", row["question"], json.loads(row["card"]))
        return None

    def _may_answer(self, person: Person, turn: sqlite3.Row) -> bool:
        """An answer that replaces an earlier one costs nothing more."""
        return person.is_owner or bool(turn["answer"] or turn["reopened"]) or self._room() > 0

    def _barred(self, worker: Person) -> State | None:
        flag = self._inference.snapshot.workers.get(worker.worker or "", WorkerVerdict()).flag
        if (flag and worker.ruling != "allowed") or self.has_met_quota(worker) or self.stopped():
            return "done"
        in_progress = self._number(f"{ON_SCREENS} AND shown > ? AND NOT reopened", self._clock() - LEASE)
        return "waiting" if in_progress >= self._room() else None

    def _load(self) -> Counter[str]:
        """A question that was answered since the snapshot may be settled by now, so it waits like one on a screen."""
        times = {"since": self._inference.snapshot.taken, "live": self._clock() - LEASE}
        return Counter(question for (question,) in self._store.execute(LOAD, times))

    def _room(self) -> float:
        _, budget = self.limits()
        return math.inf if budget is None else budget - self.spent() - self._number(f"{ON_SCREENS} AND reopened")

    def _release(self, person: Person) -> None:
        self._store.execute("DELETE FROM turns WHERE person = ? AND answered IS NULL AND NOT reopened", [person.id])

    def _row(self, person: Person, question: str) -> sqlite3.Row | None:
        query = "SELECT * FROM turns WHERE person = ? AND question = ?"
        return self._store.execute(query, [person.id, question]).fetchone()

    def _number(self, query: str, *values: object) -> int:
        return int(self._store.execute(query, values).fetchone()[0])


def _answer_row(card: Card, value: str) -> str:
    return json.dumps({**card["subject"], "value" if card["kind"] == "cell" else "label": value})
