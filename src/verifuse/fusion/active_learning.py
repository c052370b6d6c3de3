"""Choosing the cells whose checking should mend the most: themselves, and others through what they teach.

Each partition offers a shortlist. `inference.questions.select_batch` then picks among them, under the correction's
doubt about its weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.fusion import estimate, traits
from verifuse.fusion.beliefs import Reason
from verifuse.fusion.claims import Claims
from verifuse.fusion.correction import Correction
from verifuse.fusion.decided import Decided, Questions
from verifuse.fusion.estimate import Outlook, mended_by_teaching
from verifuse.fusion.sources.models import ErrorModel
from verifuse.inference.arrays import Choices, Floats, Ints
from verifuse.inference.questions import expected_gain, select_batch


@dataclass(frozen=True)
class QuestionParameters:
    """All bound the cost."""

    sample: int = 1000
    """This many disputed cells, sampled evenly, stand for all. They and the most doubtful are the candidates."""
    compared: int = 2000
    """Candidates beyond this many go by their own gain."""
    sure: float = 0.9999
    """An undisputed cell with this confidence is not asked about."""


PARAMETERS = QuestionParameters()
UNASKED = (Reason.CHECKED, Reason.POLICY)


@dataclass(frozen=True)
class QuestionPool:
    """One partition's cells that are worth asking about."""

    cells: pl.DataFrame
    """Each has the number of its `contrast`. In a repair, the rows of one group share one."""
    contrasts: sparse.csr_array
    """The features that set a cell's two best options apart."""
    disputed: int
    """The number of all the partition's disputed cells."""


def select(pools: Sequence[QuestionPool], learned: Correction, sources: int, count: int) -> Questions:
    starts = np.cumsum([0, *(pool.contrasts.shape[0] for pool in pools)])
    offered = (pool.cells.with_columns(pl.col("contrast") + at) for pool, at in zip(pools, starts, strict=False))
    cells = _shortlist(pl.concat(offered), count)
    compared = cells.head(PARAMETERS.compared)
    is_sampled = compared["sampled"].to_numpy()
    stands_for = is_sampled * sum(pool.disputed for pool in pools) / max(is_sampled.sum(), 1)
    distinct, contrast = np.unique(compared["contrast"].to_numpy(), return_inverse=True)
    contrasts = sparse.vstack([pool.contrasts for pool in pools], format="csr")[distinct]
    covariance = learned.covariance_of(contrasts, sources)[np.ix_(contrast, contrast)]
    own_gain = compared["gain"].to_numpy()
    picks, gain = select_batch(own_gain, compared["confidence"].to_numpy(), covariance, stands_for, count)
    picked = compared[picks].with_columns(gain=gain)
    asked = pl.concat([picked, cells.slice(PARAMETERS.compared)]).sort("gain", descending=True, maintain_order=True)
    outlook = _outlook(compared, covariance, stands_for, picks[: estimate.PARAMETERS.next_answers])
    return Questions(asked.head(count).select("key", "column", "gain"), outlook)


def _outlook(cells: pl.DataFrame, covariance: Floats, stands_for: Floats, asked: Ints) -> Outlook:
    confidence = cells["confidence"].to_numpy()
    mended = stands_for * mended_by_teaching(confidence, cells["runner_up"].to_numpy(), covariance, asked)
    mended[asked] = 1 - confidence[asked]
    return Outlook(len(asked), float(mended.sum()))


def _shortlist(cells: pl.DataFrame, count: int) -> pl.DataFrame:
    """The even sample, then the most doubtful. A shortlist of shortlists is the shortlist of the whole."""
    sample = cells.filter("disputed").bottom_k(PARAMETERS.sample, by=["rank", "column"])
    doubtful = cells.top_k(count, by=[pl.col("gain").round(9), "rank", "column"])
    both = pl.concat([sample.with_columns(sampled=True), doubtful.with_columns(sampled=False)])
    both = both.unique(["rank", "column"], keep="first")
    return both.sort("sampled", pl.col("gain").round(9), "rank", "column", descending=True)


def candidates(decided: Decided, voting: Claims, model: ErrorModel, count: int) -> QuestionPool:
    """`voting` has the claims as the model saw them: the decided ones themselves, or the same rows in groups."""
    cells = pl.concat(_open_cells(decided, voting, number) for number in range(len(voting.columns)))
    cells = cells.with_columns(gain=expected_gain(cells["confidence"].to_numpy()))
    listed = _shortlist(cells, count).drop("sampled").sort("column", "voted")
    contrasts = [sparse.csr_array((0, traits.width(voting)))]
    for (number,), some in listed.group_by("column", maintain_order=True):
        contrasts.append(_contrasts(voting, number, model, np.unique(some["voted"].to_numpy())))
    contrast = pl.struct("column", "voted").rle_id().cast(pl.Int64)
    listed = listed.with_columns(key=decided.claims.keys.gather(listed["item"]), contrast=contrast)
    return QuestionPool(listed, sparse.vstack(contrasts, format="csr"), int(cells["disputed"].sum()))


def _open_cells(decided: Decided, voting: Claims, number: int) -> pl.DataFrame:
    """A column's cells that an answer could change, each with the item on which its claims `voted`, or -1."""
    column = decided.claims.columns[number]
    verdict = decided.verdicts[number]
    voted = np.full(len(column.rank), -1)
    voted[column.item] = voting.columns[number].item
    is_disputed = np.append(voting.columns[number].ballots.sizes, 0)[voted] > 1
    is_doubtful = is_disputed | (verdict.confidence < PARAMETERS.sure)
    item = np.flatnonzero((verdict.value >= 0) & is_doubtful & ~np.isin(verdict.reason, UNASKED))
    cells = {
        "column": np.full(len(item), number),
        "item": item,
        "confidence": verdict.confidence[item].astype(float),
        "runner_up": verdict.runner_up()[item],
        "rank": column.rank[item],
        "voted": voted[item],
        "disputed": is_disputed[item],
    }
    return pl.DataFrame(cells)


def _contrasts(voting: Claims, number: int, model: ErrorModel, items: Ints) -> sparse.csr_array:
    """For each of these distinct, sorted items: its best option's features less the runner-up's. Zero for -1."""
    found = traits.examples(voting, number, model, items[items >= 0])
    cells = Choices(np.searchsorted(items, found.item), len(items))
    ranked = np.lexsort((-found.score.round(9), cells.item))
    has_runner_up = np.flatnonzero(cells.sizes > 1)
    best = (cells.sizes.cumsum() - cells.sizes)[has_runner_up]
    signs = np.repeat([1.0, -1.0], len(best))
    places = np.tile(has_runner_up, 2), ranked[np.append(best, best + 1)]
    return sparse.csr_array((signs, places), shape=(len(items), len(ranked))) @ found.features
