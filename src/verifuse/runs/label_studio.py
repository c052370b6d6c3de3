"""Question cards as the plain text of Label Studio tasks."""

from verifuse.errors import VerifuseError
from verifuse.formats.platforms.label_studio.project import LabellingTask, project_files
from verifuse.report.cards import PROMPTS, Card
from verifuse.report.dealing import deal
from verifuse.results import Result


def label_studio_files(result: Result) -> dict[str, str]:
    """The two files by name. A task keeps its subject's columns, so the project's export is an answers file."""
    if result.questions is None:
        raise VerifuseError("The format label-studio is for questions. Add --ask N.")
    return project_files([_task(card) for card in deal(result).values()])


def _task(card: Card) -> LabellingTask:
    subject = {name: text for name, text in card["subject"].items() if text}
    lines = [f"{name}: " + "  |  ".join(text or "(blank)" for text in texts) for name, *texts in card.get("facts", [])]
    for side in card.get("sides", []):
        name = " in ".join(filter(None, (side["name"], side["source"])))
        lines.append(": ".join(filter(None, (name, "; ".join(side["samples"])))))
    if card["kind"] == "cell":
        lines.append(f"{subject['column']}: ?")
    return LabellingTask(subject, PROMPTS[card["kind"]], "\n".join(lines), card["choices"], bool(card.get("open")))
