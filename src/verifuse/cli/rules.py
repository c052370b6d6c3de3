"""The `rules` command."""

from pathlib import Path
from typing import Annotated

import typer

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
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="DIR", help="Also write rules.txt and violations.csv here.")
    ] = None,
    formats: Annotated[list[str] | None, typer.Option("--format")] = None,
) -> None:
    """Suggest rules that nearly hold. Given rules, list their violations, and exit with 1 if there are any."""
    import verifuse

    testing = bool(rules or rule)
    with terminal.progress():
        result = verifuse.rules(files, rules=rules, rule=rule, tolerance=tolerance, out=out, formats=formats)
    print(result.listing(), end="")
    written = (
        [f"Results are in {out}."]
        if out
        else ["For every violation, add -o DIR."] * (testing and result.violations.height > 0)
    )
    print(*(f"# {line}" for line in [*result.summary, *written]), sep="\n")
    raise typer.Exit(int(testing and result.violations.height > 0))
