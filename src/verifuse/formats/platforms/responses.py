"""What the platforms' exports have in common: a worker's responses to the questions of a task."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.phrases import listed
from verifuse.tables import Note, Table, find_name
from verifuse.tables.answer_files import is_about_cells
from verifuse.tables.contents import Objects
from verifuse.tables.frames import object_as_text
from verifuse.tables.nested import LIST_SEPARATOR, Record, tabulate

COUNTED = (None, "submitted", "approved", "accepted")
"""The statuses of the answers that are used."""
UNMARKED = "(unmarked)"
"""What a worker says of a span that only others marked."""
_REMARK = re.compile(r"comments?|feedback|notes?|remarks?", re.IGNORECASE)


class Span(NamedTuple):
    """A labelled stretch of a task's text. An answer may be a set of these."""

    start: int
    end: int
    label: str
    text: str | None


class Unreadable(Enum):
    REGIONS = "marks regions of an image, a recording or a page"
    """No two workers draw the same box, so there is nothing to vote on."""


class Response(NamedTuple):
    row: int
    task: Any
    shown: Mapping[str, Any]
    worker: Any
    answers: Mapping[str, Any]
    """By the name of the question: a label, a frozenset of `Span`, or `Unreadable`."""
    status: str | None = None


def answer_table(given: Sequence[Response], export: Objects, platform: str) -> Table:
    """The answers to one question: the one that `#label=` names, else the only one."""
    counted = [response for response in given if (response.status and response.status.lower()) in COUNTED]
    if not any(response.answers for response in counted):
        raise VerifuseError(f"{export.origin} is an export of {platform} without a submitted answer.")
    questions = list(dict.fromkeys(name for response in counted for name in response.answers))
    unreadable = {name: said for each in counted for name, said in each.answers.items() if isinstance(said, Unreadable)}
    question = _chosen(questions, unreadable, export)
    reasons = []
    if len(given) > len(counted):
        reasons.append(f"set aside {len(given) - len(counted):,} of the answers as rejected, skipped or unfinished")
    if others := [name for name in questions if name != question]:
        reasons.append(f"read the answers to {question!r}, and set aside those to {listed(others)}")
    if any(isinstance(response.answers.get(question), frozenset) for response in counted):
        counted = list(_by_span(counted, question))
        reasons.append(f"each marked span is a task, and who did not mark it says {UNMARKED!r}")
    records = [_record(response, question, export.label) for response in counted]
    table = tabulate(records, export.origin, pl.Series([response.row for response in counted]))
    return table.noting(*(Note(export.origin, None, None, reason) for reason in reasons))


def as_set(choices: Iterable[Any]) -> str | None:
    """Several choices as one label, whatever the order in which they were ticked."""
    return LIST_SEPARATOR.join(sorted(set(filter(None, map(object_as_text, choices))))) or None


def as_sequence(steps: Iterable[Any]) -> str | None:
    """A ranking, or a path in a taxonomy."""
    return " > ".join(filter(None, map(object_as_text, steps))) or None


def fields_under(prefix: str, row: Record) -> Record:
    """The fields whose names start with this lower-case prefix, without it."""
    return {name[len(prefix) :]: text for name, text in row.items() if name.casefold().startswith(prefix)}


def task_name(shown: Record) -> str:
    """What was shown stands for a task that has no id."""
    return " | ".join(str(text or "").strip() for _, text in sorted(shown.items()))


def _chosen(questions: Sequence[str], unreadable: Mapping[str, Unreadable], export: Objects) -> str:
    if export.label:
        choice = list(filter(None, [find_name(export.label, questions, export.origin)]))
    else:
        asked = [name for name in questions if not _REMARK.fullmatch(name)] or list(questions)
        choice = [name for name in asked if name not in unreadable] or asked[:1]
        choice = ["label"] if "label" in choice else choice
    if len(choice) != 1:
        fault = f"has no question {export.label!r}" if export.label else "has answers to several questions"
        raise VerifuseError(
            f"{export.origin} {fault}. Its questions are {listed(choice or questions)}. "
            f"To choose one, give the file as '{export.origin}#label=NAME'."
        )
    if choice[0] in unreadable:
        raise VerifuseError(
            f"{export.origin}: {choice[0]!r} {unreadable[choice[0]].value}, which cannot be compared as labels. "
            "Turn each region into a task, and give a table of task, worker and label."
        )
    return choice[0]


def _by_span(responses: Sequence[Response], question: str) -> Iterator[Response]:
    """One response for each worker and each span that anyone marked in the task."""
    marked: dict[Any, dict[tuple[int, int], str | None]] = defaultdict(dict)
    for response in responses:
        for span in response.answers.get(question) or ():
            marked[response.task][span.start, span.end] = span.text
    for response in responses:
        own = response.answers.get(question) or ()
        for (start, end), text in sorted(marked[response.task].items()):
            label = as_set(span.label for span in own if (span.start, span.end) == (start, end))
            task = f"{response.shown.get('task', response.task)} [{start}:{end}]"
            shown = {**response.shown, "task": task, "span": text}
            yield response._replace(shown=shown, answers={question: label or UNMARKED})


def _record(response: Response, question: str, hinted: str | None) -> Record:
    """Under a hint, the answer has the column that the hint names."""
    record = {"task": response.task, **response.shown, "worker": response.worker}
    column = "value" if is_about_cells([name for name, text in record.items() if text]) else "label"
    return record | {"label": None, hinted or column: response.answers.get(question)}
