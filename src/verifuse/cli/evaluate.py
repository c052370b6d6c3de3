"""The command that measures a result."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import verifuse
from verifuse.cli import options, terminal

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer()

MISTAKES_SHOWN = 10


@app.command()
def evaluate(
    results: Annotated[Path, Argument(metavar="DIR", help="The folder of an earlier run.")],
    truth: Annotated[
        list[str] | None, Option(metavar="FILE", help="Entity ids, pairs, cells, labels or a table. May be repeated.")
    ] = None,
    sample: Annotated[int, Option(metavar="N", min=0, help="Draw N questions at random into DIR/audit.csv.")] = 0,
    about: Annotated[
        list[str] | None, Option(metavar="SUBJECT", help="Sample only links, duplicates, columns or cells.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Another number gives another sample.")] = 0,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="DIR", help="Also write scores.csv and mistakes.csv here.")
    ] = None,
    formats: options.Formats = None,
) -> None:
    """Measure a result against known truth, or against a random sample that you answer."""
    with terminal.progress():
        result = verifuse.evaluate(
            results, truth=truth, sample=sample, about=about, seed=seed, out=out, formats=formats
        )
    print(*result.summary, sep="\n")
    if result.mistakes.height:
        _show(result.mistakes, f"all are in {out / 'mistakes.csv'}" if out else "-o DIR writes them all")


def _show(mistakes: "pl.DataFrame", rest: str) -> None:
    shown = mistakes.head(MISTAKES_SHOWN)
    print(
        f"\nMistakes: {mistakes.height:,}."
        + (f" Here are {shown.height}; {rest}." if shown.height < mistakes.height else "")
    )
    for row in shown.iter_rows(named=True):
        sure = "" if row.get("confidence") is None else f" ({row['confidence']:.0%} sure)"
        if row.get("left"):
            lines = [f"{'Wrongly joined' if row['decided'] == 'yes' else 'Not joined'}{sure}:"]
            for side in ("left", "right"):
                is_record = row["subject"] in ("links", "duplicates")
                text = row.get(f"{side}_values") if is_record else None
                lines.append("  " + ": ".join(filter(None, [row.get(f"{side}_source"), text or row[side]])))
        else:
            place = ", ".join(filter(None, map(row.get, ("key", "column", "task"))))
            lines = [f"{place}: {row.get('decided') or 'blank'}{sure}, but it is {row.get('truth') or 'blank'}"]
        print(*map(terminal.printable, lines), sep="\n")
