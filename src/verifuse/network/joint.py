"""Scores, answers, checks and the network in one model, which learns how far each of them can be believed.

There are two logistic layers. The first judges each pair alone. The second adds what the first believes of the pair's
neighbours. More layers would feed a pair's own answers back to it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np

from verifuse.crowd.model import Crowd, caution, heard
from verifuse.crowd.sheet import Sheet
from verifuse.crowd.tasks import one_of
from verifuse.network import terms
from verifuse.network.evidence import CERTAIN, Default, Evidence, softplus
from verifuse.network.graph import Graph
from verifuse.trust.arrays import Floats, logit, sigmoid
from verifuse.trust.copying import Links
from verifuse.trust.partitions import Local

Mode = Literal["learn", "hard", "off"]
Terms = dict[str, tuple[Floats, Default]]

DEFAULTS: Mapping[str, Default] = {
    "rivals": (-3.0, 2.0),
    "closing paths": (2.0, 2.0),
    "open paths": (-0.7, 1.0),
    "detours": (-1.0, 1.0),
    "same cluster": (0.0, 2.0),
    "other partners": (0.0, 0.5),
    "triangles": (0.0, 0.7),
    "rival count": (0.0, 0.7),
}
PASSES, CROWD_ROUNDS = 3, 3
"""The weights and the workers' skills are learned in turn."""
LEAST_ANSWERED = 0.1
"""With answers on a smaller share of the pairs, they are too far apart to show clusters."""
HEDGE = 0.1
"""The share of a pair's prior that ignores its neighbours, so that their mistakes cannot settle it unasked."""
SHARED_DOUBT = 1 / 6
"""The part of the tasks' hardness that weakens answers against the network. The rest only lowers confidence."""


@dataclass(frozen=True)
class Constraints:
    one_to_one: Mode = "learn"
    transitive: Mode = "learn"
    defaults: Mapping[str, Default] = field(default_factory=dict)

    def __post_init__(self) -> None:
        one_of("one-to-one setting", self.one_to_one, get_args(Mode))
        one_of("transitivity setting", self.transitive, get_args(Mode))

    def default(self, name: str, graph: Graph) -> Default:
        weight, spread = {**DEFAULTS, **self.defaults}[name]
        # Within one pool, nothing suggests that an item has only one partner until the answers show it.
        return (0.0 if name == "rivals" and graph.pooled else weight), spread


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
    links: Links | None = None


def infer(graph: Graph, evidence: Evidence, sheet: Sheet, constraints: Constraints) -> Beliefs:
    """`sheet` has a task for each pair, with the labels 0 and 1."""
    evidence = evidence.plus(_shape(graph, constraints))
    certain = np.select([sheet.checked == 1, sheet.checked == 0], [CERTAIN, -CERTAIN])
    if not len(sheet.weight):
        prior = _prior(graph, evidence, certain, constraints)
        return Beliefs(prior.log_odds + certain, prior)

    crowd = Crowd.start(Local([sheet]), sheet.ballots.votes.shape[1], 2)
    links, hardness = None, 0.0
    for number in range(PASSES):
        prior = _prior(graph, evidence, np.where(certain, certain, _said(crowd, hardness)), constraints)
        crowd = replace(crowd, sheets=crowd.sheets.derive(_expecting, prior.log_odds)).learn(CROWD_ROUNDS)
        if number == PASSES - 2:
            crowd = crowd.discounting(links := crowd.copiers()).learn(CROWD_ROUNDS)
        hardness = crowd.hardness()
    [whole], [part] = (crowd.sheets.gather(caution, crowd.skill, hardness * each) for each in (1, SHARED_DOUBT))
    log_odds = (prior.log_odds + _said(crowd, hardness)) * whole / part
    return Beliefs(np.where(certain, certain, log_odds), prior, crowd, links)


def _said(crowd: Crowd, hardness: float) -> Floats:
    """The log-likelihood ratio of each pair's answers."""
    [chances], [factor] = (
        crowd.sheets.gather(heard, crowd.skill),
        crowd.sheets.gather(caution, crowd.skill, hardness * SHARED_DOUBT),
    )
    return np.clip((chances[:, 1] - chances[:, 0]) * factor, 1 - CERTAIN, CERTAIN - 1)


def _expecting(sheet: Sheet, log_odds: Floats) -> Sheet:
    return replace(sheet, prior=-softplus(np.column_stack([log_odds, -log_odds])))


def _shape(graph: Graph, constraints: Constraints) -> Terms:
    """Terms that need no beliefs: a candidate in many triangles, or with few rivals, tends to be right."""
    found = {}
    if constraints.transitive != "off":
        found["triangles"] = np.log1p(np.bincount(graph.triangles.ravel(), minlength=graph.pairs))
    if constraints.one_to_one != "off":
        found["rival count"] = np.log1p(graph.rivals(np.ones(graph.pairs))).sum(axis=0)
    return _with_defaults(
        {name: values - values.mean() for name, values in found.items() if values.any()}, graph, constraints
    )


def _prior(graph: Graph, evidence: Evidence, said: Floats, constraints: Constraints) -> Prior:
    alone = evidence.log_odds(evidence.taught(said).weights)
    evidence = evidence.plus(_neighbours(graph, alone, said, constraints))
    learned = evidence.taught(said)
    log_odds = evidence.log_odds(learned.weights)
    if "rivals" in evidence.names:
        column = evidence.names.index("rivals")
        weight = float(learned.weights[column])
        log_odds = log_odds - weight * evidence.values[:, column]
        log_odds += weight * terms.contest(graph, log_odds + said, weight)
    if (np.abs(said[said != 0]) < CERTAIN).any():
        log_odds = logit(np.clip((1 - HEDGE) * sigmoid(log_odds) + HEDGE * sigmoid(alone), 1e-12, 1 - 1e-12))
    return Prior(log_odds, evidence, learned.weights, learned.covariance)


def _neighbours(graph: Graph, alone: Floats, said: Floats, constraints: Constraints) -> Terms:
    log_odds, found = alone + said, {}
    if constraints.one_to_one != "off":
        found["rivals"] = terms.taken(graph, log_odds)
    if constraints.transitive != "off":
        chance = sigmoid(log_odds)
        closing, broken = terms.paths(graph, chance)
        found |= {"closing paths": np.log1p(closing), "open paths": np.log1p(broken)}
        if constraints.one_to_one != "off":
            found["detours"] = np.log1p(terms.detours(graph, chance, closing))
        if said.any():
            found["other partners"] = terms.company(graph, chance)
        if np.count_nonzero(said) > LEAST_ANSWERED * graph.pairs:
            found["same cluster"] = terms.affinity(graph, said, float(np.median(alone)))
    return _with_defaults(found, graph, constraints)


def _with_defaults(found: Mapping[str, Floats], graph: Graph, constraints: Constraints) -> Terms:
    return {name: (values, constraints.default(name, graph)) for name, values in found.items() if values.any()}
