"""The columns of files of answers and checks."""

CHECKED = "<checked>"
"""The worker of a platform's reference answers, which count as checked."""


# For each kind: the columns that say what was asked, then the one with the answer.
KINDS = {"cells": ("key", "column", "value"), "pairs": ("left", "right", "label"), "tasks": ("task", "label")}
