"""The page and calls of someone who answers questions: a worker, or the owner making checks."""

from dataclasses import dataclass
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from verifuse.web import pages
from verifuse.web.assignment import Assignment, Queue, Turn
from verifuse.web.auditing import Auditing
from verifuse.web.choices import card_image, chosen_value
from verifuse.web.guard import Form, Guard
from verifuse.web.inference import Inference
from verifuse.web.joining import WITHDRAWN
from verifuse.web.people import People, Person

PROLIFIC = "https://app.prolific.com/submissions/complete?cc="
NOT_NEEDED = "That question had closed, so your answer to it was not stored."
NOT_LAST = "Nothing more was undone: this page was out of date."

Screen = dict[str, object]


@dataclass(frozen=True)
class Answering:
    people: People
    assignment: Assignment
    inference: Inference
    auditing: Auditing

    def routes(self, guard: Guard) -> list[Route]:
        person = self.people.person
        calls = [self.next, self.answer, self.undo, self.finish]
        return [
            guard.route("GET", "/work/{token}", person, self.page),
            guard.route("GET", "/work/{token}/image", person, self.image),
            *(guard.route("POST", f"/work/{{token}}/{call.__name__}", person, call) for call in calls),
        ]

    def page(self, person: Person, _form: Form) -> Response:
        return pages.show("work", token=person.token)

    def image(self, person: Person, form: Form) -> Response:
        return card_image(self.assignment.card(person, form.required("question")), form.exact("name"))

    async def next(self, person: Person, form: Form) -> Screen:
        queue = await self._queue(person, form)
        return self._screen(person, self.assignment.turn(person, queue, form.text("showing")), queue)

    async def answer(self, person: Person, form: Form) -> Screen:
        """The answer is the place of a `choice`, a typed `value`, or neither for "not sure"."""
        _require_active(person)
        queue = await self._queue(person, form)
        question = form.required("question")
        card = self.assignment.card(person, question)
        value = card and chosen_value(card, form, self.inference.snapshot)
        saved, turn = self.assignment.answer(person, question, value or None, queue)
        return self._screen(person, turn, queue) | {"saved": saved, "notice": None if saved else NOT_NEEDED}

    async def undo(self, person: Person, form: Form) -> Screen:
        _require_active(person)
        queue = await self._queue(person, form)
        question = form.required("question")
        turn = self.assignment.undo(person, question, queue)
        return self._screen(person, turn, queue) | {"notice": None if turn.question == question else NOT_LAST}

    def finish(self, person: Person, _form: Form) -> Screen:
        """Hand out the completion code. The answers are final from then on."""
        turn = self.assignment.turn(person)
        return self._screen(self.people.finish(person) if self._has_earned_code(person, turn) else person, turn, None)

    async def _queue(self, person: Person, form: Form) -> Queue:
        if not (person.is_owner and form.flag("audit")):
            return None
        audit = await self.auditing.current()
        return audit.cards if audit else {}

    def _has_earned_code(self, person: Person, turn: Turn) -> bool:
        """Revoking a link ends everybody's work, but only those who had come to the end before have earned it."""
        if person.revoked:
            return bool(person.code and (person.earned or self.assignment.has_met_quota(person)))
        has_earned = bool(person.code) and turn.state == "done"
        if has_earned != person.earned:
            self.people.set_earned(person, has_earned)
        return has_earned

    def _screen(self, person: Person, turn: Turn, queue: Queue) -> Screen:
        answers, unsure = self.assignment.tally(person)
        last = None if person.finished or person.revoked else self.assignment.last(person)
        code = person.code if person.finished else None
        screen = vars(turn) | {"answers": answers, "unsure": unsure, "code": code}
        html = pages.fragment(
            "screen",
            **screen,
            person=person,
            last=last,
            instructions=self.inference.snapshot.result.run.options.get("instructions"),
            may_finish=self._has_earned_code(person, turn),
            way_back=code and PROLIFIC + quote(code, safe=""),
            audit=queue is not None,
            inference=self.inference if person.is_owner else None,
        )
        is_changing = turn.state == "waiting" or (person.is_owner and self.inference.behind)
        card = turn.card and {name: part for name, part in turn.card.items() if name != "images"}  # the owner's paths
        return screen | {"card": card, "html": html, "changing": is_changing}


def _require_active(person: Person) -> None:
    if person.revoked:
        raise HTTPException(403, WITHDRAWN)
    if person.finished:
        raise HTTPException(403, "You have your completion code, so your answers are final.")
