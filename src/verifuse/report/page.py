"""HTML that keeps text as text, and the frame that the report and the review app share."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

from markupsafe import Markup, escape

STATIC = Path(__file__).with_name("static")
FRAME = Markup("""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<noscript><p class="notice">This page needs JavaScript, which is switched off here.</p></noscript>
{body}
<script type="module">{script}</script>
</body>
</html>
""")


def tag(name: str, content: str | Iterable[str] = "", /, **attributes: object) -> Markup:
    """An element; `class_` and `aria_label` name its attributes. Text that is not itself an element is escaped."""
    written = "".join(
        f' {key.strip("_").replace("_", "-")}="{escape(round(value, 2) if isinstance(value, float) else value)}"'
        for key, value in attributes.items()
    )
    inside = escape(content) if isinstance(content, str) else "".join(map(escape, content))
    return Markup(f"<{name}{written}>{inside}</{name}>")


def page(title: str, body: Markup, scripts: Sequence[Path]) -> str:
    """A whole page in one text. Its policy lets the browser run only these scripts, and load nothing from elsewhere."""
    style = asset(STATIC / "style.css")
    script = Markup("\n").join(map(asset, [STATIC / "elements.js", *scripts]))
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    return str(FRAME.format(policy=policy, title=title, style=style, body=body, script=script))


@cache
def asset(path: Path) -> Markup:
    """One of the package's own HTML, CSS or JavaScript files."""
    return Markup(path.read_text(encoding="utf-8"))


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
