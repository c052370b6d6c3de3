"""From verdicts to the tables that users see."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from verifuse.fusion.beliefs import Reason
from verifuse.fusion.claims import ClaimColumn
from verifuse.fusion.decided import Decided
from verifuse.fusion.spelling import in_form, written
from verifuse.inference.arrays import Bools, Choices, Floats, Ints
from verifuse.inference.partitions import map_in_threads, map_slices

REASONS = ("sources", "answers", "policy", "checked", "no value obeys the rules")
BATCH = 250_000
"""Cells are laid out so many at a time, which bounds the working memory."""
DOUBTFUL = 0.9
MOST_CERTAIN = 0.9999
"""Only a check gives a confidence of 1."""


@dataclass(frozen=True)
class CellLabels:
    """The names that verdicts leave to numbers."""

    columns: Sequence[str]
    shown: Sequence[int]
    """The columns that are not part of the key."""
    reasons: Sequence[str]
    sure: Floats | None
    """Columns by sources: how sure it is that the source's column belongs there."""


def texts(decided: Decided, labels: CellLabels, *, one_form: bool) -> tuple[list[pl.Series], list[pl.Series]]:
    """Each shown column's decided texts by key, and the originals of those that were rewritten."""

    def write(column: ClaimColumn, number: int) -> tuple[pl.Series, pl.Series]:
        if one_form:
            return in_form(column, decided.verdicts[number], decided.claims.originals.get(number))
        text = written(column, decided.verdicts[number])
        return text, text.clear(len(text))

    every = decided.claims.each(write)
    return [every[n][0].alias(labels.columns[n]) for n in labels.shown], [every[n][1] for n in labels.shown]


@dataclass(frozen=True)
class Marks:
    """What there is to say about one column's cells besides their texts."""

    confidence: Floats
    """Of four decimals, which single precision holds."""
    tie: Bools
    reason: Ints
    filled: Bools
    listed: Bools


def marks(decided: Decided, labels: CellLabels) -> list[Marks]:
    """A cell is listed if it has a value or was emptied on purpose."""

    def mark(number: int) -> Marks:
        verdict = decided.verdicts[number]
        filled = verdict.value >= 0
        return Marks(
            _confidence(decided, number, labels), verdict.tie, verdict.reason, filled, filled | verdict.emptied
        )

    return map_in_threads(lambda n: mark(labels.shown[n]), len(labels.shown), len(decided.claims.key))


def cells(
    keys: pl.Series,
    values: Sequence[pl.Series],
    originals: Sequence[pl.Series],
    marks: Sequence[Marks],
    labels: CellLabels,
) -> pl.DataFrame:
    """The listed cells, key by key."""
    names = pl.Series([value.name for value in values], dtype=pl.String)
    reasons = pl.Series(labels.reasons)

    def batch(some: slice) -> pl.DataFrame:
        these = keys[some]
        mark = {f.name: np.stack([getattr(each, f.name)[some] for each in marks], axis=1) for f in fields(Marks)}
        key, column = np.nonzero(mark["listed"])

        def picked(texts: Sequence[pl.Series]) -> pl.Series:
            if not any(text.count() for text in texts):
                return names.clear(len(key))
            stacked = pl.concat([text[some] for text in texts], rechunk=True)
            return stacked.gather(column * len(these) + key)

        columns = {
            "key": these.gather(key),
            "column": names.gather(column),
            "value": picked(values),
            "confidence": mark["confidence"][key, column].astype(float).round(4),
            "tie": mark["tie"][key, column],
            "reason": reasons.gather(mark["reason"][key, column]),
            "original": picked(originals),
        }
        return pl.DataFrame(columns)

    return pl.concat(map_slices(batch, len(keys), max(BATCH // len(values), 1)))


def overturned(decided: Decided, labels: CellLabels, values: Sequence[pl.Series]) -> pl.DataFrame:
    """The cells that a rule changed, each with the value that most of its own claims gave."""
    frames: list[pl.DataFrame] = []
    for number, text in zip(labels.shown, values, strict=True):
        verdict = decided.verdicts[number]
        item = np.flatnonzero(verdict.reason >= Reason.IMPOSSIBLE)
        if frames and not len(item):
            continue
        usual = _commonest(decided.claims.columns[number], item) if len(item) else item
        changes = {
            "key": decided.claims.keys.gather(item),
            "column": pl.repeat(labels.columns[number], len(item), dtype=pl.String, eager=True),
            "value": text.gather(item),
            "instead_of": verdict.names(usual),
            "rule": pl.Series(labels.reasons).gather(verdict.reason[item]),
        }
        frames.append(pl.DataFrame(changes))
    return pl.concat(frames)


def _commonest(column: ClaimColumn, items: Ints) -> Ints:
    """These cells' values by a plain vote, or -1."""
    ballots = column.ballots
    place, options = ballots.options_of(items)
    best = Choices(place, len(items)).best(ballots.votes[options].sum(axis=1))[0]
    return np.append(ballots.value[options], -1)[best]


def _confidence(decided: Decided, number: int, labels: CellLabels) -> Floats:
    """A value is in doubt also as far as all the claims behind it may belong to another key or column."""
    claims = decided.claims
    verdict = decided.verdicts[number]
    confidence = np.minimum(verdict.confidence, MOST_CERTAIN, dtype=float)
    if labels.sure is not None or claims.sure is not None:
        column = claims.columns[number]
        rows = verdict.supporting(column)
        sure = np.ones(len(rows)) if claims.sure is None else claims.sure[rows]
        if labels.sure is not None:
            sure = sure * labels.sure[number, claims.voters.source[rows]]
        log_all_misplaced = np.bincount(column.item[rows], np.log1p(-np.minimum(sure, 1 - 1e-9)), len(confidence))
        has_rows = log_all_misplaced < 0
        confidence = np.where(has_rows, confidence * -np.expm1(log_all_misplaced), confidence)
    return np.where(verdict.reason == Reason.CHECKED, 1.0, confidence).round(4).astype(np.float32)
