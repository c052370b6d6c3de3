"""Value maps between two columns: which values of the one are the other's words for the same thing.

There are three kinds of evidence, and a later one overrules an earlier one.

1. Case: the values differ in case alone, and neither column tells values apart by case.
2. Abbreviation: most of the one's values abbreviate exactly one of the other's.
3. Association: in linked rows, "the one says a" and "the other says b" have a high phi coefficient,
   `(n * n_ab - n_a * n_b) / sqrt(n_a * (n - n_a) * n_b * (n - n_b))`.

Only a value that the other column never has is mapped. Otherwise the two have one vocabulary, and disagree.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from math import sqrt

from rapidfuzz.distance import LCSseq

from verifuse.schema.relations.agreement import TextPairs
from verifuse.schema.relations.parameters import PARAMETERS

ValueMap = dict[str, str]


def by_case(values: Collection[str], words: Collection[str]) -> ValueMap:
    """Letters such as `m` and `M` are too often different codes."""
    spelling = {word.casefold(): word for word in words}
    if len(spelling) < len(words) or len({value.casefold() for value in values}) < len(values):
        return {}
    found = {value: spelling.get(value.casefold(), value) for value in values if len(value) > 1}
    return {value: word for value, word in found.items() if value != word}


def by_abbreviation(values: Collection[str], words: Collection[str], pairs: TextPairs) -> ValueMap:
    """Each short value's only expansion, if that pairs most values off and linked rows do not object."""
    short = [value for value in values if len(value) <= PARAMETERS.longest_code]
    options = {value: {word.casefold(): word for word in words if abbreviates(value, word)} for value in short}
    found = {value: word for value, meant in options.items() if len(meant) == 1 for word in meant.values()}
    is_one_to_one = len(set(found.values())) == len({value.casefold() for value in found}) > 1
    return found if is_one_to_one and 2 * len(found) > len(values) and not is_contradicted(found, pairs) else {}


def by_association(values: Collection[str], pairs: TextPairs, *, only_abbreviations: bool) -> ValueMap:
    """Each must mostly go with the other: `Caribbean` always goes with `Americas`, and is not that.

    Where two vocabularies are mostly equal, a change of account manager would look like a value map. There, the caller
    allows `only_abbreviations`.
    """
    rows = len(pairs)
    value_rows = Counter(value for value, _ in pairs)
    word_rows = Counter(word for _, word in pairs)
    found = {}
    for (value, word), both in Counter(pairs).items():
        if value not in values or both < PARAMETERS.associated_rows + only_abbreviations:
            continue
        with_value = value_rows[value]
        with_word = word_rows[word]
        spread = sqrt(with_value * (rows - with_value) * with_word * (rows - with_word))
        phi = (rows * both - with_value * with_word) / spread if spread else 0.0
        if phi < PARAMETERS.least_phi or both < PARAMETERS.least_purity * with_value:
            continue
        is_mutual = both >= PARAMETERS.least_purity * with_word and word not in value_rows
        if abbreviates(value, word) or (is_mutual and not only_abbreviations):
            found[value] = word
    return found


def is_contradicted(found: Mapping[str, str], pairs: TextPairs) -> bool:
    """Whether too many of a map's values mostly go with another word in linked rows. One may, as sources err."""
    votes = Counter[str]()
    for value, word in pairs:
        if value in found:
            votes[value] += 1 if found[value].casefold() == word.casefold() else -1
    failed = sum(vote < 0 for vote in votes.values())
    return 2 * failed > len(votes) or failed > max(1, (1 - PARAMETERS.most) * len(votes))


def abbreviates(short: str, long: str) -> bool:
    """Whether a text begins like another and keeps the order of its letters, as `CA`, `Mgr` and `U.K.` do."""
    short = "".join(filter(str.isalnum, short.casefold()))
    long = "".join(filter(str.isalnum, long.casefold()))
    return short.isalpha() and long.startswith(short[0]) and LCSseq.similarity(short, long) == len(short) < len(long)
