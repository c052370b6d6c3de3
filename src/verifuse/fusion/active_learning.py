"""Choosing the cells whose checking should mend the most: themselves, and others through what they teach."""

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.fusion import correction
from verifuse.fusion.beliefs import Reason
from verifuse.fusion.decided import Decided
from verifuse.fusion.models import ErrorModel
from verifuse.inference.arrays import Ints
from verifuse.inference.partitions import Partitions
from verifuse.inference.questions import choose, own_gain

POOL = 1000
"""This many disputed cells, sampled evenly, stand for all. They and the most doubtful are the candidates."""
SURE = 0.9999
UNASKED = (Reason.CHECKED, Reason.POLICY)


def questions(
    decided: Partitions[Decided], model: ErrorModel, learned: correction.Correction, sources: int, count: int
) -> pl.DataFrame:
    """`key`, `column` (a number) and `gain`, best first."""
    found = decided.gather(_candidates, model, count)
    cells = pl.concat(frame for frame, _, _ in found).with_row_index("row")
    cells, disputed = _shortlist(cells, count), sum(disputed for _, _, disputed in found)
    contrasts = sparse.vstack([matrix for _, matrix, _ in found], format="csr")
    close = cells.head(2 * POOL)
    stands_for = close["sampled"].to_numpy() * disputed / max(int(close["sampled"].sum()), 1)
    covariance = learned.covariance_of(contrasts[close["row"].to_numpy()], sources)
    picks, gain = choose(close["gain"].to_numpy(), close["confidence"].to_numpy(), covariance, stands_for, count)
    asked = pl.concat([close[picks].with_columns(gain=gain), cells.slice(2 * POOL)])
    return asked.sort("gain", descending=True, maintain_order=True).head(count).select("key", "column", "gain")


def _shortlist(cells: pl.DataFrame, count: int) -> pl.DataFrame:
    """The even sample, then the most doubtful. A shortlist of shortlists is the shortlist of the whole."""
    sample = cells.filter("disputed").bottom_k(POOL, by=["rank", "column"])
    doubtful = cells.top_k(count, by=[pl.col("gain").round(9), "rank", "column"])
    both = pl.concat([sample.with_columns(sampled=True), doubtful.with_columns(sampled=False)])
    both = both.unique(["rank", "column"], keep="first")
    return both.sort("sampled", pl.col("gain").round(9), "rank", "column", descending=True)


def _candidates(decided: Decided, model: ErrorModel, count: int) -> tuple[pl.DataFrame, sparse.csr_array, int]:
    """Cells worth asking, with the features that set each one's two best options apart."""
    frames = []
    for number, (column, verdict) in enumerate(zip(decided.claims.columns, decided.verdicts, strict=True)):
        taught, voted = decided.voting.columns[number], np.full(len(column.rank), -1)
        voted[column.item] = taught.item
        disputed = np.append(taught.ballots.sizes, 0)[voted] > 1
        doubtful = disputed | (verdict.confidence < SURE)
        item = np.flatnonzero((verdict.value >= 0) & doubtful & ~np.isin(verdict.reason, UNASKED))
        columns = {"item": item, "confidence": verdict.confidence[item], "rank": column.rank[item]}
        frames.append(
            pl.DataFrame({**columns, "voted": voted[item], "disputed": disputed[item]}).with_columns(column=number)
        )
    cells = pl.concat(frames)
    cells = cells.with_columns(gain=own_gain(cells["confidence"].to_numpy()))
    listed = _shortlist(cells, count).sort("column", "voted")
    contrasts = [sparse.csr_array((0, correction.width(decided.claims)))]
    for (number,), some in listed.group_by("column", maintain_order=True):
        contrasts.append(_contrasts(decided, number, model, some["voted"].to_numpy()))
    listed = listed.with_columns(key=decided.claims.keys.gather(listed["item"]))
    return listed.drop("sampled"), sparse.vstack(contrasts, format="csr"), int(cells["disputed"].sum())


def _contrasts(decided: Decided, number: int, model: ErrorModel, items: Ints) -> sparse.csr_array:
    found = correction.examples(decided.voting, number, model, np.unique(items[items >= 0]))
    order = np.lexsort((-found.score.round(9), found.item))
    first = np.searchsorted(found.item, items)
    rival = np.flatnonzero(np.append(found.item, [-2, -2])[first + 1] == items)
    signs = np.repeat([1.0, -1.0], len(rival)), (np.tile(rival, 2), order[np.append(first[rival], first[rival] + 1)])
    return sparse.csr_array(signs, shape=(len(items), len(order))) @ found.features
