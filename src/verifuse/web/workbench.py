"""The workbench's pages: the table, a row, the columns and the checks.

Their tables are read on other threads than the server's own, so that workers never wait for a search.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import polars as pl
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from verifuse.report import blocks
from verifuse.report.captions import has_made_up_key, naming_column
from verifuse.runs import answers
from verifuse.web import rows
from verifuse.web.checks import Checks
from verifuse.web.choices import card_image
from verifuse.web.corrections import can_regroup
from verifuse.web.grid import GridQuery
from verifuse.web.guard import Form
from verifuse.web.owner import OwnerPages
from verifuse.web.pending import PendingChecks
from verifuse.web.snapshot import Snapshot, as_named_in

PAGE = 50  # rows
RECORDS = 12  # side by side

View = tuple[str, dict[str, object]]
"""A template and its values."""


@dataclass(frozen=True)
class Paging:
    page: int
    total: int
    size: int = PAGE

    @property
    def start(self) -> int:
        """A page past the end is the last one."""
        return min(self.page - 1, max(self.total - 1, 0) // self.size) * self.size

    @property
    def end(self) -> int:
        return min(self.start + self.size, self.total)


@dataclass(frozen=True)
class Workbench:
    owner: OwnerPages
    checks: Checks

    def routes(self) -> list[Route]:
        views = {"/table": table_view, "/row": row_view, "/columns": columns_view}
        return [
            *(self.owner.get(path, self._page(view)) for path, view in views.items()),
            self.owner.get("/checks", self.listed_checks),
            self.owner.get("/image", self.image),
        ]

    def listed_checks(self, form: Form) -> Response:
        pulse = self.owner.pulse()
        query = {"q": form.text("q") or "", "only": form.text("only") or ""}
        found = self.checks.listed(query["q"], skipped=query["only"] == "skipped")
        paging = Paging(form.page(), len(found))
        lapsed = self.owner.inference.snapshot.result.tables().get("lapsed", pl.DataFrame())
        return self.owner.show(
            "checks",
            pulse,
            query=query,
            paging=paging,
            checks=found[paging.start : paging.end],
            counts={"made": self.checks.count(), "skipped": self.checks.count(skipped=True)},
            lapsed=blocks.table(lapsed, rest="lapsed.csv"),
        )

    def image(self, form: Form) -> Response:
        return card_image(rows.item_card(self.owner.inference.snapshot, form.exact("key")), form.exact("name"))

    def _page(self, view: Callable[[Snapshot, PendingChecks, Form], View]) -> Callable[[Form], Awaitable[Response]]:
        async def page(form: Form) -> Response:
            pulse = self.owner.pulse()
            return await run_in_threadpool(self._show, view, form, pulse)

        return page

    def _show(self, view: Callable[[Snapshot, PendingChecks, Form], View], form: Form, pulse: str) -> Response:
        inference = self.owner.inference
        is_current = not (inference.behind or inference.problem)  # read first: then the snapshot has every check
        snapshot = inference.snapshot
        stored = snapshot.checked if is_current else as_named_in(snapshot.result, answers.checks(self.owner.out))
        pending = PendingChecks(stored, snapshot.checked)
        name, values = view(snapshot, pending, form)
        return self.owner.show(name, pulse, pending=pending, **values)


def table_view(snapshot: Snapshot, pending: PendingChecks, form: Form) -> View:
    """With `join`, the table is searched for a row to join to that one."""
    query = {name: form.exact(name) for name in ("q", "in", "only", "sort", "down", "join") if form.flag(name)}
    search = GridQuery(query.get("q", ""), query.get("in"), query.get("only"), query.get("sort", ""), "down" in query)
    found = snapshot.grid.find(search)
    paging = Paging(form.page(), len(found))
    columns = snapshot.grid.table.columns
    is_joining = "join" in query and can_regroup(snapshot) and snapshot.grid.row_of(query["join"]) is not None
    return "table", {
        "query": query,
        "paging": paging,
        "rows": [rows.grid_row(snapshot, row, pending) for row in found[paging.start : paging.end].tolist()],
        "columns": columns[1:] if has_made_up_key(snapshot.result) else columns,
        "filters": list(snapshot.grid.filters),
        "joining": rows.caption(snapshot, query["join"]) if is_joining else None,
    }


def row_view(snapshot: Snapshot, pending: PendingChecks, form: Form) -> View:
    """A `record` finds its row even after that was joined to another. `with` is a row to compare it with."""
    key = form.exact("key")
    placed = snapshot.grid.placed
    if placed is not None and snapshot.grid.row_of(key) is None and form.flag("record"):
        key = next(iter(placed.filter(record=form.exact("record"))["key"]), key)
    row = rows.grid_row(snapshot, rows.locate(snapshot, key), pending)
    if placed is None:
        card = rows.item_card(snapshot, key)
        return "item", {"row": row, "card": card, "answers": rows.item_answers(snapshot, card)}

    own = rows.placed_in(snapshot, key)
    paging = Paging(form.page(), own.height, RECORDS)
    regroups = can_regroup(snapshot)
    links = rows.row_links(snapshot, own) if regroups else rows.RowLinks()
    other = form.exact("with") if regroups and form.flag("with") else key
    partners = rows.placed_in(snapshot, other).head(0 if other == key else RECORDS)
    query = {"key": key, "record": own["record"].last(), "with": other if partners.height else None}
    return "row", {
        "query": {name: text for name, text in query.items() if text},
        "opened": form.values.get("cell"),
        "row": row,
        "caption": rows.caption(snapshot, key),
        "naming": naming_column(snapshot.result),
        "fixed": rows.key_names(snapshot),
        "claims": rows.claims(snapshot, key),
        "paging": paging,
        "records": rows.records(snapshot, own[paging.start : paging.end]),
        "members": own.select("source", "record").rows(),
        "regroups": regroups,
        **vars(links),
        "partners": rows.records(snapshot, partners),
    }


def columns_view(snapshot: Snapshot, _pending: PendingChecks, _form: Form) -> View:
    if "headers" not in snapshot.result.evidence:
        raise HTTPException(404, "This run matched no columns.")
    headers = snapshot.result.evidence["headers"]
    groups = defaultdict(list)
    for member in headers.iter_rows(named=True):
        groups[member["merged"]].append(member | {"end": (member["source"], member["column"])})
    ends = headers.select("source", "column").rows()
    return "columns", {"groups": groups, "all_ends": ends, "renames": snapshot.result.run.command == "merge"}
