"""The owner's page and calls."""

import json
import sqlite3
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from verifuse.report.cards import Card
from verifuse.report.charts import line_chart
from verifuse.web import export, pages
from verifuse.web.answering import NAME_LETTERS
from verifuse.web.desk import Desk
from verifuse.web.guard import Form, Guard
from verifuse.web.inference import Inference
from verifuse.web.people import People, Person

MOST_POINTS = 200  # of the curve
MOST_CHECKS = 200


@dataclass(frozen=True)
class Dashboard:
    out: Path
    address: str
    store: sqlite3.Connection
    people: People
    desk: Desk
    inference: Inference

    def routes(self, guard: Guard) -> list[Route]:
        actions = [self.limits, self.invite, self.revoke, self.rule, self.withdraw]
        return [
            guard.route("GET", "/owner/{token}", self._owner, self.page),
            guard.route("GET", "/owner/{token}/state", self._owner, self.state),
            guard.route("GET", "/owner/{token}/files/{name}", self._owner, self.download),
            *(guard.route("POST", f"/owner/{{token}}/{act.__name__}", self._owner, act) for act in actions),
        ]

    def page(self, _owner: Person, _form: Form) -> Response:
        return pages.show("owner", "Dashboard")

    def state(self, owner: Person, _form: Form) -> dict[str, Any]:
        snapshot, (target, budget) = self.inference.snapshot, self.desk.limits()
        spent, checked = self.desk.spent(), self.desk.tally(owner)[0]
        return pages.effect(self.inference) | {
            "title": f"Review of {self.out.name} ({snapshot.command})",
            "target": target,
            "budget": budget,
            "stopped": self.desk.stopped(),
            "spent": spent,
            "checked": checked,
            "checks": self._checks(owner),
            "chart": self._chart(target),
            "network": snapshot.network,
            "changes": snapshot.changes,
            "workers": self._workers(),
            "invitations": [
                vars(invitation) | {"link": f"{self.address}/join/{invitation.token}"}
                for invitation in self.people.invitations()
            ],
            "files": [*snapshot.files, *compress(export.NAMES, [spent, checked])],
        }

    def download(self, _owner: Person, form: Form) -> Response:
        name = form.required("name")
        if name in export.NAMES and (content := export.contents(self.out).get(name)):
            headers = {"Content-Disposition": f'attachment; filename="{name}"'}
            return Response(content, media_type="text/csv", headers=headers)
        if name not in self.inference.snapshot.files or not (self.out / name).exists():
            raise HTTPException(404)
        return FileResponse(self.out / name, filename=None if name.endswith(".html") else name)

    def limits(self, _owner: Person, form: Form) -> None:
        self.desk.limit(form.number("target"), form.whole("budget"))

    def invite(self, _owner: Person, form: Form) -> None:
        quota, code = form.whole("quota"), form.text("code", NAME_LETTERS)
        if code and not quota:
            raise HTTPException(400, "Say how many answers earn the completion code.")
        self.people.invite(form.required("name", NAME_LETTERS), quota, code)

    def revoke(self, _owner: Person, form: Form) -> None:
        self.people.revoke(form.required("invitation"))

    def rule(self, _owner: Person, form: Form) -> None:
        ruling = form.text("ruling")
        if ruling not in ("allowed", "blocked", None):
            raise HTTPException(400, "The ruling must be 'allowed', 'blocked' or left out.")
        self.people.rule(form.required("worker"), ruling)
        self.inference.wake()

    def withdraw(self, owner: Person, form: Form) -> None:
        self.desk.withdraw(owner, form.required("question"))

    def _owner(self, token: str) -> Person | None:
        person = self.people.person(token)
        return person if person and person.is_owner else None

    def _chart(self, target: float | None) -> str:
        points = [(x, y) for x, y in self.store.execute("SELECT * FROM progress ORDER BY answers")]
        thinned = points[: -1 : len(points) // MOST_POINTS + 1] + points[-1:]
        return line_chart({"": thinned}, x_label="Answers and checks", y_label="Expected errors left", target=target)

    def _checks(self, owner: Person) -> list[dict[str, Any]]:
        query = "SELECT * FROM turns WHERE person = ? AND answer IS NOT NULL ORDER BY answered DESC LIMIT ?"
        return [
            {"question": row["question"], "about": _about(json.loads(row["card"])), **json.loads(row["answer"])}
            for row in self.store.execute(query, [owner.id, MOST_CHECKS])
        ]

    def _workers(self) -> list[dict[str, Any]]:
        """The app's workers, with the model's view of them. Those who need a decision come first."""
        known = self.inference.snapshot.workers
        rows = [known.get(row["worker"], {}) | dict(row) for row in self.people.workers()]
        return sorted(rows, key=lambda row: (not row.get("flag"), -row["answers"], row["worker"]))


def _about(card: Card) -> str:
    """A question in a few words. A card's first fact says which row, records or task it is about."""
    ends: list[str | None] = [f"{side['source']} {side['name']}".strip() for side in card.get("sides", [])]
    named = ends or [text for fact in card.get("facts", [])[:1] for text in fact[1:]]
    return " · ".join(filter(None, [*named, card["subject"].get("column")]))
