"""Questions as Label Studio tasks, with the labelling config that shows them."""

import json
from typing import Any

from verifuse.errors import VerifuseError
from verifuse.report.cards import Card, deal
from verifuse.results import Result
from verifuse.tables.platforms import CHOSEN, TYPED

PROMPTS = {
    "cell": "Which value is right?",
    "columns": "Do these two columns hold the same thing?",
    "records": "Are these two records about the same thing?",
    "pair": "Are these two the same?",
    "task": "Which label is right?",
}
# Everything that comes from the data is in a task's variables, which Label Studio shows as text.
CONFIG = f"""<View>
  <Header value="$prompt"/>
  <Text name="details" value="$details"/>
  <Choices name="{CHOSEN}" toName="details" choice="single" value="$choices"/>{{typing}}
</View>
"""
TYPING = f'\n  <TextArea name="{TYPED}" toName="details" placeholder="Or type another value" maxSubmissions="1"/>'


def label_studio_files(result: Result) -> dict[str, str]:
    """The two files by name. A task keeps its subject's columns, so the project's export is an answers file."""
    if result.questions is None:
        raise VerifuseError("The format label-studio is for questions. Add --ask N.")
    cards = deal(result).values()
    return {
        "label-studio.json": json.dumps([{"data": _data(card)} for card in cards], indent=1, ensure_ascii=False),
        "label-studio.xml": CONFIG.format(typing=TYPING if any(card.get("open") for card in cards) else ""),
    }


def _data(card: Card) -> dict[str, Any]:
    subject = {name: text for name, text in card["subject"].items() if text}
    lines = [f"{name}: " + "  |  ".join(text or "(blank)" for text in texts) for name, *texts in card.get("facts", [])]
    for side in card.get("sides", []):
        name = " in ".join(filter(None, (side["name"], side["source"])))
        lines.append(": ".join(filter(None, (name, "; ".join(side["samples"])))))
    if card["kind"] == "cell":
        lines.append(f"{subject['column']}: ?")
    choices = [{"value": choice} for choice in card["choices"]]
    return subject | {"prompt": PROMPTS[card["kind"]], "details": "\n".join(lines), "choices": choices}
