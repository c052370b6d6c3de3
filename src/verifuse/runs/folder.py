"""Putting files into a folder whole or not at all, and never over someone's work.

Files are first written to `.verifuse/draft`. Renaming that to `.verifuse/ready` commits them; from there they move to
their places, which needs no disk space. If a kill interrupts the moves, the next use of the folder finishes them.
A checksum of each file tells later whether it is still ours to replace.
"""

import json
import os
import shutil
import signal
import threading
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from verifuse.errors import VerifuseError

HIDDEN = ".verifuse"
VERSION = 1
LOCK_SECONDS = 600
BLOCK = 1 << 20
EDITABLE = ("questions", "columns", "records", "values", "rules", "audit")
"""People edit these and hand them back, so the new file goes beside theirs."""
KEPT = ("rules.txt",)
"""Later runs read it, so it never goes stale."""

Mark = dict[str, str]
"""A file's `checksum`, and the `command` that wrote it."""


class FolderDraft:
    """Files on their way into a folder."""

    def __init__(self, out: Path, command: str, inputs: Collection[Path]) -> None:
        self.out = out
        self.command = command
        self.inputs = inputs
        self.folder = out / HIDDEN / "draft"
        self.hidden = self.folder / HIDDEN
        self.untouched = _untouched(out)
        self.ours = {name for name in self.untouched if (out / name).resolve() not in inputs}
        """The files that may be replaced."""
        self.beside: dict[str, str] = {}
        """The files that got another name than they asked for."""

    def path(self, name: str) -> Path:
        """Where to write the file that will be `name` in the folder."""
        wanted = Path(name)
        if name in self.ours:
            (self.out / name).open("r+b").close()  # Windows locks a file that is open in Excel: find out in time
        if self._is_free(name):
            return self.folder / name
        if wanted.stem.split(".")[0] not in EDITABLE:
            whose = "an input of this run" if (self.out / name).resolve() in self.inputs else "not as verifuse left it"
            raise VerifuseError(
                f"{self.out / name} is {whose}, and a result would replace it. Move it, or choose another -o folder."
            )
        self.beside[name] = next(filter(self._is_free, (f"{wanted.stem}-{n}{wanted.suffix}" for n in count(2))))
        return self.folder / self.beside[name]

    def protect(self, inputs: Collection[Path]) -> None:
        """Further inputs, which no result may replace."""
        self.inputs = {*self.inputs, *inputs}
        self.ours = {name for name in self.ours if (self.out / name).resolve() not in self.inputs}

    def _is_free(self, name: str) -> bool:
        return name in self.ours or not os.path.lexists(self.out / name)


@contextmanager
def publishing(out: Path, command: str, inputs: Collection[Path]) -> Iterator[FolderDraft]:
    """Write to the draft's paths in this block. They appear in `out` if it ends well."""
    created = [folder for folder in (out / HIDDEN, out, *out.parents) if not folder.exists()]
    try:
        (out / HIDDEN).mkdir(parents=True, exist_ok=True)
        with _locked(out):
            _finish(out)
            draft = FolderDraft(out, command, inputs)
            shutil.rmtree(draft.folder, ignore_errors=True)
            try:
                draft.hidden.mkdir(parents=True)
                yield draft
                _commit(draft)
            finally:
                shutil.rmtree(draft.folder, ignore_errors=True)
    except OSError as error:
        state = "Some are in place" if os.path.lexists(out / HIDDEN / "ready") else "Earlier results are as they were"
        raise VerifuseError(
            f"The results cannot be written to {out}: {getattr(error, 'strerror', None) or error}. {state}. "
            "Free some space, close any file of that folder that is open, or choose another -o folder."
        ) from error
    finally:
        _remove_if_unused(created)


def recover(out: Path) -> None:
    """Finish the moves of a run that was killed, or wait for one that is making them."""
    if (out / HIDDEN / "ready").exists():
        with _locked(out):
            _finish(out)


def _checksum(path: Path) -> str:
    value = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            value = zlib.crc32(block, value)
        return f"{file.tell()}-{value:08x}"


def _commit(draft: FolderDraft) -> None:
    files = sorted(filter(Path.is_file, draft.folder.iterdir()))
    renewed = {"questions", "label-studio", "since_last_run", *(path.stem for path in files)}
    marks = {name: mark for name, mark in draft.untouched.items() if not _is_stale(name, draft, renewed)}
    for path in files:
        marks[path.name] = {"checksum": _checksum(path), "command": draft.command}
    (draft.folder / HIDDEN / "files.json").write_text(json.dumps({"version": VERSION, "files": marks}, indent=1))
    with _uninterrupted():
        draft.folder.rename(draft.out / HIDDEN / "ready")
        _finish(draft.out, draft.ours)


def _is_stale(name: str, draft: FolderDraft, renewed: set[str]) -> bool:
    """Another command's results stay, but not those that would pass for this run's."""
    outdated = draft.untouched[name]["command"] == draft.command or Path(name).stem in renewed
    return outdated and name in draft.ours and name not in KEPT


def _finish(out: Path, ours: Collection[str] | None = None) -> None:
    """Move a committed draft into place. Every step can be repeated."""
    ready, current, old = (out / HIDDEN / name for name in ("ready", "run", "old"))
    if (ready / HIDDEN).exists():
        ours = _untouched(out) if ours is None else ours
        for path in ready.iterdir():
            if path.is_file() and (path.name in ours or not os.path.lexists(out / path.name)):
                path.replace(out / path.name)
        for name in set(ours) - _marks(ready / HIDDEN).keys():
            (out / name).unlink(missing_ok=True)
        if current.exists():
            shutil.rmtree(old, ignore_errors=True)
            current.rename(old)
        (ready / HIDDEN).rename(current)
    for folder in (ready, old):
        shutil.rmtree(folder, ignore_errors=True)


def _marks(folder: Path) -> dict[str, Mark]:
    """Without a readable list no file is ours, which is the safe side."""
    try:
        return dict(json.loads((folder / "files.json").read_bytes())["files"])
    except (FileNotFoundError, ValueError, KeyError):
        return {}


def _untouched(out: Path) -> dict[str, Mark]:
    marks = _marks(out / HIDDEN / "run")
    files = (path for path in out.iterdir() if path.name in marks and path.is_file())
    return {path.name: marks[path.name] for path in files if _checksum(path) == marks[path.name]["checksum"]}


def _locked(out: Path) -> FileLock:
    """The system's lock, which ends with its process."""
    return FileLock(out / HIDDEN / "lock", timeout=LOCK_SECONDS)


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
