"""The command that shows what verifuse does."""

import shlex
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from verifuse.cli import options, terminal

if TYPE_CHECKING:
    import polars as pl
    from rich.console import Console

    from verifuse.commands.demo import Demo

app = typer.Typer()

ROWS_SHOWN = 4


@app.command()
def demo(out: options.Out = Path("demo")) -> None:
    """Generate a few messy shop feeds, merge them and show the result."""
    from verifuse.commands import demo

    with terminal.progress():
        shown = demo.demo(out.expanduser())
    console = terminal.console()
    console.print(f"{len(shown.feeds)} invented shops with no shared key, in {shown.feeds[0].parent}", style="bold")
    console.print(*(feed.name for feed in shown.feeds), sep="  ")
    console.print("\nMerged", style="bold")
    for line in (line for line in shown.merged.summary if not line.startswith("Next")):
        console.print(textwrap.fill(line, console.width, subsequent_indent="  "))
    _table(console, shown.merged.table.drop("key").head(ROWS_SHOWN))
    key, column = shown.upsets.select("key", "column").row(0)
    _conflict(console, shown, key, column)
    console.print("\nNext", style="bold")
    folder = shlex.quote(str(out))
    for step, purpose in (
        (f"open {shlex.quote(str(out / 'report.html'))}", "who is reliable, who copies"),
        (f"verifuse explain {folder} {key} {shlex.quote(column)}", "its evidence"),
        (f"verifuse review {folder}", "settle the doubtful cells"),
    ):
        console.print(f"  {step:<48} # {purpose}", soft_wrap=True)


def _conflict(console: "Console", shown: "Demo", key: str, column: str) -> None:
    import polars as pl

    name = shown.merged.table.filter(key=key).item(0, 1)
    console.print(f"\nWhere a vote goes wrong: the {column} of the {name}", style="bold")
    claims = shown.merged.explain(key, column).drop_nulls(["value", "source"])
    verdict = pl.when("chosen").then(pl.format("chosen, {}% sure, and true", (100 * pl.col("probability")).cast(int)))
    copied = pl.when(pl.col("discount") > 0).then(
        pl.format("{}% taken for a copy", (100 * pl.col("discount")).cast(int))
    )
    _table(console, claims.select(shop="source", says="text", verdict=pl.coalesce(verdict, copied)))
    ours, voted = shown.judged.select("right", "voted").mean().row(0)
    console.print(f"\nOf {shown.judged.height:,} facts, a vote gets {voted:.1%} right and verifuse {ours:.1%}.")


def _table(console: "Console", frame: "pl.DataFrame") -> None:
    from rich.table import Table

    table = Table(*frame.columns, box=None, header_style="dim")
    for row in frame.iter_rows():
        table.add_row(*row)
    console.print()
    console.print(table)
