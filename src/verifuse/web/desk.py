"""Who gets which question next, and the taking of answers. All of its state is in the store."""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from verifuse.report.cards import Card
from verifuse.web.inference import Inference
from verifuse.web.people import Person

LEASE = 120.0  # seconds after which a question on someone's screen counts as abandoned
UNCLEAR = 3  # after so many "not sure", a question waits until all others were asked

OWNER = "(SELECT id FROM people WHERE worker IS NULL)"
# The questions that a person has seen or the owner has settled.
CLOSED = f"""
    SELECT question FROM turns WHERE person = ?
    UNION ALL SELECT question FROM turns WHERE person = {OWNER} AND answer IS NOT NULL
"""
# A row for each reason to put a question off: it is on a screen, newly answered, or unclear.
LOAD = f"""
    SELECT question FROM turns WHERE answered IS NULL AND shown > :live
    UNION ALL SELECT question FROM turns WHERE answered > :since AND answer IS NOT NULL
    UNION ALL SELECT question FROM turns WHERE answer IS NULL GROUP BY question HAVING count(answered) >= {UNCLEAR}
"""

State = Literal["asking", "waiting", "done"]


@dataclass(frozen=True)
class Turn:
    state: State
    question: str | None = None
    card: Card | None = None


class Desk:
    def __init__(self, store: sqlite3.Connection, inference: Inference, clock: Callable[[], float] = time.time) -> None:
        self._store, self._inference, self._clock = store, inference, clock

    def turn(self, person: Person) -> Turn:
        """The question that the person holds, or else the most useful one that is open to them."""
        with self._store:
            return self._turn(person)

    def held(self, person: Person, question: str) -> Card | None:
        query = "SELECT card FROM turns WHERE person = ? AND question = ? AND answered IS NULL"
        row = self._store.execute(query, [person.id, question]).fetchone()
        return json.loads(row[0]) if row else None

    def answer(self, person: Person, question: str, value: str | None) -> tuple[bool, Turn]:
        """Store the answer (None: not sure) to a held question. Says whether the question is now answered, and what
        comes next. An answer that is sent twice is stored once."""
        card = self.held(person, question)
        with self._store:
            if card and (person.is_owner or self._room() > 0):
                row = value and json.dumps({**card["subject"], "value" if card["kind"] == "cell" else "label": value})
                self._store.execute(
                    "UPDATE turns SET answered = ?, answer = ? WHERE person = ? AND question = ?",
                    [self._clock(), row, person.id, question],
                )
            elif card:
                self._release(person)
            query = "SELECT count(answered) FROM turns WHERE person = ? AND question = ?"
            saved, turn = self._number(query, person.id, question) > 0, self._turn(person, fresh=bool(card and value))
        if card and value:
            self._inference.wake()
        return saved, turn

    def undo(self, person: Person) -> Turn:
        """Take back the person's last answer, and put its question before them again."""
        last = "SELECT rowid FROM turns WHERE person = ? AND answered IS NOT NULL ORDER BY answered DESC LIMIT 1"
        with self._store:
            if row := self._store.execute(last, [person.id]).fetchone():
                self._release(person)
                reopen = "UPDATE turns SET answered = NULL, answer = NULL, shown = ? WHERE rowid = ?"
                self._store.execute(reopen, [self._clock(), row[0]])
            turn = self._turn(person)
        self._inference.wake()
        return turn

    def withdraw(self, person: Person, question: str) -> None:
        with self._store:
            self._store.execute("DELETE FROM turns WHERE person = ? AND question = ?", [person.id, question])
        self._inference.wake()

    def tally(self, person: Person) -> tuple[int, int]:
        """How often the person answered, and how often they were not sure."""
        answers = self._number("SELECT answers FROM people WHERE id = ?", person.id)
        return answers, self._number("SELECT count(answered) FROM turns WHERE person = ?", person.id) - answers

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

    def _turn(self, person: Person, fresh: bool = False) -> Turn:
        """`fresh` says that an answer is being stored of which inference has not yet heard."""
        now = self._clock()
        query = "SELECT question, card FROM turns WHERE person = ? AND answered IS NULL AND shown > ?"
        if person.ruling != "blocked" and (held := self._store.execute(query, [person.id, now - LEASE]).fetchone()):
            return Turn("asking", held[0], json.loads(held[1]))
        self._release(person)
        if not person.is_owner and (state := self._barred(person)):
            return Turn(state)
        cards = self._inference.snapshot.cards
        question = self._choose(person, list(cards))
        if question is None:
            return Turn("waiting" if fresh or self._inference.behind else "done")
        row = [person.id, question, json.dumps(cards[question]), now]
        self._store.execute("INSERT INTO turns (person, question, card, shown) VALUES (?, ?, ?, ?)", row)
        return Turn("asking", question, cards[question])

    def _barred(self, worker: Person) -> State | None:
        flag = self._inference.snapshot.workers.get(worker.worker or "", {}).get("flag")
        unwanted = worker.ruling == "blocked" or (flag and worker.ruling != "allowed")
        if unwanted or (worker.quota and self.tally(worker)[0] >= worker.quota) or self.stopped():
            return "done"
        query = f"SELECT count(*) FROM turns WHERE answered IS NULL AND shown > ? AND person != {OWNER}"
        return "waiting" if self._number(query, self._clock() - LEASE) >= self._room() else None

    def _choose(self, person: Person, ranked: list[str]) -> str | None:
        """The first question that nobody is working on. One that was answered since the snapshot may be settled by
        now, so it also waits; when all are taken, the one with the fewest people on it is given again."""
        times = {"since": self._inference.snapshot.taken, "live": self._clock() - LEASE}
        closed = {question for (question,) in self._store.execute(CLOSED, [person.id])}
        load = Counter(question for (question,) in self._store.execute(LOAD, times))
        return min((question for question in ranked if question not in closed), key=load.__getitem__, default=None)

    def _room(self) -> float:
        _, budget = self.limits()
        return float("inf") if budget is None else budget - self.spent()

    def _release(self, person: Person) -> None:
        self._store.execute("DELETE FROM turns WHERE person = ? AND answered IS NULL", [person.id])

    def _number(self, query: str, *values: object) -> int:
        return int(self._store.execute(query, values).fetchone()[0])
