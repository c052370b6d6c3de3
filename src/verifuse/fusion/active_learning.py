"""Choosing the cells whose checking should mend the most: themselves, and others through what they teach."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.fusion import correction
from verifuse.fusion.beliefs import Reason
from verifuse.fusion.claims import Claims
from verifuse.fusion.decided import Decided
from verifuse.fusion.sources.models import ErrorModel
from verifuse.inference.arrays import Ints
from verifuse.inference.questions import expected_gain, select_batch

POOL = 1000
"""This many disputed cells, sampled evenly, stand for all. They and the most doubtful are the candidates."""
SURE = 0.9999
UNASKED = (Reason.CHECKED, Reason.POLICY)


@dataclass(frozen=True)
class QuestionPool:
    """One partition's cells that are worth asking about."""

    cells: pl.DataFrame
    contrasts: sparse.csr_array
    """For each cell, the features that set its two best options apart."""
    disputed: int
    """The number of all the partition's disputed cells."""


def select(pools: Sequence[QuestionPool], learned: correction.Correction, sources: int, count: int) -> pl.DataFrame:
    """`key`, `column` (a number) and `gain`, best first."""
    cells = _shortlist(pl.concat(pool.cells for pool in pools).with_row_index("row"), count)
    disputed = sum(pool.disputed for pool in pools)
    contrasts = sparse.vstack([pool.contrasts for pool in pools], format="csr")
    close = cells.head(2 * POOL)
    stands_for = close["sampled"].to_numpy() * disputed / max(int(close["sampled"].sum()), 1)
    covariance = learned.covariance_of(contrasts[close["row"].to_numpy()], sources)
    picks, gain = select_batch(close["gain"].to_numpy(), close["confidence"].to_numpy(), covariance, stands_for, count)
    asked = pl.concat([close[picks].with_columns(gain=gain), cells.slice(2 * POOL)])
    return asked.sort("gain", descending=True, maintain_order=True).head(count).select("key", "column", "gain")


def _shortlist(cells: pl.DataFrame, count: int) -> pl.DataFrame:
    """The even sample, then the most doubtful. A shortlist of shortlists is the shortlist of the whole."""
    sample = cells.filter("disputed").bottom_k(POOL, by=["rank", "column"])
    doubtful = cells.top_k(count, by=[pl.col("gain").round(9), "rank", "column"])
    both = pl.concat([sample.with_columns(sampled=True), doubtful.with_columns(sampled=False)])
    both = both.unique(["rank", "column"], keep="first")
    return both.sort("sampled", pl.col("gain").round(9), "rank", "column", descending=True)


def candidates(decided: Decided, voting: Claims, model: ErrorModel, count: int) -> QuestionPool:
    """`voting` has the claims as the model saw them: the decided ones themselves, or the same rows in groups."""
    frames = []
    for number, (column, verdict) in enumerate(zip(decided.claims.columns, decided.verdicts, strict=True)):
        taught, voted = voting.columns[number], np.full(len(column.rank), -1)
        voted[column.item] = taught.item
        disputed = np.append(taught.ballots.sizes, 0)[voted] > 1
        doubtful = disputed | (verdict.confidence < SURE)
        item = np.flatnonzero((verdict.value >= 0) & doubtful & ~np.isin(verdict.reason, UNASKED))
        columns = {"item": item, "confidence": verdict.confidence[item].astype(float), "rank": column.rank[item]}
        frames.append(
            pl.DataFrame({**columns, "voted": voted[item], "disputed": disputed[item]}).with_columns(column=number)
        )
    cells = pl.concat(frames)
    cells = cells.with_columns(gain=expected_gain(cells["confidence"].to_numpy()))
    listed = _shortlist(cells, count).sort("column", "voted")
    contrasts = [sparse.csr_array((0, correction.width(decided.claims)))]
    for (number,), some in listed.group_by("column", maintain_order=True):
        contrasts.append(_contrasts(voting, number, model, some["voted"].to_numpy()))
    listed = listed.with_columns(key=decided.claims.keys.gather(listed["item"]))
    return QuestionPool(listed.drop("sampled"), sparse.vstack(contrasts, format="csr"), int(cells["disputed"].sum()))


def _contrasts(voting: Claims, number: int, model: ErrorModel, items: Ints) -> sparse.csr_array:
    found = correction.examples(voting, number, model, np.unique(items[items >= 0]))
    order = np.lexsort((-found.score.round(9), found.item))
    first = np.searchsorted(found.item, items)
    rival = np.flatnonzero(np.append(found.item, [-2, -2])[first + 1] == items)
    signs = np.repeat([1.0, -1.0], len(rival)), (np.tile(rival, 2), order[np.append(first[rival], first[rival] + 1)])
    return sparse.csr_array(signs, shape=(len(items), len(order))) @ found.features
