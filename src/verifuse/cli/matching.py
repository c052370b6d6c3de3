"""The commands for tables whose headers differ: `merge` and `match`."""

from typing import Annotated

import typer
from typer import Option

import verifuse
from verifuse.cli import options, terminal

app = typer.Typer()

Embeddings = Annotated[
    str | None,
    Option(metavar="MODEL", help="Also compare headers by meaning: a folder, or a name like Xenova/all-MiniLM-L6-v2."),
]


@app.command()
def merge(
    files: options.Files,
    key: options.Key = None,
    identifier: Annotated[
        list[str] | None, Option(metavar="COL", help="Equal values here always link, and unequal ones never do.")
    ] = None,
    ignore: Annotated[list[str] | None, Option(metavar="COL", help="A column that is no evidence for links.")] = None,
    no_duplicates: Annotated[
        list[str] | None, Option(metavar="SOURCE", help="A source whose records are all different things.")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="P", help="Link only what is likelier than this.", show_default="0.5")
    ] = None,
    own_id: Annotated[
        list[str] | None,
        Option(metavar="[SOURCE=]COL", help="A source's own id, by which its records are followed from run to run."),
    ] = None,
    columns: Annotated[str | None, Option(metavar="FILE", help="An earlier run's columns.csv, corrected.")] = None,
    values: Annotated[str | None, Option(metavar="FILE", help="An earlier run's values.csv, corrected.")] = None,
    records: Annotated[str | None, Option(metavar="FILE", help="An earlier run's records.csv, corrected.")] = None,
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
    embeddings: Embeddings = None,
    scheduler: options.Scheduler = None,
    out: options.Out = options.DEFAULT_OUT,
    formats: options.Formats = None,
) -> None:
    """Make one table of files with different headers: match columns, link records, fuse values.

    Given one file, it removes its duplicates.
    """
    terminal.run(
        verifuse.merge,
        files,
        key=key,
        identifier=identifier,
        ignore=ignore,
        no_duplicates=no_duplicates,
        threshold=threshold,
        own_id=own_id,
        columns=columns,
        values=values,
        records=records,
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
        embeddings=embeddings,
        scheduler=scheduler,
        out=out,
        formats=formats,
    )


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
