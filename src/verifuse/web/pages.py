"""The app's templates. They build on the report's, and are escaped like them."""

from functools import cache
from pathlib import Path

from jinja2 import Environment
from starlette.responses import HTMLResponse

from verifuse.feedback import NONE
from verifuse.report import rendering
from verifuse.report.cards import PROMPTS
from verifuse.report.pairs import SURE
from verifuse.web.checks import outcome
from verifuse.web.shortcuts import MOST_KEYED, shortcuts

STATIC = Path(__file__).with_name("static")
STYLES = [rendering.STATIC / "style.css", STATIC / "app.css"]
SCRIPTS = {"join": ["actions", "join"], "work": ["actions", "update", "choices", "work"], "refusal": []}
OWNER_SCRIPTS = ["actions", "update", "choices", "owner"]
WITH_CARDS = ("work", "item")
"""The pages that may load a task's images from other sites."""


def show(name: str, status: int = 200, /, **values: object) -> HTMLResponse:
    scripts = [STATIC / f"{script}.js" for script in SCRIPTS.get(name, OWNER_SCRIPTS)]
    images = "'self' data: http: https:" if name in WITH_CARDS else "data:"
    return HTMLResponse(rendering.page(_templates(), f"{name}.html", STYLES, scripts, images, **values), status)


def fragment(name: str, **values: object) -> str:
    return _templates().get_template(f"{name}.html").render(**values)


@cache
def _templates() -> Environment:
    templates = rendering.environment(Path(__file__).with_name("templates"))
    templates.globals |= {
        "shortcuts": shortcuts,
        "most_keyed": MOST_KEYED,
        "outcome": outcome,
        "empty": NONE,
        "sure": SURE,
        "prompts": PROMPTS,
    }
    return templates
