"""One vocabulary for a group of columns: that of a reference column, into which the others' values are mapped."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import log1p

from verifuse.schema.relations import value_maps
from verifuse.schema.relations.columns import LinkedColumns, SourceColumn
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.relations.standard_maps import standard_maps
from verifuse.schema.relations.value_maps import ValueMap

LETTERS = r"^\D*[^\W\d]\D*$"
WORD = r"^(?=.*[^\W\dA-Z]).{4}"
"""Longer than a code, and not all in capitals."""


@dataclass(frozen=True)
class Vocabulary:
    reference: SourceColumn
    maps: Mapping[SourceColumn, ValueMap]
    """Where most of a column's own values are mapped, the rest stand for themselves, for the user to fill in."""


def learn_vocabulary(
    group: Sequence[SourceColumn],
    linked: LinkedColumns,
    *,
    preferred: Collection[SourceColumn] = (),
    by_association: bool = True,
    only_standards: bool = False,
) -> Vocabulary:
    """A standard speaks first. Its word stands, and the other evidence maps the values that it leaves."""
    if not any(column.has_few_values for column in group):
        return Vocabulary(group[0], {})
    columns = _best_first(group, preferred)
    reference = columns[0]
    if reference.share(LETTERS) < 0.5:
        return Vocabulary(reference, {})
    maps = standard_maps(columns, linked)
    for place, column in enumerate(columns):
        if place == 0 or not column.has_few_values:
            continue
        found = maps.get(column, {})
        words = {maps.get(reference, {}).get(word, word) for word in reference.vocabulary}
        foreign = _foreign(column, words)
        if column.is_categorical and not only_standards:
            partners = columns[: min(place, PARAMETERS.partners)] if by_association else []
            found = (
                _pairwise(column, reference, foreign, {each: maps.get(each, {}) for each in partners}, linked) | found
            )
        if found:
            is_mostly_mapped = 2 * len(found.keys() & foreign) >= len(foreign) > len(column.sample) / 2
            maps[column] = {value: value for value in foreign if is_mostly_mapped} | found
    return Vocabulary(reference, maps)


def _best_first(group: Sequence[SourceColumn], preferred: Collection[SourceColumn]) -> list[SourceColumn]:
    """Words before codes, since `female` says more than `F`. Then what the most cells have, and the finer one."""
    cells = Counter[str]()
    for column in group:
        cells.update(column.sample)

    def merit(column: SourceColumn) -> tuple[bool, bool, bool, int, int, int]:
        covered = sum(cells[value] for value in column.sample) if column.has_few_values else column.cells.count()
        has_letters = column.share(LETTERS) >= 0.5
        has_words = has_letters and column.share(WORD) >= 1 - PARAMETERS.most
        roughly_covered = round(2 * log1p(covered))
        return has_letters, column in preferred, has_words, roughly_covered, len(column.sample), covered

    return sorted(group, key=merit, reverse=True)


def _foreign(column: SourceColumn, words: Collection[str]) -> set[str]:
    """A column's values that are none of the words, in any case."""
    known = {word.casefold() for word in words}
    return {value for value in column.sample if value.casefold() not in known}


def _pairwise(
    column: SourceColumn,
    reference: SourceColumn,
    foreign: set[str],
    partners: Mapping[SourceColumn, ValueMap],
    linked: LinkedColumns,
) -> ValueMap:
    """`partners` are columns with their maps. They stand in for the reference where it lacks the linked rows."""
    words = reference.vocabulary
    differs = 2 * len(foreign) > len(column.sample)
    found = value_maps.by_case(column.sample, words)
    if differs and reference.is_categorical:
        found |= value_maps.by_abbreviation(foreign, words, linked.filled(column, reference))
    for partner, own_map in reversed(list(partners.items())):
        pairs = [(value, own_map.get(word, word)) for value, word in linked.filled(column, partner)]
        associated = value_maps.by_association(foreign, pairs, only_abbreviations=not differs)
        found |= {value: word for value, word in associated.items() if partner is reference or word in words}
    return found
