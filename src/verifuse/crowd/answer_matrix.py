"""The answers on one partition of the tasks, laid out so that a round of inference is two sparse products."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.inference.arrays import Floats, Ints, run_starts
from verifuse.inference.grouped import sum_by
from verifuse.inference.votes import VoteMatrix

FEW_LABELS = 10
"""With up to this many labels, every task weighs them all."""
SHORTLIST = 5
"""With more, a task weighs those with the most votes and "another label", so that cost does not grow with labels."""


@dataclass(frozen=True)
class AnswerMatrix:
    """Workers and labels are numbered alike in all partitions. The label numbered `labels` is "another label".

    A remark is a worker's giving one label on tasks with the same options. Votes of one remark are equal evidence.
    """

    ballots: VoteMatrix
    labels: int
    checked: Ints
    """Each task's certain label, or -1."""
    options: Ints
    """Tasks by options: the label of each. Only the last of several "another label" counts."""
    task: Ints
    """Of each vote, ascending."""
    said: Ints
    remark: Ints
    example: Ints
    """One vote of each remark."""
    bounds: Ints
    """Where each task's votes begin."""
    answers: Ints
    """How many workers answered each task."""
    weight: Floats
    """What each vote counts as evidence: its share, less for an echo of another worker."""
    cell: Ints
    """Remarks by options: the entry of the confusion matrices that applies if this option is the truth."""
    prior: Floats | None = None
    """Tasks by options: log-chances from outside the crowd, in place of the labels' frequencies."""
    names: pl.Series | None = None
    """Of the tasks."""

    @classmethod
    def of(cls, ballots: VoteMatrix, labels: int, checked: Ints) -> Self:
        """A sheet whose cells are still keys, to be numbered: worker, label said and true label as one number."""
        option, votes = ballots.option_of_vote(), ballots.votes
        task, said = ballots.item[option], ballots.value[option]
        voice = votes.indices.astype(np.int64) * labels + said
        options: Ints
        if labels <= FEW_LABELS:
            options = np.broadcast_to(np.arange(labels), (ballots.items, labels))
            vote = np.full(votes.shape[1] * labels, -1)
            vote[voice] = np.arange(len(voice))
            remark, example = (np.cumsum(vote >= 0, dtype=np.int32) - 1)[voice], vote[vote >= 0]
        else:
            options = _shortlists(ballots, labels, checked)
            remark = example = np.arange(len(voice), dtype=np.int32)
        bounds = votes.indptr[np.append(0, np.cumsum(ballots.sizes))]
        answers = sum_by(task, votes.data, ballots.items).round().astype(int)
        keys = voice[example, None] * (labels + 1) + options[task[example]]
        return cls(ballots, labels, checked, options, task, said, remark, example, bounds, answers, votes.data, keys)

    @property
    def worker(self) -> Ints:
        return self.ballots.votes.indices

    @property
    def share(self) -> Floats:
        return self.ballots.votes.data

    @property
    def is_right(self) -> Floats:
        """Remarks by options: 1 where the option is the label that was given."""
        return (self.said[self.example, None] == self.options[self.task[self.example]]).astype(float)

    def uses(self) -> Floats:
        """The votes for each label."""
        return sum_by(self.said, self.share, self.labels)

    def distinct_keys(self) -> Ints:
        ordered = np.sort(self.cell, axis=None)
        return ordered[run_starts(ordered)]

    def numbered(self, keys: Ints) -> Self:
        """The sheet with its cells numbered by their place among all partitions' keys."""
        own, place = np.unique(self.cell, return_inverse=True)
        return replace(self, cell=np.searchsorted(keys, own)[place].reshape(self.cell.shape))

    def matrix(self, weight: Floats) -> sparse.csr_array:
        """Tasks by remarks, with an entry for each vote."""
        return sparse.csr_array((weight, self.remark, self.bounds), shape=(len(self.checked), len(self.example)))

    def per_worker(self, values: Floats) -> Floats:
        """Each worker's sum of their votes' values."""
        return sum_by(self.worker, self.share * values, self.ballots.votes.shape[1])

    def per_cell(self, values: Floats, cells: int) -> Floats:
        """Each cell's sum of the values of the tasks' options."""
        return sum_by(self.cell, (self.matrix(self.share).T @ values), cells)

    def scores(self, heard: Floats, frequency: Floats) -> Floats:
        """Tasks by options: the log-chances of the answers plus the prior. A checked task has one possible option."""
        scores: Floats
        if self.prior is not None:
            scores = heard + self.prior
        elif self.labels <= FEW_LABELS:
            scores = heard + np.log(frequency)
        else:
            chance = np.append(frequency, 0)[self.options]
            chance[:, -1] = 1 - chance.sum(axis=1)
            scores = heard + np.log(np.maximum(chance, np.finfo(float).tiny))
        known = np.flatnonzero(self.checked >= 0)
        scores[known] = np.where(self.options[known] == self.checked[known, None], 0, -np.inf)
        return scores


def softmax(scores: Floats, plus: Floats | None = None) -> Floats:
    """Rows of log-chances as chances, after adding one row to all."""
    columns = np.array(scores.T, order="C")  # NumPy is slow along a short last axis
    if plus is not None:
        columns += plus[:, None]
    columns -= columns.max(axis=0)
    np.exp(columns, out=columns)
    columns /= columns.sum(axis=0)
    return columns.T


def _shortlists(ballots: VoteMatrix, labels: int, checked: Ints) -> Ints:
    order = np.lexsort((-ballots.votes.sum(axis=1).round(9), ballots.item))
    rank = np.arange(len(order)) - np.searchsorted(ballots.item, ballots.item)
    options, listed = np.full((ballots.items, SHORTLIST + 1), labels), rank < SHORTLIST
    options[ballots.item[listed], rank[listed]] = ballots.value[order[listed]]
    unlisted = np.flatnonzero((checked >= 0) & (options != checked[:, None]).all(axis=1))
    options[unlisted, SHORTLIST - 1] = checked[unlisted]
    return options
