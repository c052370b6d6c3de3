"""One column that several sources share, and how well two records agree in it."""

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel, LCSseq

from verifuse import values
from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.tfidf import Sparse, idf, plain, row_dots, term_presence
from verifuse.tables.names import split

BLANK, EQUAL, LEVELS = 0, 7, 8
"""Agreement has a level: 0 if a side is blank, 1 for unlike values, up to 7 for equal ones."""
TEXT_STEPS = (0.15, 0.35, 0.55, 0.7, 0.85)
NUMBER_STEPS = (0.75, 0.9, 0.96, 0.985, 0.997)
"""Numbers and dates are as close as the share of the column's values that do not lie between them."""
OTHER_NUMBER = 0.8
"""A text's likeness is multiplied by this for each side that has a number which the other lacks, as a sequel has."""
ROMAN = {" ii ": " 2 ", " iii ": " 3 ", " iv ": " 4 "}
LONGEST_TEXT = 200
SLIP = 0.7
"""Words that are spelled this much alike are one word with a slip."""
UNIQUE = 0.9
"""An identifier has this share of values that do not repeat within a source."""
IDENTIFYING = frozenset(["asin", "code", "doi", "ean", "gtin", "id", "isbn", "key", "ref", "sku", "upc", "uuid"])


class Field:
    def __init__(self, name: str, cells: pl.Series, source: Ints) -> None:
        meanings = values.interpret(cells, source)
        self.name, self.source = name, source
        self.codes = meanings.codes
        """Each record's value; -1 for none."""
        said, size = self.codes >= 0, meanings.values.height
        spelling = np.zeros(size, dtype=meanings.spelling.dtype)
        np.maximum.at(spelling, self.codes[said], meanings.spelling[said])
        self.texts = meanings.spellings.gather(spelling)
        """Each value, as a record spells it."""
        self.counts = np.bincount(self.codes[said], minlength=size)
        self.repeats = self.counts - _holders(self.codes, source, size)
        """How often each value occurs again within a source."""
        filled = max(int(said.sum()), 1)
        self.uniqueness = 1 - int(self.repeats.sum()) / filled
        self.length = float(self.texts.str.len_chars().to_numpy() @ self.counts) / filled
        self.wording = None if meanings.kind in ("number", "date", "time") else Wording(self.texts)
        self._ranks = (self.counts.cumsum() - self.counts / 2) / filled
        self._ranks[meanings.values["number"].is_null().to_numpy()] = np.nan
        self.is_identifier = self.uniqueness > UNIQUE and self._has_codes()
        self.is_contact = meanings.kind == "phone" or self.texts.str.contains(r"\w@\w|://|^www\.").sum() > size / 2
        """Whether this is a way to reach a thing. A thing may have several, and share them."""
        self.naming_power = self.is_identifier, self.uniqueness * (min(self.length, 12) if self.wording else 1)

    def levels(self, left: Ints, right: Ints) -> Ints:
        one, other = self.codes[left], self.codes[right]
        levels = np.where((one < 0) | (other < 0), BLANK, EQUAL).astype(np.int8)
        differ = np.flatnonzero((levels == EQUAL) & (one != other))
        one, other, size = one[differ].astype(np.int64), other[differ], len(self.texts)
        if self.wording is None:
            closeness = np.nan_to_num(1 - np.abs(self._ranks[one] - self._ranks[other]))
            levels[differ] = 1 + np.digitize(closeness, NUMBER_STEPS)
        elif len(differ):
            distinct, places = np.unique(one * size + other, return_inverse=True)
            levels[differ] = 1 + np.digitize(self.wording.likeness(*np.divmod(distinct, size)), TEXT_STEPS)[places]
        return levels

    def own_words(self, left: Ints, right: Ints) -> Ints:
        """For records with unequal values, how many of the two say something that the other does not: 0, 1 or 2."""
        if self.wording is None:
            return np.full(len(left), 2)
        return self.wording.own_words(self.codes[left], self.codes[right])

    def share_a_word(self, left: Ints, right: Ints) -> Bools:
        """For records with values, whether these are texts with a word in common."""
        if self.wording is None:
            return np.zeros(len(left), dtype=bool)
        return row_dots(self.wording.words, self.codes[left], self.codes[right]) > 0

    def _has_codes(self) -> bool:
        """Whether the values are called an id, or look like one: long numbers of one length, or words with digits."""
        lengths = self.texts.str.len_chars()
        long = self.texts.str.contains(r"^\d{8,}$") & (lengths == lengths.median())
        mixed = self.texts.str.contains(r"^\S*\d\S*$") & (self.wording is not None)
        return bool(IDENTIFYING & set(split(self.name)[-1:]) or (long | mixed).sum() > UNIQUE * len(lengths))


