"""The command line. It parses, calls the library and prints; it holds no logic."""

import sys

import typer

from verifuse.cli import cells, crowds, demo, evaluate, lookup, matching, process, review, rules, settings, terminal
from verifuse.errors import VerifuseError

app = typer.Typer(
    help="Turn many sources' conflicting tables into one trusted table.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.callback()(settings.apply)
for family in (demo, matching, cells, lookup, evaluate, rules, crowds, review):
    app.add_typer(family.app)


def main() -> None:
    process.configure()
    terminal.guard_streams()
    try:
        app()
    except VerifuseError as error:
        print(f"verifuse: {error}", file=sys.stderr)
        sys.exit(2)
