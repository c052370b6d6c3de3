"""Inverted indexes over the stored records, as sorted arrays. A search costs the logarithm of their number."""

import numpy as np

from verifuse.inference.arrays import Ints, concatenated_ranges, run_starts
from verifuse.linkage.blocking_keys import BlockingKeys, record_mask
from verifuse.linkage.lookup.parameters import LOOKUP
from verifuse.linkage.text import Hashes


class BlockIndex:
    """The records that have each blocking key.

    A new record visits its smallest blocks. It scores each record there by the cosine of their keys, weighted by
    log(1 + N / n)^2 for a key that n of N records have, as `blocking` does for all records at once.
    """

    def __init__(self, keys: BlockingKeys, source: Ints) -> None:
        self._source = source
        self._sources = int(source.max(initial=0)) + 1
        self._record_bits = record_mask(len(source))
        entries = (keys.key & ~self._record_bits) | keys.record.astype(np.uint64)
        entries.sort()
        self._entries = entries[run_starts(entries)]
        """A key's high bits with a record's number in the low ones."""
        starts = np.flatnonzero(run_starts(self._entries & ~self._record_bits))
        holders = np.diff(starts, append=len(self._entries))
        weights = self._weights(holders).repeat(holders)
        self._norms = np.sqrt(np.bincount(self._records(self._entries), weights, len(source)))

    def candidates(self, keys: BlockingKeys) -> tuple[Ints, Ints]:
        """Pairs of a new record and a stored one."""
        query, record, weight = self._visits(keys)
        pairs, pair = np.unique(query << 32 | record, return_inverse=True)
        query, record = np.divmod(pairs, 1 << 32)
        score = np.bincount(pair, weight, len(pairs)) / self._norms[record]
        best = np.zeros(int(query.max(initial=0)) + 1)
        np.maximum.at(best, query, score)
        good = np.flatnonzero(score >= LOOKUP.least_share * best[query])
        slot = query[good] * self._sources + self._source[record[good]]
        order = np.lexsort((-score[good], slot))
        most = LOOKUP.kept if self._sources == 1 else LOOKUP.kept_per_source
        kept = good[order[places_in_runs(slot[order]) < most]]
        return query[kept], record[kept]

    def _visits(self, keys: BlockingKeys) -> tuple[Ints, Ints, np.ndarray]:
        """Each meeting of a new record with a stored one, and the weight of the key that they share."""
        first = np.searchsorted(self._entries, keys.key & ~self._record_bits)
        holders = np.searchsorted(self._entries, keys.key | self._record_bits, "right") - first
        order = np.lexsort((first, holders, keys.record))
        query, first, holders = (each[order].astype(np.int64) for each in (keys.record, first, holders))
        holders[~(run_starts(first) | run_starts(query))] = 0  # a key that the record has twice
        spent = holders.cumsum() - holders
        spent -= spent[np.searchsorted(query, query)]
        visits = np.minimum(holders, LOOKUP.visits - spent).clip(0)

        # A block that is too large for what is left of the budget is visited at even steps.
        block = np.arange(len(visits)).repeat(visits)
        step = concatenated_ranges(np.zeros_like(visits), visits)
        met = self._entries[first[block] + step * holders[block] // visits[block]]
        return query[block], self._records(met), self._weights(holders[block])

    def _weights(self, holders: Ints) -> np.ndarray:
        return np.log1p(len(self._source) / (holders + 1), dtype=np.float32) ** 2

    def _records(self, entries: Hashes) -> Ints:
        return (entries & self._record_bits).view(np.int64)


class ExactIndex:
    """The record that has each hash. A hash that records of several entities have finds none."""

    def __init__(self, hashes: Hashes, records: Ints, entity: Ints) -> None:
        order = np.argsort(hashes, kind="stable")
        starts = np.flatnonzero(run_starts(hashes[order]))
        entities = entity[records[order]]
        is_clear = np.minimum.reduceat(entities, starts) == np.maximum.reduceat(entities, starts)
        self._hashes = hashes[order[starts[is_clear]]]
        self._records = records[order[starts[is_clear]]]

    def find(self, hashes: Hashes) -> Ints:
        """-1 where there is none."""
        if not len(self._hashes):
            return np.full(len(hashes), -1)
        place = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
        return np.where(self._hashes[place] == hashes, self._records[place], -1)


def places_in_runs(ordered: Ints) -> Ints:
    """Each number's place among its equals."""
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
