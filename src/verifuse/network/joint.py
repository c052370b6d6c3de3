"""Scores, answers, checks and the network in one model, which learns how far each of them can be believed.

There are two logistic layers. The first judges each pair alone. The second adds what the first believes of the pair's
neighbours. More layers would feed a pair's own answers back to it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np

from verifuse.crowd.model import Crowd, heard
from verifuse.crowd.residuals import voices
from verifuse.crowd.sheet import Sheet
from verifuse.crowd.tasks import one_of
from verifuse.network import terms
from verifuse.network.evidence import CERTAIN, LARGEST, Default, Evidence, softplus
from verifuse.network.graph import Graph, others
from verifuse.trust.arrays import TIE, Floats, logit, sigmoid
from verifuse.trust.logit import Posterior
from verifuse.trust.partitions import Local

Mode = Literal["learn", "hard", "off"]
Terms = dict[str, tuple[Floats, Default]]

DEFAULTS: Mapping[str, Default] = {
    "rivals": (-3.0, 2.0),
    "closing paths": (3.0, 2.0),
    "open paths": (-0.3, 1.0),
    "detours": (-0.5, 1.0),
    "same cluster": (0.0, 2.0),
    "triangles": (0.0, 0.7),
    "rival count": (0.0, 0.7),
}
PASSES, CROWD_ROUNDS = 4, 2
"""The weights and the workers' skills are learned in turn."""
CONTESTS, CONTEST_STEPS = 5, 4
"""How often the weights are learned as rivals give way to each other, and the steps in between."""
CLEAR_RIVALRY = -2.0
"""From this weight of rivals on, one-to-one holds for nearly all items."""
LEAST_ANSWERED = 0.1
"""With answers on a smaller share of the pairs, they are too far apart to show clusters."""
HEDGE = 0.05
"""The share of a pair's prior that ignores its neighbours, so that their mistakes cannot settle it unasked."""
NETWORK_VOICES, FEW_NEARBY = 3.1, 10
"""Where tasks are hard, the network errs with the workers whose answers it rests on, like this many more of them.
With few answers about the pair's items, it has little to say."""
TO_BASE = 0.65
"""Weakened beliefs fall back towards this share of the average pair's log-odds."""


@dataclass(frozen=True)
class Constraints:
    one_to_one: Mode = "learn"
    transitive: Mode = "learn"
    defaults: Mapping[str, Default] = field(default_factory=dict)

    def __post_init__(self) -> None:
        one_of("one-to-one setting", self.one_to_one, get_args(Mode))
        one_of("transitivity setting", self.transitive, get_args(Mode))

    def rivalry(self, graph: Graph) -> bool:
        """Within one pool, an item may have any number of partners unless the user says otherwise."""
        return self.one_to_one == "hard" or (self.one_to_one == "learn" and not graph.pooled)

    def default(self, name: str) -> Default:
        return {**DEFAULTS, **self.defaults}[name]


@dataclass(frozen=True)
class Prior:
    log_odds: Floats
    """Of each pair, from everything but its own answers."""
    evidence: Evidence
    weights: Floats
    covariance: Floats


@dataclass(frozen=True)
class Beliefs:
    log_odds: Floats
    prior: Prior
    crowd: Crowd | None = None


def infer(graph: Graph, evidence: Evidence, sheet: Sheet, constraints: Constraints) -> Beliefs:
    """`sheet` has a task for each pair, with the labels 0 and 1."""
    evidence = evidence.plus(_shape(graph, constraints))
    certain = np.select([sheet.checked == 1, sheet.checked == 0], [CERTAIN, -CERTAIN])
    if not len(sheet.weight):
        prior = _prior(graph, evidence, certain, constraints)
        return Beliefs(np.where(certain, certain, prior.log_odds.clip(-LARGEST, LARGEST)), prior)

    crowd = Crowd.start(Local([sheet]), sheet.ballots.votes.shape[1])
    for number in range(PASSES):
        prior = _prior(graph, evidence, np.where(certain, certain, _said(crowd).clip(-LARGEST, LARGEST)), constraints)
        crowd = replace(crowd, sheets=crowd.sheets.derive(_expecting, prior.log_odds)).learn(CROWD_ROUNDS)
        if number == PASSES - 2:
            crowd = crowd.with_copiers().with_hardness().learn(CROWD_ROUNDS)
    return Beliefs(
        np.where(certain, certain, _tempered(graph, prior.log_odds, crowd).clip(-LARGEST, LARGEST)), prior, crowd
    )


