"""Column names as lists of comparable words."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from verifuse.tables.names import split

FILLERS = frozenset(["a", "an", "and", "at", "for", "has", "in", "is", "of", "on", "or", "the"])
SHORTEST_WORD = 3
SHORT_WORDS = frozenset(["id", "no", "of", "or", "to"])
NEW_WORD_COST, LETTER_COST = 5.0, 2.0  # in nats; a letter of English carries about two
SHORTEST_MISSPELT = 7  # shorter words that differ by one letter are mostly different words
LONGEST_ACRONYM = 3  # four letters are too often a word
LONGEST_WORD = 40  # anything longer is an encoded blob, and not worth splitting

# Everyday header language that spelling alone cannot connect. The first of each line stands for the rest.
SYNONYMS = """
number, no, nr, num, nbr, #
id, identifier, identification
quantity, qty
amount, amt
percent, pct, percentage, %
phone, telephone, tel
email, e mail
mobile, cell
postal, zip, postcode
city, town
country, nation
state, province
address, addr
last name, surname, family name, lname
first name, given name, forename, fname
birth, born
date birth, dob, birthday
date, dt
year, yr
gender, sex
company, organization, organisation, org, firm
brand, manufacturer, make, mfr
price, cost
description, desc
comment, remark, note
type, kind, category
url, website, homepage
start, begin
ship, deliver, delivery, shipping
bill, invoice, billing
supplier, vendor, seller
customer, buyer, client
product, item, article
color, colour
weight, mass, wt
"""


def stem(word: str) -> str:
    """Drop a plural ending."""
    if len(word) <= SHORTEST_WORD:
        return word
    return re.sub(r"(?<=ss)es$|(?<![sui])s$", "", re.sub(r"ies$", "y", word))


def acronyms(names: Sequence[str]) -> dict[str, list[str]]:
    """The phrase that a run of initials most likely stands for: the commonest whole name that has them."""
    phrases = Counter(tuple(words) for name in names if 1 < len(words := split(name)) <= LONGEST_ACRONYM)
    found: dict[str, list[str]] = {}
    for phrase in sorted(phrases, key=lambda phrase: (phrases[phrase], phrase)):
        for words in (list(phrase), [word for word in phrase if word not in FILLERS]):
            if len(words) > 1 and all(len(word) > 1 and word.isalpha() for word in words):
                found["".join(word[0] for word in words)] = list(phrase)
    return {initials: phrase for initials, phrase in found.items() if initials not in FILLERS | SHORT_WORDS}


class Vocabulary:
    """The words that a set of names uses. They explain each other: `mailzip`, `curr` and `adress` are read by them."""

    def __init__(self, names: Sequence[str]) -> None:
        lines = [[split(phrase) for phrase in line.split(",")] for line in SYNONYMS.strip().splitlines()]
        self._synonyms = {tuple(map(stem, phrase)): line[0] for line in lines for phrase in line}
        self._counts = Counter(stem(word) for name in names for word in split(name))
        self._counts.update(word for phrase in self._synonyms for word in phrase)
        self._common_first = sorted(self._counts, key=lambda word: (-self._counts[word], word))
        self._total = self._counts.total()
        self._read = cache(self._read_word)
        self._acronyms = acronyms(names)

    def words(self, name: str) -> list[str]:
        """The name's words, each in the form that all its spellings share."""
        found = [part for word in split(name) for part in self._read(stem(word))]
        found += [
            stem(part) for word in found if (word,) not in self._synonyms for part in self._acronyms.get(word, [])
        ]
        found = [word for word in found if word not in FILLERS] or found
        words: list[str] = []
        while found:
            size = 2 if tuple(found[:2]) in self._synonyms else 1
            words += self._synonyms.get(tuple(found[:size]), found[:size])
            found = found[size:]
        return words

    def _read_word(self, word: str) -> list[str]:
        if (word,) in self._synonyms or not word.isalpha() or not SHORTEST_WORD <= len(word) <= LONGEST_WORD:
            return [word]
        parts = self._likeliest_split(word)
        if len(parts) > 1:
            return [piece for part in parts for piece in self._read(part)]
        return [self._corrected(word) or self._written_out(word) or word]

    def _likeliest_split(self, word: str) -> list[str]:
        """Cut a word where its pieces are likelier than the whole, which is known only by its other uses."""
        best: list[tuple[float, list[str]]] = [(0.0, [])]
        for end in range(1, len(word) + 1):
            pieces = (stem(word[start:end]) for start in range(end))
            best.append(
                min((cost + self._cost(p, word), [*parts, p]) for (cost, parts), p in zip(best, pieces, strict=True))
            )
        return best[-1][1]

    def _cost(self, piece: str, word: str) -> float:
        """The piece's negative log chance: by its count if it is known, otherwise letter by letter."""
        known = len(piece) >= SHORTEST_WORD or piece in SHORT_WORDS
        count = (self._counts[piece] - (piece == word)) * known
        return math.log(self._total / count) if count > 0 else NEW_WORD_COST + LETTER_COST * len(piece)

    def _corrected(self, word: str) -> str | None:
        """A commoner word that this one misspells."""
        if len(word) < SHORTEST_MISSPELT:
            return None
        near = process.extract(word, self._common_first, scorer=OSA.distance, score_cutoff=1)
        return next((other for other, _, _ in near if self._counts[other] > self._counts[word]), None)

    def _written_out(self, word: str) -> str | None:
        """The commonest word that begins with this one, unless that is much rarer than this one."""
        longer = (other for other in self._common_first if other.startswith(word) and len(other) > len(word) + 1)
        for other in longer:
            if 2 * self._counts[other] >= self._counts[word] and len(self._likeliest_split(other)) == 1:
                return other
        return None
