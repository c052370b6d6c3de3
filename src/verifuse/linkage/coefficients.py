"""The coefficients of the linker's logistic models, which are the same for all tables.

They weigh features that each table's own statistics have put on a common scale. `benchmarks/linking.py` fits them on
tables of many kinds whose entities are known, and writes `data/coefficients.json`.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np

from verifuse.inference.arrays import Floats

Features = Mapping[str, Floats]
Weights = Mapping[str, float]
"""By the name of a feature."""
INTERCEPT = "intercept"
OPEN_QUESTION = -4.5
"""The signs of a relative lower the log-odds no further, so that such a pair can still be asked about."""


@dataclass(frozen=True)
class Coefficients:
    strangers: Weights
    """For the log-odds that two records are one thing rather than unrelated."""
    lookalikes: Weights
    """For the log-odds that they are one thing rather than two that have much in common."""
    relatives: Weights
    """The same against twins, or two sizes of one shirt. No amount of agreement elsewhere counts here."""
    across: Weights
    """For a pair from two sources, among its neighbours."""
    within: Weights
    """For a pair from one source, among its neighbours."""
    joined: Weights
    """For the confidence of a record in a group."""
    alone: Weights
    """For the confidence of a lone record."""

    def own_log_odds(self, features: Features) -> Floats:
        """A pair's log-odds of being one thing, against all three other explanations."""
        against = np.array([linear(each, features) for each in (self.strangers, self.lookalikes, self.relatives)])
        against[-1] = np.maximum(against[-1], OPEN_QUESTION)
        least = against.min(axis=0)
        return least - np.log(np.exp(least - against).sum(axis=0))


@cache
def default_coefficients() -> tuple[Coefficients, ...]:
    """Those for each round of fitting. The first are for the default statistics, and the last for the result."""
    text = resources.files(__package__).joinpath("data", "coefficients.json").read_text(encoding="utf-8")
    return tuple(Coefficients(**each) for each in json.loads(text))


def linear(weights: Weights, features: Features) -> Floats:
    """The weighted sum of the features. One without a weight counts for nothing."""
    total = np.full(len(next(iter(features.values()))), weights.get(INTERCEPT, 0), np.float32)
    for name, values in features.items():
        if weight := weights.get(name):
            total += np.float32(weight) * values
    return total
