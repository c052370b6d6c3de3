"""Trying a crowd and a budget before anyone is paid."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.special import logit

from verifuse import runs
from verifuse.arguments import as_texts
from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR, yes_or_no
from verifuse.inference.arrays import Bools
from verifuse.pairs import hard
from verifuse.pairs.candidates import read_candidates
from verifuse.pairs.methods import Method
from verifuse.pairs.network import Network
from verifuse.report.charts import line_chart
from verifuse.results import Result, Run
from verifuse.simulation import networks
from verifuse.simulation.campaign import Campaign
from verifuse.simulation.workers import Mix, hire, opinions
from verifuse.tables import Inputs, Table, read_all

log = logging.getLogger(__name__)

SOURCES, ITEMS = 6, 30
"""The size of the network that is generated where none is given."""
MOST_ANSWERS = 15
"""For each pair, on average, where no budget is given."""
MAX_OPINIONS = 200_000_000
"""Workers times pairs."""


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
    if not (0 < error < 0.5 and workers > 0 and price > 0 and (budget is None or budget >= 0) and seed >= 0):
        raise VerifuseError("The error must lie between 0 and 0.5, and workers, price, budget and seed be positive.")
    names = list(dict.fromkeys(as_texts(method))) or ["joint", "published"]
    methods, mix = list(map(Method, names)), Mix(experts, sloppy, spammers, copiers, accuracy)
    tables, known = read_all(candidates, "candidates"), read_all(truth, "truth")
    campaign = _campaign(tables, known, workers, mix, np.random.default_rng(seed))
    most = MOST_ANSWERS * len(campaign.truth) if budget is None else budget / price
    progress = pl.DataFrame([step for each in methods for step in _steps(campaign, each, error, most, seed)])
    progress = progress.insert_column(2, (pl.col("answers") * price).alias("cost")).with_columns(pl.col(float).round(4))
    costs = progress.group_by("method", maintain_order=True).last()
    options = {"error": error, "workers": workers, "accuracy": accuracy, "experts": experts, "sloppy": sloppy}
    options |= {"spammers": spammers, "copiers": copiers, "price": price, "budget": budget, "seed": seed}
    result = Simulated(
        run=Run("simulate", {**options, "method": names}, {"candidates": tables, "truth": known}),
        summary=list(_summary(costs, len(campaign.truth), error, bool(tables), bool(known))),
        expected_errors=costs["expected_error"][0] * len(campaign.truth),
        costs=costs,
        progress=progress,
        files={"errors_by_cost.svg": _plot(progress, error)},
    )
    return runs.save(result, out, formats)


def _campaign(tables: list[Table], known: list[Table], workers: int, mix: Mix, rng: np.random.Generator) -> Campaign:
    if known and not tables:
        raise VerifuseError("A truth needs its candidates. Give their file too.")
    made = None if tables else networks.network(SOURCES, ITEMS, rng)
    scored = read_candidates(tables if made is None else read_all(made, "matcher"))
    network = Network.of(scored.select(PAIR).unique().sort(PAIR), None)
    if not 0 < workers * network.graph.pairs <= MAX_OPINIONS:
        raise VerifuseError(
            f"A simulation takes from 1 to {MAX_OPINIONS:,} workers times pairs, and this has {workers:,} workers and "
            f"{network.graph.pairs:,} pairs."
        )
    if made is not None:
        truth = made["true"].to_numpy()
    else:
        truth = _listed(network, known) if known else _drawn(network, scored, rng)
    crowd = hire(workers, mix, rng)
    return Campaign(network, scored, truth, crowd["worker"], opinions(crowd, truth, mix, rng))


def _listed(network: Network, tables: list[Table]) -> Bools:
    """A truth file lists the true pairs, or says which are true as a checked file or matches.csv does."""
    tables = [
        table.filter(yes_or_no(table, name).fill_null(False)) if (name := table.find("label", "match")) else table
        for table in tables
    ]
    true = read_candidates(tables).select(PAIR).unique().with_columns(true=True)
    found = network.pairs.join(true, on=PAIR, how="left", maintain_order="left")["true"].fill_null(False)
    if not found.any():
        raise VerifuseError(
            f"No true pair of {tables[0].origin} is among the candidates. Check their sources and names."
        )
    return found.to_numpy()


def _drawn(network: Network, scored: pl.DataFrame, rng: np.random.Generator) -> Bools:
    """A transitive truth that the scores make plausible."""
    chance = Method().decide(network, scored).matches["probability"].to_numpy().clip(1e-6, 1 - 1e-6)
    return hard.transitive(network.graph, logit(chance) + rng.logistic(size=len(chance)), one_each=False) > 0


def _steps(campaign: Campaign, method: Method, error: float, most: float, seed: int) -> Iterator[dict[str, Any]]:
    for settled in campaign.run(method, np.random.default_rng(seed), budget=int(most + 1e-9)):
        figures = campaign.figures(settled)
        log.info("%s: %d answers", method.name, figures["answers"])
        # Before any answer, the expected error rests on default weights alone.
        reached = figures["answers"] > 0 and figures["expected_error"] <= error
        yield {"method": method.name, **figures, "reached": reached}
        if reached:
            return


def _plot(progress: pl.DataFrame, error: float) -> str:
    lines = {
        f"{name}, {kind}": steps.select("cost", 100 * pl.col(f"{kind}_error")).rows()
        for (name,), steps in progress.group_by("method", maintain_order=True)
        for kind in ("real", "expected")
    }
    return line_chart(
        lines, x_label="Cost", y_label="Wrong pairs (%)", title="Wrong pairs as answers are bought", target=100 * error
    )


def _summary(costs: pl.DataFrame, pairs: int, error: float, given: bool, known: bool) -> Iterator[str]:
    origin = "a generated network" if not given else "your truth" if known else "a truth drawn from the scores"
    yield f"Simulated {pairs:,} pairs with {origin}. The target is {error:.1%} wrong."
    for row in costs.iter_rows(named=True):
        yield (
            f"{row['method']}: {'stops' if row['reached'] else 'falls short'} at {row['answers']:,} answers "
            f"({row['answers_per_pair']:.1f} a pair), which cost {row['cost']:,.2f}. "
            f"It expects {row['expected_error']:.1%} wrong, and {row['real_error']:.1%} are."
        )
