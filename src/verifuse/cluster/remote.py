"""`Partitions` as Dask futures. Dask knows how each was made, and makes it again if its worker dies."""

import logging
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, is_dataclass
from functools import partial
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeAlias, TypeVar
from uuid import uuid4

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.errors import VerifuseError, needs_extra
from verifuse.inference.memory import reuse_freed_memory
from verifuse.inference.partitions import Local, Partitions

if TYPE_CHECKING:
    from distributed import Client

A = ParamSpec("A")
P = TypeVar("P", covariant=True)
R = TypeVar("R")

Scheduler: TypeAlias = "str | Client | None"

log = logging.getLogger(__name__)

PATIENCE = 10
"""Seconds to wait for the scheduler, and again before saying that it has no workers yet."""
START_UP = 900
"""Seconds to wait for the first worker, which an adaptive cluster may have to get from a queue."""


@dataclass(frozen=True)
class Held:
    """A partition that tells Dask its size, so that Dask can move it to disk when memory is short."""

    value: Any

    def __sizeof__(self) -> int:
        return _size(self.value, set())


@dataclass(frozen=True)
class Step:
    """A function with its arguments, which Dask would otherwise search for tasks."""

    function: Callable[..., Any]
    args: Sequence[Any] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)

    def __call__(self, *parts: Held) -> Held:
        return Held(self.function(*(part.value for part in parts), *self.args, **self.kwargs))

    def key(self) -> str:
        """A new name for a task, by which Dask's dashboard groups it."""
        function = self.function.func if isinstance(self.function, partial) else self.function
        return f"{getattr(function, '__name__', 'step').strip('_')}-{uuid4().hex}"

    def submit(self, client: Any, *futures: Any) -> Any:
        return client.submit(self, *futures, key=self.key())


@dataclass(frozen=True)
class Remote(Partitions[P]):
    client: Any
    futures: Sequence[Any]

    def derive(self, step: Callable[Concatenate[P, A], R], *args: A.args, **kwargs: A.kwargs) -> "Remote[R]":
        return Remote(self.client, [Step(step, args, kwargs).submit(self.client, future) for future in self.futures])

    def gather(self, step: Callable[Concatenate[P, A], R], *args: A.args, **kwargs: A.kwargs) -> list[R]:
        return [held.value for held in self.client.gather(self.derive(step, *args, **kwargs).futures)]

    def only(self) -> P:
        """Fetch a single small partition."""
        [future] = self.futures
        return future.result().value

    def numbered(self) -> "Remote[tuple[int, P]]":
        return Remote(self.client, [Step(_numbered, [n]).submit(self.client, f) for n, f in enumerate(self.futures)])

    def run_numbered(self, function: Callable[..., object], *args: object) -> None:
        """Call a function with each partition and its number, and wait for all."""
        steps = [Step(function, [n, *args]).submit(self.client, future) for n, future in enumerate(self.futures)]
        self.client.gather(steps)

    def run(self, function: Callable[..., object], *args: object) -> None:
        """Call a function on some worker, and wait for it."""
        Step(function, args).submit(self.client).result()


@contextmanager
def connect(scheduler: Scheduler) -> Iterator[Any]:
    """A client for an address, for "local", or the one given."""
    with needs_extra("dask", "Working on a cluster"):
        from distributed import Client, KilledWorker

    with ExitStack() as stack:
        client: Any = scheduler
        try:
            if scheduler == "local":
                client = stack.enter_context(local_cluster())
            if not isinstance(client, Client):
                client = stack.enter_context(Client(client, timeout=PATIENCE, set_as_default=False))  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise VerifuseError(
                f"No Dask scheduler answers at {scheduler}. Check the address (such as tcp://HOST:8786), "
                "or use --scheduler local."
            ) from error
        _await_worker(client)
        try:
            yield client
        except KilledWorker as error:
            raise VerifuseError(
                "One step killed every worker that tried it, most likely for lack of memory. "
                "Give the workers more, or give the input as Parquet or as plain CSV, which are read in parts."
            ) from error


@contextmanager
def local_cluster(**options: Any) -> Iterator[Any]:
    """A client of workers on this machine. The options are those of Dask's `LocalCluster`."""
    from distributed import Client, LocalCluster

    quiet = {"dashboard_address": None, "silence_logs": logging.CRITICAL}
    with TemporaryDirectory(ignore_cleanup_errors=True) as spilled:
        workers: Any = LocalCluster(host="127.0.0.1", threads_per_worker=1, local_directory=spilled, **quiet, **options)  # type: ignore[no-untyped-call]
        try:
            with Client(workers, set_as_default=False) as client:  # type: ignore[no-untyped-call]
                client.run(reuse_freed_memory)
                yield client
        finally:
            with suppress(TimeoutError):  # Dask kills a worker that is slow to delete what it spilled, and then raises
                workers.close()


def _await_worker(client: Any) -> None:
    """An adaptive cluster starts its workers only when there is work, so it is given some."""
    if client.nthreads():
        return
    address = client.scheduler.address
    errand = Step(int).submit(client)
    with suppress(TimeoutError):
        errand.result(PATIENCE)
        return
    log.warning("The Dask scheduler %s has no workers yet. Waiting for one; 'dask worker' starts one.", address)
    try:
        errand.result(START_UP)
    except TimeoutError:
        raise VerifuseError(f"The Dask scheduler {address} has no workers. Start some with 'dask worker'.") from None


def numbered(parts: Partitions[R]) -> Partitions[tuple[int, R]]:
    """Each partition with its number."""
    return parts.numbered() if isinstance(parts, Remote) else Local(list(enumerate(parts.gather(lambda part: part))))


def _numbered(part: R, number: int) -> tuple[int, R]:
    return number, part


def _size(value: Any, seen: set[int]) -> int:
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, pl.DataFrame):
        return sum(map(_column_size, value))
    if isinstance(value, pl.Series):
        return _column_size(value)
    if isinstance(value, np.ndarray):
        return value.nbytes
    if is_dataclass(value) or sparse.issparse(value):
        value = vars(value)
    if isinstance(value, Mapping | list | tuple):
        return sum(_size(each, seen) for each in (value.values() if isinstance(value, Mapping) else value))
    return sys.getsizeof(value)


def _column_size(column: pl.Series) -> int:
    """Polars' estimate leaves out the 16 bytes by which a column points to each text."""
    return int(column.estimated_size()) + 16 * len(column) * (column.dtype == pl.String)
