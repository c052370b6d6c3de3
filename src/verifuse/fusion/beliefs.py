"""What is believed of a column's cells, and what is decided."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np
import polars as pl

from verifuse.fusion.claims import ClaimColumn
from verifuse.inference.arrays import TIE, Bools, Floats, Ints
from verifuse.inference.votes import CandidateValues

TIED = float(np.log(55 / 45))
"""Two values tie if their odds against each other are closer than 55 to 45."""
NO_TEXT = pl.Series([None], dtype=pl.String)


class Reason(IntEnum):
    """What decided a cell. `RULE + n` stands for rule number n."""

    SOURCES = 0
    ANSWERS = 1
    POLICY = 2
    CHECKED = 3
    IMPOSSIBLE = 4
    RULE = 5


@dataclass(frozen=True)
class Belief(CandidateValues):
    """Log-probabilities of each option, and for each item of its true value being none of them."""

    score: Floats
    rest: Floats

    @classmethod
    def of(cls, options: CandidateValues, score: Floats, rest: Floats | float) -> Self:
        total = options.log_total(score, rest)
        return cls(options.item, options.items, options.value, score - total[options.item], rest - total)

    def scored(self, score: Floats, rest: Floats) -> Self:
        """With other log-probabilities, which add up to one already."""
        return replace(self, score=score, rest=rest)

    def spread(self, options: CandidateValues, like: Ints) -> Self:
        """The belief on more items, each of which is `like` one of these and has as many options."""
        return type(self)(
            options.item, options.items, options.value, self.score[self.options_of(like)[1]], self.rest[like]
        )

    def chance(self, item: Ints, value: Ints) -> Floats:
        option = self.find(item, value)
        return np.exp(np.append(self.score, -np.inf)[option])

    def winners(self) -> tuple[Ints, Floats, Bools]:
        """Each item's best value (-1 if it has none), its chance, and whether that was a tie."""
        top = self.highest(self.score)
        behind = top[self.item] - self.score
        leaders = np.flatnonzero(behind <= TIE)[::-1]  # of equals, the first is written last
        value = np.full(self.items, -1, dtype=self.value.dtype)
        value[self.item[leaders]] = self.value[leaders]
        return value, np.exp(top), np.bincount(self.item[behind < TIED], minlength=self.items) > 1

    def odds(self, domain: int) -> Floats:
        """Each option's log-odds against any one value that is not listed, if there are so many values in all."""
        return self.score - (self.rest - np.log(np.maximum(domain - self.sizes, 1)))[self.item]

    @classmethod
    def at_odds(cls, options: CandidateValues, odds: Floats, domain: int) -> Self:
        return cls.of(options, odds, np.log(np.maximum(domain - options.sizes, 1)))

    def revised(self, news: pl.DataFrame) -> Self:
        """With other options (`item`, `value`, `score`) for some items. The value -1 stands for the rest."""
        news = news.select(pl.col("item").cast(pl.Int64), pl.col("value").cast(pl.Int32), "score")
        none = news.filter(pl.col("value") < 0)
        rest = self.rest.copy()
        rest[news["item"].to_numpy()] = -np.inf
        rest[none["item"].to_numpy()] = none["score"].to_numpy()
        kept = self.frame().filter(~pl.col("item").is_in(news["item"].implode()))
        every = pl.concat([kept, news.filter(pl.col("value") >= 0)]).sort("item", "value")
        item, value, score = (column.to_numpy() for column in every)
        return self.of(CandidateValues(item, self.items, value), score, rest)

    def frame(self) -> pl.DataFrame:
        columns = {"item": self.item.astype(np.int64), "value": self.value.astype(np.int32), "score": self.score}
        return pl.DataFrame(columns, schema_overrides={"score": pl.Float64})


@dataclass(frozen=True)
class Verdict:
    """One column's decided cells; each array has an entry per item."""

    belief: Belief
    values: pl.DataFrame
    """The `meaning` of each value, and a `name` for it: those of the column, then any that were added."""
    value: Ints
    """-1 for a blank."""
    confidence: Floats
    tie: Bools
    reason: Ints
    text: pl.Series
    """The spelling, where something other than the cell's own claims sets it."""

    @classmethod
    def of(cls, belief: Belief, column: ClaimColumn) -> Self:
        return cls.chosen(belief, column, *belief.winners())

    @classmethod
    def chosen(cls, belief: Belief, column: ClaimColumn, value: Ints, confidence: Floats, tie: Bools) -> Self:
        text = NO_TEXT.new_from_index(0, belief.items)
        return cls(belief, column.meanings.named(), value, confidence, tie, np.zeros(belief.items, np.int16), text)

    @property
    def emptied(self) -> Bools:
        """Blank on purpose, and not just for want of claims."""
        return (self.value < 0) & (self.reason != Reason.SOURCES)

    def runner_up(self) -> Floats:
        """The probability of each item's likeliest value but the chosen one."""
        belief = self.belief
        return np.exp(belief.highest(np.where(belief.value == self.value[belief.item], -np.inf, belief.score)))

    def names(self, value: Ints) -> pl.Series:
        """The name of each of these values; null for -1."""
        return self.values["name"].clone().append(NO_TEXT)[value]

    def supporting(self, column: ClaimColumn) -> Ints:
        """The rows that gave their cell's value."""
        return np.flatnonzero((column.value >= 0) & (column.value == self.value[column.item]))

    def overruled(
        self, item: Ints, value: Ints | int, reason: Ints | int, confidence: Floats | float, tie: Bools | bool = False
    ) -> Self:
        def put(array: np.ndarray, new: object) -> np.ndarray:
            array = array.copy()
            array[item] = new
            return array

        return replace(
            self,
            value=put(self.value, value),
            reason=put(self.reason, reason),
            confidence=put(self.confidence, confidence),
            tie=put(self.tie, tie),
        )

    def spelled(self, item: Ints, text: pl.Series) -> Self:
        return replace(self, text=self.text.clone().scatter(item, text)) if len(item) else self
