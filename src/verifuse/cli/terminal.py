"""Progress and summaries on the terminal."""

import io
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verifuse.errors import VerifuseError

if TYPE_CHECKING:
    from rich.console import Console

    from verifuse.results import Result


class _Redirected(io.FileIO):
    """A file or pipe behind a standard stream. After its first failure, what is written to it is dropped."""

    has_failed = False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self.has_failed else super().write(data)
        except OSError as error:
            self.has_failed = True
            if isinstance(error, BrokenPipeError) or self.fileno() != 1:  # a reader such as `head` has seen enough
                return len(data)
            raise VerifuseError(
                f"Standard output cannot be written: {error.strerror}. Make room, or send it elsewhere."
            ) from None


def guard_streams() -> None:
    """Make a full disk behind standard output our own error, and let no failed write choose the exit code."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None or stream is not getattr(sys, f"__{name}__"):
            continue
        if not stream.isatty():
            file = io.BufferedWriter(_Redirected(stream.fileno(), "w", closefd=False))
            stream = io.TextIOWrapper(file, stream.encoding, line_buffering=True)
            setattr(sys, name, stream)
        stream.reconfigure(errors="backslashreplace")  # a console may lack the characters of users' text


def run(command: Callable[..., "Result"], *files: Any, out: Path, **options: Any) -> None:
    """Call a library function, showing its progress and then its summary."""
    with progress():
        result = command(*files, out=out, **options)
    print(*result.summary, sep="\n")
    print(f"Results are in {out}; start with {out / 'report.html'}.")


def console() -> "Console":
    """One that prints users' text as it is."""
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


@contextmanager
def progress() -> Iterator[None]:
    """On a terminal, show the library's latest log line beside a spinner."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.text import Text

    class Spinner(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            status.update(Text(record.getMessage()))

    log, spinner = logging.getLogger("verifuse"), Spinner()
    with Console(stderr=True).status("Starting") as status:
        log.setLevel(logging.INFO)
        log.addHandler(spinner)
        try:
            yield
        finally:
            log.removeHandler(spinner)


def printable(text: str) -> str:
    """A cell may hold control characters, which a terminal would obey."""
    return "".join(sign if sign.isprintable() else " " for sign in text)
