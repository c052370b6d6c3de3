"""Finding a renamed source or column by its values: the Jaccard similarity of bottom-k sketches (Broder, 1997)."""

from collections.abc import Iterable, Mapping
from itertools import product

import polars as pl

from verifuse.linkage.register.parameters import FOLLOWING


def renamed(old: Mapping[str, pl.DataFrame], new: Mapping[str, pl.DataFrame]) -> dict[str, str]:
    """For the names that have gone, the new name that now holds their values."""
    gone = old.keys() - new.keys()
    added = new.keys() - old.keys()
    if not gone or not added:
        return {}
    before = {name: _sketch(old[name]) for name in gone}
    after = {name: _sketch(new[name]) for name in added}
    overlaps = sorted((-_jaccard(before[one], after[other]), one, other) for one, other in product(gone, added))
    successors: dict[str, str] = {}
    for minus_overlap, one, other in overlaps:
        if -minus_overlap >= FOLLOWING.renamed_overlap and one not in successors and other not in successors.values():
            successors[one] = other
    return successors


def _sketch(columns: Iterable[pl.Series]) -> set[int]:
    values = pl.concat(cells.alias("value") for cells in columns).drop_nulls().unique()
    return set(values.hash().bottom_k(FOLLOWING.sketch))


def _jaccard(one: set[int], other: set[int]) -> float:
    lowest = sorted(one | other)[: FOLLOWING.sketch]
    return len(one.intersection(other, lowest)) / max(len(lowest), 1)
