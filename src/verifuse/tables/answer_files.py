"""The columns of files of answers and checks."""

from collections.abc import Collection

from verifuse.tables.names import fold

CHECKED = "<checked>"
"""The worker of a platform's reference answers, which count as checked."""


# For each kind: the columns that say what was asked, then the one with the answer.
KINDS = {"cells": ("key", "column", "value"), "pairs": ("left", "right", "label"), "tasks": ("task", "label")}


def is_about_cells(names: Collection[str]) -> bool:
    """Whether answers with these columns give the values of cells, and not labels."""
    *question, _ = KINDS["cells"]
    return set(question) <= set(map(fold, names))
