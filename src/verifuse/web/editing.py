"""The workbench's calls. Each stores one correction, and tells the page how to undo it."""

from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.routing import Route

from verifuse.runs import answers
from verifuse.web import corrections, rows
from verifuse.web.checks import Checks, OwnerCorrection
from verifuse.web.choices import chosen_value
from verifuse.web.guard import Form
from verifuse.web.joining import NAME_LETTERS
from verifuse.web.owner import OwnerPages
from verifuse.web.snapshot import Snapshot

Reply = dict[str, str]


@dataclass(frozen=True)
class Editing:
    owner: OwnerPages
    checks: Checks

    def routes(self) -> list[Route]:
        on_rows = [self.set_value, self.decide, self.take_out, self.join_rows]
        on_columns = [self.join_columns, self.part_column, self.rename_column]
        return [self.owner.post(call) for call in [*on_rows, *on_columns, self.withdraw]]

    def set_value(self, form: Form) -> Reply:
        """The value is typed as `value`, or is one that was `claimed`."""
        column = form.exact("column")
        if form.flag("claimed"):
            value = form.exact("claimed")
        else:
            value = form.required("value")
            form.confirm(self._snapshot.grid.objection(column, value))
        return self._stored(corrections.set_value(self._snapshot, form.exact("key"), column, value))

    def decide(self, form: Form) -> Reply:
        """Check a task's label, or a pair."""
        if self._snapshot.grid.placed is not None:
            raise HTTPException(400, "This result has cells, not labels or pairs.")
        card = rows.item_card(self._snapshot, form.exact("key"))
        value = chosen_value(card, form, self._snapshot) or form.required("value")
        return self._stored(corrections.decide(card, value))

    def take_out(self, form: Form) -> Reply:
        return self._stored(corrections.take_out(self._snapshot, *map(form.exact, ("key", "source", "record"))))

    def join_rows(self, form: Form) -> Reply:
        earlier = answers.checks(self.owner.out)
        return self._stored(corrections.join_rows(self._snapshot, form.exact("key"), form.exact("other"), earlier))

    def join_columns(self, form: Form) -> Reply:
        return self._stored(corrections.join_columns(self._snapshot, form.exact("name"), form.exact("other")))

    def part_column(self, form: Form) -> Reply:
        return self._stored(corrections.part_column(self._snapshot, *map(form.exact, ("name", "source", "column"))))

    def rename_column(self, form: Form) -> Reply:
        new_name = form.required("title", NAME_LETTERS)
        return self._stored(corrections.rename_column(self._snapshot, form.exact("name"), new_name))

    def withdraw(self, form: Form) -> Reply:
        self.checks.withdraw(form.required("check"))
        return {"notice": "Taken back."}

    @property
    def _snapshot(self) -> Snapshot:
        return self.owner.inference.snapshot

    def _stored(self, correction: OwnerCorrection) -> Reply:
        return {"notice": f"Saved. {correction.about}: {correction.outcome}", "undo": self.checks.add(correction)}
