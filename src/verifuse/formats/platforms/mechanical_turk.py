"""Mechanical Turk's batch results: a CSV with one worker's page a row."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from verifuse.formats.platforms.responses import Response, fields_under, task_name
from verifuse.tables.contents import Objects
from verifuse.tables.nested import LIST_SEPARATOR, Record, as_text

NAME = "Mechanical Turk"
_NUMBERED = re.compile(r"(.*?)[_-]?(\d+)")


def recognises(fields: Collection[str]) -> bool:
    names = [name.casefold() for name in fields]
    return "workerid" in names and any(name.startswith("answer.") for name in names)


def responses(export: Objects) -> Iterator[Response]:
    for row, cells in export.rows:
        about = {name.casefold(): text for name, text in cells.items()}
        status = "rejected" if about.get("reject") else about.get("assignmentstatus")
        for shown, answers in _questions_on_page(fields_under("input.", cells), _form(fields_under("answer.", cells))):
            yield Response(row, task_name(shown) or about["hitid"], shown, about["workerid"], answers, status)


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
