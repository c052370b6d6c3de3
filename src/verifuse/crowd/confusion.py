"""Workers' confusion matrices (Dawid and Skene, 1979) under a hierarchical prior: the M-step.

With n[w, g, t] the expected answers in which worker w gives the label g where t is true,

    P(g | t, w) = (n[w, g, t] + k * m[w, g, t]) / (n[w, ., t] + k),

    m[w, t, t] = a[w, t] = expit(logit(accuracy of w) + ease of t),
    m[w, g, t] = (1 - a[w, t]) * (the crowd's share of g among its mistakes on t).

A worker's accuracy is in turn shrunk to the crowd's, by a Beta prior. Each count leaves out the answer that it is to
weigh. Only the entries that some answer needs are stored, so many workers and many labels cost no more than few.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from verifuse.crowd.answer_matrix import FEW_LABELS
from verifuse.inference.arrays import Bools, Floats, Ints, expit, logit
from verifuse.inference.grouped import group_sum, sum_by
from verifuse.inference.partitions import Sums
from verifuse.inference.reliability import fit_beta_prior, shrink


@dataclass(frozen=True)
class ConfusionParameters:
    """All were chosen on the label sets of the benchmarks."""

    knowledge: float = 0.6
    """A priori a crowd knows this share of the tasks, and guesses the rest by the labels' popularity. Under that, a
    lone answer is more likely right than not, however rare its label."""
    knowledge_strength: float = 4.0
    """What that prior is worth, in answers."""
    least_knowledge: float = 0.15
    """A crowd as a whole is taken to beat chance. Without that, swapped labels would fit equally well."""
    concentrations: tuple[float, ...] = (5.0, 20.0, 80.0)
    """The values of k to choose from. The one that best predicts left-out answers is used."""
    ease_strength: float = 20.0
    """The answers that it takes to show how easy a label is."""
    rarity_effect: float = 0.5
    """How far a rare label is expected to be missed more often, as it would be by such guessing. Where no answers can
    be compared, it is expected in full."""
    observed_ease: float = 0.5
    """How far a label's ease is taken from the crowd's answers rather than from its rarity."""


PARAMETERS = ConfusionParameters()


@dataclass(frozen=True)
class ConfusionEntries:
    """The stored entries of all confusion matrices."""

    worker: Ints
    given: Ints
    true: Ints
    worker_given: Ints
    """Numbers each combination of a worker and a given label; the next two fields likewise."""
    worker_true: Ints
    given_true: Ints
    workers: int
    labels: int
    popularity: Floats
    """Each label's share of all answers."""

    @classmethod
    def of(cls, keys: Ints, workers: int, label_counts: Floats) -> Self:
        labels = len(label_counts)
        worker_given, true = np.divmod(keys, labels + 1)
        worker, given = np.divmod(worker_given, labels)
        combinations = worker_given, worker * (labels + 1) + true, given * (labels + 1) + true
        worker_given, worker_true, given_true = (np.unique(each, return_inverse=True)[1] for each in combinations)
        popularity = shrink(label_counts, label_counts.sum(), 1 / labels, labels)
        return cls(worker, given, true, worker_given, worker_true, given_true, workers, labels, popularity)

    @property
    def is_right(self) -> Bools:
        return self.given == self.true

    def per_worker(self, values: Floats) -> Floats:
        return sum_by(self.worker, values, self.workers)


@dataclass(frozen=True)
class ExpectedCounts(Sums):
    """What the E-step gives."""

    answers: Floats
    """In each entry."""
    squares: Floats
    """The same sums of squared probabilities, which tell how much one answer adds to its own entry."""
    tasks: Floats
    """With each true label."""


@dataclass(frozen=True)
class WorkerSkill:
    log_chance: Floats
    """For each entry, log P(given | true, worker)."""
    recall: Floats
    """For each entry, P(true | true, worker)."""
    frequency: Floats
    """Of each true label."""
    reliability: Floats
    """Each worker's accuracy."""
    informedness: Floats
    """How far each worker is from guessing, either way: 0 to 1."""
    concentration: float
    """The chosen k."""


