"""Asking a simulated crowd about a network, batch by batch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from verifuse.crowd.tasks import sheet_of
from verifuse.inference.arrays import Bools, Ints
from verifuse.pairs.decisions import PairDecisions
from verifuse.pairs.methods import Method
from verifuse.pairs.network import Network
from verifuse.pairs.published import spare_members

BATCH = 1 / 8
"""The share of the pairs that is asked between two runs."""


@dataclass(frozen=True)
class Campaign:
    network: Network
    candidates: pl.DataFrame
    truth: Bools
    workers: pl.Series
    opinions: Bools
    """Workers by pairs."""

    def heard(self, asked: Bools) -> Network:
        """The network with the answers of the workers to the pairs marked in `asked`."""
        worker, task = np.nonzero(asked)
        said = pl.DataFrame({"task": task, "worker": self.workers.gather(worker), "label": self.opinions[asked]})
        return replace(self.network, sheet=sheet_of(said, len(self.truth), self.workers, 2), workers=self.workers)

    def run(
        self, method: Method, rng: np.random.Generator, *, budget: int, max_error: float = 0.0, batch: float = BATCH
    ) -> Iterator[PairDecisions]:
        """The decisions after each batch, until `budget` answers are spent or no pair above `max_error` can be asked.

        Spammers that were found, and all but one of each group, get no more work.
        """
        asked = np.zeros(self.opinions.shape, dtype=bool)
        settled = method.decide(self.network, self.candidates)
        while True:
            yield settled
            free = ~asked & ~self._dismissed(settled.workers)[:, None]
            open_ = np.flatnonzero((settled.error > max_error) & free.any(axis=0))
            count = min(int(np.ceil(batch * len(self.truth))), budget - np.count_nonzero(asked), len(open_))
            if not count:
                return
            best = open_[np.argsort(-settled.gain[open_], kind="stable")[:count]]
            asked[_one_free(free[:, best], rng), best] = True
            settled = method.decide(self.heard(asked), self.candidates)

    def figures(self, settled: PairDecisions) -> dict[str, Any]:
        match, pairs = settled.matches["match"].to_numpy(), len(self.truth)
        answers, hits = int(settled.matches["answers"].sum()), int((match & self.truth).sum())
        return {
            "answers": answers,
            "answers_per_pair": answers / pairs,
            "expected_error": settled.expected_errors / pairs,
            "real_error": float(np.mean(match != self.truth)),
            "precision": hits / max(int(match.sum()), 1),
            "recall": hits / max(int(self.truth.sum()), 1),
        }

    def _dismissed(self, judged: pl.DataFrame) -> Bools:
        if judged.is_empty():
            return np.zeros(len(self.workers), dtype=bool)
        spare = spare_members(judged["group"].fill_null(0).to_numpy(), judged["answers"].to_numpy())
        return (judged["spammer"] | pl.Series(spare)).to_numpy()


def _one_free(free: Bools, rng: np.random.Generator) -> Ints:
    """For each column, a row at random among those that are true."""
    return (rng.random(free.shape, dtype=np.float32) + free).argmax(axis=0)
