"""Label Studio: questions as a project's tasks, and the project's exports as answers."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from verifuse.formats.platforms.responses import Response
from verifuse.tables.answer_files import CHECKED
from verifuse.tables.contents import Objects
from verifuse.tables.nested import Record

NAME = "Label Studio"
CHOSEN = "answer"
TYPED = "typed_answer"
"""The two controls in our own config. What a worker types goes before what they chose."""

# Everything that comes from the data is in a task's variables, which Label Studio shows as text.
CONFIG = f"""<View>
  <Header value="$prompt"/>
  <Text name="details" value="$details"/>
  <Choices name="{CHOSEN}" toName="details" choice="single" value="$choices"/>{{typing}}
</View>
"""
TYPING = f'\n  <TextArea name="{TYPED}" toName="details" placeholder="Or type another value" maxSubmissions="1"/>'


class LabellingTask(NamedTuple):
    subject: Mapping[str, str]
    """The columns that name the question in a file of answers. They come back in the export."""
    prompt: str
    details: str
    choices: Sequence[str]
    is_open: bool
    """Whether a worker may type an answer."""


def project_files(tasks: Sequence[LabellingTask]) -> dict[str, str]:
    """The tasks to import and the labelling config that shows them, by file name."""
    imported = [
        {
            "data": {
                **task.subject,
                "prompt": task.prompt,
                "details": task.details,
                "choices": [{"value": choice} for choice in task.choices],
            }
        }
        for task in tasks
    ]
    return {
        "label-studio.json": json.dumps(imported, indent=1, ensure_ascii=False),
        "label-studio.xml": CONFIG.format(typing=TYPING if any(task.is_open for task in tasks) else ""),
    }


def recognises(fields: Collection[str]) -> bool:
    return "data" in fields and ("annotations" in fields or "completions" in fields)


def responses(export: Objects) -> Iterator[Response]:
    for row, task in export.rows:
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
