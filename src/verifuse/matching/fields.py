"""One column that several sources share, and how well two records agree in it."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import Indel

from verifuse import values
from verifuse.matching.bags import Bags, dots, listed, plain, rarity
from verifuse.matching.words import split
from verifuse.trust.arrays import Floats, Ints

BLANK, EQUAL, LEVELS = 0, 7, 8
"""Agreement has a level: 0 if a side is blank, 1 for unlike values, up to 7 for equal ones."""
TEXT_STEPS = (0.15, 0.35, 0.55, 0.7, 0.85)
NUMBER_STEPS = (0.75, 0.9, 0.96, 0.985, 0.997)
"""Numbers and dates are as close as the share of the column's values that do not lie between them."""
OTHER_NUMBER = 0.8
"""A text's likeness is multiplied by this for each side that has a number which the other lacks, as a sequel has."""
ROMAN = {" ii ": " 2 ", " iii ": " 3 ", " iv ": " 4 "}
LONGEST_TEXT = 200
IDENTIFYING = frozenset(["asin", "code", "doi", "ean", "gtin", "id", "isbn", "key", "ref", "sku", "upc", "uuid"])


@dataclass(frozen=True)
class Field:
    name: str
    source: Ints
    codes: Ints
    """Each record's value; -1 for none."""
    texts: pl.Series
    """Each value, as a record spells it."""
    numbers: Floats | None
    """Each value's number, in a column of numbers or dates."""

    @classmethod
    def of(cls, name: str, cells: pl.Series, source: Ints) -> "Field":
        meanings = values.interpret(cells, source)
        said = meanings.codes >= 0
        spelling = np.zeros(meanings.values.height, dtype=int)
        np.maximum.at(spelling, meanings.codes[said], meanings.spelling[said])
        numbers = meanings.values["number"].to_numpy() if meanings.kind in ("number", "date", "time") else None
        return cls(name, source, meanings.codes, meanings.spellings.gather(spelling), numbers)

    def levels(self, left: Ints, right: Ints) -> Ints:
        one, other = self.codes[left], self.codes[right]
        levels = np.where((one < 0) | (other < 0), BLANK, EQUAL).astype(np.int8)
        differ = np.flatnonzero((levels == EQUAL) & (one != other))
        one, other, size = one[differ].astype(np.int64), other[differ], len(self.texts)
        if self.numbers is not None:
            closeness = np.nan_to_num(1 - np.abs(self._ranks[one] - self._ranks[other]))
            levels[differ] = 1 + np.digitize(closeness, NUMBER_STEPS)
        elif len(differ):
            distinct, places = np.unique(one * size + other, return_inverse=True)
            levels[differ] = 1 + np.digitize(self._likeness(*np.divmod(distinct, size)), TEXT_STEPS)[places]
        return levels

    @cached_property
    def repeats(self) -> Ints:
        """How often each value occurs again within a source."""
        holders = np.zeros(len(self.texts) + 1, dtype=int)  # the last place takes the blanks
        for codes in np.split(self.codes, np.flatnonzero(np.diff(self.source)) + 1):
            holders[codes] += 1
        return self.counts - holders[:-1]

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.texts))

    @cached_property
    def uniqueness(self) -> float:
        return 1 - float(self.repeats.sum() / max(self.counts.sum(), 1))

    @cached_property
    def length(self) -> float:
        return float(self.texts.str.len_chars().to_numpy() @ self.counts / max(self.counts.sum(), 1))

    @cached_property
    def is_identifier(self) -> bool:
        """Codes that hardly repeat within a source, and that are called an id or look like one."""
        if self.uniqueness < 0.9 or not len(self.texts):
            return False
        lengths = self.texts.str.len_chars()
        codelike = self.texts.str.contains(r"^\S*\d\S*$") & (lengths == lengths.median()) & (lengths >= 8)
        is_date = self.numbers is not None and re.search(r"[-/:.]", self.texts[0])
        return bool(IDENTIFYING & set(split(self.name)[-1:]) or (codelike.sum() > 0.9 * len(lengths) and not is_date))

    @cached_property
    def words(self) -> Bags:
        """Values by their words. A code counts whole and by its parts, so `MX-100` meets `MX100` and `mx 100`."""
        text = pl.col("text")
        parts = text.str.extract_all(r"\p{L}+|\d+")
        whole = text.str.replace_all(r"[-/.]", "").str.extract_all(r"\p{L}+\d[\p{L}\d]*|\d+\p{L}[\p{L}\d]*")
        return listed(self._plain.select(pl.concat_list(parts, whole)).to_series())

    @cached_property
    def _plain(self) -> pl.DataFrame:
        text = plain(pl.col("text").str.slice(0, LONGEST_TEXT)).str.replace_all("['’]", "")
        return pl.DataFrame({"text": self.texts}).select((text + " ").str.replace_many(ROMAN))

    @cached_property
    def _ranks(self) -> Floats:
        assert self.numbers is not None
        middle = (self.counts.cumsum() - self.counts / 2) / self.counts.sum()
        return np.where(np.isnan(self.numbers), np.nan, middle)

    def _likeness(self, one: Ints, other: Ints) -> Floats:
        """The better of two views: shared rare words, which survive additions; and spelling, which survives typos."""
        weighed, digits, letters = self._views
        sizes = weighed.power(2).sum(axis=1) + 1e-9
        shared = dots(weighed, one, other)
        by_words = (shared / np.sqrt(sizes[one] * sizes[other]) + shared / np.minimum(sizes[one], sizes[other])) / 2
        by_spelling = 2 * process.cpdist(letters[one], letters[other], scorer=Indel.normalized_similarity) - 1
        likeness = np.maximum(by_words, by_spelling)
        alike, numerals = np.flatnonzero(likeness >= TEXT_STEPS[0]), digits.sum(axis=1)
        one, other = one[alike], other[alike]
        common = dots(digits, one, other)
        likeness[alike] *= OTHER_NUMBER ** (np.sign(numerals[one] - common) + np.sign(numerals[other] - common))
        return np.asarray(likeness)

    @cached_property
    def _views(self) -> tuple[Bags, Bags, Floats]:
        text = self._plain["text"]
        letters = text.str.replace_all(r"[^\p{L}\d]+", "").to_numpy()
        return Bags(self.words * rarity(self.words)), listed(text.str.extract_all(r"\d+")), letters
