"""Yes and no, in several languages."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from verifuse.inference.arrays import Bools
from verifuse.values.kinds.base import Kind, Order, TextSample
from verifuse.values.parameters import PARAMETERS
from verifuse.values.wordlists import word_list


def _pairs() -> list[list[str]]:
    return [line.split(" / ") for line in word_list("booleans")]


def _truths() -> dict[str, str]:
    return {word: truth for pair in _pairs() for word, truth in zip(pair, ("yes", "no"), strict=True)}


@dataclass(frozen=True)
class BooleanKind(Kind):
    name = "boolean"
    has_type = True

    yes: str = "yes"
    no: str = "no"
    """The column's two words."""

    @classmethod
    def fits(cls, sample: TextSample) -> bool:
        truths = _truths()
        if len(sample.counts) > 4 * len(truths):
            return False
        known = sum(count for text, count in sample.counts.items() if text.lower() in truths)
        return known > PARAMETERS.nearly_all * sample.counts.total()

    @classmethod
    def learned(cls, sample: TextSample) -> Self:
        """The commonest pair of words, each in its commonest case."""
        lower = sample.distinct.str.to_lowercase()
        pair = max(_pairs(), key=lambda words: sample.share(lower.is_in(words)))
        yes, no = (sample.commonest(sample.distinct.set(lower != word, None)) or word for word in pair)
        return cls(yes, no)

    def parse(self, texts: pl.Series, *, european: bool = False) -> pl.DataFrame:
        texts = texts.str.strip_chars()
        core = texts.str.to_lowercase().replace_strict(_truths(), default=None, return_dtype=pl.String)
        return pl.DataFrame({"core": core, "awkward": ~texts.is_in([self.yes, self.no])})

    def rewrite(self, texts: pl.Series, order: Order, *, european: Bools) -> pl.Series:
        return self.parse(texts)["core"].replace({"yes": self.yes, "no": self.no}).fill_null(texts)

    def form(self, order: Order) -> str:
        return f"as {self.yes} or {self.no}"

    def typed(self, texts: pl.Series, *, european: bool) -> pl.Series:
        return self.parse(texts)["core"] == "yes"
