"""The dashboard: how good the result is, and who is working on it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import compress

import polars as pl
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from verifuse.report import blocks
from verifuse.report.charts import line_chart
from verifuse.runs import answers
from verifuse.web import export
from verifuse.web.assignment import Assignment
from verifuse.web.auditing import Auditing
from verifuse.web.checks import Checks
from verifuse.web.guard import Form
from verifuse.web.joining import NAME_LETTERS
from verifuse.web.owner import OwnerPages
from verifuse.web.people import Invitation, JoinedWorker
from verifuse.web.quality import Quality
from verifuse.web.snapshot import SHOWN_COLUMNS, WorkerVerdict, file_names

MOST_POINTS = 200  # of the curve
STUDY_PARAMETERS = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
LARGEST_AUDIT = 5000


@dataclass(frozen=True)
class ListedWorker(WorkerVerdict, JoinedWorker):
    pass


@dataclass(frozen=True)
class ListedInvitation(Invitation):
    link: str


@dataclass(frozen=True)
class DashboardState:
    expected_errors: float
    errors_before: float
    quality: Quality
    effect: str
    behind: bool
    problem: str | None
    target: float | None
    budget: int | None
    stopped: str | None
    spent: int
    checked: int
    workers: Sequence[ListedWorker]
    invitations: Sequence[ListedInvitation]
    files: Sequence[str]


@dataclass(frozen=True)
class Dashboard:
    owner: OwnerPages
    address: str
    assignment: Assignment
    checks: Checks
    auditing: Auditing

    def routes(self) -> list[Route]:
        calls = [self.limits, self.invite, self.revoke, self.rule, self.audit, self.show_columns, self.retry]
        return [
            self.owner.get("", self.page),
            self.owner.get("/pulse", lambda _: self.owner.pulse()),
            self.owner.get("/state", lambda _: asdict(self._state())),
            *map(self.owner.post, calls),
        ]

    async def page(self, _form: Form) -> Response:
        pulse = self.owner.pulse()
        audit = await self.auditing.current()
        state = self._state()
        tables = self.owner.inference.snapshot.result.tables()
        return self.owner.show(
            "dashboard",
            pulse,
            state=state,
            audit=audit,
            address=self.address,
            study_parameters=STUDY_PARAMETERS,
            chart=self._chart(state.target),
            card_columns=self._card_columns(),
            key_changes=blocks.table(tables.get("key_changes", pl.DataFrame()), rest="key_changes.csv"),
            lapsed=tables.get("lapsed", pl.DataFrame()).height,
        )

    def limits(self, form: Form) -> None:
        self.assignment.limit(form.number("target"), form.whole("budget"))

    def invite(self, form: Form) -> None:
        name = form.required("name", NAME_LETTERS)
        quota = form.whole("quota")
        code = form.text("code", NAME_LETTERS)
        if code and not quota:
            raise HTTPException(400, "Say how many answers earn the completion code.")
        if any(each.name == name and not each.revoked for each in self.owner.people.invitations()):
            raise HTTPException(400, f"There is a link for {name} already. Use it, or choose another name.")
        self.owner.people.invite(name, quota, code)

    def revoke(self, form: Form) -> None:
        self.owner.people.revoke(form.required("invitation"))

    def rule(self, form: Form) -> None:
        ruling = form.text("ruling")
        if ruling not in ("allowed", "blocked", None):
            raise HTTPException(400, "The ruling must be 'allowed', 'blocked' or left out.")
        self.owner.people.rule(form.required("worker"), ruling)
        self.owner.inference.wake()

    async def audit(self, form: Form) -> None:
        if not 0 < (size := form.whole("size") or 0) <= LARGEST_AUDIT:
            raise HTTPException(400, f"An audit has from 1 to {LARGEST_AUDIT:,} questions.")
        await self.auditing.draw(size, after=form.whole("after") or 0)

    def show_columns(self, form: Form) -> None:
        chosen = [name for place, name in enumerate(self._card_columns()) if form.flag(f"column{place}")]
        answers.set_setting(self.owner.store, SHOWN_COLUMNS, chosen)
        self.owner.inference.wake()

    def retry(self, _form: Form) -> None:
        self.owner.inference.wake()

    def _state(self) -> DashboardState:
        inference = self.owner.inference
        behind = inference.behind  # read first: if it is false, the snapshot has every answer
        snapshot = inference.snapshot
        target, budget = self.assignment.limits()
        spent = self.assignment.spent()
        checked = self.checks.count()
        return DashboardState(
            expected_errors=snapshot.expected_errors,
            errors_before=snapshot.errors_before,
            quality=snapshot.quality,
            effect=str(snapshot.effect),
            behind=behind,
            problem=inference.problem,
            target=target,
            budget=budget,
            stopped=self.assignment.stopped(),
            spent=spent,
            checked=checked,
            workers=self._workers(),
            invitations=[
                ListedInvitation(**vars(invitation), link=f"{self.address}/join/{invitation.token}")
                for invitation in self.owner.people.invitations()
            ],
            files=[*file_names(snapshot.result), *compress(export.NAMES, [spent, checked])],
        )

    def _chart(self, target: float | None) -> str:
        points = [(x, y) for x, y in self.owner.store.execute("SELECT * FROM progress ORDER BY answers")]
        thinned = points[: -1 : len(points) // MOST_POINTS + 1] + points[-1:]
        return line_chart({"": thinned}, x_label="Answers and checks", y_label="Expected errors left", target=target)

    def _card_columns(self) -> dict[str, bool]:
        """The columns that describe the tasks, and whether cards show each."""
        content = self.owner.inference.snapshot.result.evidence.get("content")
        if content is None:
            return {}
        chosen = answers.setting(self.owner.store, SHOWN_COLUMNS)
        columns = content.group_by("column", maintain_order=True).agg(pl.col("shown").first())
        return {name: shown if chosen is None else name in chosen for name, shown in columns.iter_rows()}

    def _workers(self) -> list[ListedWorker]:
        """With the model's view of each. Those who need a decision come first; the others stay in place."""
        known = self.owner.inference.snapshot.workers
        rows = [
            ListedWorker(**vars(row), **vars(known.get(row.worker, WorkerVerdict())))
            for row in self.owner.people.workers()
        ]
        return sorted(rows, key=lambda row: (not row.flag, row.id))
