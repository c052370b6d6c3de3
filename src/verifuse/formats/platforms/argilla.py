"""Argilla's records, nested or flat."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from verifuse.errors import VerifuseError
from verifuse.formats.platforms.responses import Response, Span, as_sequence, as_set
from verifuse.tables import Note
from verifuse.tables.contents import Objects
from verifuse.tables.nested import Record

NAME = "Argilla"
LEAST_RANKED = 4
"""The export writes a ranking and several ticks alike. It is a ranking if so many records list all the same options."""
_NOT_SHOWN = re.compile(r"id|status|_server_id|(inserted|updated)_at|.*\.(responses|suggestion).*")


def recognises(fields: Collection[str]) -> bool:
    return {"fields", "responses"} <= set(fields) or any(name.endswith(".responses.users") for name in fields)


def responses(export: Objects) -> Iterator[Response | Note]:
    given: list[Response] = []
    pending = 0
    for row, record in export.rows:
        found = list(_nested(row, record) if "fields" in record else _flat(row, record, export.origin))
        pending += record.get("status") == "pending" and any(response.status is None for response in found)
        given += found
    rankings = _rankings(given)
    for response in given:
        answers = {name: _answer(value, name in rankings, response) for name, value in response.answers.items()}
        yield response._replace(answers=answers)
    if pending:
        reason = f"answers to pending records ({pending:,}) count, but may be drafts; an export with flatten=True tells"
        yield Note(export.origin, None, None, reason)


def _nested(row: int, record: Record) -> Iterator[Response]:
    """The client lists responses by question, and the server by user."""
    shown = record["fields"] | (record.get("metadata") or {})
    task = record.get("id") or record.get("external_id") or row
    said = record.get("responses") or {}
    if isinstance(said, list):
        for response in said:
            answers = {question: answer["value"] for question, answer in (response.get("values") or {}).items()}
            yield Response(row, task, shown, response["user_id"], answers, response.get("status"))
        return
    for question, responses in said.items():
        for response in responses or ():
            yield Response(row, task, shown, response["user_id"], {question: response["value"]}, response.get("status"))


def _flat(row: int, record: Record, origin: str) -> Iterator[Response]:
    shown = {name: value for name, value in record.items() if not _NOT_SHOWN.fullmatch(name)}
    for name in (name for name in record if name.endswith(".responses")):
        if isinstance(record[name], str):
            raise VerifuseError(f"{origin} holds Argilla's lists of responses as text. Export it as JSON or Parquet.")
        for value, worker, status in zip_longest(*(record.get(name + end) or () for end in ("", ".users", ".status"))):
            yield Response(
                row, record.get("id") or row, shown, worker, {name.removesuffix(".responses"): value}, status
            )


def _rankings(given: Sequence[Response]) -> set[str]:
    options = defaultdict(set)
    records = defaultdict(set)
    for response in given:
        for question, value in response.answers.items():
            if isinstance(value, list) and value:
                options[question].add(as_set(value))
                records[question].add(response.row)
    return {name for name, found in options.items() if len(found) == 1 and len(records[name]) >= LEAST_RANKED}


def _answer(value: Any, is_ranking: bool, response: Response) -> Any:
    if not isinstance(value, list):
        return value
    if not value or not isinstance(value[0], dict):
        return as_sequence(value) if is_ranking else as_set(value)
    if "start" not in value[0]:
        return as_sequence(item["value"] for item in sorted(value, key=lambda item: int(item.get("rank") or 0)))
    texts = [text for text in response.shown.values() if isinstance(text, str)]
    ends = ((int(span["start"]), int(span["end"]), span["label"]) for span in value)
    return frozenset(
        Span(start, end, label, texts[0][start:end] if len(texts) == 1 else None) for start, end, label in ends
    )
