"""The `rules` command."""

from pathlib import Path
from typing import Annotated

import typer

import verifuse
from verifuse.cli import options, terminal

app = typer.Typer()


@app.command()
def rules(
    files: options.Files,
    rules: options.Rules = None,
    rule: options.Rule = None,
    tolerance: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of rows that may break a suggestion.")
    ] = 0.1,
    kind: options.Kind = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="DIR", help="Also write rules.txt and violations.csv here.")
    ] = None,
    formats: options.Formats = None,
) -> None:
    """Suggest rules that nearly hold. Given rules, list their violations, and exit with 1 if there are any."""
    with terminal.progress():
        result = verifuse.rules(
            files,
            rules=rules,
            rule=rule,
            tolerance=tolerance,
            kind=options.by_name(kind, "--kind"),
            out=out,
            formats=formats,
        )
    # The remarks are comments, so that all that is printed is a rules file.
    print(result.listing() + "\n".join(f"# {line}" for line in result.summary))
    if out:
        print(f"# Results are in {out}.")
    if (rules or rule) and result.violations.height:
        raise typer.Exit(1)