def _said(crowd: Crowd) -> Floats:
    """The log-likelihood ratio of each pair's answers."""
    [chances] = crowd.sheets.gather(heard, crowd.skill)
    return chances[:, 1] - chances[:, 0]


def _tempered(graph: Graph, prior: Floats, crowd: Crowd) -> Floats:
    """The log-odds after the answers, which are worth fewer than their number where they fail together."""
    [(count, answers)] = crowd.sheets.gather(lambda sheet: (voices(sheet, crowd.skill), sheet.answers.astype(float)))
    base = TO_BASE * logit(np.clip(sigmoid(prior).mean(), 1e-6, 1 - 1e-6))
    near = others(graph.ends, answers).sum(axis=0) + np.maximum(answers - 1, 0)
    count = np.maximum(count - 1, 0) + NETWORK_VOICES * near / (near + FEW_NEARBY) * (count > 0)
    return base + (prior + _said(crowd) - base) / (1 + crowd.hardness * count)


def _expecting(sheet: Sheet, log_odds: Floats) -> Sheet:
    return replace(sheet, prior=-softplus(np.column_stack([log_odds, -log_odds])))


def _shape(graph: Graph, constraints: Constraints) -> Terms:
    """Terms that need no beliefs: a candidate in many triangles, or with few rivals, tends to be right."""
    found = {}
    if constraints.transitive != "off":
        found["triangles"] = np.log1p(np.bincount(graph.triangles.ravel(), minlength=graph.pairs))
    if constraints.rivalry(graph):
        found["rival count"] = np.log1p(graph.rivals(np.ones(graph.pairs))).sum(axis=0)
    return _with_defaults(
        {name: values - values.sum() / max(graph.pairs, 1) for name, values in found.items()}, constraints
    )


def _prior(graph: Graph, evidence: Evidence, said: Floats, constraints: Constraints) -> Prior:
    alone = evidence.log_odds(evidence.taught(said).weights)
    evidence = evidence.plus(_neighbours(graph, alone, said, constraints))
    learned = evidence.taught(said)
    if "rivals" in evidence.names:
        evidence, learned = _contested(graph, evidence, learned, said)
    log_odds = evidence.log_odds(learned.weights)
    if (np.abs(said[said != 0]) < CERTAIN).any():
        log_odds = logit(np.clip((1 - HEDGE) * sigmoid(log_odds) + HEDGE * sigmoid(alone), 1e-12, 1 - 1e-12))
    return Prior(log_odds, evidence, learned.weights, learned.covariance)


def _contested(graph: Graph, evidence: Evidence, learned: Posterior, said: Floats) -> tuple[Evidence, Posterior]:
    """Let rivals settle who gives way.

    That lets a pair's answers into its own term. So the weights follow only where it is already clear, without that,
    that one-to-one holds.
    """
    column, values = evidence.names.index("rivals"), evidence.values.copy()
    evidence = replace(evidence, values=values)
    holds = learned.weights[column] + 2 * np.sqrt(learned.covariance[column, column]) < CLEAR_RIVALRY
    for number in range(CONTESTS if learned.weights[column] < 0 else 0):
        learned = evidence.taught(said) if number and holds else learned
        weight = float(learned.weights[column])
        unopposed = evidence.log_odds(learned.weights) - weight * values[:, column] + said
        values[:, column] = terms.contest(graph, unopposed, weight, values[:, column], CONTEST_STEPS)
    return evidence, learned


def _neighbours(graph: Graph, alone: Floats, said: Floats, constraints: Constraints) -> Terms:
    log_odds, found = alone + said, {}
    if constraints.rivalry(graph):
        found["rivals"] = terms.taken(graph, log_odds)
    if constraints.transitive != "off":
        chance = sigmoid(log_odds)
        closing, broken = terms.paths(graph, chance)
        found |= {"closing paths": np.log1p(closing), "open paths": np.log1p(broken)}
        if constraints.rivalry(graph):
            found["detours"] = np.log1p(terms.detours(graph, chance, closing))
        if np.count_nonzero(said) > LEAST_ANSWERED * graph.pairs:
            found["same cluster"] = terms.affinity(graph, said, float(np.median(alone)))
    return _with_defaults(found, constraints)


def _with_defaults(found: Mapping[str, Floats], constraints: Constraints) -> Terms:
    return {
        name: (values, constraints.default(name))
        for name, values in found.items()
        if np.abs(values).max(initial=0) > TIE
    }
