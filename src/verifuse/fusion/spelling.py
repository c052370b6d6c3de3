"""How a decided value is written: in the commonest spelling among the claims that gave it."""

import polars as pl

from verifuse.fusion.beliefs import Verdict
from verifuse.fusion.claims import ClaimColumn
from verifuse.values import Reading


def supporters(column: ClaimColumn, verdict: Verdict) -> pl.DataFrame:
    """The `item`, `spelling` and `awkward` flag of each row that gave its cell's value."""
    rows = verdict.supporting(column)
    meanings = column.meanings
    return pl.DataFrame(
        {"item": column.item[rows], "spelling": meanings.spelling[rows], "awkward": meanings.awkward[rows]}
    )


def commonest(counts: pl.DataFrame, by: str, reading: Reading) -> pl.DataFrame:
    """For each `by`, the best `text` of those counted (`len`).

    Of equals, the one in the column's usual format wins, then the shorter, then one in mixed case or with accents.
    """
    text = pl.col("text")
    counts = counts.with_columns(merit=pl.col("len").cast(pl.Int64) - pl.col("awkward").cast(pl.Int64) * 2**60)
    counts = counts.filter(pl.col("merit") == pl.col("merit").max().over(by))
    contested = counts.filter(pl.col(by).is_duplicated())
    contested = contested.with_columns(rarity=reading.rarity(contested["text"]) if reading.formats else 0)
    mixed = (text != text.str.to_uppercase()) & (text != text.str.to_lowercase())
    order = [pl.col("rarity"), text.str.len_chars(), ~mixed, -text.str.len_bytes().cast(pl.Int64), text]
    winners = contested.sort(order).unique(by, keep="first").drop("rarity")
    return pl.concat([counts.filter(pl.col(by).is_unique()), winners]).select(by, "text")


def written(column: ClaimColumn, verdict: Verdict) -> pl.Series:
    """Each cell's text, or null."""
    text = verdict.names(verdict.value)
    if column.meanings.varied:
        counts = supporters(column, verdict).group_by("item", "spelling", "awkward").len()
        counts = counts.with_columns(text=column.meanings.spellings.gather(counts["spelling"]))
        best = commonest(counts, "item", column.meanings.reading)
        text = text.scatter(best["item"], best["text"]) if best.height else text
    if not verdict.text.count():
        return text
    return verdict.text.fill_null(text).set(pl.Series(verdict.value < 0), None)
