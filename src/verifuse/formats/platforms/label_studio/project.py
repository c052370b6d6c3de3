"""Questions as the tasks and the labelling config of a Label Studio project."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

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
