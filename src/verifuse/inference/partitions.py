"""Inference in rounds: each partition of the items gives small sums, and the sums give new parameters."""

import operator
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from functools import reduce
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

A = ParamSpec("A")
P = TypeVar("P", covariant=True)
R = TypeVar("R")
S = TypeVar("S")

LONG = 20_000
"""The rows from which a column is worth a thread."""
THREADS = 4
"""More would add little speed, and each holds a column's working memory."""


class Partitions(ABC, Generic[P]):
    """Data in parts, here or on a cluster. Steps are pure functions, so that a lost part can be made again."""

    @abstractmethod
    def derive(self, step: Callable[Concatenate[P, A], R], *args: A.args, **kwargs: A.kwargs) -> "Partitions[R]":
        """Apply a step to each part, and leave the results where the parts are."""

    @abstractmethod
    def gather(self, step: Callable[Concatenate[P, A], R], *args: A.args, **kwargs: A.kwargs) -> list[R]:
        """Apply a step to each part, and fetch the results, which should be small."""


@dataclass(frozen=True)
class Local(Partitions[P]):
    """Partitions in this process."""

    parts: Sequence[P]

    def derive(self, step: Callable[Concatenate[P, A], R], *args: A.args, **kwargs: A.kwargs) -> "Local[R]":
        return Local(self.gather(step, *args, **kwargs))

    def gather(self, step: Callable[Concatenate[P, A], R], *args: A.args, **kwargs: A.kwargs) -> list[R]:
        return [step(part, *args, **kwargs) for part in self.parts]


class Threaded(Local[P]):
    """Partitions in this process that are worked on side by side."""

    def derive(self, step: Callable[Concatenate[P, A], R], *args: A.args, **kwargs: A.kwargs) -> "Threaded[R]":
        return Threaded(self.gather(step, *args, **kwargs))

    def gather(self, step: Callable[Concatenate[P, A], R], *args: A.args, **kwargs: A.kwargs) -> list[R]:
        return map_in_threads(lambda n: step(self.parts[n], *args, **kwargs), len(self.parts))


def only(parts: Partitions[R]) -> R:
    """The single partition of a run on one machine."""
    [part] = parts.gather(lambda part: part)
    return part


def map_in_threads(step: Callable[[int], R], count: int, rows: int = LONG) -> list[R]:
    """Do a step for each number below `count`. NumPy, SciPy and Polars release the lock, so many rows get threads."""
    if rows < LONG or count == 1:
        return list(map(step, range(count)))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, THREADS)) as pool:
        return list(pool.map(step, range(count)))


def map_slices(step: Callable[[slice], R], rows: int, at_once: int) -> list[R]:
    """Do a step for each slice of so many rows, in threads. No rows make one empty slice."""
    slices = [slice(start, min(start + at_once, rows)) for start in range(0, max(rows, 1), at_once)]
    return map_in_threads(lambda number: step(slices[number]), len(slices), rows)


def side_by_side(one: Callable[[], R], other: Callable[[], S], rows: int) -> tuple[R, S]:
    """Do two independent steps, at the same time if they work on many rows."""
    steps: list[Callable[[], Any]] = [one, other]
    first, second = map_in_threads(lambda number: steps[number](), len(steps), rows)
    return first, second


@dataclass(frozen=True)
class Sums:
    """A record that adds up field by field."""

    def __add__(self, other: Self) -> Self:
        return type(self)(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


def add_up(sums: Iterable[R]) -> R:
    add: Callable[[Any, Any], Any] = operator.add
    return reduce(add, sums)
