"""Tokenisation of column names, with the names of all tables as the dictionary.

A run of letters is segmented by a unigram model: the split with the least `sum(-log P(piece))` wins, where a known
word has its share of all words as P, and an unknown one pays for each letter. A word that stays whole may be corrected
to a commoner one within one edit, or expanded to a word that it begins. Synonyms then take one form.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from verifuse.schema.word_lists import word_groups, word_set
from verifuse.tables.names import split


@dataclass(frozen=True)
class TokenParameters:
    """Round numbers, chosen on the six schema networks of docs/benchmarks.md."""

    new_word_cost: float = 5.0
    """The cost of an unknown word, in nats, before its letters."""
    letter_cost: float = 2.0
    shortest_word: int = 3
    shortest_misspelt: int = 7
    """Shorter words that differ by one letter are mostly different words."""
    longest_acronym: int = 3
    """Four letters are too often a word."""
    longest_word: int = 40
    """Anything longer is an encoded blob, and not worth splitting."""


PARAMETERS = TokenParameters()


def stem(word: str) -> str:
    """Drop a plural ending."""
    if len(word) <= PARAMETERS.shortest_word:
        return word
    return re.sub(r"(?<=ss)es$|(?<![sui])s$", "", re.sub(r"ies$", "y", word))


def acronyms(names: Sequence[str]) -> dict[str, list[str]]:
    """The phrase that a run of initials most likely stands for: the commonest whole name that has them."""
    fillers = word_set("fillers")
    phrases = Counter(tuple(words) for words in map(split, names) if 1 < len(words) <= PARAMETERS.longest_acronym)
    found: dict[str, list[str]] = {}
    for phrase in sorted(phrases, key=lambda phrase: (phrases[phrase], phrase)):
        for words in (list(phrase), [word for word in phrase if word not in fillers]):
            if len(words) > 1 and all(len(word) > 1 and word.isalpha() for word in words):
                found["".join(word[0] for word in words)] = list(phrase)
    real_words = fillers | word_set("short_words")
    return {initials: phrase for initials, phrase in found.items() if initials not in real_words}


class HeaderTokenizer:
    """Reads `mailzip`, `curr` and `adress` by the words that the other names use."""

    def __init__(self, names: Sequence[str]) -> None:
        groups = [[split(phrase) for phrase in group] for group in word_groups("synonyms")]
        self._synonyms = {tuple(map(stem, phrase)): group[0] for group in groups for phrase in group}
        self._counts = Counter(stem(word) for name in names for word in split(name))
        self._counts.update(word for phrase in self._synonyms for word in phrase)
        self._common_first = sorted(self._counts, key=lambda word: (-self._counts[word], word))
        self._total = self._counts.total()
        self._read = cache(self._read_word)
        self._acronyms = acronyms(names)

    def words(self, name: str) -> list[str]:
        """The name's words, each in the form that all its spellings share."""
        found = [part for word in split(name) for part in self._read(stem(word))]
        initials = [word for word in found if (word,) not in self._synonyms]
        found += [stem(part) for word in initials for part in self._acronyms.get(word, [])]
        found = [word for word in found if word not in word_set("fillers")] or found
        words: list[str] = []
        while found:
            size = 2 if tuple(found[:2]) in self._synonyms else 1
            words += self._synonyms.get(tuple(found[:size]), found[:size])
            found = found[size:]
        return words

    def _read_word(self, word: str) -> list[str]:
        has_usual_length = PARAMETERS.shortest_word <= len(word) <= PARAMETERS.longest_word
        if (word,) in self._synonyms or not word.isalpha() or not has_usual_length:
            return [word]
        parts = self._segmented(word)
        if len(parts) > 1:
            return [piece for part in parts for piece in self._read(part)]
        return [self._corrected(word) or self._expanded(word) or word]

    def _segmented(self, word: str) -> list[str]:
        """The cheapest split, by dynamic programming. `best[n]` has the cost and the pieces of the first n letters."""
        best: list[tuple[float, list[str]]] = [(0.0, [])]
        for end in range(1, len(word) + 1):
            splits = []
            for start, (cost, pieces) in enumerate(best):
                last = stem(word[start:end])
                splits.append((cost + self._cost(last, word), [*pieces, last]))
            best.append(min(splits))
        return best[-1][1]

    def _cost(self, piece: str, word: str) -> float:
        """The piece's negative log chance. The word that is being split does not count as a use of itself."""
        may_be_word = len(piece) >= PARAMETERS.shortest_word or piece in word_set("short_words")
        uses = self._counts[piece] - (piece == word)
        if may_be_word and uses > 0:
            return math.log(self._total / uses)
        return PARAMETERS.new_word_cost + PARAMETERS.letter_cost * len(piece)

    def _corrected(self, word: str) -> str | None:
        """A commoner word that this one misspells."""
        if len(word) < PARAMETERS.shortest_misspelt:
            return None
        near = process.extract(word, self._common_first, scorer=OSA.distance, score_cutoff=1)
        return next((other for other, _, _ in near if self._counts[other] > self._counts[word]), None)

    def _expanded(self, word: str) -> str | None:
        """The commonest word that begins with this one, unless that is less than half as common."""
        longer = (other for other in self._common_first if other.startswith(word) and len(other) > len(word) + 1)
        for other in longer:
            if 2 * self._counts[other] >= self._counts[word] and len(self._segmented(other)) == 1:
                return other
        return None
