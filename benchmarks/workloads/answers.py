"""Crowds that label tasks, and that judge the pairs of a matching network."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from verifuse.feedback import PAIR
from verifuse.simulation.networks import network
from workloads.scores import pair_f1
from workloads.texts import skewed

ANSWERS_PER_TASK, ANSWERS_PER_WORKER = 5, 500
SPAMMERS = 0.15
SOURCES, PAIRS_PER_ITEM = 5, 18.6
"""Of a network: its sources, and the candidates that it has on average for each item of a source."""


@dataclass(frozen=True)
class Answers:
    file: Path
    truth: pl.DataFrame

    def accuracy(self, out: Path) -> float:
        return pl.read_csv(out / "labels.csv").join(self.truth, on=["task", "label"]).height / self.truth.height


@dataclass(frozen=True)
class Network:
    candidates: Path
    answers: Path
    truth: pl.DataFrame

    def f1(self, out: Path) -> float:
        return pair_f1(out, self.truth)


def answers(
    folder: Path, count: int, labels: int = 4, each: int = ANSWERS_PER_TASK, per_worker: int = ANSWERS_PER_WORKER
) -> Answers:
    rng = np.random.default_rng(0)
    true = rng.integers(labels, size=count // each)
    said = _ask(true, labels, each, rng, per_worker)
    named = [pl.format(name[0] + "{}", name).alias(name) for name in ("task", "label")]
    said.with_columns(named).write_csv(file := folder / "answers.csv")
    return Answers(file, pl.DataFrame({"label": true}).with_row_index("task").select(named))


def judged_network(folder: Path, pairs: int) -> Network:
    """A matcher's scored candidates, with two answers for each."""
    rng = np.random.default_rng(0)
    every = network(SOURCES, round(pairs / PAIRS_PER_ITEM), rng)
    said = _ask(every["true"].cast(int).to_numpy(), 2, 2, rng)
    every.drop("true").write_csv(candidates := folder / "candidates.csv")
    every.select(PAIR)[said["task"]].hstack(said.drop("task")).write_csv(file := folder / "answers.csv")
    return Network(candidates, file, every.filter("true"))


def _ask(
    true: np.ndarray, labels: int, each: int, rng: np.random.Generator, per_worker: int = ANSWERS_PER_WORKER
) -> pl.DataFrame:
    """A worker knows the answer, or else guesses. Spammers never know it."""
    task = np.arange(len(true)).repeat(each)
    workers = max(len(task) // per_worker, 20)
    worker = skewed(workers, len(task), rng)
    skill = rng.uniform(0.3, 0.9, workers) * (rng.random(workers) > SPAMMERS)
    label = np.where(rng.random(len(task)) < skill[worker], true[task], rng.integers(labels, size=len(task)))
    said = pl.DataFrame({"task": task, "worker": "w" + pl.Series(worker).cast(str), "label": label})
    return said.unique(["task", "worker"], keep="first", maintain_order=True)
