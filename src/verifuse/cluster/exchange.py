"""Steps that read more than one partition: side by side, all at once, or all with all."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from verifuse.cluster.remote import Remote, Step

H = TypeVar("H")
Q = TypeVar("Q")
A = TypeVar("A")
R = TypeVar("R")


def spread(like: Remote[Any], values: Sequence[R]) -> Remote[R]:
    """A partition for each of these small values. They travel in tasks, so that they outlive a worker."""
    return Remote(like.client, [Step(_itself, [value]).submit(like.client) for value in values])


def concatenated(parts: Sequence[Remote[R]]) -> Remote[R]:
    """The partitions of each, one after the other."""
    return Remote(parts[0].client, [future for each in parts for future in each.futures])


def zipped(step: Callable[..., R], first: Remote[Any], *others: Remote[Any]) -> Remote[R]:
    """Apply a step to the n-th partition of each input. An input with a single partition serves every n."""
    rows = ([future, *_nth(others, number)] for number, future in enumerate(first.futures))
    return Remote(first.client, [Step(step).submit(first.client, *row) for row in rows])


def collected(parts: Remote[A]) -> Remote[Sequence[A]]:
    """All partitions in one, on some worker."""
    return Remote(parts.client, [Step(_together).submit(parts.client, *parts.futures)])


def exchange(
    requests: Remote[Q],
    holders: Remote[H],
    answer: Callable[[H, Q], Any],
    combine: Callable[..., R],
    *others: Remote[Any],
) -> Remote[R]:
    """For each request, `combine(answers, *others)`, with an answer from every holder. `others` are as in `zipped`.

    This is one graph, so Dask finishes some requests before it begins others, and few answers wait at any time.
    """
    from dask.delayed import delayed

    def task(function: Callable[..., Any], *inputs: Any) -> Any:
        step = Step(function)
        return delayed(step, traverse=False)(*inputs, dask_key_name=step.key())

    results = []
    for number, request in enumerate(requests.futures):
        answers = task(_together, *(task(answer, holder, request) for holder in holders.futures))
        results.append(task(combine, answers, *_nth(others, number)))
    return Remote(requests.client, requests.client.compute(results, optimize_graph=False))


def _nth(inputs: Sequence[Remote[Any]], number: int) -> list[Any]:
    return [each.futures[number if len(each.futures) > 1 else 0] for each in inputs]


def _itself(value: R) -> R:
    return value


def _together(*parts: A) -> Sequence[A]:
    return parts
