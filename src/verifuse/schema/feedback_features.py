"""Feedback features: what checks on some pairs of columns say about the others.

Checked matches join columns into groups. The features count the paths through those groups, and their weights are
learned with the others. They are cross-fitted: a checked pair gets its features from the other folds' checks only. If
it saw its own, the features would seem perfect, and nothing could be learned about how far transitivity holds.
"""

from typing import NamedTuple

import numpy as np

from verifuse.inference.arrays import Floats, Ints, components
from verifuse.inference.tfidf import Sparse
from verifuse.schema.consistency import entries, symmetric


class _Checks(NamedTuple):
    left: Ints
    right: Ints
    yes: Floats


def feedback_features(
    left: Ints, right: Ints, prior: Floats, source: Ints, checked: Ints, yes: Floats, folds: int
) -> dict[str, Floats]:
    """Features of every pair, given its prior probability, and the places and labels of the checked pairs."""
    priors = symmetric(left, right, prior, len(source))
    found = _features(left, right, priors, source, _Checks(left[checked], right[checked], yes))
    for fold in range(min(folds, len(checked))):
        in_fold = np.arange(len(checked)) % folds == fold
        held_out = checked[in_fold]
        rest = _Checks(left[checked[~in_fold]], right[checked[~in_fold]], yes[~in_fold])
        for name, values in _features(left[held_out], right[held_out], priors, source, rest).items():
            found[name][held_out] = values
    return found


def membership(group: Ints) -> Sparse:
    """Columns by groups."""
    return Sparse((np.ones(len(group)), (np.arange(len(group)), group)))


def _features(left: Ints, right: Ints, priors: Sparse, source: Ints, checks: _Checks) -> dict[str, Floats]:
    size = len(source)
    matched = symmetric(checks.left, checks.right, checks.yes, size)
    refused = symmetric(checks.left, checks.right, 1 - checks.yes, size)
    group = components(checks.left[checks.yes > 0], checks.right[checks.yes > 0], size)
    members = membership(group)
    sizes = np.bincount(group)
    has_table = Sparse((np.ones(size), (group, source))).toarray() > 0
    one, other = group[left], group[right]

    def between_groups(matrix: Sparse) -> Floats:
        return entries(Sparse(members.T @ matrix @ members), one, other)

    apart = one != other
    alone = sizes[group] == 1
    refusals = np.log1p(refused.sum(axis=1)) * alone
    mean_prior = between_groups(priors) / (sizes[one] * sizes[other])
    return {
        "joined by checks": 1.0 * ~apart,
        "checked paths": np.log1p(entries(matched @ matched, left, right)),
        "parted by checks": np.log1p(between_groups(refused)) * apart,
        "checked against": np.log1p(entries(matched @ refused + refused @ matched, left, right)) * ~apart,
        "groups alike": (mean_prior - entries(priors, left, right)) * apart,
        "place taken": (1.0 * has_table[one, source[right]] + has_table[other, source[left]]) * apart,
        "tables in common": np.log1p((has_table[one] & has_table[other]).sum(axis=1)) * apart,
        "refused before": refusals[left] + refusals[right],
        "has partners": 2.0 - alone[left] - alone[right],
    }
