"""Scores that several workloads share."""

from pathlib import Path

import polars as pl

from verifuse.feedback import PAIR
from verifuse.pairs import ordered


def f1(right: int, found: int, true: int) -> float:
    return 2 * right / max(found + true, 1)


def pair_f1(out: Path, truth: pl.DataFrame) -> float:
    """Of the matches in `out`, between sources for which the truth has any."""
    found = pl.read_csv(out / "matches.csv", infer_schema=False).filter(match="true")
    found, true = (ordered(pairs.select(PAIR)).unique() for pairs in (found, truth))
    found = found.join(true, on=["left_source", "right_source"], how="semi")
    return f1(found.join(true, on=PAIR).height, found.height, true.height)
