"""Trying a crowd: set up a network with a truth, hire workers, and buy answers by each method until the target."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR, yes_or_no
from verifuse.inference.arrays import Bools, logit
from verifuse.pairs import hard
from verifuse.pairs.candidates import read_candidates
from verifuse.pairs.methods import Method
from verifuse.pairs.network import Network
from verifuse.phrases import SummaryLine
from verifuse.report.charts import line_chart
from verifuse.simulation import networks
from verifuse.simulation.campaign import Campaign, CampaignStep
from verifuse.simulation.workers import Mix, hire, opinions
from verifuse.tables import Table, read_all

log = logging.getLogger(__name__)

SOURCES = 6
ITEMS = 30
"""The size of the network that is generated where none is given."""
MOST_ANSWERS = 15
"""For each pair, on average, where no budget is given."""
MAX_OPINIONS = 200_000_000
"""Workers times pairs."""


@dataclass(frozen=True)
class SimulateOptions:
    error: float
    workers: int
    accuracy: float | None
    experts: float
    sloppy: float
    spammers: float
    copiers: float
    price: float
    budget: float | None
    seed: int
    method: Sequence[str]

    def __post_init__(self) -> None:
        if not (0 < self.error < 0.5 and min(self.workers, self.price) > 0 and min(self.budget or 0, self.seed) >= 0):
            raise VerifuseError(
                "The error must lie between 0 and 0.5, and workers, price, budget and seed be positive."
            )


@dataclass(frozen=True)
class Simulation:
    progress: pl.DataFrame
    costs: pl.DataFrame
    expected_errors: float
    """Those that the first method leaves."""
    summary: list[str]
    plot: str


def simulate(candidates: Sequence[Table], truth: Sequence[Table], options: SimulateOptions) -> Simulation:
    methods = [Method(name) for name in options.method]
    campaign = _campaign(candidates, truth, options)
    progress = pl.concat(_progress(campaign, method, options) for method in methods)
    costs = progress.group_by("method", maintain_order=True).last()
    pairs = len(campaign.truth)
    origin = "a generated network" if not candidates else "your truth" if truth else "a truth drawn from the scores"
    summary = list(_summary(costs, pairs, options.error, origin))
    return Simulation(progress, costs, costs["expected_error"][0] * pairs, summary, _plot(progress, options.error))


def _campaign(candidates: Sequence[Table], truth: Sequence[Table], options: SimulateOptions) -> Campaign:
    mix = Mix(options.experts, options.sloppy, options.spammers, options.copiers, options.accuracy)
    if truth and not candidates:
        raise VerifuseError("A truth needs its candidates. Give their file too.")
    rng = np.random.default_rng(options.seed)
    generated = None if candidates else networks.network(SOURCES, ITEMS, rng)
    scored = read_candidates(candidates if generated is None else read_all(generated, "matcher"))
    network = Network.of(scored.select(PAIR).unique().sort(PAIR), None)
    if not 0 < options.workers * network.graph.pairs <= MAX_OPINIONS:
        raise VerifuseError(
            f"A simulation takes from 1 to {MAX_OPINIONS:,} workers times pairs, and this has {options.workers:,} "
            f"workers and {network.graph.pairs:,} pairs."
        )
    if generated is not None:
        is_true = generated["true"].to_numpy()
    else:
        is_true = _listed(network, truth) if truth else _drawn(network, scored, rng)
    crowd = hire(options.workers, mix, rng)
    return Campaign(network, scored, is_true, crowd["worker"], opinions(crowd, is_true, mix, rng))


def _listed(network: Network, tables: Sequence[Table]) -> Bools:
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


def _progress(campaign: Campaign, method: Method, options: SimulateOptions) -> pl.DataFrame:
    """A row for each batch, up to the one that reaches the target."""

    def is_reached(step: CampaignStep) -> bool:
        """Before any answer, the expected error rests on default weights alone."""
        return step.answers > 0 and step.expected_error <= options.error

    budget = MOST_ANSWERS * len(campaign.truth) if options.budget is None else options.budget / options.price
    rows = []
    for decisions in campaign.run(method, np.random.default_rng(options.seed), budget=int(budget + 1e-9)):
        step = campaign.measure(decisions)
        log.info("%s: %d answers", method.name, step.answers)
        rows.append({"method": method.name, **asdict(step), "reached": is_reached(step)})
        if is_reached(step):
            break
    cost = (pl.col("answers") * options.price).alias("cost")
    return pl.DataFrame(rows).insert_column(2, cost).with_columns(pl.col(float).round(4))


def _plot(progress: pl.DataFrame, error: float) -> str:
    lines = {
        f"{name}, {kind}": steps.select("cost", 100 * pl.col(f"{kind}_error")).rows()
        for (name,), steps in progress.group_by("method", maintain_order=True)
        for kind in ("real", "expected")
    }
    return line_chart(
        lines, x_label="Cost", y_label="Wrong pairs (%)", title="Wrong pairs as answers are bought", target=100 * error
    )


def _summary(costs: pl.DataFrame, pairs: int, error: float, origin: str) -> Iterator[str]:
    line = f"Simulated {pairs:,} pairs with {origin}. The target is {error:.1%} wrong."
    yield SummaryLine(line, pairs=pairs, target_error=error, costs=costs.to_dicts())
    for row in costs.iter_rows(named=True):
        yield (
            f"{row['method']}: {'stops' if row['reached'] else 'falls short'} at {row['answers']:,} answers "
            f"({row['answers_per_pair']:.1f} a pair), which cost {row['cost']:,.2f}. "
            f"It expects {row['expected_error']:.1%} wrong, and {row['real_error']:.1%} are."
        )
