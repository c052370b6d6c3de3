"""The exports of Label Studio, Argilla, Toloka and Mechanical Turk, as tables with one answer a row."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables.answer_files import CHECKED, KINDS
from verifuse.tables.nested import LIST_SEPARATOR, Record, as_text, tabulate
from verifuse.tables.table import Note, Table

CHOSEN, TYPED = "answer", "typed_answer"
"""The two controls in our own Label Studio config. What a worker types goes before what they chose."""
COUNTED = (None, "submitted", "approved", "accepted")
"""The statuses of the answers that are used."""
_REMARK = re.compile(r"comments?|feedback|notes?|remarks?", re.IGNORECASE)
_NUMBERED = re.compile(r"(.*?)[_-]?(\d+)")


class Response(NamedTuple):
    row: int
    task: Any
    shown: Mapping[str, Any]
    worker: Any
    answers: Mapping[str, Any]
    """By the name of the question."""
    status: str | None = None


def answers_in_records(records: Sequence[Record], origin: str) -> Table | None:
    """The answers in a JSON export, or None if the records are no export."""
    first = records[0]
    if isinstance(first.get("data"), dict) and first.keys() & {"annotations", "completions"}:
        return _tabulate(_label_studio(records), origin, "Label Studio")
    if first.keys() >= {"fields", "responses"} or any(
        name.endswith(".responses.users") for record in records for name in record
    ):
        return _tabulate(_argilla(records), origin, "Argilla")
    return None


def answers_in_table(table: Table) -> Table | None:
    """The answers in a CSV or TSV export, or None if the table is no export."""
    headers = [header.casefold() for header in table.frame.columns]
    if "assignment:worker_id" in headers and any(header.startswith("output:") for header in headers):
        answers = _tabulate(_toloka(table), table.origin, "Toloka")
    elif "workerid" in headers and any(header.startswith("answer.") for header in headers):
        answers = _tabulate(_mechanical_turk(table), table.origin, "Mechanical Turk")
    else:
        return None
    return replace(table, frame=answers.frame, places=answers.places).noting(*answers.notes)


def _tabulate(responses: Iterable[Response], origin: str, platform: str) -> Table:
    """With one question its answers are the labels. Several each keep their name, for `#label=` to choose from."""
    try:
        given = list(responses)
        counted = [response for response in given if (response.status and response.status.lower()) in COUNTED]
        names = {name for response in counted for name in response.answers}
        names = {name for name in names if not _REMARK.fullmatch(name)} or names
        records = [_record(response, names) for response in counted]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise VerifuseError(f"{origin} starts like a {platform} export, but is none. Export it again.") from None
    if not counted:
        raise VerifuseError(f"{origin} is a {platform} export without a submitted answer.")
    table = tabulate(records, origin, pl.Series([response.row for response in counted]))
    reason = f"set aside {len(given) - len(counted):,} of the answers as rejected, skipped or unfinished"
    return table.noting(Note(origin, None, None, reason)) if len(given) > len(counted) else table


def _record(response: Response, questions: set[str]) -> Record:
    record = {"task": response.task, **response.shown, "worker": response.worker, "label": None}
    if len(questions) > 1:
        del record["label"]
        return record | dict(response.answers)
    *cell, value = KINDS["cells"]
    return record | {value if all(map(record.get, cell)) else "label": response.answers.get(min(questions, default=""))}


def _label_studio(tasks: Sequence[Record]) -> Iterator[Response]:
    for row, task in enumerate(tasks, 1):
        for annotation in task.get("annotations") or task.get("completions") or ():
            worker = annotation.get("completed_by")
            worker = worker.get("email") or worker["id"] if isinstance(worker, dict) else worker
            answers = {part["from_name"]: _choice(part) for part in annotation["result"] if "from_name" in part}
            if TYPED in answers:
                answers[CHOSEN] = answers.pop(TYPED)
            rejected = any(review.get("accepted") is False for review in annotation.get("reviews", [])[-1:])
            status = "skipped" if rejected or annotation.get("was_cancelled") else None
            worker = CHECKED if annotation.get("ground_truth") else worker
            yield Response(row, task.get("id", row), task["data"], worker, answers, status)


def _choice(part: Record) -> Any:
    value = part["value"]
    said = next((value[name] for name in ("choices", "rating", "number", "taxonomy", "text") if name in value), None)
    return sorted(said) if isinstance(said, list) else said


def _argilla(records: Sequence[Record]) -> Iterator[Response]:
    for row, record in enumerate(records, 1):
        if "fields" in record:
            shown = record["fields"] | (record.get("metadata") or {})
            said = [
                (question, response["value"], response["user_id"], response.get("status"))
                for question, responses in (record.get("responses") or {}).items()
                for response in responses
            ]
        else:
            shown = {name: value for name, value in record.items() if not re.search(r"\.(responses|suggestion)", name)}
            said = [
                (name.removesuffix(".responses"), *response)
                for name in record
                if name.endswith(".responses")
                for response in zip_longest(*(record.get(name + part) or () for part in ("", ".users", ".status")))
            ]
        for question, value, worker, status in said:
            yield Response(row, record.get("id", row), shown, worker, {question: value}, status)


def _toloka(table: Table) -> Iterator[Response]:
    for row, cells in _rows(table):
        shown, golden = _under("input:", cells), _under("golden:", cells)
        about = {name.casefold(): text for name, text in _under("assignment:", cells).items()}
        task = about.get("task_id") or _joined(shown)
        yield Response(row, task, shown, about["worker_id"], _under("output:", cells), about.get("status"))
        if any(golden.values()):
            yield Response(row, task, shown, CHECKED, golden)


def _mechanical_turk(table: Table) -> Iterator[Response]:
    for row, cells in _rows(table):
        about = {name.casefold(): text for name, text in cells.items()}
        status = "rejected" if about.get("reject") else about.get("assignmentstatus")
        for shown, answers in _questions_on_page(_under("input.", cells), _form(_under("answer.", cells))):
            yield Response(row, _joined(shown) or about["hitid"], shown, about["workerid"], answers, status)


def _form(fields: Record) -> Record:
    """A form's answers by question, from dotted columns or from one cell of JSON."""
    grouped: Record = json.loads(fields.pop("taskAnswers", None) or "[{}]")[0]
    for name, text in fields.items():
        question, _, part = name.partition(".")
        grouped[question] = grouped.get(question, {}) | {part: text} if part else text
    return {question: _ticked(value) if isinstance(value, dict) else value for question, value in grouped.items()}


