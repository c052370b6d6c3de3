"""Label Studio's exports: JSON with the annotations inside each task, and CSV or JSON-MIN with one annotation a row."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

from verifuse.errors import VerifuseError
from verifuse.formats.platforms.label_studio.installs import with_provenance
from verifuse.formats.platforms.label_studio.project import CHOSEN, TYPED
from verifuse.formats.platforms.responses import Response, Span, Unreadable, as_sequence, as_set
from verifuse.phrases import listed
from verifuse.tables import find_name
from verifuse.tables.answer_files import CHECKED
from verifuse.tables.contents import Objects
from verifuse.tables.frames import object_as_text
from verifuse.tables.nested import Record

NAME = "Label Studio"
_FLAT_FIELDS = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history"}
_WHOLE_TASK = {"choices", "rating", "number", "datetime", "selected", "taxonomy", "ranker", "text"}
"""The keys of the controls' values. A value with any other key is about a region."""
_SPAN = {"start", "end", "labels", *_WHOLE_TASK}


def recognises(fields: Collection[str]) -> bool:
    return _is_nested(fields) or {"annotator", "annotation_id", "lead_time"} <= set(fields)


def responses(export: Objects) -> Iterator[Response]:
    return _nested(export) if _is_nested(export.fields) else _flat(export)


def _is_nested(fields: Collection[str]) -> bool:
    return "data" in fields and ("annotations" in fields or "completions" in fields)


def _nested(export: Objects) -> Iterator[Response]:
    for row, task in export.rows:
        for annotation in task.get("annotations") or task.get("completions") or ():
            worker = annotation.get("completed_by")
            worker = worker.get("email") or worker["id"] if isinstance(worker, dict) else worker
            values = defaultdict(list)
            for part in annotation.get("result") or ():
                if part.get("from_name"):  # a relation between regions has none
                    values[part["from_name"]].append(part["value"])
            is_rejected = any(review.get("accepted") is False for review in (annotation.get("reviews") or [])[-1:])
            is_skipped = annotation.get("was_cancelled") or annotation.get("skipped")
            worker = CHECKED if annotation.get("ground_truth") else worker
            status = "skipped" if is_rejected or is_skipped else None
            response = Response(row, task.get("id", row), task["data"], worker, _answers(values), status)
            yield with_provenance(response, annotation.get("id"), annotation.get("created_at"))


def _flat(export: Objects) -> Iterator[Response]:
    rows = [(row, cells) for row, cells in export.rows if cells.get("annotation_id")]
    questions = _questions([cells for _, cells in rows], export) if rows else []
    for row, cells in rows:
        shown = {name: value for name, value in cells.items() if name not in _FLAT_FIELDS and name not in questions}
        values = {name: _values(cells[name]) for name in questions if cells.get(name) is not None}
        response = Response(row, cells.get("id", row), shown, cells["annotator"], _answers(values))
        yield with_provenance(response, cells["annotation_id"], cells.get("created_at"))


def _questions(rows: Sequence[Record], export: Objects) -> list[str]:
    """A flat export mixes answers with the task's data. Answers have a control's form, or differ within a task."""
    names = [name for name in dict.fromkeys(name for cells in rows for name in cells) if name not in _FLAT_FIELDS]
    if {"prompt", "details", "choices"} <= set(names) and (ours := [name for name in (CHOSEN, TYPED) if name in names]):
        return ours
    named = find_name(export.label or "label", names, export.origin)
    tasks = len({cells.get("id") for cells in rows})
    found = [
        name
        for name in names
        if name == named
        or len({(cells.get("id"), object_as_text(cells.get(name))) for cells in rows}) > tasks
        or any(_as_values(cells.get(name)) for cells in rows)
    ]
    if not found:
        raise VerifuseError(
            f"{export.origin} does not tell which of its columns {listed(names)} holds the answers. "
            f"Give the file as '{export.origin}#label=COLUMN', or export it as JSON."
        )
    return found


def _values(cell: Any) -> list[Record]:
    """A flat export's cell as the values of a control. One choice or text is written bare."""
    if isinstance(cell, list) and all(isinstance(item, str) for item in cell):
        return [{"choices": cell}]
    return _as_values(cell) or [{"text": [cell]}]


def _as_values(cell: Any) -> list[Record] | None:
    if isinstance(cell, str) and cell.startswith(("[{", '{"')):
        with suppress(ValueError):
            cell = json.loads(cell)
    values = cell if isinstance(cell, list) else [cell]
    is_control = all(isinstance(value, dict) and _is_control_value(value) for value in values)
    return values if is_control else None


def _is_control_value(value: Record) -> bool:
    is_region = "original_width" in value or any(name.endswith("labels") for name in value)
    return is_region or (len(value) == 1 and value.keys() <= _WHOLE_TASK and not isinstance(value.get("text"), str))


def _answers(values: dict[str, list[Record]]) -> Record:
    answers = {name: _answer(given) for name, given in values.items()}
    if typed := answers.pop(TYPED, None):
        answers[CHOSEN] = typed
    return answers


def _answer(values: Sequence[Record]) -> Any:
    values = [
        {name: part for name, part in value.items() if not name.startswith("original_") and name != "image_rotation"}
        for value in values
    ]
    if all(value.keys() <= _WHOLE_TASK for value in values):
        return as_set(label for value in values for label in _labels(value))
    if all(value.keys() <= _SPAN and f"{value.get('start')}{value.get('end')}".isdigit() for value in values):
        return frozenset(_span(value, label) for value in values for label in _labels(value))
    return Unreadable.REGIONS


def _span(value: Record, label: str) -> Span:
    text = value.get("text")
    return Span(int(value["start"]), int(value["end"]), label, text if isinstance(text, str) else None)


def _labels(value: Record) -> list[Any]:
    match value:
        case {"taxonomy": list(paths)}:
            return [as_sequence(path) for path in paths]
        case {"ranker": dict(lists)}:
            return [f"{name}: " * (len(lists) > 1) + (as_sequence(items) or "") for name, items in lists.items()]
        case {"labels": list(labels)} | {"choices": list(labels)} | {"text": list(labels)}:
            return labels
    return [value[name] for name in _WHOLE_TASK & value.keys()]
