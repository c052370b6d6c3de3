"""From pairs by name to the tables of matches, workers and questions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from verifuse.crowd.tasks import best_questions
from verifuse.crowd.worker_report import WorkerReport
from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR, Feedback
from verifuse.inference.arrays import TIE, Floats, expit
from verifuse.inference.questions import WORKER_ACCURACY, expected_gain
from verifuse.pairs import hard
from verifuse.pairs.features import PairFeatures, WeightPrior
from verifuse.pairs.joint import infer
from verifuse.pairs.network import Network
from verifuse.pairs.prior import Constraints, Mode, NetworkPrior


@dataclass(frozen=True)
class PairDecisions:
    matches: pl.DataFrame
    """A row for each given pair, in the given order."""
    gain: Floats
    """The expected errors that asking about each pair would remove."""
    worker_report: WorkerReport
    details: Mapping[str, pl.DataFrame]
    questions: pl.DataFrame | None = None

    @classmethod
    def of(
        cls,
        network: Network,
        chance: Floats,
        worker_report: WorkerReport,
        gain: Floats | None = None,
        **details: pl.DataFrame,
    ) -> Self:
        checked = network.answers.checked
        chance = np.where(checked >= 0, checked, chance)
        if gain is None:
            gain = expected_gain(chance, WORKER_ACCURACY if len(network.workers) else 1.0)
        matches = network.pairs.with_columns(
            match=chance > 0.5 + TIE,
            probability=chance.round(8),
            tie=np.abs(chance - 0.5) <= TIE,
            answers=network.answers.answers,
            checked=checked >= 0,
        )
        return cls(matches, gain, worker_report, {**details, "copying": worker_report.copying})

    @property
    def workers(self) -> pl.DataFrame:
        return self.worker_report.workers

    @property
    def error(self) -> Floats:
        """Each pair's chance of being decided wrongly."""
        return (self.matches["match"].cast(pl.Float64) - self.matches["probability"]).abs().to_numpy()

    @property
    def expected_errors(self) -> float:
        return float(self.error.sum())

    def best_questions(self, count: int, max_error: float | None = None) -> pl.DataFrame:
        pairs = self.matches.with_columns(gain=self.gain)
        best = best_questions(pairs if max_error is None else pairs.filter(self.error > max_error), count, PAIR, "pair")
        return best.join(pairs.select(*PAIR, "probability"), on=PAIR, maintain_order="left")

    def with_columns(self, *columns: pl.Series) -> Self:
        return replace(self, matches=self.matches.with_columns(columns))


def decide_pairs(
    pairs: pl.DataFrame,
    features: PairFeatures,
    feedback: Feedback | None = None,
    *,
    ask: int = 0,
    one_to_one: Mode = "learn",
    transitive: Mode = "learn",
    defaults: Mapping[str, WeightPrior] | None = None,
) -> PairDecisions:
    """Decide distinct pairs by the joint model. Feedback on other pairs is ignored.

    `defaults` replaces the starting weights of the network's own terms, which `NetworkParameters` lists.
    """
    decisions = joint(Network.of(pairs, feedback), features, Constraints(one_to_one, transitive, defaults or {}))
    return replace(decisions, questions=decisions.best_questions(ask)) if ask else decisions


def joint(network: Network, features: PairFeatures, constraints: Constraints) -> PairDecisions:
    graph = network.graph
    one_each = constraints.one_to_one == "hard"
    posterior = infer(graph, features, network.answers, constraints)
    log_odds = hard.one_to_one(graph, posterior.log_odds) if one_each else posterior.log_odds
    if constraints.transitive == "hard":
        log_odds = hard.transitive(graph, log_odds, one_each and not graph.pooled)
    _refuse_broken_checks(network, log_odds, constraints.one_to_one)
    worker_report = WorkerReport.judged(network.workers, posterior.crowd)
    return PairDecisions.of(network, expit(log_odds), worker_report, weights=_weights(posterior.prior))


def _refuse_broken_checks(network: Network, log_odds: Floats, one_to_one: Mode) -> None:
    holds = network.answers.checked == 1
    broken = holds & (log_odds <= 0)
    if one_to_one == "hard":
        broken |= holds & network.graph.rivals(holds.astype(float)).any(axis=0)
    if broken.any():
        raise VerifuseError(
            f"{network.where(int(broken.argmax()))}: this match and other checked pairs together break a constraint "
            "that was declared hard. Correct the checks, or let the constraint be learned."
        )


def _weights(prior: NetworkPrior) -> pl.DataFrame:
    spread = np.sqrt(np.diag(prior.fitted.covariance))
    columns = {"default": prior.features.weights, "weight": prior.fitted.weights, "spread": spread}
    return pl.DataFrame({"evidence": prior.features.names, **columns}).with_columns(pl.col(float).round(3))
