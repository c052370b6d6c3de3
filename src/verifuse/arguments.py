"""What the public functions do with their arguments at the door."""

from collections.abc import Collection, Iterable

from verifuse.errors import VerifuseError


def as_texts(given: str | Iterable[str] | None) -> list[str]:
    """An option that may be left out, be one text or be several."""
    if given is None:
        return []
    return [given] if isinstance(given, str) else list(given)


def one_of(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise VerifuseError(f"There is no {option} {value!r}. Use one of: {', '.join(choices)}.")
