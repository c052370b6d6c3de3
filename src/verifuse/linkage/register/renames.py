"""Finding a renamed source or column by its values: the Jaccard similarity of bottom-k sketches (Broder, 1997)."""

from collections.abc import Collection, Mapping
from itertools import product

import polars as pl

from verifuse.linkage.register.parameters import FOLLOWING

Sketches = Mapping[str, set[int]]
"""By name, the lowest hashes of its values. The union of several parts' sketches serves for the whole."""


def sketches(frame: pl.DataFrame) -> dict[str, set[int]]:
    return {cells.name: set(cells.drop_nulls().hash().unique().bottom_k(FOLLOWING.sketch)) for cells in frame}


def renamed_sources(old: Mapping[str, Sketches], new: Mapping[str, Sketches]) -> dict[str, str]:
    """From the sketches of each source's columns."""
    return renamed(*({name: set().union(*columns.values()) for name, columns in each.items()} for each in (old, new)))


def renamed(old: Sketches, new: Sketches) -> dict[str, str]:
    """For the names that have gone, the new name that now holds their values."""
    pairs = product(old.keys() - new.keys(), new.keys() - old.keys())
    overlaps = sorted((-_jaccard(old[one], new[other]), one, other) for one, other in pairs)
    successors: dict[str, str] = {}
    for minus_overlap, one, other in overlaps:
        if -minus_overlap >= FOLLOWING.renamed_overlap and one not in successors and other not in successors.values():
            successors[one] = other
    return successors


def former_names(known: Mapping[str, str], renames: Mapping[str, str], today: Collection[str]) -> dict[str, str]:
    """Today's name for each name that a source has had."""
    return {old: renames.get(new, new) for old, new in known.items() if old not in today} | dict(renames)


def _jaccard(one: set[int], other: set[int]) -> float:
    lowest = sorted(one | other)[: FOLLOWING.sketch]
    return len(one.intersection(other, lowest)) / max(len(lowest), 1)