def _holders(codes: Ints, source: Ints, size: int) -> Ints:
    """How many sources have each value."""
    holders = np.zeros(size + 1, dtype=int)  # the last place takes the blanks
    for own in np.split(codes, np.flatnonzero(np.diff(source)) + 1):
        holders[own] += 1
    return holders[:-1]


class Wording:
    """Distinct texts, ready to be compared."""

    def __init__(self, texts: pl.Series) -> None:
        text = plain(pl.col("text").str.slice(0, LONGEST_TEXT)).str.replace_all("['’]", "") + " "
        texts = texts.to_frame("text").select(text.str.replace_many(ROMAN)).to_series()
        self._texts = texts
        # A code counts whole and by its parts, so that MX-100 meets both MX100 and mx 100.
        whole = texts.str.replace_all(r"[-/.]", "").str.extract_all(r"\p{L}+\d[\p{L}\d]*|\d+\p{L}[\p{L}\d]*")
        self.words = term_presence(texts.str.extract_all(r"\p{L}+|\d+").list.concat(whole))
        self._weighed = Sparse(self.words * idf(self.words))
        self._numerals = term_presence(texts.str.extract_all(r"\d+"))
        self._letters = texts.str.replace_all(r"[^\p{L}\d]+", "").to_numpy()

    def likeness(self, one: Ints, other: Ints) -> Floats:
        """The better of two views: shared rare words, which survive additions; and spelling, which survives typos."""
        sizes, shared = self._weighed.power(2).sum(axis=1) + 1e-9, row_dots(self._weighed, one, other)
        by_words = (shared / np.sqrt(sizes[one] * sizes[other]) + shared / np.minimum(sizes[one], sizes[other])) / 2
        by_letters = process.cpdist(self._letters[one], self._letters[other], scorer=Indel.normalized_similarity)
        likeness = np.maximum(by_words, 2 * by_letters - 1)
        alike, numerals = np.flatnonzero(likeness >= TEXT_STEPS[0]), self._numerals.sum(axis=1)
        one, other = one[alike], other[alike]
        common = row_dots(self._numerals, one, other)
        likeness[alike] *= OTHER_NUMBER ** (np.sign(numerals[one] - common) + np.sign(numerals[other] - common))
        return likeness

    def own_words(self, one: Ints, other: Ints) -> Ints:
        """How many of two texts have words that are neither the other's, nor a slip or abbreviation of them."""
        words = [self._texts[side].str.extract_all(r"\p{L}+|[1-9]\d*") for side in (one, other)]
        own = [a.list.set_difference(b).list.join("") for a, b in (words, words[::-1])]
        numbered = (own[0].str.contains(r"\d") & own[1].str.contains(r"\d")).to_numpy()
        same_start = (own[0].str.head(1) == own[1].str.head(1)).to_numpy()
        lengths = np.array([side.str.len_chars().to_numpy() for side in own])
        letters = own[0].to_numpy(), own[1].to_numpy()
        shortened = same_start & (process.cpdist(*letters, scorer=LCSseq.similarity) == lengths.min(axis=0))
        slip = process.cpdist(*letters, scorer=OSA.normalized_similarity) >= SLIP
        respaced = self._letters[one] == self._letters[other]
        return np.count_nonzero(lengths, axis=0) * (~respaced & (numbered | ~(shortened | slip)))


def is_id(column: pl.Series) -> bool:
    """Codes or addresses that hardly repeat."""
    said = column.drop_nulls()
    return (
        len(said) > 1
        and bool(said.str.contains(r"^\d+$|^\S*\d\S*\pL|^\S*\pL\S*\d\S*$|://").all())
        and said.n_unique() > UNIQUE * len(said)
    )
