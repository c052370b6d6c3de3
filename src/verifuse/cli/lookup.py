"""The command that finds new records among a merge's entities."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import verifuse
from verifuse.cli import options, terminal

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer()

ROWS_SHOWN = 20


@app.command()
def lookup(
    results: Annotated[Path, Argument(metavar="DIR", help="The folder of an earlier merge.")],
    file: Annotated[str, Argument(metavar="FILE", help="The new records. NAME=FILE says which source they are from.")],
    out: Annotated[Path | None, Option("--out", "-o", metavar="DIR", help="Write found.csv into this folder.")] = None,
    formats: options.Formats = None,
) -> None:
    """Find new records among the entities of a merge, which stays as it is."""
    with terminal.progress():
        result = verifuse.lookup(results, file, out=out, formats=formats)
    if out is None:
        _show(result.found.head(ROWS_SHOWN))
    print(*map(terminal.printable, result.summary), sep="\n")
    if out is not None:
        print(f"Each row's key is in {out / 'found.csv'}.")
    elif result.found.height > ROWS_SHOWN:
        print(f"Those are the first {ROWS_SHOWN} rows; -o DIR writes them all.")


def _show(found: "pl.DataFrame") -> None:
    for row, key, chance, nearest, evidence in found["row", "key", "probability", "nearest", "evidence"].rows():
        verdict = key or (f"new; the nearest is {nearest}" if nearest else "new")
        print(terminal.printable(f"Row {row}: {verdict}" + (f" ({chance:.0%})" if nearest else "")))
        if evidence:
            print(terminal.printable(f"  {evidence}"))