def estimate(
    entries: ConfusionEntries,
    expected: ExpectedCounts,
    concentration: float | None = None,
    rarity_effect: float | None = None,
) -> WorkerSkill:
    """The workers' skill. What is not given is estimated."""
    counts = expected.answers
    hits = counts * entries.is_right
    right = entries.per_worker(hits)
    total = entries.per_worker(counts)
    if rarity_effect is None:
        rarity_effect = float(shrink(PARAMETERS.rarity_effect * total.sum(), total.sum(), 1, PARAMETERS.ease_strength))
    crowd_accuracy, ease = _crowd_accuracy(entries, counts, rarity_effect)
    _, strength = fit_beta_prior(right, total)

    # What one answer adds to its own counts. With two labels all answers add to both their entries; with more, an
    # entry's count comes from a few of them.
    alike = np.maximum(group_sum(entries.worker_given, counts), 1)
    own_hit = group_sum(entries.worker_given, hits) / alike
    own = counts / alike if entries.labels <= 2 else np.minimum(expected.squares / np.maximum(counts, 1e-12), counts)

    other_hits = right[entries.worker] - own_hit
    other_answers = np.maximum(total[entries.worker] - 1, other_hits)
    accuracy = expit(logit(shrink(other_hits, other_answers, crowd_accuracy, strength)) + ease[entries.true])
    prior_mean = np.where(entries.is_right, accuracy, (1 - accuracy) * _share_of_mistakes(entries, counts, own))

    is_label = entries.true < entries.labels  # "another label" is no class that a worker could have a bias about
    in_entry = (counts - own) * is_label
    in_row = (group_sum(entries.worker_true, counts) - own) * is_label
    tried = PARAMETERS.concentrations if concentration is None else [concentration]
    log_chance = {k: np.log(shrink(in_entry, in_row, prior_mean, k)) for k in tried}
    best = max(tried, key=lambda k: round(float(counts @ log_chance[k]), 6))

    recall = shrink(group_sum(entries.worker_true, hits), in_row + own, accuracy, best) * is_label
    frequency = shrink(expected.tasks, expected.tasks.sum(), entries.popularity, entries.labels)
    reliability = shrink(right, total, crowd_accuracy, strength)
    informedness = _informedness(entries, recall, reliability)
    return WorkerSkill(log_chance[best], recall, frequency, reliability, informedness, best)


def _crowd_accuracy(entries: ConfusionEntries, counts: Floats, rarity_effect: float) -> tuple[float, Floats]:
    """The crowd's accuracy, and each true label's ease: how much more often it is recognised, in log-odds."""
    right = sum_by(entries.true, counts * entries.is_right, entries.labels + 1)
    total = sum_by(entries.true, counts, entries.labels + 1)
    luck = min(float(entries.popularity @ entries.popularity), 0.999)
    observed = shrink(right.sum(), total.sum(), luck + PARAMETERS.knowledge * (1 - luck), PARAMETERS.knowledge_strength)
    knowledge = np.clip((observed - luck) / (1 - luck), PARAMETERS.least_knowledge, 0.99)
    accuracy = knowledge + (1 - knowledge) * luck

    recall_by_guessing = knowledge + (1 - knowledge) * entries.popularity.clip(max=0.999)
    ease_by_rarity = rarity_effect * (logit(recall_by_guessing) - logit(accuracy))
    recall = shrink(right[:-1], total[:-1], expit(logit(accuracy) + ease_by_rarity), PARAMETERS.ease_strength)
    mean_recall = shrink(right.sum(), total[:-1].sum(), accuracy, PARAMETERS.ease_strength)
    weight = PARAMETERS.observed_ease
    ease = weight * (logit(recall) - logit(mean_recall)) + (1 - weight) * ease_by_rarity
    ease_of_another = logit(knowledge) - logit(accuracy)
    return float(accuracy), np.append(ease, ease_of_another)


def _share_of_mistakes(entries: ConfusionEntries, counts: Floats, own: Floats) -> Floats:
    """For each entry, the share of the crowd's mistakes on its true label that go to its given label."""
    is_wrong = entries.given != entries.true
    these = group_sum(entries.given_true, counts * is_wrong) - own * is_wrong
    every = group_sum(entries.true, counts * is_wrong) - own * is_wrong
    other_labels = 1 - np.append(entries.popularity, 0)[entries.true]
    by_guessing = entries.popularity[entries.given] / np.maximum(other_labels, 1e-9)
    return np.where(entries.true < entries.labels, shrink(these, every, by_guessing, entries.labels), by_guessing)


def _informedness(entries: ConfusionEntries, recall: Floats, accuracy: Floats) -> Floats:
    """With few labels it is from the balanced accuracy, so that always giving the commonest one scores nothing."""
    if entries.labels <= FEW_LABELS:
        accuracy = entries.per_worker(recall) / np.maximum(entries.per_worker(np.ones(len(recall))), 1)
    return np.abs(accuracy * entries.labels - 1) / max(entries.labels - 1, 1)
