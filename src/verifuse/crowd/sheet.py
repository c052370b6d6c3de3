"""The answers on one partition of the tasks, laid out for the rounds of inference."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.trust.arrays import Floats, Ints, firsts
from verifuse.trust.ballots import Ballots

FEW_LABELS = 10
"""With up to this many labels, every task weighs them all."""
SHORTLIST = 5
"""With more, a task weighs those with the most votes and "another label", so that cost does not grow with labels."""


@dataclass(frozen=True)
class Sheet:
    """Workers and labels are numbered alike in all partitions. The label numbered `labels` is "another label"."""

    ballots: Ballots
    labels: int
    checked: Ints
    """Each task's certain label, or -1."""
    weight: Floats
    """What each vote counts as evidence: its share, less for an echo of another worker."""
    cell: Ints
    """Votes by options: the entry of the confusion matrices that applies if this option is the truth."""
    prior: Floats | None = None
    """Tasks by options: log-chances from outside the crowd, in place of the labels' frequencies."""
    names: pl.Series | None = None
    """Of the tasks."""

    @classmethod
    def of(cls, ballots: Ballots, labels: int, checked: Ints) -> Self:
        """A sheet whose cells are still to be numbered."""
        return cls(ballots, labels, checked, ballots.votes.data, np.empty((0, 0), dtype=int))

    @cached_property
    def task(self) -> Ints:
        return self.ballots.item[self.ballots.option_of_vote()]

    @cached_property
    def said(self) -> Ints:
        return self.ballots.value[self.ballots.option_of_vote()]

    @property
    def worker(self) -> Ints:
        return self.ballots.votes.indices  # type: ignore[no-any-return]

    @property
    def share(self) -> Floats:
        return self.ballots.votes.data  # type: ignore[no-any-return]

    @cached_property
    def answers(self) -> Ints:
        """How many workers answered each task."""
        return np.bincount(self.task, self.share, len(self.checked)).round().astype(int)

    @cached_property
    def options(self) -> Ints:
        """Tasks by options: the label of each. Only the last of several "another label" counts."""
        if self.labels <= FEW_LABELS:
            return np.broadcast_to(np.arange(self.labels), (self.ballots.items, self.labels))
        ballots, known = self.ballots, np.flatnonzero(self.checked >= 0)
        order = np.lexsort((-ballots.votes.sum(axis=1), ballots.item))
        rank = np.arange(len(order)) - np.searchsorted(ballots.item, ballots.item)
        options = np.full((ballots.items, SHORTLIST + 1), self.labels)
        options[ballots.item[rank < SHORTLIST], rank[rank < SHORTLIST]] = ballots.value[order[rank < SHORTLIST]]
        unlisted = known[(options[known] != self.checked[known, None]).all(axis=1)]
        options[unlisted, SHORTLIST - 1] = self.checked[unlisted]
        return options

    @cached_property
    def vote_shares(self) -> Floats:
        """Tasks by options."""
        votes = self.per_task(self.weight, (self.said[:, None] == self.options[self.task]).astype(float))
        return votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-9)  # type: ignore[no-any-return]

    def uses(self) -> Floats:
        """The votes for each label."""
        return np.bincount(self.said, self.share, self.labels)

    def keys(self) -> Ints:
        """Votes by options: worker, label said and true label as one number."""
        voice = self.worker.astype(np.int64) * self.labels + self.said
        return voice[:, None] * (self.labels + 1) + self.options[self.task]

    def distinct_keys(self) -> Ints:
        ordered = np.sort(self.keys(), axis=None)
        return ordered[firsts(ordered)]

    def numbered(self, keys: Ints) -> Self:
        """The sheet with its cells numbered by their place among all partitions' keys."""
        return replace(self, cell=np.searchsorted(keys, self.keys()))

    def per_task(self, weight: Floats, values: Floats) -> Floats:
        """Each task's weighted sum of its votes' values."""
        matrix = sparse.csr_array(
            (weight, np.arange(len(weight)), self._bounds), shape=(len(self.checked), len(weight))
        )
        return matrix @ values  # type: ignore[no-any-return]

    def per_worker(self, values: Floats) -> Floats:
        return np.bincount(self.worker, self.share * values, minlength=self.ballots.votes.shape[1])

    def per_cell(self, values: Floats, cells: int) -> Floats:
        return np.bincount(self.cell.ravel(), (self.share[:, None] * values).ravel(), minlength=cells)

    def log_prior(self, frequency: Floats) -> Floats:
        """Tasks by options, before the answers are heard. A checked task has one possible option."""
        if self.prior is not None:
            prior = self.prior
        else:
            chance = np.append(frequency, 0)[self.options]
            if self.labels > FEW_LABELS:
                chance[:, -1] = np.maximum(1 - chance.sum(axis=1), 0)
            prior = np.log(np.maximum(chance, np.finfo(float).tiny))
        certain = np.where(self.options == self.checked[:, None], 0, -np.inf)
        return np.where(self.checked[:, None] >= 0, certain, prior)

    @cached_property
    def _bounds(self) -> Ints:
        return np.searchsorted(self.task, np.arange(len(self.checked) + 1))


def softmax(scores: Floats) -> Floats:
    """Rows of log-chances as chances."""
    columns = np.ascontiguousarray(scores.T)  # NumPy is slow along a short last axis
    chances = np.exp(columns - columns.max(axis=0))
    return (chances / chances.sum(axis=0)).T  # type: ignore[no-any-return]