def _ticked(parts: Record) -> Any:
    if len(parts) == 1:
        return next(iter(parts.values()))
    return LIST_SEPARATOR.join(sorted(name for name, on in parts.items() if (as_text(on) or "").lower() == "true"))


def _questions_on_page(shown: Record, answers: Record) -> list[tuple[Record, Record]]:
    """`Input.left2` goes with `Answer.q2`."""
    inputs, replies = _by_number(shown), _by_number(answers)
    if not (numbers := sorted(inputs.keys() & replies.keys() - {""})) or inputs.keys() - {"", *numbers}:
        return [(shown, answers)]
    return [(inputs.get("", {}) | inputs[n], replies[n]) for n in numbers if any(inputs[n].values())]


def _by_number(fields: Record) -> dict[str, Record]:
    groups: dict[str, Record] = {}
    for name, value in fields.items():
        stem, number = match.groups() if (match := _NUMBERED.fullmatch(name)) else (name, "")
        groups.setdefault(number, {})[stem] = value
    return groups


def _rows(table: Table) -> Iterator[tuple[int, Record]]:
    return zip(table.places["row"], table.frame.iter_rows(named=True), strict=True)


def _under(prefix: str, cells: Record) -> Record:
    return {name[len(prefix) :]: text for name, text in cells.items() if name.casefold().startswith(prefix)}


def _joined(shown: Record) -> str:
    return " | ".join((text or "").strip() for _, text in sorted(shown.items()))
