"""From verdicts to the tables that users see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.fusion.beliefs import Reason, Verdict
from verifuse.fusion.claims import Column
from verifuse.fusion.decided import Decided
from verifuse.fusion.joint import Judgement
from verifuse.fusion.spelling import written
from verifuse.fusion.survey import Survey
from verifuse.trust.arrays import Floats
from verifuse.trust.partitions import added

REASONS = ("sources", "answers", "policy", "checked", "no value obeys the rules")
MOST_CERTAIN = 0.9999
"""Only a check gives a confidence of 1."""


@dataclass(frozen=True)
class Wording:
    """The names that verdicts leave to numbers."""

    columns: Sequence[str]
    shown: Sequence[int]
    """The columns that are not part of the key."""
    reasons: Sequence[str]
    sure: Floats | None
    """Columns by sources: how sure it is that the source's column belongs there."""


def texts(decided: Decided, wording: Wording) -> list[pl.Series]:
    """Each shown column's decided texts, by key."""
    return [written(decided.claims.columns[n], decided.verdicts[n]).alias(wording.columns[n]) for n in wording.shown]


def cells(decided: Decided, wording: Wording, values: Sequence[pl.Series]) -> pl.DataFrame:
    """Key by key, every cell that has a value or was emptied on purpose."""
    verdicts, keys = [decided.verdicts[n] for n in wording.shown], decided.claims.keys
    confidence = [_confidence(decided, n, wording) for n in wording.shown]
    reason, value, tie = (np.stack([getattr(v, name) for v in verdicts], 1) for name in ("reason", "value", "tie"))
    key, column = np.nonzero((value >= 0) | (reason != Reason.SOURCES))
    names = pl.Series([wording.columns[n] for n in wording.shown], dtype=pl.String)
    return pl.DataFrame(
        {
            "key": keys.gather(key),
            "column": names.gather(column),
            "value": pl.concat(values, rechunk=True).gather(column * len(keys) + key),
            "confidence": np.stack(confidence, 1)[key, column].round(4),
            "tie": tie[key, column],
            "reason": pl.Series(wording.reasons).gather(reason[key, column]),
        }
    )


def overturned(decided: Decided, wording: Wording, values: Sequence[pl.Series]) -> pl.DataFrame:
    """The cells that a rule changed, each with the value that most of its own claims gave."""
    frames = []
    for number, text in zip(wording.shown, values, strict=True):
        verdict, ballots = decided.verdicts[number], decided.claims.columns[number].ballots
        item = np.flatnonzero(verdict.reason >= Reason.IMPOSSIBLE)
        if frames and not len(item):
            continue
        usual = np.append(ballots.value, -1)[ballots.best(ballots.votes.sum(axis=1))[0][item]] if len(item) else item
        changes = {
            "key": decided.claims.keys.gather(item),
            "column": pl.repeat(wording.columns[number], len(item), dtype=pl.String, eager=True),
            "value": text.gather(item),
            "instead_of": verdict.values["name"].extend_constant(None, 1).gather(usual),
            "rule": pl.Series(wording.reasons).gather(verdict.reason[item]),
        }
        frames.append(pl.DataFrame(changes))
    return pl.concat(frames)


def source_tables(judgement: Judgement, survey: Survey, shown: Sequence[int]) -> dict[str, pl.DataFrame]:
    """`sources`, and for the report their `reliability` by column and the `copying` among them."""
    right, claims = added(judgement.decided.gather(_record, shown))
    names, links = survey.sources, judgement.links
    group = np.zeros(len(names), dtype=int) if links is None else links.groups()
    column, source = np.nonzero(claims)
    tables = {
        "sources": pl.DataFrame(
            {"source": names, **_rates(right.sum(0), claims.sum(0)), "group": pl.Series(group).replace(0, None)}
        ),
        "reliability": pl.DataFrame(
            {
                "source": names.gather(source),
                "column": pl.Series([survey.layout.columns[n] for n in shown]).gather(column),
                **_rates(right[column, source], claims[column, source]),
            }
        ),
    }
    if links is not None:
        ends = {"left": names.gather(links.left), "right": names.gather(links.right)}
        copying = pl.DataFrame(
            {**ends, "shared": links.shared.round().astype(int), "strength": links.strength.round(3)}
        )
        tables["copying"] = copying.sort("strength", "left", "right", descending=[True, False, False])
    return tables


def _rates(right: Floats, claims: Floats) -> dict[str, pl.Series]:
    rate = np.divide(right, claims, out=np.full(len(right), np.nan), where=claims > 0)
    return {"claims": pl.Series(claims.astype(int)), "reliability": pl.Series(rate.round(4), nan_to_null=True)}


def _record(decided: Decided, shown: Sequence[int]) -> Floats:
    """Columns by sources: the votes that are expected to be right, and all votes."""

    def record(column: Column, verdict: Verdict) -> Floats:
        ballots, belief = column.ballots, verdict.belief
        chance = np.exp(belief.score) if belief.value is ballots.value else belief.chance(ballots.item, ballots.value)
        cast = ballots.weighted(np.ones(ballots.votes.nnz)).T
        return np.stack([cast @ chance, cast @ np.ones(len(chance))])

    return np.stack([record(decided.claims.columns[n], decided.verdicts[n]) for n in shown], axis=1)


def _confidence(decided: Decided, number: int, wording: Wording) -> Floats:
    """A value is in doubt also as far as all the claims behind it may belong to another key or column."""
    claims, verdict = decided.claims, decided.verdicts[number]
    confidence = np.minimum(verdict.confidence, MOST_CERTAIN)
    if wording.sure is not None:
        column = claims.columns[number]
        rows = np.flatnonzero((column.value >= 0) & (column.value == verdict.value[column.item]))
        sure = claims.rows.frame["sure"].to_numpy()[rows] * wording.sure[number, claims.voters.source[rows]]
        astray = np.bincount(column.item[rows], np.log1p(-np.minimum(sure, 1 - 1e-9)), len(confidence))
        confidence = np.where(astray < 0, confidence * -np.expm1(astray), confidence)
    return np.where(verdict.reason == Reason.CHECKED, 1.0, confidence)
