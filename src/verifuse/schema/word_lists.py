"""The word lists in `data/`. Each line is a group of entries between commas, and `# ` starts a comment."""

from functools import cache
from importlib.resources import files


@cache
def word_groups(name: str) -> list[list[str]]:
    lines = (files("verifuse.schema") / "data" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line.split(", ") for line in lines if line and not line.startswith("# ")]


@cache
def word_set(name: str) -> frozenset[str]:
    return frozenset(entry for group in word_groups(name) for entry in group)
