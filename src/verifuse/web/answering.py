"""The pages and calls of someone who answers questions: a worker, or the owner making checks."""

from dataclasses import dataclass
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from verifuse.web import pages
from verifuse.web.desk import Desk, Turn
from verifuse.web.guard import Form, Guard
from verifuse.web.inference import Inference
from verifuse.web.people import Invitation, People, Person

NAME_LETTERS = 80


@dataclass(frozen=True)
class Answering:
    people: People
    desk: Desk
    inference: Inference

    def routes(self, guard: Guard) -> list[Route]:
        invitation, person = self.people.invitation, self.people.person
        return [
            guard.route("GET", "/join/{token}", invitation, self.welcome),
            guard.route("POST", "/join/{token}", invitation, self.join),
            guard.route("GET", "/work/{token}", person, self.questions),
            guard.route("POST", "/work/{token}/next", person, self.next),
            guard.route("POST", "/work/{token}/answer", person, self.answer),
            guard.route("POST", "/work/{token}/undo", person, self.undo),
        ]

    def welcome(self, _invitation: Invitation, _form: Form) -> Response:
        return pages.show("join", "Welcome")

    def join(self, invitation: Invitation, form: Form) -> dict[str, str]:
        name, session = form.required("name", NAME_LETTERS), form.text("session", NAME_LETTERS)
        return {"token": self.people.join(invitation, name, session, self.inference.snapshot.workers)}

    def questions(self, _person: Person, _form: Form) -> Response:
        return pages.show("work", "Questions")

    def next(self, person: Person, _form: Form) -> dict[str, Any]:
        return self._screen(person, self.desk.turn(person))

    def answer(self, person: Person, form: Form) -> dict[str, Any]:
        """The answer is the place of a `choice`, a typed `value`, or neither for "not sure"."""
        question, choice, value = form.required("question"), form.whole("choice"), form.text("value")
        if card := self.desk.held(person, question):
            if (value and not card.get("open")) or (choice is not None and choice >= len(card["choices"])):
                raise HTTPException(400, "That is not one of this question's answers.")
            value = value if choice is None else card["choices"][choice]
        saved, turn = self.desk.answer(person, question, value)
        return self._screen(person, turn) | {"saved": saved}

    def undo(self, person: Person, _form: Form) -> dict[str, Any]:
        return self._screen(person, self.desk.undo(person))

    def _screen(self, person: Person, turn: Turn) -> dict[str, Any]:
        answers, unsure = self.desk.tally(person)
        screen = vars(turn) | {"name": person.name, "answers": answers, "unsure": unsure, "quota": person.quota}
        if person.is_owner:
            screen["effect"] = pages.effect(self.inference)
        elif turn.state == "done":
            screen["code"] = person.code
        return screen
