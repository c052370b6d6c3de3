"""How two values of one column agree: a comparison level, and how surprising that is between strangers."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from verifuse.inference.arrays import Bools, Floats, Ints


class Level(IntEnum):
    """From the worst agreement to the best. A code is a word with a digit or a sign."""

    BLANK = 0
    DIFFERENT = 1
    SLIGHTLY_ALIKE = 2
    ONE_CODE_REPLACED = 3
    ONE_WORD_REPLACED = 4
    ALIKE_BUT_OTHER_CODE = 5
    ALIKE = 6
    VERY_ALIKE = 7
    CODE_ADDED = 8
    ONE_DIGIT_OFF = 9
    CONTAINED = 10
    ONE_LETTER_OFF = 11
    SWAPPED = 12
    ROUNDED = 13
    EQUAL = 14

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class LevelParameters:
    """Round numbers, set by judgement."""

    text_steps: tuple[float, ...] = (0.15, 0.4, 0.7)
    """The similarities from which texts are slightly alike, alike and very alike."""
    number_steps: tuple[float, ...] = (0.1, 0.02, 0.002)
    """The same for numbers, as the share of the column's values that lie between the two."""
    rounding: float = 1e-4
    """Numbers with decimals that differ by less than this share are roundings of one number."""
    shortest_with_typo: int = 4
    same_word: float = 0.6
    """Two words that begin alike and share this much of their letters are spellings of one word."""
    nickname: float = 0.7
    """The similarity of a name and its nickname, which count as a name and its beginning do."""
    misspellings: int = 3
    """A value's misspellings are taken to be this many times as frequent among strangers as the value."""


PARAMETERS = LevelParameters()


@dataclass(frozen=True)
class Agreement:
    """Of one column, for each pair."""

    level: Ints
    similarity: Floats
    """From 0 to 1."""
    surprisal: Floats
    """Minus the log of the chance that a stranger would agree so well."""
    shared_words: Floats
    """The sum of the surprisals of the words that both values have."""

    @classmethod
    def of(cls, conditions: dict[Level, Bools], similarity: Floats, surprisal: Floats, shared_words: Floats) -> Self:
        """Each pair gets the first level whose condition holds, or else is different."""
        level = np.full(len(similarity), Level.DIFFERENT, np.int8)
        for each, holds in reversed(conditions.items()):
            level[holds] = each
        return cls(level, similarity, surprisal * (level != Level.DIFFERENT), shared_words)
