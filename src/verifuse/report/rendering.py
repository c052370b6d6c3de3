"""The Jinja2 templates of the report and the review app. Everything that they write is escaped."""

import shlex
from base64 import b64encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import BytecodeCache, Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from verifuse import phrases
from verifuse.report import text

TEMPLATES = Path(__file__).with_name("templates")
STATIC = Path(__file__).with_name("static")


class _CompiledTemplates(FileSystemBytecodeCache):
    """Compiling takes longer than rendering, and every run writes a report. A full disk only costs that time."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def environment(*folders: Path) -> Environment:
    """The templates in these folders, which may use the report's."""
    compiled: BytecodeCache | None = None
    with suppress(OSError, RuntimeError):  # where there is no private temporary folder
        compiled = _CompiledTemplates(pattern="verifuse-%s.cache")
    templates = Environment(
        loader=FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=compiled,
    )
    templates.filters |= {
        "amount": phrases.amount,
        "counted": phrases.count,
        "number": text.number,
        "percent": text.percent,
        "excerpt": text.excerpt,
        "quoted": shlex.quote,
        "spacing": text.visible_spacing,
        "words": text.words,
        "texts_of": lambda rows, name: [row.get(name) for row in rows],
    }
    return templates


def macro(template: str, name: str) -> Callable[..., Markup]:
    return getattr(environment().get_template(template).module, name)


def page(
    templates: Environment, name: str, styles: Sequence[Path], scripts: Sequence[Path], images: str, **values: object
) -> str:
    """A whole page in one text. Its policy lets the browser run only these scripts, and load only such `images`."""
    style, style_digest = _bundle(*styles)
    script, script_digest = _bundle(*scripts)
    policy = (
        f"default-src 'none'; style-src {style_digest}; script-src {script_digest}; "
        f"connect-src 'self'; img-src {images}; base-uri 'none'; form-action 'self'"
    )
    return templates.get_template(name).render(policy=policy, style=style, script=script, **values)


@cache
def _bundle(*paths: Path) -> tuple[Markup, str]:
    """Some of the package's own CSS or JavaScript files as one, and the hash by which a policy names it."""
    content = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    return Markup(content), f"'sha256-{b64encode(sha256(content.encode()).digest()).decode()}'"
