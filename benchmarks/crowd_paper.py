"""Rerun the experiments of sections 6.2 to 6.4 of Nguyen, Nguyen, Miklós and Aberer (2014), and print them as tables.

    python benchmarks/crowd_paper.py FOLDER

FOLDER has a subfolder for each network, with candidates.csv and truth.csv. Each figure is a mean over the networks.
"""

import argparse
from collections import deque
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse.csgraph import breadth_first_order

from verifuse.feedback import PAIR
from verifuse.pairs.assessment import Assessment
from verifuse.pairs.candidates import read_candidates
from verifuse.pairs.graph import Graph
from verifuse.pairs.methods import Method
from verifuse.pairs.network import Network
from verifuse.pairs.prior import Constraints
from verifuse.simulation.campaign import Campaign
from verifuse.simulation.workers import SPAMMERS, Mix, hire, opinions
from verifuse.tables import read_all

WORKERS, DETECTION_PAIRS, MOST_ANSWERS = 100, 100, 60
THRESHOLDS = (0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
METHODS = {
    "no constraints": Method("published", Constraints("off", "off")),
    "published": Method("published"),
    "joint": Method("joint"),
}


def patch(pairs: pl.DataFrame, size: int, rng: np.random.Generator) -> pl.DataFrame:
    """Neighbouring pairs, since a sample of scattered ones would break no constraint."""
    graph = Graph.of(pairs)
    links, reached = graph.matrix(np.ones(graph.pairs)), np.full(len(graph.source), np.inf)
    for start in rng.permutation(len(graph.source)):
        if np.isinf(reached[start]):
            order = breadth_first_order(links, start, return_predecessors=False)
            reached[order] = np.isfinite(reached).sum() + np.arange(len(order))
    return pairs[np.argsort(reached[graph.ends].max(axis=0), kind="stable")[:size]].sort(PAIR)


class Study:
    def __init__(self, folder: Path, size: int, runs: int) -> None:
        self.size, self.runs = size, runs
        self.networks = [
            (read_candidates(read_all(path)), read_candidates(read_all(path.with_name("truth.csv"))))
            for path in sorted(folder.glob("*/candidates.csv"))
        ]

    def campaigns(self, mix: Mix, size: int, runs: int):
        for seed, ((candidates, truth), _) in enumerate(product(self.networks, range(runs))):
            rng = np.random.default_rng(seed)
            pairs = patch(candidates.select(PAIR).unique().sort(PAIR), size, rng)
            true = pairs.select(pl.struct(PAIR).is_in(truth.select(pl.struct(PAIR)).to_series().implode())).to_series()
            crowd, true = hire(WORKERS, mix, rng), true.to_numpy()
            said = opinions(crowd, true, mix, rng)
            yield Campaign(Network.of(pairs, None), candidates, true, crowd["worker"], said), crowd, rng

    def answered(self, mix: Mix):
        """Networks on which every worker has answered every pair, as judged by both methods."""
        for campaign, crowd, _ in self.campaigns(mix, DETECTION_PAIRS, 3 * self.runs):
            network = campaign.answered(np.ones(campaign.opinions.shape, dtype=bool))
            yield (
                network,
                crowd,
                *(METHODS[name].decide(network, campaign.candidates) for name in ("published", "joint")),
            )

    def spammers(self):
        for share in (0.45, 0.6):
            mix = Mix(experts=0.2 * (1 - share), sloppy=0.45 * (1 - share), spammers=share)
            for _, crowd, published, joint in self.answered(mix):
                found = {f"published, {at}": published.workers["violation_rate"] > at for at in THRESHOLDS}
                for name, flagged in {**found, "joint": joint.workers["spammer"]}.items():
                    yield detection(name, f"{share:.0%} spammers", flagged, crowd["kind"].is_in(SPAMMERS))

    def groups(self):
        for share, copied in ((0.25, 1.0), (0.5, 1.0), (0.25, 0.9)):
            mix = Mix(experts=0.2 * (1 - share), sloppy=0.45 * (1 - share), copiers=share, copied=copied)
            for network, crowd, _, joint in self.answered(mix):
                links = Assessment.of(network.graph, network.answers, METHODS["published"].cycle_length).imitators()
                found = {f"published, {at}": links.where(links.strength > at).groups() for at in THRESHOLDS}
                for name, group in {**found, "joint": joint.workers["group"].fill_null(0).to_numpy()}.items():
                    true = together(crowd["leader"].to_numpy() + 1)
                    yield detection(name, f"{share:.0%} copy {copied:.0%}", together(group), true)

    def costs(self, settings: dict[str, tuple[Mix, float]], methods: dict[str, Method] = METHODS):
        """Ask about every pair above the error threshold, round after round, until none is left."""
        for (setting, (mix, error)), (name, method) in product(settings.items(), methods.items()):
            for campaign, _, rng in self.campaigns(mix, self.size, self.runs):
                steps = campaign.run(method, rng, budget=MOST_ANSWERS * self.size, max_error=error, batch=1)
                last = campaign.measure(deque(steps, maxlen=1)[0])
                text = [last.answers_per_pair, last.precision, last.recall]
                yield {"row": setting, "column": name, "figures": text}


def together(group: np.ndarray) -> np.ndarray:
    return np.triu((group[:, None] == group) & (group > 0), 1)


def detection(method: str, crowd: str, found, true) -> dict:
    found, true = np.asarray(found), np.asarray(true)
    hits = (found & true).sum()
    return {"row": method, "column": crowd, "figures": [hits / found.sum() if found.any() else None, hits / true.sum()]}


def show(title: str, rows) -> None:
    frame = pl.DataFrame(list(rows), schema={"row": pl.String, "column": pl.String, "figures": pl.List(pl.Float64)})
    figures = [pl.col("figures").list.get(at).mean() for at in range(frame["figures"].list.len().max())]
    means = frame.group_by("row", "column", maintain_order=True).agg(
        each.alias(str(n)) for n, each in enumerate(figures)
    )
    cells = {
        (row, column): " / ".join("–" if x is None else f"{x:.2f}" for x in rest) for row, column, *rest in means.rows()
    }
    columns = frame["column"].unique(maintain_order=True).to_list()
    print(f"\n{title}\n\n| | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for row in frame["row"].unique(maintain_order=True):
        print(f"| {row} | {' | '.join(cells[row, column] for column in columns)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pairs", type=int, default=250, help="how many neighbouring pairs of each network are asked")
    parser.add_argument("--runs", type=int, default=1, help="crowds for each network")
    options = parser.parse_args()
    study = Study(options.folder, options.pairs, options.runs)
    if not study.networks:
        parser.error(f"no subfolder of {options.folder} has a candidates.csv")
    show("Finding spammers, by threshold: precision / recall", study.spammers())
    show("Finding pairs of workers in one group, by threshold: precision / recall", study.groups())
    errors = {f"error {error}": (Mix(experts=0.2, spammers=0.45), error) for error in (0.05, 0.1, 0.2, 0.3)}
    hard = METHODS | {"published": Method("published", Constraints("hard", "hard"))}
    show("By error threshold: answers a pair / precision / recall", study.costs(errors, hard))
    crowds = {f"reliability {rate}": Mix(spammers=0.45, accuracy=rate) for rate in (0.6, 0.7, 0.8)}
    crowds |= {f"{share:.0%} spammers": Mix(spammers=share, accuracy=0.75) for share in (0.45, 0.6)}
    crowds |= {f"{share:.0%} copiers": Mix(copiers=share, accuracy=0.75, copied=1) for share in (0.3, 0.6)}
    settings = {name: (mix, 0.1) for name, mix in crowds.items()}
    show("By crowd, at error 0.1: answers a pair / precision / recall", study.costs(settings))


if __name__ == "__main__":
    main()
