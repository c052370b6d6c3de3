"""Value maps: which values of one column are another column's words for the same thing.

There are three kinds of evidence, and a later one overrules an earlier one.

1. Abbreviation: most of the one's values abbreviate exactly one of the other's.
2. A standard: both columns name entries of one list, such as the countries.
3. Association: in linked rows, "the one says a" and "the other says b" have a high phi coefficient,
   `(n * n_ab - n_a * n_b) / sqrt(n_a * (n - n_a) * n_b * (n - n_b))`.

Only a value that the other column never has is mapped. Otherwise the two have one vocabulary, and disagree.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from math import sqrt

from rapidfuzz.distance import LCSseq

from verifuse.schema.relations.columns import LinkedColumns, SourceColumn
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.relations.standard_codes import standards

ValueMap = dict[str, str]
Cooccurrences = Counter[tuple[str, str]]
"""The count of linked rows with each pair of values."""


def wordiness(column: SourceColumn) -> tuple[float, int]:
    """The column with the longest values gives the vocabulary, since `female` says more than `F`."""
    lengths = column.sample["text"].str.len_chars()
    return round(float(lengths.sum()) / max(len(lengths), 1)), column.cells.count()


def learn_value_map(
    column: SourceColumn, target: SourceColumn, linked: LinkedColumns, *, by_association: bool = True
) -> ValueMap:
    """From a column's values to the target's."""
    if not column.has_few_values or target.share(r"^\D*\pL\D*$") < 0.5:
        return {}
    if not (foreign := foreign_values(column, target)):
        return {}
    own = set(column.vocabulary)
    words = target.vocabulary
    pairs = Cooccurrences(zip(*linked.filled(column, target), strict=True))
    differs = 2 * len(foreign) > len(own)
    is_categorical = column.is_categorical and (target.is_categorical or not target.has_few_values)
    found: ValueMap = {}
    is_short = column.share(rf"^\D{{1,{PARAMETERS.longest_code}}}$") >= 0.5
    if differs and is_short and column.is_categorical and target.is_categorical:
        found |= _unless_contradicted(_by_abbreviation(foreign, words), pairs)
    if differs and column.share(r"^(?:\pL\pL-)?\pL{1,3}$") >= PARAMETERS.most:
        found |= _by_standard(foreign, words, pairs)
    if by_association and is_categorical:
        found |= _by_association(set(foreign), pairs, own, differs=differs)
    return found


def foreign_values(column: SourceColumn, target: SourceColumn) -> list[str]:
    """A column's values that the target never has, in any case."""
    known = {word.casefold() for word in target.vocabulary}
    return [value for value in column.vocabulary if value.casefold() not in known]


def abbreviates(short: str, long: str) -> bool:
    """Whether a text begins like another and keeps the order of its letters, as `CA`, `Mgr` and `U.K.` do."""
    short = "".join(filter(str.isalnum, short.casefold()))
    long = long.casefold()
    return short.isalpha() and long.startswith(short[0]) and LCSseq.similarity(short, long) == len(short) < len(long)


def _by_abbreviation(values: Collection[str], words: Collection[str]) -> ValueMap:
    options = {value: {word.casefold(): word for word in words if abbreviates(value, word)} for value in values}
    found = {value: word for value, meant in options.items() if len(meant) == 1 for word in meant.values()}
    is_one_to_one = len(set(found.values())) == len({value.casefold() for value in found}) > 1
    return found if is_one_to_one and 2 * len(found) > len(values) else {}


def _by_standard(values: Collection[str], words: list[str], pairs: Cooccurrences) -> ValueMap:
    """By the first standard that has most of the values, and that the target's words bear out."""
    for code_of in standards(values, words):
        word_for = {code_of[word]: word for word in reversed(words) if word in code_of}
        found = {value: word_for[code_of[value]] for value in values if code_of.get(value) in word_for}
        has_values = _share(value in code_of for value in values) >= PARAMETERS.most
        has_words = _share(word in code_of for word in words) >= PARAMETERS.most
        is_borne_out = has_words or (len(found) > 1 and 2 * len(found) > len(values))
        if has_values and is_borne_out and (found := _unless_contradicted(found, pairs)):
            return found
    return {}


def _by_association(values: set[str], pairs: Cooccurrences, own: set[str], *, differs: bool) -> ValueMap:
    """Where the vocabularies are mostly equal, a change of account manager would look like a value map. There, only
    an abbreviation counts."""
    rows = pairs.total()
    left, right = _margins(pairs)
    found = {}
    for (value, word), both in pairs.items():
        if value not in values or both < 2:
            continue
        spread = sqrt(left[value] * (rows - left[value]) * right[word] * (rows - right[word]))
        phi = (rows * both - left[value] * right[word]) / spread if spread else 0.0
        is_abbreviation = abbreviates(value, word) or abbreviates(word, value)
        is_usual = both >= PARAMETERS.most * left[value]
        if is_usual and phi >= PARAMETERS.least_phi and (is_abbreviation or (differs and word not in own)):
            found[value] = word
    return found


def _unless_contradicted(found: Mapping[str, str], pairs: Cooccurrences) -> ValueMap:
    """Nothing, if the map fails in most of the linked rows that it applies to."""
    tested = sum(count for (value, _), count in pairs.items() if value in found)
    passed = sum(count for (value, word), count in pairs.items() if found.get(value, "").casefold() == word.casefold())
    return dict(found) if 2 * passed >= tested else {}


def _margins(pairs: Cooccurrences) -> tuple[Counter[str], Counter[str]]:
    left, right = Counter[str](), Counter[str]()
    for (value, word), count in pairs.items():
        left[value] += count
        right[word] += count
    return left, right


def _share(flags: Iterable[bool]) -> float:
    counts = Counter(flags)
    return counts[True] / max(counts.total(), 1)
