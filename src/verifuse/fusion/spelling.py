"""How a decided value is written: in the commonest spelling among the claims that gave it, and in its column's form."""

import numpy as np
import polars as pl

from verifuse.fusion.beliefs import Verdict
from verifuse.fusion.claims import ClaimColumn
from verifuse.values import in_one_form

_AWKWARD = 2**60
"""More than any count, so that an awkward spelling wins only where there is no other."""


def supporters(column: ClaimColumn, verdict: Verdict) -> pl.DataFrame:
    """The `item`, `spelling` and `awkward` flag of each row that gave its cell's value."""
    rows = verdict.supporting(column)
    meanings = column.meanings
    return pl.DataFrame(
        {"item": column.item[rows], "spelling": meanings.spelling[rows], "awkward": meanings.awkward[rows]}
    )


def commonest(counts: pl.DataFrame, by: str) -> pl.DataFrame:
    """For each `by`, the best `text` of those counted (`len`)."""
    counts = counts.with_columns(merit=pl.col("len").cast(pl.Int64) - pl.col("awkward").cast(pl.Int64) * _AWKWARD)
    counts = counts.filter(pl.col("merit") == pl.col("merit").max().over(by))
    return counts.sort(_plainness(pl.col("text")), "text").unique(by, keep="first").select(by, "text")


def written(column: ClaimColumn, verdict: Verdict) -> pl.Series:
    """Each cell's text as someone gave it, or null."""
    text = _commonest_claimed(column, verdict) if column.meanings.varied else verdict.names(verdict.value)
    if not verdict.text.count():
        return text
    return verdict.text.fill_null(text).set(pl.Series(verdict.value < 0), None)


def in_form(column: ClaimColumn, verdict: Verdict, earlier: pl.Series | None) -> tuple[pl.Series, pl.Series]:
    """Each cell's text in its column's one form; and its original, if no source gave it so.

    `earlier` has each row's text before an earlier stage rewrote it, or null.
    """
    given = written(column, verdict).str.strip_chars()
    texts = _reformed(given, column, verdict)
    originals = given.clear(len(given)) if texts is given else given.set(given.eq_missing(texts), None)
    if earlier is not None:
        originals = _before_mapping(given, column, verdict, earlier).fill_null(originals)
    return texts, originals


def _before_mapping(given: pl.Series, column: ClaimColumn, verdict: Verdict, earlier: pl.Series) -> pl.Series:
    """For each cell, the earlier text of a row that gave it, if all such rows were rewritten."""
    rows = verdict.supporting(column)
    item = column.item[rows]
    is_rewritten = earlier.is_not_null().to_numpy()[rows]
    only_rewritten = (np.bincount(item, ~is_rewritten, len(given)) == 0)[item]
    texts = pl.DataFrame({"item": item[only_rewritten], "text": earlier.gather(rows[only_rewritten])})
    first = texts.group_by("item").min()
    return given.clear(len(given)).scatter(first["item"], first["text"])


def _reformed(texts: pl.Series, column: ClaimColumn, verdict: Verdict) -> pl.Series:
    """Only a text that was awkward, or came from elsewhere, can be in another form than the column's."""
    meanings = column.meanings
    order = meanings.conventions.orders.output
    if meanings.profile.parser.form(order) is None:
        return texts
    is_in_form = np.zeros(len(texts), dtype=bool)
    if order != "tie":  # on a tie, the form may be that of no source
        rows = verdict.supporting(column)
        is_in_form[column.item[rows[~meanings.awkward[rows]]]] = True
    if verdict.text.count():
        is_in_form &= verdict.text.is_null().to_numpy()
    items = np.flatnonzero((verdict.value >= 0) & ~is_in_form)
    if not len(items):
        return texts
    meant = verdict.values["meaning"].gather(verdict.value[items])
    return texts.clone().scatter(items, in_one_form(texts.gather(items), meant, meanings.profile, meanings.conventions))


def _commonest_claimed(column: ClaimColumn, verdict: Verdict) -> pl.Series:
    """As `commonest`, on integers."""
    meanings = column.meanings
    spellings = meanings.spellings
    rows = verdict.supporting(column)
    if column.rounded is not None:
        rows = rows[~column.rounded[rows]]
    seat = column.item[rows].astype(np.int64) * len(spellings) + meanings.spelling[rows]
    seats, counts = np.unique(seat * 2 + meanings.awkward[rows], return_counts=True)
    item, spelling = np.divmod(seats // 2, len(spellings))
    merit = counts - seats % 2 * _AWKWARD
    highest = np.full(len(verdict.value), -2 * _AWKWARD)
    np.maximum.at(highest, item, merit)
    is_best = merit == highest[item]
    item = item[is_best]
    spelling = spelling[is_best]
    plainness = np.zeros(len(item), dtype=np.int64)
    if len(tied := np.flatnonzero(np.bincount(item)[item] > 1)):
        plainness[tied] = (
            spellings.gather(spelling[tied]).to_frame("text").select(_plainness(pl.col("text"))).to_series()
        )
    order = np.lexsort((plainness, item))
    is_first = np.diff(item[order], prepend=-1) > 0
    winners = order[is_first]
    texts = verdict.names(verdict.value)
    return texts.scatter(item[winners], spellings.gather(spelling[winners])) if len(winners) else texts


def _plainness(text: pl.Expr) -> pl.Expr:
    """Of equally common spellings the lowest wins: the shorter, then one in mixed case, then one with accents."""
    length = text.str.len_chars().cast(pl.Int64)
    one_case = (text == text.str.to_uppercase()) | (text == text.str.to_lowercase())
    accents = (text.str.len_bytes() - length).clip(0, 99)
    return length * 200 + one_case.cast(pl.Int64) * 100 - accents
