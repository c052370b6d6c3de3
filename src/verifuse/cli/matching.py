"""The commands for tables whose headers differ: `merge` and `match`."""

from typing import Annotated

import typer
from typer import Option

from verifuse.cli import options, terminal

app = typer.Typer()

Embeddings = Annotated[
    str | None,
    Option(metavar="MODEL", help="Also compare headers by meaning: a folder, or a name like Xenova/all-MiniLM-L6-v2."),
]


@app.command()
def match(
    files: options.Files,
    candidates: Annotated[
        list[str] | None, Option(metavar="FILE", help="Another matcher's pairs: a table, SSSOM or Alignment file.")
    ] = None,
    answers: options.Answers = None,
    checked: options.Checked = None,
    embeddings: Embeddings = None,
    export: Annotated[
        list[str] | None, Option(metavar="NAME", help="Also write the matches as sssom or alignment files.")
    ] = None,
    ask: options.Ask = 0,
    out: options.Out = options.DEFAULT_OUT,
    formats: options.Formats = None,
) -> None:
    """Find the columns that mean the same in many tables, or in XSD, OWL and JSON Schema files."""
    import verifuse

    terminal.run(
        verifuse.match,
        files,
        candidates=candidates,
        answers=answers,
        checked=checked,
        embeddings=embeddings,
        export=export,
        ask=ask,
        out=out,
        formats=formats,
    )
