"""The commands that decide and explain cells."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import verifuse
from verifuse.cli import options, terminal

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer()

CLAIMS_SHOWN = 12


@app.command()
def fuse(
    files: options.Files,
    key: options.Key = None,
    source: options.Source = None,
    rules: options.Rules = None,
    rule: options.Rule = None,
    force_rules: options.ForceRules = False,
    checked: options.Checked = None,
    answers: options.Answers = None,
    ask: options.Ask = 0,
    kind: options.Kind = None,
    typed: options.Typed = False,
    policy: options.Policy = None,
    together: options.Together = None,
    time: options.Time = None,
    trust: options.Trust = None,
    method: options.CellMethod = "joint",
    iterations: Annotated[int, typer.Option(metavar="N", min=1, help="The rounds of sdtd, crh and catd.")] = 3,
    scheduler: options.Scheduler = None,
    out: options.Out = options.DEFAULT_OUT,
    formats: options.Formats = None,
) -> None:
    """Resolve conflicts among tables whose headers and keys already agree."""
    terminal.run(
        verifuse.fuse,
        files,
        key=key or (),
        source=source,
        rules=rules,
        rule=rule,
        force_rules=force_rules,
        checked=checked,
        answers=answers,
        ask=ask,
        kind=options.by_name(kind, "--kind"),
        typed=typed,
        policy=options.by_name(policy, "--policy"),
        together=together,
        time=time,
        trust=options.by_name(trust, "--trust", float),
        method=method,
        iterations=iterations,
        scheduler=scheduler,
        out=out,
        formats=formats,
    )


@app.command()
def repair(
    file: Annotated[str, typer.Argument(metavar="FILE", help="The table to mend.", show_default=False)],
    rules: options.Rules = None,
    rule: options.Rule = None,
    force_rules: options.ForceRules = False,
    source: options.Source = None,
    checked: options.Checked = None,
    answers: options.Answers = None,
    ask: options.Ask = 0,
    kind: options.Kind = None,
    typed: options.Typed = False,
    trust: options.Trust = None,
    out: options.Out = options.DEFAULT_OUT,
    formats: options.Formats = None,
) -> None:
    """Mend one table under rules, keeping its rows, order and columns."""
    terminal.run(
        verifuse.repair,
        file,
        rules=rules,
        rule=rule,
        force_rules=force_rules,
        source=source,
        checked=checked,
        answers=answers,
        ask=ask,
        kind=options.by_name(kind, "--kind"),
        typed=typed,
        trust=options.by_name(trust, "--trust", float),
        out=out,
        formats=formats,
    )


@app.command()
def explain(
    out: Annotated[Path, typer.Argument(metavar="DIR", help="The results of fuse, merge or repair.")],
    key: Annotated[str, typer.Argument(help="The key, as in cells.csv; after a repair, the row's number.")],
    column: Annotated[str | None, typer.Argument(help="Without it, all columns.")] = None,
) -> None:
    """Show why a cell has its value."""
    _show_evidence(verifuse.explain(out, key, column))


def _show_evidence(evidence: "pl.DataFrame") -> None:
    from rich.table import Table

    console = terminal.console()
    short = evidence["file"].str.replace(r"^.*[/\\]", "")
    if short.n_unique() == evidence["file"].n_unique():  # folders only crowd the table, unless they tell files apart
        evidence = evidence.with_columns(short)
    if evidence.is_empty():
        console.print("No source says anything about this.")
    for (key, column), cell in evidence.group_by("key", "column", maintain_order=True):
        first = cell.row(0, named=True)
        verdict = f"{first['value']} ({first['probability']:.0%})" if first["chosen"] else "blank"
        console.print(
            terminal.printable(f"{key}, {column}: {verdict}; decided by {first['reason'] or 'sources'}"), style="bold"
        )
        table = Table(box=None, header_style="dim")
        for heading in ("value", "chance", "source", "wrote", "where", "weight", "copied"):
            table.add_column(heading, overflow="fold")
        for _, claims in cell.group_by("value", maintain_order=True):
            for number, claim in enumerate(claims.head(CLAIMS_SHOWN).iter_rows(named=True)):
                table.add_row(*map(terminal.printable, _claim(claim, first=not number)))
            if claims.height > CLAIMS_SHOWN:
                table.add_row("", "", f"and {claims.height - CLAIMS_SHOWN:,} more")
        console.print(table, "")


def _claim(claim: dict[str, Any], *, first: bool) -> list[str]:
    value, chance = claim["value"] or "(did not count)", claim["probability"]
    place = (claim["file"], claim["sheet"], claim["row"] and f"row {claim['row']}")
    return [
        value if first else "",
        f"{chance:.0%}" if first and chance is not None else "",
        claim["source"] or "(no source)",
        claim["text"] or "",
        ", ".join(filter(None, place)),
        "" if claim["weight"] is None else f"{claim['weight']:.2f}",
        f"{claim['discount']:.0%}" if claim["discount"] else "",
    ]
