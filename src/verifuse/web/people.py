"""Who may come in: the owner, invitations, and the workers who took them up."""

import secrets
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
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

    @property
    def is_owner(self) -> bool:
        return self.worker is None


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
            "SELECT id, people.token, worker, people.name, ruling, quota, code, revoked FROM people "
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
        """Shut the link, and the links of all who came in by it. Their answers stay."""
        with self._store:
            self._store.execute("UPDATE invitations SET revoked = 1 WHERE token = ?", [token])

    def join(self, invitation: Invitation, name: str, session: str | None, others: Iterable[str]) -> str:
        """A new worker's token. A name proves nothing, so one that is in use gets a number and is another worker.

        Only someone who returns with the same Prolific id and submission is the same worker.
        """
        query = "SELECT token FROM people WHERE invitation = ? AND name = ? AND session = ?"
        if known := self._store.execute(query, [invitation.token, name, session]).fetchone():
            return known[0]
        workers = (row[0] for row in self._store.execute("SELECT worker FROM people WHERE worker IS NOT NULL"))
        taken = {worker.casefold() for worker in [*workers, *others]}
        names = (name if number == 1 else f"{name} ({number})" for number in count(1))
        worker, token = next(free for free in names if free.casefold() not in taken), _token()
        with self._store:
            self._store.execute(
                "INSERT INTO people (token, worker, name, invitation, session) VALUES (?, ?, ?, ?, ?)",
                [token, worker, name, invitation.token, session],
            )
        return token

    def rule(self, worker: str, ruling: str | None) -> None:
        """Overrule the model: an allowed worker goes on regardless, and a blocked one's answers are set aside."""
        with self._store:
            self._store.execute("UPDATE people SET ruling = ? WHERE worker = ?", [ruling, worker])

    def workers(self) -> list[sqlite3.Row]:
        query = "SELECT worker, ruling, revoked, answers FROM people JOIN invitations ON invitation = invitations.token"
        return self._store.execute(query).fetchall()


def _token() -> str:
    return secrets.token_urlsafe(TOKEN_BYTES)
