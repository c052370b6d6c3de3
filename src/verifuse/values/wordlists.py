"""The word lists in `data/`. Each has one entry a line; `#` and a space start a comment."""

from functools import cache
from importlib.resources import files


@cache
def word_list(name: str, package: str = "verifuse.values") -> tuple[str, ...]:
    lines = (files(package) / "data" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return tuple(line for line in lines if line and not line.startswith("# "))


def word_pairs(name: str, package: str = "verifuse.values") -> list[tuple[str, str]]:
    """From lines like `street = st, str`: each word on the right, with the one on the left."""
    entries = (line.split(" = ") for line in word_list(name, package))
    return [(word, standard) for standard, words in entries for word in words.split(", ")]


@cache
def word_map(name: str) -> dict[str, str]:
    return dict(word_pairs(name))
