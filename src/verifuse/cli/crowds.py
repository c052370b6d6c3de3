"""The commands about crowds: `reconcile`, `aggregate` and `simulate`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import verifuse
from verifuse.cli import options, terminal

app = typer.Typer()

Candidates = Annotated[
    list[str] | None,
    Argument(help="Matchers' pairs: left_source, left, right_source, right, score, matcher.", show_default=False),
]
OneToOne = Annotated[str, Option(metavar="HOW", help="An item has one partner in a source: learn, hard or off.")]
Transitive = Annotated[str, Option(metavar="HOW", help="If a is b and b is c, a is c: learn, hard or off.")]


@app.command()
def reconcile(
    candidates: Candidates = None,
    answers: options.Answers = None,
    checked: options.Checked = None,
    method: Annotated[str, Option(metavar="NAME", help="joint, published, dawid-skene or vote.")] = "joint",
    one_to_one: OneToOne = "learn",
    transitive: Transitive = "learn",
    ask: options.Ask = 0,
    max_error: Annotated[
        float | None, Option(metavar="CHANCE", help="Ask only about pairs with a greater chance of error.")
    ] = None,
    propose: Annotated[bool, Option("--propose", help="Add pairs that the candidates missed.")] = False,
    violations: Annotated[bool, Option("--violations", help="List where the matches break a constraint.")] = False,
    cycle_length: Annotated[int, Option(metavar="N", help="The longest cycle for --violations and published.")] = 4,
    out: options.Out = options.DEFAULT_OUT,
    formats: options.Formats = None,
) -> None:
    """Decide which pairs match, from matchers' scores and workers' answers."""
    terminal.run(
        verifuse.reconcile,
        candidates,
        answers=answers,
        checked=checked,
        method=method,
        one_to_one=one_to_one,
        transitive=transitive,
        ask=ask,
        max_error=max_error,
        propose=propose,
        violations=violations,
        cycle_length=cycle_length,
        out=out,
        formats=formats,
    )


@app.command()
def aggregate(
    answers: Annotated[list[str] | None, Argument(help="Rows of task, worker and label.", show_default=False)] = None,
    tasks: Annotated[
        list[str] | None, Option(metavar="FILE", help="Tasks with their content, answered or not. May be repeated.")
    ] = None,
    label: Annotated[list[str] | None, Option(metavar="NAME", help="A label to choose from. May be repeated.")] = None,
    instructions: Annotated[str | None, Option(metavar="TEXT", help="What workers are told to do.")] = None,
    instructions_file: Annotated[Path | None, Option(metavar="FILE", help="The same, from a text file.")] = None,
    show: Annotated[
        list[str] | None, Option(metavar="COL", help="A column that workers see, and no others. May be repeated.")
    ] = None,
    checked: options.Checked = None,
    method: Annotated[str, Option(metavar="NAME", help="joint, dawid-skene or vote.")] = "joint",
    ask: options.Ask = 0,
    scheduler: options.Scheduler = None,
    out: options.Out = options.DEFAULT_OUT,
    formats: options.Formats = None,
) -> None:
    """Decide plain crowd labels, and find spammers and copiers."""
    if instructions_file:
        from verifuse.tables import read_text

        instructions = "\n\n".join(filter(None, [instructions, read_text(instructions_file).strip()]))
    terminal.run(
        verifuse.aggregate,
        answers,
        tasks=tasks,
        label=label,
        instructions=instructions,
        show=show,
        checked=checked,
        method=method,
        ask=ask,
        scheduler=scheduler,
        out=out,
        formats=formats,
    )


@app.command()
def simulate(
    candidates: Candidates = None,
    truth: Annotated[
        str | None, Option(metavar="FILE", help="The true pairs. Without it, a truth is drawn from the scores.")
    ] = None,
    error: Annotated[float, Option(metavar="SHARE", help="Stop when this share of pairs is expected wrong.")] = 0.02,
    workers: Annotated[int, Option(metavar="N", help="The size of the crowd.")] = 30,
    accuracy: Annotated[
        float | None, Option(metavar="SHARE", help="How often normal workers are right. Without it, 0.6 to 0.9.")
    ] = None,
    experts: Annotated[float, Option(metavar="SHARE", help="Workers who are right 9 times in 10 or more.")] = 0.2,
    sloppy: Annotated[float, Option(metavar="SHARE", help="Workers who are mostly wrong.")] = 0.0,
    spammers: Annotated[float, Option(metavar="SHARE", help="Workers who guess or always say the same.")] = 0.2,
    copiers: Annotated[float, Option(metavar="SHARE", help="Workers who copy another worker.")] = 0.0,
    price: Annotated[float, Option(metavar="AMOUNT", help="What one answer costs.")] = 0.02,
    budget: Annotated[float | None, Option(metavar="AMOUNT", help="Stop when this is spent.")] = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A method to try. May be repeated. Without it, joint and published."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Another number gives another crowd.")] = 0,
    out: options.Out = options.DEFAULT_OUT,
    formats: options.Formats = None,
) -> None:
    """Find what a network would cost at an error rate with a crowd, before anyone is paid."""
    terminal.run(
        verifuse.simulate,
        candidates,
        truth=truth,
        error=error,
        workers=workers,
        accuracy=accuracy,
        experts=experts,
        sloppy=sloppy,
        spammers=spammers,
        copiers=copiers,
        price=price,
        budget=budget,
        method=method,
        seed=seed,
        out=out,
        formats=formats,
    )
