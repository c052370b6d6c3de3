"""Mechanical Turk's batch results: a CSV with one worker's page a row."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from verifuse.formats.platforms.responses import Response, Unreadable, as_set, fields_under, task_name
from verifuse.phrases import listed
from verifuse.tables import Note
from verifuse.tables.contents import Objects
from verifuse.tables.names import fold
from verifuse.tables.nested import Record, as_text

NAME = "Mechanical Turk"
_NUMBERED = re.compile(r"(.*?)[_-]?([0-9]+)([^0-9]*)")
_PLAIN_QUESTION = re.compile(r"(q|question)?(a|ans|answer|label|choice|response|rating)?")

Series = dict[str, dict[int, str]]
"""Numbered fields: by their name without the number, the full name for each number."""


class Page(NamedTuple):
    """The numbered inputs and answers that make several tasks of one page."""

    inputs: Series
    answers: Series


def recognises(fields: Collection[str]) -> bool:
    names = [name.casefold() for name in fields]
    return "workerid" in names and any(name.startswith("answer.") for name in names)


def responses(export: Objects) -> Iterator[Response | Note]:
    pages = [_whole_page(row, cells) for row, cells in export.rows]
    if (page := _tasks_on_page(pages, export.label)) is None:
        yield from pages
        return
    for response in pages:
        yield from _split(response, page)
    reason = f"each page holds several tasks: the numbered answers {listed(page.answers)} go with {listed(page.inputs)}"
    yield Note(export.origin, None, None, reason)
    if others := _without(dict.fromkeys(name for response in pages for name in response.answers), page.answers):
        yield Note(export.origin, None, None, f"set aside the answers about the whole page: {listed(others)}")


def _whole_page(row: int, cells: Record) -> Response:
    about = {name.casefold(): text for name, text in cells.items()}
    status = "rejected" if about.get("reject") else about.get("assignmentstatus")
    shown = fields_under("input.", cells)
    task = task_name(shown) if any(shown.values()) else about["hitid"]
    return Response(row, task, shown, about["workerid"], dict(_form(fields_under("answer.", cells))), status)


def _form(fields: Record) -> Iterator[tuple[str, Any]]:
    """A form's answers by question, from dotted columns or from one cell of JSON."""
    grouped: Record = json.loads(fields.pop("taskAnswers", None) or "[{}]")[0]
    for name, text in fields.items():
        question, _, part = name.partition(".")
        grouped[question] = grouped.get(question, {}) | {part: text} if part else text
    for question, parts in grouped.items():
        if not isinstance(parts, dict):
            yield question, _answer(parts)
        elif len(parts) == 1:
            yield question, _answer(*parts.values())
        elif all(_state(value) in ("true", "false", "") for value in parts.values()):
            yield question, as_set(name for name, value in parts.items() if _state(value) == "true")
        else:
            yield from ((f"{question}.{name}", _answer(value)) for name, value in parts.items())


def _state(value: Any) -> str:
    return (as_text(value) or "").lower()


def _answer(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r'(?s)\[\s*([{"].*["}]\s*)?\]', value):
        value = json.loads(value)
    if not isinstance(value, list):
        return value
    return Unreadable.REGIONS if any(isinstance(item, dict) for item in value) else as_set(value)


def _tasks_on_page(pages: Sequence[Response], wanted: str | None) -> Page | None:
    """`Input.left2` goes with `Answer.q2` if both run through the same numbers, and more than that relates them."""
    all_inputs = _series(name for response in pages[:1] for name in response.shown)
    all_answers = _series(dict.fromkeys(name for response in pages for name in response.answers))
    for stem, fields in all_answers.items():
        inputs = {name: found for name, found in all_inputs.items() if found.keys() == fields.keys()}
        if inputs and (fold(wanted) == fold(stem) if wanted else _are_related(stem, fields, inputs, pages)):
            return Page(inputs, {name: found for name, found in all_answers.items() if found.keys() == fields.keys()})
    return None


def _are_related(stem: str, fields: dict[int, str], inputs: Series, pages: Sequence[Response]) -> bool:
    """By their names; or as one question that is asked again and again, and so has the same labels each time.

    Two numbers are not enough for that, since two questions about `sentence1` and `sentence2` look the same.
    """
    if len(stem) > 2 and any(
        len(name) > 2 and (fold(stem) in fold(name) or fold(name) in fold(stem)) for name in inputs
    ):
        return True
    if len(fields) == 2 and len(inputs) == 1:
        return False
    given = {(name, label) for response in pages for name in fields.values() if (label := response.answers.get(name))}
    askings = Counter(label for _, label in given)
    return bool(_PLAIN_QUESTION.fullmatch(fold(stem))) or 2 * sum(askings[label] > 1 for _, label in given) > len(given)


def _series(names: Iterable[str]) -> Series:
    found: Series = defaultdict(dict)
    for name in names:
        if parts := _NUMBERED.fullmatch(name):
            found[parts[1] + parts[3] or "answer"][int(parts[2])] = name
    return {stem: fields for stem, fields in found.items() if len(fields) > 1}


def _split(response: Response, page: Page) -> Iterator[Response]:
    common = _without(dict(response.shown), page.inputs)
    for number in sorted(next(iter(page.inputs.values()))):
        own = {stem: response.shown[fields[number]] for stem, fields in page.inputs.items()}
        answers = {stem: response.answers.get(fields[number]) for stem, fields in page.answers.items()}
        if any(own.values()):  # the last page of a batch may be short
            yield response._replace(task=task_name(common | own), shown=common | own, answers=answers)


def _without(fields: Record, series: Series) -> Record:
    numbered = {name for found in series.values() for name in found.values()}
    return {name: value for name, value in fields.items() if name not in numbered}
