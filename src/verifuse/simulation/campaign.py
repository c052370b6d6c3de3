"""Asking a simulated crowd about a network, batch by batch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.inference.arrays import Bools, Ints
from verifuse.pairs.decisions import PairDecisions
from verifuse.pairs.methods import Method
from verifuse.pairs.network import Network
from verifuse.pairs.published import spare_members

BATCH = 1 / 8
"""The share of the pairs that is asked between two runs."""


@dataclass(frozen=True)
class CampaignStep:
    """Where a campaign stands after a batch. The errors are shares of the pairs."""

    answers: int
    answers_per_pair: float
    expected_error: float
    real_error: float
    precision: float
    recall: float


@dataclass(frozen=True)
class Campaign:
    network: Network
    candidates: pl.DataFrame
    truth: Bools
    workers: pl.Series
    opinions: Bools
    """Workers by pairs."""

    def answered(self, asked: Bools) -> Network:
        """The network with the answers of the workers to the pairs marked in `asked`."""
        worker, task = np.nonzero(asked)
        said = pl.DataFrame({"task": task, "worker": self.workers.gather(worker), "label": self.opinions[asked]})
        answers = AnswerMatrix.from_rows(said, len(self.truth), self.workers, 2)
        return replace(self.network, answers=answers, workers=self.workers)

    def run(
        self, method: Method, rng: np.random.Generator, *, budget: int, max_error: float = 0.0, batch: float = BATCH
    ) -> Iterator[PairDecisions]:
        """The decisions after each batch, until `budget` answers are spent or no pair above `max_error` can be asked.

        Spammers that were found, and all but one of each group, get no more work.
        """
        asked = np.zeros(self.opinions.shape, dtype=bool)
        decisions = method.decide(self.network, self.candidates)
        while True:
            yield decisions
            free = ~asked & ~self._dismissed(decisions.workers)[:, None]
            open_ = np.flatnonzero((decisions.error > max_error) & free.any(axis=0))
            count = min(int(np.ceil(batch * len(self.truth))), budget - np.count_nonzero(asked), len(open_))
            if not count:
                return
            best = open_[np.argsort(-decisions.gain[open_], kind="stable")[:count]]
            asked[_one_free(free[:, best], rng), best] = True
            decisions = method.decide(self.answered(asked), self.candidates)

    def measure(self, decisions: PairDecisions) -> CampaignStep:
        match = decisions.matches["match"].to_numpy()
        answers = int(decisions.matches["answers"].sum())
        hits = int((match & self.truth).sum())
        return CampaignStep(
            answers,
            answers_per_pair=answers / len(match),
            expected_error=decisions.expected_errors / len(match),
            real_error=float(np.mean(match != self.truth)),
            precision=hits / max(int(match.sum()), 1),
            recall=hits / max(int(self.truth.sum()), 1),
        )

    def _dismissed(self, judged: pl.DataFrame) -> Bools:
        if judged.is_empty():
            return np.zeros(len(self.workers), dtype=bool)
        spare = spare_members(judged["group"].fill_null(0).to_numpy(), judged["answers"].to_numpy())
        return (judged["spammer"] | pl.Series(spare)).to_numpy()


def _one_free(free: Bools, rng: np.random.Generator) -> Ints:
    """For each column, a row at random among those that are true."""
    return (rng.random(free.shape, dtype=np.float32) + free).argmax(axis=0)
