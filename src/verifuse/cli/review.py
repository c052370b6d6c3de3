"""The command of the review app."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from verifuse.cli import terminal
from verifuse.cli.options import DEFAULT_OUT

app = typer.Typer()


@app.command()
def review(
    out: Annotated[Path, Argument(metavar="DIR", help="The folder of an earlier run.")] = DEFAULT_OUT,
    target: Annotated[float | None, Option(metavar="N", min=0, help="Stop once at most N errors are expected.")] = None,
    budget: Annotated[int | None, Option(metavar="N", min=0, help="Stop after N answers by workers.")] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="The port; 0 takes any free one.")] = 8765,
    url: Annotated[str | None, Option(metavar="ADDRESS", help="The public address, behind a proxy.")] = None,
    export: Annotated[
        Path | None,
        Option(metavar="DIR", help="Do not serve: write the stored answers as answers.csv and checked.csv."),
    ] = None,
) -> None:
    """Serve a run's questions to people in a browser, and keep its results up to date."""
    if export:
        from verifuse.web.export import write

        print(*(f"Wrote {path}." for path in write(out.expanduser(), export.expanduser())), sep="\n")
        return
    from verifuse.commands.review import review

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with terminal.progress():
        running = review(out, target=target, budget=budget, host=host, port=port, url=url)
    with running, suppress(KeyboardInterrupt):
        print(running, "Press Ctrl-C to stop. Each answer is saved as it is given.", sep="\n", flush=True)
        running.wait()
    print(f"Stopped. The results are in {out}.")
