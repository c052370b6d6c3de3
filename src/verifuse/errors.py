"""The one exception that users meet."""

from collections.abc import Iterator
from contextlib import contextmanager


class VerifuseError(Exception):
    """Something the user can mend. The message names the place, what was found and the next step."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency, so that its absence names the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise VerifuseError(
            f"{purpose} needs the '{extra}' extra. In your clone of verifuse, run: pip install '.[{extra}]'"
        ) from error
