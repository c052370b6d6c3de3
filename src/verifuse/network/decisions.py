"""From pairs by name to the tables of matches, workers and questions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from verifuse.crowd.confusion import USUAL_ACCURACY
from verifuse.crowd.roster import Roster
from verifuse.errors import VerifuseError
from verifuse.network import hard
from verifuse.network.evidence import Default, Evidence
from verifuse.network.joint import Constraints, Mode, Prior, infer
from verifuse.network.pairs import Network
from verifuse.tables import PAIR, Feedback
from verifuse.trust.arrays import TIE, Floats, sigmoid
from verifuse.trust.questions import own_gain


@dataclass(frozen=True)
class Settled:
    matches: pl.DataFrame
    """A row for each given pair, in the given order."""
    gain: Floats
    """The expected errors that asking about each pair would remove."""
    questions: pl.DataFrame | None
    roster: Roster
    details: Mapping[str, pl.DataFrame]

    @classmethod
    def of(
        cls,
        network: Network,
        chance: Floats,
        roster: Roster,
        ask: int,
        gain: Floats | None = None,
        **details: pl.DataFrame,
    ) -> Self:
        checked = network.sheet.checked
        chance = np.where(checked >= 0, checked, chance).round(9)
        matches = network.pairs.with_columns(
            match=chance > 0.5 + TIE,
            probability=chance,
            tie=np.abs(chance - 0.5) <= TIE,
            answers=network.answers,
            checked=checked >= 0,
        )
        if gain is None:
            gain = own_gain(chance, USUAL_ACCURACY if len(network.workers) else 1.0)
        found = {**details, "copying": roster.copying}
        return cls(matches, gain, _questions(matches, gain, ask) if ask else None, roster, found)

    @property
    def workers(self) -> pl.DataFrame:
        return self.roster.workers

    @property
    def expected_errors(self) -> float:
        chance = self.matches["probability"].to_numpy()
        return float(np.minimum(chance, 1 - chance).sum())


def settle(
    pairs: pl.DataFrame,
    evidence: Evidence,
    feedback: Feedback | None = None,
    *,
    ask: int = 0,
    one_to_one: Mode = "learn",
    transitive: Mode = "learn",
    defaults: Mapping[str, Default] | None = None,
) -> Settled:
    """Decide distinct pairs by the joint model. Feedback on other pairs is ignored.

    `defaults` replaces the starting weights of the network's own terms, which `joint.DEFAULTS` lists.
    """
    network = Network.of(pairs, feedback)
    beliefs = infer(network.graph, evidence, network.sheet, Constraints(one_to_one, transitive, defaults or {}))
    log_odds = beliefs.log_odds
    if one_to_one == "hard":
        log_odds = hard.one_to_one(network.graph, log_odds)
    if transitive == "hard":
        log_odds = hard.transitive(network.graph, log_odds, one_to_one == "hard" and not network.graph.pooled)
    _refuse_broken_checks(network, log_odds, one_to_one)
    roster = Roster.judged(network.workers, beliefs.crowd, beliefs.links)
    return Settled.of(network, sigmoid(log_odds), roster, ask, weights=_weights(beliefs.prior))


def _refuse_broken_checks(network: Network, log_odds: Floats, one_to_one: Mode) -> None:
    holds = network.sheet.checked == 1
    broken = holds & (log_odds <= 0)
    if one_to_one == "hard":
        broken |= holds & network.graph.rivals(holds.astype(float)).any(axis=0)
    if broken.any():
        raise VerifuseError(
            f"{network.where(int(broken.argmax()))}: this match and other checked pairs together break a constraint "
            "that was declared hard. Correct the checks, or let the constraint be learned."
        )


def _questions(matches: pl.DataFrame, gain: Floats, ask: int) -> pl.DataFrame:
    open_ = matches.with_columns(gain=gain.round(12)).filter(~pl.col("checked"))
    by, descending = ["gain", "answers", *PAIR], [True] + [False] * 5
    best = open_.bottom_k(ask, by=by, reverse=descending).sort(by, descending=descending)
    return best.select(
        *PAIR, label=pl.lit(None, pl.String), kind=pl.lit("pair"), gain="gain", probability="probability"
    )


def _weights(prior: Prior) -> pl.DataFrame:
    columns = {"default": prior.evidence.weights, "weight": prior.weights, "spread": np.sqrt(np.diag(prior.covariance))}
    return pl.DataFrame(
        {"evidence": prior.evidence.names} | {name: np.round(each, 3) for name, each in columns.items()}
    )
