"""How sure each record's place is, and the precision and recall to expect of the links."""

from dataclasses import dataclass

import numpy as np

from verifuse.inference.arrays import Bools, Floats, Ints, expit, logit
from verifuse.inference.grouped import sum_by
from verifuse.inference.partitions import Sums
from verifuse.linkage.clustering import average_linkage
from verifuse.linkage.coefficients import Coefficients, linear
from verifuse.linkage.neighbours import ScoredPairs

LEAST = 1e-3
"""Probabilities are cut this far from 0 and 1 before they become features."""


def record_confidence(pairs: ScoredPairs, group: Ints, coefficients: Coefficients) -> Floats:
    """The chance that a record belongs with most of its group; for a lone one, that it has no partner."""
    is_joined, features = confidence_features(pairs, group)
    return expit(np.where(is_joined, linear(coefficients.joined, features), linear(coefficients.alone, features)))


def confidence_features(pairs: ScoredPairs, group: Ints) -> tuple[Bools, dict[str, Floats]]:
    size = len(group)
    records = pairs.ends.ravel()
    chance = np.tile(pairs.probability.astype(float), 2)
    inside = np.tile(group[pairs.left] == group[pairs.right], 2)
    mates = np.bincount(group)[group] - 1
    best = np.zeros(2 * size)
    np.maximum.at(best, records + size * inside, chance)
    total = sum_by(records, chance * inside, size)
    scored = np.bincount(records, inside, size)
    mean = average_linkage(total, np.maximum(scored, 1), np.ones_like(mates), np.maximum(mates, 1))
    shares = {"best outside": best[:size], "best inside": best[size:], "mean inside": mean}
    return mates > 0, {name: logit(share.clip(LEAST, 1 - LEAST)) for name, share in shares.items()}


@dataclass(frozen=True)
class ExpectedLinks(Sums):
    """Counts of pairs of records. Those of several components add up."""

    made: float
    right: float
    missed: float

    @property
    def precision(self) -> float:
        return self.right / self.made if self.made else 1.0

    @property
    def recall(self) -> float:
        return self.right / (self.right + self.missed) if self.right + self.missed else 1.0


def expected_links(pairs: ScoredPairs, group: Ints) -> ExpectedLinks:
    """A group's unscored pairs are taken to be as good as its scored ones."""
    inside = group[pairs.left] == group[pairs.right]
    chance = pairs.probability
    sizes = np.bincount(group, minlength=len(group))
    made = sizes * (sizes - 1) / 2
    total = np.bincount(group[pairs.left], chance * inside, len(group))
    scored = np.bincount(group[pairs.left], inside, len(group))
    mean = np.divide(total, scored, out=np.ones(len(group)), where=scored > 0)
    return ExpectedLinks(float(made.sum()), float(made @ mean), float(chance[~inside].sum()))
