"""The answers on one partition of the tasks, laid out so that a round of EM is two sparse products."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.inference.arrays import Bools, Floats, Ints, run_starts
from verifuse.inference.encoding import codes_among
from verifuse.inference.grouped import sum_by
from verifuse.inference.votes import VoteMatrix

FEW_LABELS = 10
"""With up to this many labels, every task weighs them all."""
SHORTLIST = 5
"""With more, a task weighs those with the most votes and "another label", so that cost does not grow with labels."""


@dataclass(frozen=True)
class AnswerMatrix:
    """Workers and labels are numbered alike in all partitions. The label numbered `labels` is "another label".

    A task's options are the labels that it may truly have. A pattern is one worker's giving one label on tasks with
    the same options. All votes of a pattern are equal evidence, so it is computed once.
    """

    votes: VoteMatrix
    labels: int
    checked: Ints
    """Each task's certain label, or -1."""
    options: Ints
    """Tasks by options: the label of each. Only the last of several "another label" counts."""
    task: Ints
    """Of each vote, ascending."""
    given: Ints
    """The label of each vote."""
    pattern: Ints
    """Of each vote."""
    pattern_vote: Ints
    """One vote of each pattern."""
    bounds: Ints
    """Where each task's votes begin."""
    answers: Ints
    """How many workers answered each task."""
    weight: Floats
    """What each vote counts as evidence: its share, less if it is a copy of another worker's."""
    entry: Ints
    """Patterns by options: the entry of the confusion matrices that applies if this option is the truth."""
    prior: Floats | None = None
    """Tasks by options: log-probabilities from outside the crowd, in place of the labels' frequencies."""
    names: pl.Series | None = None
    """Of the tasks."""

    @classmethod
    def of(cls, votes: VoteMatrix, labels: int, checked: Ints) -> Self:
        """The entries are still keys, to be `numbered`: worker, given label and true label as one number."""
        by_worker = votes.votes
        option = votes.option_of_vote()
        task = votes.item[option]
        given = votes.value[option]
        worker_label = by_worker.indices.astype(np.int64) * labels + given
        options: Ints
        if labels <= FEW_LABELS:
            options = np.broadcast_to(np.arange(labels), (votes.items, labels))
            pattern, pattern_vote = _distinct(worker_label, by_worker.shape[1] * labels)
        else:
            options = _shortlists(votes, labels, checked)
            pattern = pattern_vote = np.arange(len(task), dtype=np.int32)
        return cls(
            votes,
            labels,
            checked,
            options,
            task,
            given,
            pattern,
            pattern_vote,
            bounds=by_worker.indptr[np.append(0, np.cumsum(votes.sizes))],
            answers=sum_by(task, by_worker.data, votes.items).round().astype(int),
            weight=by_worker.data,
            entry=worker_label[pattern_vote, None] * (labels + 1) + options[task[pattern_vote]],
        )

    @classmethod
    def from_rows(cls, rows: pl.DataFrame, tasks: int, workers: pl.Series, labels: int) -> Self:
        """`rows` has a numbered `task` and `label`, and a `worker` who is null where the label is checked."""
        rows = rows.select(pl.col("task", "label").cast(pl.Int64), "worker")
        checks = rows.filter(pl.col("worker").is_null())
        checked = np.full(tasks, -1)
        checked[checks["task"].to_numpy()] = checks["label"].to_numpy()
        answers = rows.drop_nulls("worker")
        claims = answers["task"].to_numpy(), answers["label"].to_numpy(), codes_among(answers["worker"], workers)
        return cls.of(VoteMatrix.cast(*claims, items=tasks, voters=max(len(workers), 1)), labels, checked)

    def without(self, workers: Bools) -> Self:
        """Without the answers of the marked workers."""
        keep = ~workers[self.worker]
        claims = self.task[keep], self.given[keep], self.worker[keep]
        return self.of(VoteMatrix.cast(*claims, items=self.tasks, voters=self.workers), self.labels, self.checked)

    @property
    def tasks(self) -> int:
        return len(self.checked)

    @property
    def workers(self) -> int:
        return int(self.votes.votes.shape[1])

    @property
    def worker(self) -> Ints:
        """Of each vote."""
        return self.votes.votes.indices

    @property
    def share(self) -> Floats:
        """Of each vote: 1, or less where its worker gave the task several labels."""
        return self.votes.votes.data

    @property
    def is_right(self) -> Floats:
        """Patterns by options: 1 where the option is the label that was given."""
        return (self.given[self.pattern_vote, None] == self.options[self.task[self.pattern_vote]]).astype(float)

    def rank(self) -> Floats:
        """For each task a number from 0 to 1, for samples. Where tasks have names, no partitioning changes it."""
        names = pl.int_range(self.tasks, eager=True) if self.names is None else self.names
        return names.hash(seed=1).to_numpy() / 2.0**64

    def label_counts(self) -> Floats:
        return sum_by(self.given, self.share, self.labels)

    def distinct_keys(self) -> Ints:
        ordered = np.sort(self.entry, axis=None)
        return ordered[run_starts(ordered)]

    def numbered(self, keys: Ints) -> Self:
        """With the entries numbered by their place among all partitions' keys."""
        own, place = np.unique(self.entry, return_inverse=True)
        return replace(self, entry=np.searchsorted(keys, own)[place].reshape(self.entry.shape))

    def matrix(self, weight: Floats) -> sparse.csr_array:
        """Tasks by patterns, with this weight for each vote."""
        return sparse.csr_array((weight, self.pattern, self.bounds), shape=(self.tasks, len(self.pattern_vote)))

    def per_worker(self, values: Floats | float = 1.0) -> Floats:
        """Each worker's sum of their votes' values."""
        return sum_by(self.worker, self.share * values, self.workers)

    def per_entry(self, values: Floats, entries: int) -> Floats:
        """Each entry's sum of the values of the tasks' options."""
        return sum_by(self.entry, self.matrix(self.share).T @ values, entries)

    def log_joint(self, log_likelihood: Floats, frequency: Floats) -> Floats:
        """Tasks by options: the log-likelihood plus the log of the prior. A checked task has one possible option."""
        scores = log_likelihood + self._log_prior(frequency)
        known = np.flatnonzero(self.checked >= 0)
        scores[known] = np.where(self.options[known] == self.checked[known, None], 0, -np.inf)
        return scores

    def _log_prior(self, frequency: Floats) -> Floats:
        if self.prior is not None:
            return self.prior
        if self.labels <= FEW_LABELS:
            return np.log(frequency)
        chance = np.append(frequency, 0)[self.options]
        chance[:, -1] = 1 - chance.sum(axis=1)
        return np.log(np.maximum(chance, np.finfo(float).tiny))


def _distinct(keys: Ints, possible: int) -> tuple[Ints, Ints]:
    """Each key's number among the distinct ones, and one place of each of those. Few are possible, so nothing sorts."""
    place = np.full(possible, -1)
    place[keys] = np.arange(len(keys))
    occurs = place >= 0
    return (np.cumsum(occurs, dtype=np.int32) - 1)[keys], place[occurs]


def _shortlists(votes: VoteMatrix, labels: int, checked: Ints) -> Ints:
    most_voted_first = np.lexsort((-votes.votes.sum(axis=1).round(9), votes.item))
    rank = np.arange(len(votes.item)) - np.searchsorted(votes.item, votes.item)
    is_listed = rank < SHORTLIST
    options = np.full((votes.items, SHORTLIST + 1), labels)
    options[votes.item[is_listed], rank[is_listed]] = votes.value[most_voted_first[is_listed]]
    lacks_its_check = (checked >= 0) & (options != checked[:, None]).all(axis=1)
    options[lacks_its_check, SHORTLIST - 1] = checked[lacks_its_check]
    return options
