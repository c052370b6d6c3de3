"""The app's pages. They hold no data: their scripts fetch it and put it in as text."""

from pathlib import Path
from typing import Any

from starlette.responses import HTMLResponse

from verifuse.report.page import asset, page
from verifuse.web.inference import Inference

STATIC = Path(__file__).with_name("static")
SCRIPTS = {"join": ("calls", "join"), "work": ("calls", "cards", "work"), "owner": ("calls", "owner")}


def show(name: str, title: str) -> HTMLResponse:
    scripts = [STATIC / f"{script}.js" for script in SCRIPTS[name]]
    return HTMLResponse(page(f"{title} · verifuse", asset(STATIC / f"{name}.html"), scripts))


def effect(inference: Inference) -> dict[str, Any]:
    """What the answers have done so far. For the owner's eyes only."""
    snapshot = inference.snapshot
    return {
        "expected_errors": snapshot.expected_errors,
        "errors_before": snapshot.errors_before,
        "changed": snapshot.changed,
        "unit": snapshot.unit,
        "behind": inference.behind,
        "problem": inference.problem,
    }
