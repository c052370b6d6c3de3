"""How reliable each source turned out to be: the mean probability of the values that it claimed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from verifuse.fusion.beliefs import Verdict
from verifuse.fusion.claims import ClaimColumn
from verifuse.fusion.decided import Decided, Judgement
from verifuse.fusion.encoding import Encoding
from verifuse.inference.arrays import Floats
from verifuse.inference.partitions import add_up, map_in_threads


@dataclass(frozen=True)
class SourceReport:
    overall: pl.DataFrame
    """`source`, `claims`, `reliability`, `group`."""
    by_column: pl.DataFrame | None
    """`source`, `column`, `claims`, `reliability`; None where each row stands alone."""
    copying: pl.DataFrame | None
    """The pairs of sources that copy; None if the method does not look for them."""

    @classmethod
    def none(cls) -> Self:
        return cls(pl.DataFrame(schema=["source", "claims", "reliability", "group"]), None, None)


def source_report(judgement: Judgement, encoding: Encoding, shown: Sequence[int]) -> SourceReport:
    named = bool(encoding.layout.source)
    right, claims = add_up(judgement.decided.gather(_counts, shown, named))
    names = encoding.sources
    links = judgement.links
    group = pl.Series(np.zeros(len(names), dtype=int) if links is None else links.groups()).replace(0, None)
    overall = pl.DataFrame({"source": names, **_rates(right.sum(axis=0), claims.sum(axis=0)), "group": group})
    by_column = None
    if named:
        source, column = np.nonzero(claims.T)
        headers = pl.Series([encoding.layout.columns[number] for number in shown])
        cells = {"source": names.gather(source), "column": headers.gather(column)}
        by_column = pl.DataFrame({**cells, **_rates(right[column, source], claims[column, source])})
    return SourceReport(overall, by_column, None if links is None else links.table(names, links.shared))


def _rates(right: Floats, claims: Floats) -> dict[str, pl.Series]:
    rate = np.divide(right, claims, out=np.full(len(right), np.nan), where=claims > 0)
    return {"claims": pl.Series(claims.astype(int)), "reliability": pl.Series(rate.round(4), nan_to_null=True)}


def _counts(decided: Decided, shown: Sequence[int], by_column: bool) -> Floats:
    """The votes that are expected to be right, and all votes: each columns by sources, or one row for all columns."""

    def of_column(place: int) -> Floats:
        return _column_counts(decided.claims.columns[shown[place]], decided.verdicts[shown[place]])

    counts = map_in_threads(of_column, len(shown), len(decided.claims.key))
    return np.stack(counts if by_column else [add_up(counts)], axis=1)


def _column_counts(column: ClaimColumn, verdict: Verdict) -> Floats:
    ballots = column.ballots
    belief = verdict.belief
    chance = np.exp(belief.score) if belief.value is ballots.value else belief.chance(ballots.item, ballots.value)
    cast = ballots.weighted(np.ones(ballots.votes.nnz)).T
    return np.stack([cast @ chance, cast @ np.ones(len(chance))])
