"""What a person's input on a card means, and a card's images."""

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from verifuse.crowd.content import image_file
from verifuse.report.cards import Card
from verifuse.web.guard import Form
from verifuse.web.snapshot import Snapshot


def chosen_value(card: Card, form: Form, snapshot: Snapshot) -> str | None:
    """The `choice` at that place, or the typed `value`. One that does not suit its column must be confirmed."""
    choice = form.whole("choice")
    typed = form.text("value")
    if (typed and not card.get("open")) or (choice is not None and choice >= len(card["choices"])):
        raise HTTPException(400, "That is not one of this question's answers.")
    if choice is not None:
        return card["choices"][choice]
    if typed and card["kind"] == "cell" and typed not in card["choices"]:
        form.confirm(snapshot.grid.objection(card["subject"]["column"] or "", typed))
    return typed


def card_image(card: Card | None, name: str) -> Response:
    """The file that one of a card's facts names. No other file can be asked for."""
    if card and (folder := card.get("images", {}).get(name)):
        text = next(fact[1] for fact in reversed(card["facts"]) if fact[0] == name)
        if path := image_file(folder, text or ""):
            return FileResponse(path)
    raise HTTPException(404)
