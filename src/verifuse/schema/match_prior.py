"""The candidate pairs of columns, and each one's log-odds of being a match before answers are weighed.

    log-odds = -4 + 5 * consistency + 0.2 * similarity + 4 * preference * agreement in duplicates

This is a logistic model with normal priors on its weights, which `pairs` refits to answers and checks. The single
features of the similarity start at weight zero, since the similarity sums them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from verifuse.feedback.items import Said, places
from verifuse.inference.arrays import Floats, Ints, components, expit
from verifuse.inference.tfidf import Sparse
from verifuse.pairs.clustering import union
from verifuse.pairs.features import PairFeatures, WeightPrior
from verifuse.schema.consistency import consistency, entries, preference
from verifuse.schema.feedback_features import feedback_features, membership
from verifuse.schema.similarity import ColumnSimilarity


@dataclass(frozen=True)
class MatchParameters:
    """Round numbers, chosen on the six schema networks and the two merges of docs/benchmarks.md."""

    priors: Mapping[str, WeightPrior] = field(
        default_factory=lambda: {
            # Higher than the public gold answers would have it, since those miss many true pairs.
            "any pair": (-4.0, 1.0),
            "consistency": (5.0, 1.0),
            "similarity": (0.2, 0.1),
            # Agreement row by row, with no better rival, is close to proof.
            "preferred in linked rows": (4.0, 1.0),
            # The feedback features.
            "joined by checks": (3.0, 1.0),
            "checked paths": (1.0, 1.0),
            "parted by checks": (-2.0, 1.0),
            "checked against": (-1.5, 1.0),
            "groups alike": (2.0, 1.0),
            "place taken": (-0.5, 1.0),
            "refused before": (-0.5, 0.5),
        }
    )
    other_prior: WeightPrior = (0.0, 1.0)
    network_priors: Mapping[str, WeightPrior] = field(
        default_factory=lambda: {
            "rivals": (-0.5, 1.0),
            "closing paths": (0.5, 0.5),
            "open paths": (0.0, 0.5),
            "detours": (0.0, 0.5),
        }
    )
    """The terms that `pairs` adds start low, since consistency already weighs rivals and paths."""
    other_matchers: float = 6.0
    """What other matchers' full scores add to a pair's similarity."""
    least_consistency: float = 0.15
    """Two columns with this consistency are candidates, however unlike they look."""
    doubtful: float = -0.5
    """The most log-odds of a pair that must stay apart: too few to match, and enough to be asked about."""
    different: float = -5.0
    """The most log-odds of a pair that is known to differ, such as a whole and its part."""
    shown: float = 3.0
    """The least log-odds of a pair that linked rows show to be one column."""
    least_listed: float = 0.05
    """Less likely pairs are left out of the results, unless the user gave them."""
    folds: int = 5
    """Of the cross-fitting of the feedback features."""


PARAMETERS = MatchParameters()


def candidate_features(
    columns: ColumnSimilarity, said: Said, given: tuple[Ints, Ints], scores: Sparse
) -> tuple[Ints, Ints, PairFeatures]:
    """The left and right ends of the candidates, and their features. `scores` are other matchers' opinions.

    Candidates are the similar columns, the `given` pairs, and those that consistency or a path of checks suggests.
    """
    size = len(columns)
    left, right = union(size, columns.candidates(), given)
    preferred = _features(columns, left, right, scores)["preference"]
    consistent = consistency(left, right, preferred, size)
    preferred[places(left, right, said.left, said.right)] = said.yes
    consistent_with_answers = consistency(left, right, preferred, size)

    least = PARAMETERS.least_consistency
    one, other = ((consistent > least) + (consistent_with_answers > least) + _joined_by_checks(said, size)).nonzero()
    across = columns.source[one] != columns.source[other]
    left, right = union(size, (left, right), (one[across], other[across]))

    features = {"any pair": np.ones(len(left)), "consistency": entries(consistent, left, right)}
    features |= {name: values for name, values in _features(columns, left, right, scores).items() if values.any()}
    if "linked rows" in features:
        features["preferred in linked rows"] = features["linked rows"] * features["preference"]
    if len(said.checked):
        unaided = _with_priors(features)
        prior = expit(unaided.log_odds(unaided.weights))
        checked = places(left, right, said.left, said.right)[said.checked]
        features |= feedback_features(
            left, right, prior, columns.source, checked, said.yes[said.checked], PARAMETERS.folds
        )
    return left, right, _with_priors(features)


def _features(columns: ColumnSimilarity, left: Ints, right: Ints, scores: Sparse) -> dict[str, Floats]:
    features = columns.features(left, right)
    score = entries(scores, left, right)
    similarity = columns.score(features) + PARAMETERS.other_matchers * score
    preferred = preference(left, right, similarity, columns.source)
    return {"similarity": similarity, **features, "other matchers": score, "preference": preferred}


def _with_priors(features: Mapping[str, Floats]) -> PairFeatures:
    priors = PARAMETERS.priors
    return PairFeatures.of({name: (each, priors.get(name, PARAMETERS.other_prior)) for name, each in features.items()})


def _joined_by_checks(said: Said, size: int) -> Sparse:
    """All pairs that a path of checked matches joins."""
    holds = said.checked[said.yes[said.checked] > 0]
    members = membership(components(said.left[holds], said.right[holds], size))
    return Sparse(members @ members.T) > 0
