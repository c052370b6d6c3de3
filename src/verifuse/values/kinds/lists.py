"""Lists, as sets of texts."""

from dataclasses import dataclass

import polars as pl

from verifuse.values.kinds.base import Kind, TextSample
from verifuse.values.kinds.text import TextKind
from verifuse.values.letters import TEXT, joined_sets
from verifuse.values.parameters import PARAMETERS


@dataclass(frozen=True)
class ListKind(Kind):
    name = "list"
    free_text = True
    variations = TextKind.variations

    @classmethod
    def fits(cls, sample: TextSample) -> bool:
        """Lists have separators of their own, or commas between items that come in several orders."""
        texts = sample.distinct
        if sample.has(";|["):
            separated = texts.str.contains(r"^\[.*\]$|[^;|\s]\s*[;|]\s*[^;|\s]") & ~texts.str.contains(
                "&#?[0-9a-zA-Z]+;"
            )
            if separated.sum() > PARAMETERS.some * len(texts):
                return True
        if not sample.has(",") or sample.share(",") < 1 - PARAMETERS.most:
            return False
        several = list_items(texts).filter(pl.col("row").is_duplicated())
        item = pl.col("item").str.to_lowercase()
        first = pl.col("row").is_first_distinct()
        leads = several.select(item.filter(first).is_in(item.filter(~first).implode())).to_series()
        return bool(leads.sum() > PARAMETERS.some * len(leads))

    def parse(self, texts: pl.Series, *, european: bool = False) -> pl.DataFrame:
        items = list_items(texts)
        parsed = TextKind().parse(items["item"])
        return pl.DataFrame({part.name: joined_sets(items["row"], part, len(texts)) for part in parsed})


def list_items(texts: pl.Series, *, commas: bool = True) -> pl.DataFrame:
    """Each text's `row` beside each `item` of it, as written. Commas yield to other separators."""
    inner = TEXT.str.replace(r"(?s)^\s*\[(.*)\]\s*$", "${1}")
    by_others = inner.str.contains(r"[;|\n]") | (not commas)
    by_commas = inner.str.extract_all(r'\s*"[^"]*"|[^,]+')
    parts = pl.when(by_others).then(inner.str.extract_all(r"[^;|\n]+")).otherwise(by_commas)
    items = texts.to_frame("text").select(item=parts).with_row_index("row").explode("item")
    return items.with_columns(pl.col("item").str.strip_chars(" \t\r\"'")).filter(pl.col("item") != "")
