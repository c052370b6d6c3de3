"""Who may come in: the owner, invitations, and the workers who took them up."""

import secrets
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count

TOKEN_BYTES = 18  # 144 bits cannot be guessed


@dataclass(frozen=True)
class Invitation:
    token: str
    name: str
    quota: int | None
    code: str | None
    revoked: bool


@dataclass(frozen=True)
class Person:
    id: int
    token: str
    worker: str | None
    name: str
    ruling: str | None
    quota: int | None
    code: str | None
    revoked: bool
    earned: bool
    """Whether they were last seen at the end of their work, which earns the completion code."""
    finished: bool
    """Whether they have taken their completion code, after which their answers are final."""

    @property
    def is_owner(self) -> bool:
        return self.worker is None


@dataclass(frozen=True)
class JoinedWorker:
    """A worker in all their studies, with the id and token of the last time that they joined."""

    worker: str
    ruling: str | None
    revoked: bool
    token: str
    answers: int
    id: int


class People:
    def __init__(self, store: sqlite3.Connection) -> None:
        self._store = store
        if not store.execute("SELECT 1 FROM people").fetchone():
            with store:
                store.execute("INSERT INTO people (token, name) VALUES (?, 'Owner')", [_token()])
            self.invite("Everyone")
        self.owner_token: str = store.execute("SELECT token FROM people WHERE worker IS NULL").fetchone()[0]

    def person(self, token: str) -> Person | None:
        row = self._store.execute(
            "SELECT id, people.token, worker, people.name, ruling, quota, code, revoked, earned, finished FROM people "
            "LEFT JOIN invitations ON invitation = invitations.token WHERE people.token = ?",
            [token],
        ).fetchone()
        return Person(*row) if row else None

    def invitation(self, token: str) -> Invitation | None:
        row = self._store.execute("SELECT * FROM invitations WHERE token = ?", [token]).fetchone()
        return Invitation(*row) if row else None

    def invitations(self) -> list[Invitation]:
        return [Invitation(*row) for row in self._store.execute("SELECT * FROM invitations ORDER BY rowid")]

    def invite(self, name: str, quota: int | None = None, code: str | None = None) -> None:
        with self._store:
            self._store.execute("INSERT INTO invitations VALUES (?, ?, ?, ?, 0)", [_token(), name, quota, code])

    def revoke(self, token: str) -> None:
        """Shut the link, and stop all who came in by it. Their answers stay, and so do the codes they have earned."""
        with self._store:
            self._store.execute("UPDATE invitations SET revoked = 1 WHERE token = ?", [token])

    def returning(self, invitation: Invitation, participant: str, session: str) -> str | None:
        """The token of a study's participant who has joined before with this submission."""
        query = "SELECT token FROM people WHERE invitation = ? AND name = ? AND session = ?"
        known = self._store.execute(query, [invitation.token, participant, session]).fetchone()
        return known and known[0]

    def worker_name(self, name: str, session: str | None, others: Iterable[str]) -> str:
        """What a newcomer is called in the results.

        A typed name proves nothing, so one that is in use gets a number. A participant's id is the same worker in
        every study.
        """
        query = "SELECT worker FROM people WHERE name = ? AND session IS NOT NULL"
        if session:
            known = self._store.execute(query, [name]).fetchone()
            if known:
                return known[0]
        workers = (row[0] for row in self._store.execute("SELECT worker FROM people WHERE worker IS NOT NULL"))
        taken = {worker.casefold() for worker in [*workers, *([] if session else others)]}
        names = (name if number == 1 else f"{name} ({number})" for number in count(1))
        return next(free for free in names if free.casefold() not in taken)

    def join(self, invitation: Invitation, name: str, worker: str, session: str | None) -> str:
        """The token of a new person, under the ruling that their worker has."""
        token = _token()
        with self._store:
            self._store.execute(
                "INSERT INTO people (token, worker, name, invitation, session, ruling) "
                "VALUES (?, ?, ?, ?, ?, (SELECT ruling FROM people WHERE worker = ?))",
                [token, worker, name, invitation.token, session, worker],
            )
        return token

    def set_earned(self, person: Person, earned: bool) -> None:
        with self._store:
            self._store.execute("UPDATE people SET earned = ? WHERE id = ?", [earned, person.id])

    def finish(self, person: Person) -> Person:
        with self._store:
            self._store.execute("UPDATE people SET finished = 1 WHERE id = ?", [person.id])
        return replace(person, finished=True)

    def rule(self, worker: str, ruling: str | None) -> None:
        """Overrule the model: an allowed worker goes on regardless, and a blocked one's answers are set aside."""
        with self._store:
            self._store.execute("UPDATE people SET ruling = ? WHERE worker = ?", [ruling, worker])

    def workers(self) -> list[JoinedWorker]:
        rows = self._store.execute(
            "SELECT worker, ruling, revoked, people.token, sum(answers) AS answers, max(id) AS id FROM people "
            "JOIN invitations ON invitation = invitations.token GROUP BY worker"
        )
        return [JoinedWorker(*row) for row in rows]


def _token() -> str:
    return secrets.token_urlsafe(TOKEN_BYTES)
