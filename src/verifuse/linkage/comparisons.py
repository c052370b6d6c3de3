"""The comparison vector of a pair of records: how each column agrees, and how the whole rows do."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import combinations
from typing import Self

import numpy as np

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.partitions import map_slices, side_by_side
from verifuse.linkage.columns import ColumnComparer
from verifuse.linkage.levels import Level
from verifuse.linkage.rows import ROW_MEASURES, RowComparer
from verifuse.linkage.tokens import TokenCounts, TokenizedRecords
from verifuse.linkage.words import WeightedWords

PAIRS_AT_ONCE = 40_000


@dataclass(frozen=True)
class Comparisons:
    """Arrays whose last axis is the pairs."""

    left: Ints
    right: Ints
    sources: Ints
    """The sources of the two ends."""
    row: Floats
    """By `ROW_MEASURES`."""
    level: Ints
    """By field, as are the next two."""
    similarity: Floats
    surprisal: Floats

    def __len__(self) -> int:
        return len(self.left)

    def take(self, pairs: Ints | Bools | slice) -> Self:
        return type(self)(*(getattr(self, each.name)[..., pairs] for each in fields(self)))

    @classmethod
    def concat(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts], axis=-1) for each in fields(cls)))


def compare(records: TokenizedRecords, counts: TokenCounts, left: Ints, right: Ints) -> Comparisons:
    """A pair's comparison depends on its two records and the counts alone."""
    words = WeightedWords(records, counts)
    rows, columns = side_by_side(
        lambda: RowComparer(records, words),
        lambda: [ColumnComparer(column, words, counts) for column in records.columns],
        len(records),
    )
    shape = (len(columns), len(left))
    compared = Comparisons(
        left=left,
        right=right,
        sources=np.array([records.source[left], records.source[right]], np.int32),
        row=np.empty((len(ROW_MEASURES), len(left)), np.float32),
        level=np.empty(shape, np.int8),
        similarity=np.empty(shape, np.float32),
        surprisal=np.empty(shape, np.float32),
    )

    def fill(pairs: slice) -> None:
        part = compared.take(pairs)
        shared_in_columns = np.zeros(len(part), np.float32)
        for field, column in enumerate(columns):
            agreement = column.compare(part.left, part.right)
            part.level[field] = agreement.level
            part.similarity[field] = agreement.similarity
            part.surprisal[field] = agreement.surprisal
            shared_in_columns += agreement.shared_words
        _mark_swaps(records, columns, part)
        part.row[:] = rows.compare(part.left, part.right, shared_in_columns)

    if len(left):
        map_slices(fill, len(left), PAIRS_AT_ONCE)
    return compared


def _mark_swaps(records: TokenizedRecords, comparers: Sequence[ColumnComparer], pairs: Comparisons) -> None:
    """Give the level `SWAPPED` to two fields whose values have changed places."""
    unlike = (pairs.level != Level.BLANK) & (pairs.level < Level.CODE_ADDED)
    suspects = np.flatnonzero(unlike.sum(axis=0) > 1)
    ends = np.array([pairs.left[suspects], pairs.right[suspects]])
    hashes = [column.hashes[column.codes[ends]] for column in records.columns]
    for one, other in combinations(range(len(hashes)), 2):
        is_swapped = (hashes[one] == hashes[other][::-1]).all(axis=0) & unlike[one, suspects]
        if len(swapped := suspects[is_swapped]):
            for field in (one, other):
                pairs.level[field, swapped] = Level.SWAPPED
                pairs.similarity[field, swapped] = 1
                pairs.surprisal[field, swapped] = comparers[field].surprisal_of_either(*ends[:, is_swapped])
