"""The ways to decide pairs from candidates and answers."""

from dataclasses import dataclass, field

import polars as pl

from verifuse.arguments import one_of
from verifuse.crowd import baselines
from verifuse.crowd.roster import Roster
from verifuse.errors import VerifuseError
from verifuse.network import cycles
from verifuse.network.candidates import weigh
from verifuse.network.decisions import Settled, joint
from verifuse.network.pairs import Network
from verifuse.network.prior import Constraints
from verifuse.network.published import published

METHODS = ("joint", "published", "dawid-skene", "vote")
LONGEST_CYCLE = 8


@dataclass(frozen=True)
class Method:
    name: str = "joint"
    constraints: Constraints = field(default_factory=Constraints)
    cycle_length: int = cycles.LENGTH

    def __post_init__(self) -> None:
        one_of("method", self.name, METHODS)
        if not 3 <= self.cycle_length <= LONGEST_CYCLE:
            raise VerifuseError(f"The cycle length is from 3 to {LONGEST_CYCLE} pairs, not {self.cycle_length}.")
        if self.name in METHODS[2:] and "hard" in (self.constraints.one_to_one, self.constraints.transitive):
            raise VerifuseError(f"The method {self.name} knows no constraints. Use joint or published.")

    def decide(self, network: Network, candidates: pl.DataFrame) -> Settled:
        if self.name == "joint":
            return joint(network, weigh(network.pairs, network.graph, candidates), self.constraints)
        if self.name == "published":
            return published(network, self.constraints, self.cycle_length)
        beliefs = baselines.vote(network.sheet)
        if self.name == "dawid-skene":
            beliefs = baselines.dawid_skene(network.sheet, beliefs)
        return Settled.of(
            network, beliefs[:, 1], Roster.of(network.workers, *baselines.agreement(network.sheet, beliefs))
        )
