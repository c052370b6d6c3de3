"""Each worker's confusion matrix (Dawid and Skene, 1979), held to the worker's own accuracy and the crowd's habits.

Only the entries that some answer needs are stored, so many workers and many labels cost no more than few.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from verifuse.crowd.answer_matrix import FEW_LABELS
from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.grouped import group_sum, sum_by
from verifuse.inference.partitions import Sums
from verifuse.inference.reliability import fit_beta_prior, shrink

USUAL_ACCURACY = 0.75
"""Of the next worker to be asked, on an even chance."""
USUAL_KNOWLEDGE, USUAL_WEIGHT = 0.6, 4.0
"""Until it shows otherwise, a crowd knows this share of the tasks and guesses the rest by the labels' popularity.
That is worth a few answers. Under it, a lone answer is more likely right than not, however rare its label."""
LEAST_KNOWLEDGE = 0.15
"""A crowd as a whole is taken to beat chance. Without that, swapped labels would fit equally well."""
FIRMNESS = (5.0, 20.0, 80.0)
"""How many answers it may take to show a worker's own bias. The one that best predicts left-out answers is used."""
RARITY = 0.5
"""How far a rare label is expected to be missed more often, as it would be by such guessing.
Where no answers can be compared, it is expected in full."""
LABEL_EFFECT = 0.5
"""How far a label's difficulty is taken from the crowd's answers rather than from its rarity."""


@dataclass(frozen=True)
class Cells:
    """The stored entries of all confusion matrices."""

    worker: Ints
    said: Ints
    true: Ints
    voice: Ints
    """Numbers each (worker, said)."""
    row: Ints
    """Numbers each (worker, true)."""
    slip: Ints
    """Numbers each (said, true)."""
    workers: int
    labels: int
    popularity: Floats
    """Each label's share of all answers."""

    @classmethod
    def of(cls, keys: Ints, workers: int, uses: Floats) -> Self:
        labels = len(uses)
        voice, true = np.divmod(keys, labels + 1)
        worker, said = np.divmod(voice, labels)
        groups = (voice, worker * (labels + 1) + true, said * (labels + 1) + true)
        voice, row, slip = (np.unique(group, return_inverse=True)[1] for group in groups)
        return cls(worker, said, true, voice, row, slip, workers, labels, shrink(uses, uses.sum(), 1 / labels, labels))

    def per_worker(self, values: Floats) -> Floats:
        return sum_by(self.worker, values, self.workers)


@dataclass(frozen=True)
class Tally(Sums):
    answers: Floats
    """Expected answers in each cell."""
    squares: Floats
    """The same sums of squared chances, which tell how much one answer adds to its own cell."""
    tasks: Floats
    """Expected tasks with each true label."""


@dataclass(frozen=True)
class Skill:
    log_chance: Floats
    """For each cell, of what was said given the truth."""
    hit: Floats
    """For each cell, the chance that its worker recognises its true label."""
    frequency: Floats
    """Of each true label."""
    reliability: Floats
    informedness: Floats
    """How far each worker is from guessing, either way: 0 to 1."""
    firmness: float


def estimate(cells: Cells, tally: Tally, firmness: float | None = None, rarity: float | None = None) -> Skill:
    """Workers' skill from the expected counts. An answer is never counted as evidence for its own worth."""
    counts, is_right = tally.answers, cells.said == cells.true
    voice = np.maximum(group_sum(cells.voice, counts), 1)
    # With two labels, all answers add to both their cells. With more, a cell's count comes from a few of them.
    own = counts / voice if cells.labels <= 2 else np.minimum(tally.squares / np.maximum(counts, 1e-12), counts)
    right, total = cells.per_worker(counts * is_right), cells.per_worker(counts)
    usual, ease = _crowd(cells, counts, rarity or float(shrink(RARITY * total.sum(), total.sum(), 1, FIRMNESS[1])))
    strength = fit_beta_prior(right, total)[1]
    others = right[cells.worker] - group_sum(cells.voice, counts * is_right) / voice
    accuracy = shrink(others, np.maximum(total[cells.worker] - 1, others), usual, strength)
    accuracy = expit(logit(accuracy) + ease[cells.true])
    expected = np.where(is_right, accuracy, (1 - accuracy) * _slips(cells, counts, own))

    personal = cells.true < cells.labels  # "another label" is no class that a worker could have a bias about
    seen, row = (counts - own) * personal, (group_sum(cells.row, counts) - own) * personal
    tables = {each: np.log(shrink(seen, row, expected, each)) for each in ([firmness] if firmness else FIRMNESS)}
    firmness = max(tables, key=lambda each: round(float(counts @ tables[each]), 6))
    hit = shrink(group_sum(cells.row, counts * is_right), row + own, accuracy, firmness) * personal
    frequency = shrink(tally.tasks, tally.tasks.sum(), cells.popularity, cells.labels)
    reliability = shrink(right, total, usual, strength)
    return Skill(tables[firmness], hit, frequency, reliability, _informedness(cells, hit, reliability), firmness)


def _crowd(cells: Cells, counts: Floats, rarity: float) -> tuple[float, Floats]:
    """The crowd's accuracy, and for each true label how much more often it is recognised, in log-odds."""
    right = sum_by(cells.true, counts * (cells.said == cells.true), cells.labels + 1)
    total = sum_by(cells.true, counts, cells.labels + 1)
    luck = min(float(cells.popularity @ cells.popularity), 0.999)
    accuracy = shrink(right.sum(), total.sum(), luck + USUAL_KNOWLEDGE * (1 - luck), USUAL_WEIGHT)
    knowledge = np.clip((accuracy - luck) / (1 - luck), LEAST_KNOWLEDGE, 0.99)
    usual, by_rarity = (knowledge + (1 - knowledge) * each for each in (luck, cells.popularity.clip(max=0.999)))
    by_rarity = expit(logit(usual) + rarity * (logit(by_rarity) - logit(usual)))
    seen = logit(shrink(right[:-1], total[:-1], by_rarity, FIRMNESS[1]))
    seen -= logit(shrink(right.sum(), total[:-1].sum(), usual, FIRMNESS[1]))
    ease = LABEL_EFFECT * seen + (1 - LABEL_EFFECT) * (logit(by_rarity) - logit(usual))
    return float(usual), np.append(ease, logit(knowledge) - logit(usual))


def _slips(cells: Cells, counts: Floats, own: Floats) -> Floats:
    """For each cell, the share of the crowd's mistakes on its true label that go to the label said."""
    is_wrong = cells.said != cells.true
    these, every = (group_sum(group, counts * is_wrong) - own * is_wrong for group in (cells.slip, cells.true))
    guess = cells.popularity[cells.said] / np.maximum(1 - np.append(cells.popularity, 0)[cells.true], 1e-9)
    return np.where(cells.true < cells.labels, shrink(these, every, guess, cells.labels), guess)


def _informedness(cells: Cells, hit: Floats, reliability: Floats) -> Floats:
    """Where every label is weighed, each counts alike, so that always giving the commonest one scores nothing."""
    if cells.labels <= FEW_LABELS:
        reliability = cells.per_worker(hit) / np.maximum(cells.per_worker(np.ones(len(hit))), 1)
    return np.abs(reliability * cells.labels - 1) / max(cells.labels - 1, 1)
