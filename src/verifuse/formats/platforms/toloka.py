"""Toloka's results: a TSV whose columns start with `INPUT:`, `OUTPUT:`, `GOLDEN:` and `ASSIGNMENT:`."""

from collections.abc import Collection, Iterator

from verifuse.formats.platforms.responses import Response, fields_under, task_name
from verifuse.tables.answer_files import CHECKED
from verifuse.tables.contents import Objects

NAME = "Toloka"


def recognises(fields: Collection[str]) -> bool:
    names = [name.casefold() for name in fields]
    return "assignment:worker_id" in names and any(name.startswith("output:") for name in names)


def responses(export: Objects) -> Iterator[Response]:
    for row, cells in export.rows:
        shown, golden = fields_under("input:", cells), fields_under("golden:", cells)
        about = {name.casefold(): text for name, text in fields_under("assignment:", cells).items()}
        task = about.get("task_id") or task_name(shown)
        yield Response(row, task, shown, about["worker_id"], fields_under("output:", cells), about.get("status"))
        if any(golden.values()):
            yield Response(row, task, shown, CHECKED, golden)
