"""Progress and summaries on the terminal."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console

    from verifuse.results import Result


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
