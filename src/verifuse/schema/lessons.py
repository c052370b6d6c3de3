"""What checks on some pairs of columns say about the others."""

import numpy as np

from verifuse.inference.arrays import Floats, Ints, components
from verifuse.inference.tfidf import Sparse
from verifuse.pairs.features import WeightPrior
from verifuse.schema.kinship import at, symmetric

DEFAULTS: dict[str, WeightPrior] = {
    "joined by checks": (3.0, 1.0),
    "checked paths": (1.0, 1.0),
    "parted by checks": (-2.0, 1.0),
    "checked against": (-1.5, 1.0),
    "groups alike": (2.0, 1.0),
    "place taken": (-0.5, 1.0),
    "tables in common": (0.0, 1.0),
    "refused before": (-0.5, 0.5),
    "has partners": (0.0, 1.0),
}
FOLDS = 5


def lessons(left: Ints, right: Ints, prior: Floats, source: Ints, checked: Ints, yes: Floats) -> dict[str, Floats]:
    """Evidence on every pair, given the places of the checked ones and their labels.

    A checked pair gets its evidence from the other folds' checks only. If it saw its own, the evidence would seem
    perfect, and nothing could be learned about how far transitivity holds in this network.
    """
    likely = symmetric(left, right, prior, len(source))
    found = _evidence(left, right, prior, source, likely, (left[checked], right[checked], yes))
    for fold in range(min(FOLDS, len(checked))):
        held = np.arange(len(checked)) % FOLDS == fold
        rows, rest = checked[held], checked[~held]
        apart = _evidence(left[rows], right[rows], prior[rows], source, likely, (left[rest], right[rest], yes[~held]))
        for name, values in apart.items():
            found[name][rows] = values
    return found


def _evidence(
    left: Ints, right: Ints, prior: Floats, source: Ints, likely: Sparse, checks: tuple[Ints, Ints, Floats]
) -> dict[str, Floats]:
    size, (checked_left, checked_right, yes) = len(source), checks
    matched, refused = (symmetric(checked_left, checked_right, labels, size) for labels in (yes, 1 - yes))
    group = components(checked_left[yes > 0], checked_right[yes > 0], size)
    members, sizes = Sparse((np.ones(size), (np.arange(size), group))), np.bincount(group)
    tables = Sparse((np.ones(size), (group, source))).toarray() > 0
    one, other = group[left], group[right]
    apart, alone = one != other, sizes[group] == 1
    refusals = np.log1p(refused.sum(axis=1)) * alone
    mean = at(Sparse(members.T @ likely @ members), one, other) / (sizes[one] * sizes[other])
    return {
        "joined by checks": 1.0 * ~apart,
        "checked paths": np.log1p(at(matched @ matched, left, right)),
        "parted by checks": np.log1p(at(Sparse(members.T @ refused @ members), one, other)) * apart,
        "checked against": np.log1p(at(matched @ refused + refused @ matched, left, right)) * ~apart,
        "groups alike": (mean - prior) * apart,
        "place taken": (1.0 * tables[one, source[right]] + tables[other, source[left]]) * apart,
        "tables in common": np.log1p((tables[one] & tables[other]).sum(axis=1)) * apart,
        "refused before": refusals[left] + refusals[right],
        "has partners": 2.0 - alone[left] - alone[right],
    }
