"""What a pair's evidence and the rest of the network say about it, with weights learned from answers and checks.

There are two logistic layers. The first judges each pair alone. The second adds what the first believes of the pair's
neighbours. More layers would feed a pair's own answers back to it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np
from scipy.special import expit, logit

from verifuse.arguments import one_of
from verifuse.inference.arrays import TIE, Floats
from verifuse.inference.regression import Posterior
from verifuse.pairs import terms
from verifuse.pairs.features import CERTAIN, PairFeatures, Terms, WeightPrior
from verifuse.pairs.graph import Graph

Mode = Literal["learn", "hard", "off"]

DEFAULTS: Mapping[str, WeightPrior] = {
    "rivals": (-3.0, 2.0),
    "closing paths": (3.0, 2.0),
    "open paths": (-0.3, 1.0),
    "detours": (-0.5, 1.0),
    "same cluster": (0.0, 2.0),
    "triangles": (0.0, 0.7),
    "rival count": (0.0, 0.7),
}
CONTESTS, CONTEST_STEPS = 5, 4
"""How often the weights are learned as rivals give way to each other, and the steps in between."""
CLEAR_RIVALRY = -2.0
"""From this weight of rivals on, one-to-one holds for nearly all items."""
LEAST_ANSWERED = 0.1
"""With answers on a smaller share of the pairs, they are too far apart to show clusters."""
HEDGE = 0.05
"""The share of a pair's prior that ignores its neighbours, so that their mistakes cannot settle it unasked."""


@dataclass(frozen=True)
class Constraints:
    one_to_one: Mode = "learn"
    transitive: Mode = "learn"
    defaults: Mapping[str, WeightPrior] = field(default_factory=dict)

    def __post_init__(self) -> None:
        one_of("one-to-one setting", self.one_to_one, get_args(Mode))
        one_of("transitivity setting", self.transitive, get_args(Mode))

    def rivalry(self, graph: Graph) -> bool:
        """Within one pool, an item may have any number of partners unless the user says otherwise."""
        return self.one_to_one == "hard" or (self.one_to_one == "learn" and not graph.pooled)

    def default(self, name: str) -> WeightPrior:
        return {**DEFAULTS, **self.defaults}[name]


@dataclass(frozen=True)
class Prior:
    log_odds: Floats
    """Of each pair, from everything but its own answers."""
    evidence: PairFeatures
    weights: Floats
    covariance: Floats


def shape(graph: Graph, constraints: Constraints) -> Terms:
    """Terms that need no beliefs: a candidate in many triangles, or with few rivals, tends to be right."""
    found = {}
    if constraints.transitive != "off":
        found["triangles"] = np.log1p(np.bincount(graph.triangles.ravel(), minlength=graph.pairs))
    if constraints.rivalry(graph):
        found["rival count"] = np.log1p(graph.rivals(np.ones(graph.pairs))).sum(axis=0)
    return _with_defaults(
        {name: values - values.sum() / max(graph.pairs, 1) for name, values in found.items()}, constraints
    )


def learn_prior(graph: Graph, evidence: PairFeatures, said: Floats, constraints: Constraints) -> Prior:
    """`said` is the log-likelihood ratio of each pair's answers or check."""
    alone = evidence.log_odds(evidence.taught(said).weights)
    evidence = evidence.plus(_neighbours(graph, alone, said, constraints))
    learned = evidence.taught(said)
    if "rivals" in evidence.names:
        evidence, learned = _contested(graph, evidence, learned, said)
    log_odds = evidence.log_odds(learned.weights)
    if (np.abs(said[said != 0]) < CERTAIN).any():
        log_odds = logit(np.clip((1 - HEDGE) * expit(log_odds) + HEDGE * expit(alone), 1e-12, 1 - 1e-12))
    return Prior(log_odds, evidence, learned.weights, learned.covariance)


def _contested(
    graph: Graph, evidence: PairFeatures, learned: Posterior, said: Floats
) -> tuple[PairFeatures, Posterior]:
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
        chance = expit(log_odds)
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
