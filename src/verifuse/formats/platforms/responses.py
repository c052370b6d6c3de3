"""What the platforms' exports have in common: a worker's responses to the questions of a task."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.tables import Note, Table
from verifuse.tables.answer_files import KINDS
from verifuse.tables.nested import Record, tabulate

COUNTED = (None, "submitted", "approved", "accepted")
"""The statuses of the answers that are used."""
_REMARK = re.compile(r"comments?|feedback|notes?|remarks?", re.IGNORECASE)


class Response(NamedTuple):
    row: int
    task: Any
    shown: Mapping[str, Any]
    worker: Any
    answers: Mapping[str, Any]
    """By the name of the question."""
    status: str | None = None


def answer_table(given: Sequence[Response], origin: str, platform: str) -> Table:
    """With one question its answers are the labels. Several each keep their name, for `#label=` to choose from."""
    counted = [response for response in given if (response.status and response.status.lower()) in COUNTED]
    if not counted:
        raise VerifuseError(f"{origin} is a {platform} export without a submitted answer.")
    names = {name for response in counted for name in response.answers}
    names = {name for name in names if not _REMARK.fullmatch(name)} or names
    records = [_record(response, names) for response in counted]
    table = tabulate(records, origin, pl.Series([response.row for response in counted]))
    reason = f"set aside {len(given) - len(counted):,} of the answers as rejected, skipped or unfinished"
    return table.noting(Note(origin, None, None, reason)) if len(given) > len(counted) else table


def fields_under(prefix: str, row: Record) -> Record:
    """The fields whose names start with this lower-case prefix, without it."""
    return {name[len(prefix) :]: text for name, text in row.items() if name.casefold().startswith(prefix)}


def task_name(shown: Record) -> str:
    """What was shown stands for a task that has no id."""
    return " | ".join(str(text or "").strip() for _, text in sorted(shown.items()))


def _record(response: Response, questions: set[str]) -> Record:
    record = {"task": response.task, **response.shown, "worker": response.worker, "label": None}
    if len(questions) > 1:
        del record["label"]
        return record | dict(response.answers)
    *cell, value = KINDS["cells"]
    return record | {value if all(map(record.get, cell)) else "label": response.answers.get(min(questions, default=""))}
