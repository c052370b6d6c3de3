"""What one round of review hands on to the next, so that the next need not compute it again."""

from collections.abc import Callable
from typing import Any, TypeVar

R = TypeVar("R")


class Memo:
    """The latest result of each stage, with the inputs that it came from."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[object, Any]] = {}

    def reuse(self, stage: str, inputs: object, compute: Callable[[], R]) -> R:
        """The stage's last result if its inputs are equal to those of the last time, and else a new one."""
        if stage not in self._latest or self._latest[stage][0] != inputs:
            self._latest.pop(stage, None)
            self._latest[stage] = (inputs, compute())
        return self._latest[stage][1]


class NoMemo(Memo):
    """For a run that is not repeated: each stage's memory is free as soon as the next has used it."""

    def reuse(self, stage: str, inputs: object, compute: Callable[[], R]) -> R:
        return compute()
