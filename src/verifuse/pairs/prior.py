"""A pair's prior from its features and from the rest of the network: stacked logistic regression.

    first layer:   s1 = w1 . features
    second layer:  s2 = w2 . (features, terms from the other pairs' s1 + answers)
    prior:         (1 - hedge) * expit(s2) + hedge * expit(s1)

Both layers' weights are learned from answers and checks. More layers would feed a pair's own answers back to it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np

from verifuse.arguments import one_of
from verifuse.inference.arrays import TIE, Floats, expit, logit
from verifuse.inference.regression import Posterior
from verifuse.pairs import terms
from verifuse.pairs.features import CERTAIN, PairFeatures, Terms, WeightPrior
from verifuse.pairs.graph import Graph

Mode = Literal["learn", "hard", "off"]


@dataclass(frozen=True)
class NetworkParameters:
    """Chosen on the schema networks and the pair sets of the benchmarks."""

    weights: Mapping[str, WeightPrior] = field(
        default_factory=lambda: {
            "rivals": (-3.0, 2.0),
            "closing paths": (3.0, 2.0),
            "open paths": (-0.3, 1.0),
            "detours": (-0.5, 1.0),
            "same cluster": (0.0, 2.0),
            "triangles": (0.0, 0.7),
            "rival count": (0.0, 0.7),
        }
    )
    hedge: float = 0.05
    """The share of a pair's prior that ignores its neighbours, so that their mistakes cannot settle it unasked."""
    competitions: int = 5
    """How often the weights are learned anew as rivals give way to each other."""
    competition_steps: int = 4
    clear_rivalry: float = -2.0
    """From this weight of rivals on, one-to-one holds for nearly all items."""
    least_answered: float = 0.1
    """With answers on a smaller share of the pairs, they are too far apart to show clusters."""
    potts_states: int = 3
    """Clusters are told apart by a few states, as countries are by colours: more clusters than states do no harm."""
    potts_coupling: float = 7.0
    """How far a sure answer moves an item towards its partner's state, in log-odds."""
    potts_steps: int = 20


PARAMETERS = NetworkParameters()


@dataclass(frozen=True)
class Constraints:
    one_to_one: Mode = "learn"
    transitive: Mode = "learn"
    defaults: Mapping[str, WeightPrior] = field(default_factory=dict)
    """In place of some of `NetworkParameters.weights`."""

    def __post_init__(self) -> None:
        one_of("one-to-one setting", self.one_to_one, get_args(Mode))
        one_of("transitivity setting", self.transitive, get_args(Mode))

    def has_rivals(self, graph: Graph) -> bool:
        """Within one pool, an item may have any number of partners unless the user says otherwise."""
        return self.one_to_one == "hard" or (self.one_to_one == "learn" and not graph.pooled)

    def terms(self, values: Mapping[str, Floats]) -> Terms:
        """Those of the network's terms that are not all zero, with the priors on their weights."""
        priors = {**PARAMETERS.weights, **self.defaults}
        return {name: (each, priors[name]) for name, each in values.items() if np.abs(each).max(initial=0) > TIE}


@dataclass(frozen=True)
class NetworkPrior:
    log_odds: Floats
    """Of each pair, from everything but its own answers."""
    features: PairFeatures
    fitted: Posterior


def structural_terms(graph: Graph, constraints: Constraints) -> Terms:
    """Terms that need no beliefs: a candidate in many triangles, or with few rivals, tends to be right."""
    found = {}
    if constraints.transitive != "off":
        found["triangles"] = np.log1p(np.bincount(graph.triangles.ravel(), minlength=graph.pairs))
    if constraints.has_rivals(graph):
        found["rival count"] = np.log1p(graph.rivals(np.ones(graph.pairs))).sum(axis=0)
    return constraints.terms({name: values - values.sum() / max(graph.pairs, 1) for name, values in found.items()})


def learn_prior(graph: Graph, features: PairFeatures, log_ratio: Floats, constraints: Constraints) -> NetworkPrior:
    """`log_ratio` is the log-likelihood ratio of each pair's answers or check."""
    first = features.log_odds(features.fit(log_ratio).weights)
    features = features.plus(_neighbour_terms(graph, first, log_ratio, constraints))
    fitted = features.fit(log_ratio)
    if "rivals" in features.names:
        features, fitted = _after_competition(graph, features, fitted, log_ratio)
    log_odds = features.log_odds(fitted.weights)
    has_answers = (np.abs(log_ratio[log_ratio != 0]) < CERTAIN).any()
    if has_answers:
        hedged = (1 - PARAMETERS.hedge) * expit(log_odds) + PARAMETERS.hedge * expit(first)
        log_odds = logit(np.clip(hedged, 1e-12, 1 - 1e-12))
    return NetworkPrior(log_odds, features, fitted)


def _after_competition(
    graph: Graph, features: PairFeatures, fitted: Posterior, log_ratio: Floats
) -> tuple[PairFeatures, Posterior]:
    """Let rivals settle who gives way.

    That lets a pair's answers into its own term. So the weights follow only where it is already clear, without that,
    that one-to-one holds.
    """
    rivals = features.names.index("rivals")
    if fitted.weights[rivals] >= 0:
        return features, fitted
    features = replace(features, values=features.values.copy())
    pressure = features.values[:, rivals]  # a view
    clearly_holds = fitted.weights[rivals] + 2 * np.sqrt(fitted.covariance[rivals, rivals]) < PARAMETERS.clear_rivalry
    for number in range(PARAMETERS.competitions):
        if number and clearly_holds:
            fitted = features.fit(log_ratio)
        weight = float(fitted.weights[rivals])
        unopposed = features.log_odds(fitted.weights) - weight * pressure + log_ratio
        pressure[:] = terms.soft_competition(graph, unopposed, weight, pressure, PARAMETERS.competition_steps)
    return features, fitted


def _neighbour_terms(graph: Graph, first: Floats, log_ratio: Floats, constraints: Constraints) -> Terms:
    found = {}
    if constraints.has_rivals(graph):
        found["rivals"] = terms.rival_pressure(graph, first + log_ratio)
    if constraints.transitive != "off":
        chance = expit(first + log_ratio)
        closing, open_ = terms.paths(graph, chance)
        found |= {"closing paths": np.log1p(closing), "open paths": np.log1p(open_)}
        if constraints.has_rivals(graph):
            found["detours"] = np.log1p(terms.detours(graph, chance, closing))
        if np.count_nonzero(log_ratio) > PARAMETERS.least_answered * graph.pairs:
            by_answers = expit(float(np.median(first)) + log_ratio)
            coupling = PARAMETERS.potts_coupling * (by_answers - by_answers.mean()) * (log_ratio != 0)
            found["same cluster"] = terms.same_cluster(graph, coupling, PARAMETERS.potts_states, PARAMETERS.potts_steps)
    return constraints.terms(found)
