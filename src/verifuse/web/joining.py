"""Taking up an invitation."""

from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from verifuse.web import pages
from verifuse.web.guard import Form, Guard
from verifuse.web.inference import Inference
from verifuse.web.people import Invitation, People

NAME_LETTERS = 80
WITHDRAWN = "This invitation was withdrawn. The answers that you gave are saved."
UNFILLED = (
    "This link still holds Prolific's placeholders in place of your id. Open the study from Prolific's own page; "
    "if you did, tell the researcher."
)


@dataclass(frozen=True)
class Joining:
    people: People
    inference: Inference

    def routes(self, guard: Guard) -> list[Route]:
        return [
            guard.route("GET", "/join/{token}", self.people.invitation, self.welcome),
            guard.route("POST", "/join/{token}", self.people.invitation, self.join),
        ]

    def welcome(self, invitation: Invitation, form: Form) -> Response:
        participant = form.text("PROLIFIC_PID", NAME_LETTERS)
        session = participant and (form.text("SESSION_ID", NAME_LETTERS) or participant)
        self._returning(invitation, participant, session)
        instructions = self.inference.snapshot.result.run.options.get("instructions")
        return pages.show(
            "join", token=invitation.token, participant=participant, session=session, instructions=instructions
        )

    def join(self, invitation: Invitation, form: Form) -> dict[str, str]:
        name = form.required("name", NAME_LETTERS)
        session = form.text("session", NAME_LETTERS)
        if not (token := self._returning(invitation, name, session)):
            worker = self.people.worker_name(name, session, self.inference.snapshot.workers)
            if worker != name and not session:
                form.confirm(
                    f"Someone has joined as {name} already. If that was you, cancel, and open the link of your "
                    f"questions again; whoever invited you has it. Go on as another person, {worker}?"
                )
            token = self.people.join(invitation, name, worker, session)
        return {"token": token, "name": name, "goto": f"../work/{token}"}

    def _returning(self, invitation: Invitation, name: str | None, session: str | None) -> str | None:
        """The token of a participant who is back. They may come for their code even through a revoked link."""
        if session and any(sign in f"{name}{session}" for sign in "{}%"):
            raise HTTPException(400, UNFILLED)
        token = self.people.returning(invitation, name, session) if name and session else None
        if invitation.revoked and not token:
            raise HTTPException(403, WITHDRAWN)
        return token
