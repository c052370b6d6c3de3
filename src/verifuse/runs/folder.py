"""Putting files into a folder whole or not at all, and never over someone's work.

Files are first written to `.verifuse/draft`. Renaming that to `.verifuse/ready` commits them; from there they move to
their places, which needs no disk space. If a kill interrupts the moves, the next use of the folder finishes them.
"""

import os
import shutil
import signal
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeAlias, TypeVar, cast

from filelock import FileLock, Timeout

from verifuse.errors import VerifuseError
from verifuse.runs.draft import HIDDEN, FolderDraft, read_marks, untouched
from verifuse.runs.memo import Memo, NoMemo

LOCK_SECONDS = 600

P = ParamSpec("P")
R = TypeVar("R")
Out: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Replay:
    """An output folder for a repeat of its own run. The command reads what the folder remembers, and writes nothing."""

    folder: Path
    memo: Memo = field(default_factory=NoMemo)
    """What the last repeat of this run has kept for the next."""

    def __fspath__(self) -> str:
        return str(self.folder)

    def __str__(self) -> str:
        return str(self.folder)


def as_path(out: Out) -> Path:
    """No shell expands a `~` that comes from Python or from a settings file."""
    return Path(out).expanduser()


def run_folder(out: Out) -> Path:
    """Where the run is stored."""
    recover(as_path(out))
    return as_path(out) / HIDDEN / "run"


@contextmanager
def holding(out: Out | None) -> Iterator[None]:
    """In this block no other run saves into the folder, so a run may build on what it has read there."""
    if out is None or isinstance(out, Replay):
        yield
        return
    out = as_path(out)
    created = [folder for folder in (out / HIDDEN, out, *out.parents) if not folder.exists()]
    with ExitStack() as stack:
        stack.callback(_remove_if_unused, created)
        with _writing(out):
            (out / HIDDEN).mkdir(parents=True, exist_ok=True)
            stack.enter_context(_locked(out))
            _finish(out)
        yield


def holds_out(command: Callable[P, R]) -> Callable[P, R]:
    """Make a command hold its folder `out` from start to end."""

    @wraps(command)
    def held(*args: P.args, **kwargs: P.kwargs) -> R:
        with holding(cast(Out | None, kwargs.get("out"))):
            return command(*args, **kwargs)

    return held


@contextmanager
def publishing(out: Path, command: str, inputs: Collection[Path]) -> Iterator[FolderDraft]:
    """Write to the draft's paths in this block. They appear in `out` if it ends well."""
    with holding(out), _writing(out):
        draft = FolderDraft(out, command, inputs)
        shutil.rmtree(draft.folder, ignore_errors=True)
        try:
            draft.hidden.mkdir(parents=True)
            yield draft
            draft.seal()
            with _uninterrupted():
                draft.folder.rename(out / HIDDEN / "ready")
                _finish(out, draft.ours)
        finally:
            shutil.rmtree(draft.folder, ignore_errors=True)


def recover(out: Path) -> None:
    """Finish the moves of a run that was killed, or wait for one that is making them."""
    if (out / HIDDEN / "ready").exists():
        with _writing(out), _locked(out):
            _finish(out)


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise VerifuseError(f"Another run has been using {out} for {LOCK_SECONDS} seconds. Let it finish.") from None
    except OSError as error:
        state = "Some are in place" if os.path.lexists(out / HIDDEN / "ready") else "Earlier results are as they were"
        raise VerifuseError(
            f"The results cannot be written to {out}: {error.strerror or error}. {state}. "
            "Free some space, close any file of that folder that is open, or choose another -o folder."
        ) from error


def _finish(out: Path, ours: Collection[str] | None = None) -> None:
    """Move a committed draft into place. Every step can be repeated."""
    ready, current, old = (out / HIDDEN / name for name in ("ready", "run", "old"))
    if (ready / HIDDEN).exists():
        ours = untouched(out) if ours is None else ours
        for path in ready.iterdir():
            if path.is_file() and (path.name in ours or not os.path.lexists(out / path.name)):
                path.replace(out / path.name)
        for name in set(ours) - read_marks(ready / HIDDEN).keys():
            (out / name).unlink(missing_ok=True)
        if current.exists():
            shutil.rmtree(old, ignore_errors=True)
            current.rename(old)
        (ready / HIDDEN).rename(current)
    for folder in (ready, old):
        shutil.rmtree(folder, ignore_errors=True)


def _locked(out: Path) -> FileLock:
    """The system's lock, which ends with its process. A thread that holds it may take it again."""
    return FileLock(out.resolve() / HIDDEN / "lock", timeout=LOCK_SECONDS, is_singleton=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and a polite kill until the block has ended."""
    received: list[int] = []
    with ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                before = signal.signal(number, lambda caught, _: received.append(caught))
                handlers.callback(signal.signal, number, before)
        yield
    for caught in received:
        signal.raise_signal(caught)


def _remove_if_unused(created: list[Path]) -> None:
    """A first run that fails leaves no folder behind."""
    with suppress(OSError):
        if created and {path.name for path in created[0].iterdir()} <= {"lock"}:
            (created[0] / "lock").unlink(missing_ok=True)
            for folder in created:
                folder.rmdir()
