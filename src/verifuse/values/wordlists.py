"""The word lists in `data/`. Each has one entry a line; `#` and a space start a comment."""

from functools import cache
from importlib.resources import files


@cache
def word_list(name: str, package: str = "verifuse.values") -> tuple[str, ...]:
    lines = (files(package) / "data" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return tuple(line for line in lines if line and not line.startswith("# "))


@cache
def word_map(name: str) -> dict[str, str]:
    """From lines like `street = st, str`: each word on the right leads to the one on the left."""
    entries = (line.split(" = ") for line in word_list(name))
    return {word: standard for standard, words in entries for word in words.split(", ")}
