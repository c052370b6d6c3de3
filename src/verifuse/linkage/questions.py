"""Active learning: the pairs of records whose answers would mend the most links and teach the model the most.

Records that are surely one thing form a core. A question about two cores settles all links between them, and stands
for the groups that it would join or part. Every few questions, a confident link or non-link is checked as well.
"""

from dataclasses import dataclass

import numpy as np

from verifuse.inference.arrays import Floats, Ints, run_starts
from verifuse.inference.grouped import sum_by
from verifuse.inference.questions import expected_gain, select_batch
from verifuse.linkage.clustering import LinkConstraints, average_linkage, cluster, connected
from verifuse.linkage.comparisons import Comparisons
from verifuse.linkage.resolution import CERTAIN, Resolution
from verifuse.linkage.teaching import TaughtModel, design_matrix


@dataclass(frozen=True)
class LinkQuestionParameters:
    """Chosen on the sets of `benchmarks/linking.py`."""

    core: float = 0.9
    """The linkage above which records form a core."""
    pool: int = 400
    """The questions are picked among so many of the best, and as many drawn from the rest."""
    audit_every: int = 10
    """One question in so many is about a confident link, and one about a confident non-link."""


PARAMETERS = LinkQuestionParameters()


@dataclass(frozen=True)
class LinkQuestions:
    pairs: Ints
    """Places among the resolution's pairs, best first."""
    gain: Floats
    """The wrong links that each answer is expected to remove, descending."""


def choose_questions(resolved: Resolution, compared: Comparisons, taught: TaughtModel, count: int) -> LinkQuestions:
    """`compared` holds the pairs that were resolved."""
    pairs, chance, stake = _open_questions(resolved)
    if not len(pairs):
        return LinkQuestions(pairs, np.zeros(0))
    expected_errors = float(stake @ np.minimum(chance, 1 - chance))
    gain = stake * expected_gain(chance)
    by_gain = np.argsort(-gain.round(9), kind="stable")
    best, rest = np.split(by_gain, [max(PARAMETERS.pool, count)])
    drawn = np.random.default_rng(0).permutation(rest)[: PARAMETERS.pool]
    pool = np.append(best, drawn)
    stands_for = stake[pool] * np.append(np.ones(len(best)), np.full(len(drawn), len(rest) / max(len(drawn), 1)))

    modelled = np.r_[: min(len(best), PARAMETERS.pool), len(best) : len(pool)]
    _, features = design_matrix(taught.model, compared.take(resolved.places[pairs[pool[modelled]]]))
    covariance = features @ taught.covariance @ features.T
    picks, worth = select_batch(gain[pool[modelled]], chance[pool[modelled]], covariance, stands_for[modelled], count)
    chosen = np.append(pool[modelled[picks]], best[PARAMETERS.pool :])
    worth = np.sort(np.append(worth, gain[best[PARAMETERS.pool :]]))[::-1][:count]
    worth *= min(expected_errors / max(worth[: PARAMETERS.pool].sum(), 1e-9), 1)  # no more than there is to mend
    return LinkQuestions(pairs[_with_audits(chosen, chance)[:count]], worth)


def _open_questions(resolved: Resolution) -> tuple[Ints, Floats, Floats]:
    """A pair for each decision that no check has settled, the chance of a yes, and the links that hang on it."""
    pairs, group = resolved.pairs, resolved.group
    size = len(group)
    inside = group[pairs.left] == group[pairs.right]
    core = cluster(pairs.take(inside), LinkConstraints.none(size), PARAMETERS.core)
    checked = pairs.take(inside & (pairs.log_odds >= CERTAIN))
    core = connected(core[checked.ends], size)[core]
    group_size = np.bincount(group, minlength=size)
    core_size = np.bincount(core, minlength=size)

    # Between groups, the decision is to join them. Inside one, it is to keep the smaller core, or else the record.
    cores = core[pairs.ends]
    smaller = np.where(core_size[cores[0]] < core_size[cores[1]], cores[0], cores[1])
    in_core = cores[0] == cores[1]
    low, high = np.sort(group[pairs.ends], axis=0).astype(np.int64)
    decision = np.select([in_core, inside], [-1 - size - cores[0], -1 - smaller], low << 32 | high)
    part = np.select([in_core, inside], [1, core_size[smaller]], group_size[low])
    other_part = np.select([in_core, inside], [1, group_size[low] - part], group_size[high])

    _, first, of_pair, scored = np.unique(decision, return_index=True, return_inverse=True, return_counts=True)
    links = np.maximum(part * other_part, 1)[first]
    total = sum_by(of_pair, pairs.probability)
    others = np.maximum(other_part[first], np.ceil(scored / part[first]).astype(int))
    linkage = average_linkage(total, scored.astype(float), part[first], others)
    is_open = np.bincount(of_pair, np.abs(pairs.log_odds) >= CERTAIN) == 0

    # The most typical pair is asked. The best one would be wrong more often than it says, and mislead the correction.
    order = np.lexsort((np.abs(pairs.probability - linkage[of_pair]), of_pair))
    asked = order[run_starts(of_pair[order])]
    return asked[is_open], linkage[is_open], links[is_open].astype(float)


def _with_audits(chosen: Ints, chance: Floats) -> Ints:
    """Put confident links and non-links, drawn at random, between the chosen questions."""
    shuffled = np.random.default_rng(1).permutation(len(chance))
    every = PARAMETERS.audit_every
    links = shuffled[chance[shuffled] > 0.9][: len(chosen) // every]
    non_links = shuffled[(chance[shuffled] < 0.1) & (chance[shuffled] > 0.005)][: len(chosen) // every]
    turns = [np.arange(len(chosen)), (np.arange(len(links)) + 0.8) * every, (np.arange(len(non_links)) + 1.0) * every]
    order = np.concatenate([chosen, links, non_links])[np.argsort(np.concatenate(turns), kind="stable")]
    return order[np.sort(np.unique(order, return_index=True)[1])]
