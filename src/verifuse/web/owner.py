"""What all of the owner's pages share: who may see them, their frame, and how they learn that they are out of date."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from starlette.responses import Response
from starlette.routing import Route

from verifuse.web import pages
from verifuse.web.guard import Form, Guard
from verifuse.web.inference import Inference
from verifuse.web.people import People, Person


@dataclass(frozen=True)
class OwnerPages:
    out: Path
    store: sqlite3.Connection
    guard: Guard
    people: People
    inference: Inference

    def get(self, path: str, act: Callable[[Form], object]) -> Route:
        return self.guard.route("GET", "/owner/{token}" + path, self._owner, lambda _, form: act(form))

    def post(self, act: Callable[[Form], object]) -> Route:
        """A call at the address that bears its function's name."""
        return self.guard.route("POST", f"/owner/{{token}}/{act.__name__}", self._owner, lambda _, form: act(form))

    def pulse(self) -> str:
        """A text that changes whenever a page might."""
        inference = self.inference
        return f"{self.store.total_changes} {inference.snapshot.taken} {inference.behind} {hash(inference.problem)}"

    def show(self, name: str, pulse: str, **values: object) -> Response:
        """`pulse` is from before the values were read. Links are relative, so they also work under a proxy's path."""
        root = "../" if name == "dashboard" else "../../"
        return pages.show(
            name,
            page=name,
            pulse=pulse,
            home=f"{root}owner/{self.people.owner_token}",
            work=f"{root}work/{self.people.owner_token}",
            folder=self.out.name,
            inference=self.inference,
            **values,
        )

    def _owner(self, token: str) -> Person | None:
        person = self.people.person(token)
        return person if person and person.is_owner else None
