"""Trying a crowd and a budget before anyone is paid."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import polars as pl

from verifuse import runs
from verifuse.arguments import as_texts
from verifuse.pipeline import simulate as pipeline
from verifuse.results import Result, Run
from verifuse.tables import Inputs, read_all


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Simulated(Result):
    costs: pl.DataFrame
    """For each method, where it stopped: the answers and their `cost`, the error that it expected and the real one."""
    progress: pl.DataFrame
    """The same after each batch of answers."""


def simulate(
    candidates: Inputs = None,
    *,
    truth: Inputs = None,
    error: float = 0.02,
    workers: int = 30,
    accuracy: float | None = None,
    experts: float = 0.2,
    sloppy: float = 0.0,
    spammers: float = 0.2,
    copiers: float = 0.0,
    price: float = 0.02,
    budget: float | None = None,
    method: str | Sequence[str] | None = None,
    seed: int = 0,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Simulated:
    """Ask a simulated crowd about a network until the expected share of wrong pairs is down to `error`.

    `truth` lists the true pairs; without it, a truth is drawn from the scores. Without `candidates`, a small network is
    generated. `experts`, `sloppy`, `spammers` and `copiers` are shares of the `workers`; the rest are right at the rate
    `accuracy`, or between 0.6 and 0.9. `price` is that of one answer. `method` may name several to compare.

    >>> simulate(error=0.05, method="joint").costs["reached"].to_list()
    [True]
    """
    runs.check_formats(formats, out)
    methods = list(dict.fromkeys(as_texts(method))) or ["joint", "published"]
    options = pipeline.SimulateOptions(
        error, workers, accuracy, experts, sloppy, spammers, copiers, price, budget, seed, methods
    )
    inputs = {"candidates": read_all(candidates, "candidates"), "truth": read_all(truth, "truth")}
    found = pipeline.simulate(inputs["candidates"], inputs["truth"], options)
    result = Simulated(
        run=Run("simulate", asdict(options), inputs),
        summary=found.summary,
        expected_errors=found.expected_errors,
        costs=found.costs,
        progress=found.progress,
        files={"errors_by_cost.svg": found.plot},
    )
    return runs.save(result, out, formats)
