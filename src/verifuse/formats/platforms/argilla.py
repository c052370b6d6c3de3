"""Argilla's records, nested or flat."""

import re
from collections.abc import Collection, Iterator
from itertools import zip_longest

from verifuse.formats.platforms.responses import Response
from verifuse.tables.contents import Objects

NAME = "Argilla"


def recognises(fields: Collection[str]) -> bool:
    return {"fields", "responses"} <= set(fields) or any(name.endswith(".responses.users") for name in fields)


def responses(export: Objects) -> Iterator[Response]:
    for row, record in export.rows:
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
