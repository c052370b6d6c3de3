"""The ways to decide pairs from candidates and answers."""

from dataclasses import dataclass, field

import polars as pl

from verifuse.arguments import one_of
from verifuse.crowd import baselines
from verifuse.crowd.worker_report import WorkerReport
from verifuse.errors import VerifuseError
from verifuse.pairs import cycles
from verifuse.pairs.candidates import score_features
from verifuse.pairs.decisions import PairDecisions, joint
from verifuse.pairs.network import Network
from verifuse.pairs.prior import Constraints
from verifuse.pairs.published import published

METHODS = ("joint", "published", *baselines.METHODS)
MAX_CYCLE_LENGTH = 8


@dataclass(frozen=True)
class Method:
    name: str = "joint"
    constraints: Constraints = field(default_factory=Constraints)
    cycle_length: int = cycles.LENGTH

    def __post_init__(self) -> None:
        one_of("method", self.name, METHODS)
        if not 3 <= self.cycle_length <= MAX_CYCLE_LENGTH:
            raise VerifuseError(f"The cycle length is from 3 to {MAX_CYCLE_LENGTH} pairs, not {self.cycle_length}.")
        if self.name in baselines.METHODS and "hard" in (self.constraints.one_to_one, self.constraints.transitive):
            raise VerifuseError(f"The method {self.name} knows no constraints. Use joint or published.")

    def decide(self, network: Network, candidates: pl.DataFrame) -> PairDecisions:
        if self.name == "joint":
            return joint(network, score_features(network.pairs, network.graph, candidates), self.constraints)
        if self.name == "published":
            return published(network, self.constraints, self.cycle_length)
        beliefs = baselines.posterior(network.answers, self.name)
        worker_report = WorkerReport.of(network.workers, *baselines.agreement(network.answers, beliefs))
        return PairDecisions.of(network, beliefs[:, 1], worker_report)
