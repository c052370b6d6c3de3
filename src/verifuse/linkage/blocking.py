"""Candidate pairs by meta-blocking (Papadakis and others, 2014).

Records that share a key form a block. Each record visits its smallest blocks until its budget is spent, scores the
records that it meets by the cosine of their keys, and keeps the best few of each source. A key that n of N records
have weighs log(1 + N / n)^2. The budget keeps the work linear in the records.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from verifuse.inference.arrays import Floats, Ints, concatenated_ranges, distinct, run_starts
from verifuse.inference.partitions import map_slices
from verifuse.inference.tfidf import Sparse
from verifuse.linkage.blocking_keys import RECORDS_AT_ONCE, BlockingKeys, record_mask
from verifuse.linkage.text import Hashes


@dataclass(frozen=True)
class BlockingParameters:
    """Chosen for the recall of the candidates on the sets of `benchmarks/linking.py`, and for speed."""

    visits: int = 6_000_000
    """All records together meet this many others, unless that leaves each too few or too many."""
    fewest_visits: int = 20
    most_visits: int = 1500
    crowd_visits: int = 80
    """More for a record whose every block is too large, since it may be one of a large group."""
    kept: int = 25
    """Each record's candidates in a single file."""
    kept_per_source: int = 8
    sizes: tuple[int, int] = (15_000, 150_000)
    """Between these numbers of records, the next two bounds tighten."""
    least_share: tuple[float, float] = (0.07, 0.45)
    """Of the score of a record's best candidate, for its others."""
    least_weight: tuple[float, float] = (0.0, 0.9)
    """Of the keys that a pair shares, where a key that only the two have weighs 1."""
    enough: float = 0.35
    """This share of the keys that a record visits will do as well: in a huge group, no key weighs much."""

    def budget(self, records: int) -> int:
        return int(np.clip(self.visits // max(records, 1), self.fewest_visits, self.most_visits))

    def bound(self, bounds: tuple[float, float], records: int) -> np.float32:
        return np.float32(np.interp(records, self.sizes, bounds))


BLOCKING = BlockingParameters()
VISITS_AT_ONCE = 80_000
"""Few enough for the cache, and for a record, a block and another record to fit in one integer."""
ENTRIES_AT_ONCE = 200_000
_SCRAMBLER = 0x9E3779B1


def candidate_pairs(keys: BlockingKeys, source: Ints) -> tuple[Ints, Ints]:
    """The pairs worth comparing, in order, with `left < right`."""
    members, holders = blocks(keys, len(source))
    del keys
    visited, norms = visits(members, np.diff(members.indptr), holders, len(source))
    pairs = best_candidates(visited, members, norms, 0, source)
    return (pairs >> 32).astype(np.int32), pairs.astype(np.int32)


def blocks(keys: BlockingKeys, size: int) -> tuple[Sparse, Ints]:
    """Blocks by records, and how many records have each block's key, rarest first. Any range of keys will do.

    A block beyond the budget is cut into parts, at places that differ from key to key. So the records of one huge
    group each meet a few of the others, and stay connected.
    """
    entries = _entries(keys, size)

    def of_slice(some: slice) -> tuple[Sparse, Ints]:
        start, stop = (_start_of_key(entries, place, size) for place in (some.start, some.stop))
        return _blocks_of(entries[start:stop], size)

    members, holders = zip(*map_slices(of_slice, len(entries), ENTRIES_AT_ONCE), strict=True)
    every = np.concatenate(holders)
    order = np.argsort(np.minimum(every, 65_535).astype(np.uint16), kind="stable")
    return sparse.vstack(members, format="csr")[order], every[order]


def _entries(keys: BlockingKeys, size: int) -> Hashes:
    """Each key with its record in place of its last bits, ascending."""
    entries = np.empty_like(keys.key)

    def pack(some: slice) -> None:
        scrambled = keys.record[some].astype(np.uint64) * np.uint64(_SCRAMBLER)  # so that a block's parts mix sources
        entries[some] = scrambled & record_mask(size) | keys.key[some] & ~record_mask(size)

    map_slices(pack, len(entries), ENTRIES_AT_ONCE)
    entries.sort()
    return entries


def _start_of_key(entries: Hashes, place: int, size: int) -> int:
    return place if place == len(entries) else int(np.searchsorted(entries, entries[place] & ~record_mask(size)))


def _blocks_of(entries: Hashes, size: int) -> tuple[Sparse, Ints]:
    record_bits = record_mask(size)
    entries = entries[run_starts(entries)]
    begins = run_starts(entries & ~record_bits)
    is_shared = ~(begins & np.append(begins[1:], True))
    entries, begins = entries[is_shared], begins[is_shared]
    key_starts = np.flatnonzero(begins)
    holders = np.diff(key_starts, append=len(entries))

    part = max(BLOCKING.budget(size) // 3, BLOCKING.fewest_visits)
    large = np.flatnonzero(holders > BLOCKING.budget(size))
    first_cut = 2 + (entries[key_starts[large]] >> np.uint64(40)).astype(np.int64) % part
    cuts = (holders[large] - first_cut + part - 1) // part
    steps = np.arange(cuts.sum()) - (cuts.cumsum() - cuts).repeat(cuts)
    begins[(key_starts[large] + first_cut).repeat(cuts) + part * steps] = True
    parts = np.ones(len(holders), np.int64)
    parts[large] += cuts
    holders = holders.repeat(parts)

    records = (entries * np.uint64(pow(_SCRAMBLER, -1, 1 << 64)) & record_bits).astype(np.int32)
    starts = np.append(np.flatnonzero(begins), len(records)).astype(np.int32)
    return Sparse((np.ones(len(records), bool), records, starts), (len(holders), size)), holders.astype(np.int32)


def visits(members: Sparse, sizes: Ints, holders: Ints, size: int) -> tuple[Sparse, Floats]:
    """Records by the weights of the blocks that they visit, and the length of each record's vector of weights.

    `members` has the blocks, rarest first, by any range of the `size` records. `sizes` count all their members.
    """
    starts, block = _blocks_by_record(members)
    facts = np.column_stack([sizes, holders])  # side by side, so that one cache miss fetches both

    def plan(records: slice) -> tuple[Sparse, Floats]:
        bounds = starts[records.start : records.stop + 1]
        own = block[bounds[0] : bounds[-1]]
        bounds = bounds - bounds[0]
        counts = np.diff(bounds)
        own_sizes, own_holders = facts.take(own, axis=0).T
        spent = np.append(0, (own_sizes - 1).cumsum())
        smallest = np.append(own_holders, 0)[bounds[:-1]]
        budget = BLOCKING.budget(size) + BLOCKING.crowd_visits * (smallest > BLOCKING.budget(size))
        visited = Sparse((_weight(own_holders, size), own.copy(), bounds), (len(counts), len(holders)))
        squares = np.bincount(np.arange(len(counts)).repeat(counts), visited.data, len(counts))
        visited.data *= spent[:-1] < (spent[bounds[:-1]] + budget).repeat(counts)
        visited.eliminate_zeros()
        return visited, np.sqrt(squares, dtype=np.float32)

    parts, norms = zip(*map_slices(plan, members.shape[1], RECORDS_AT_ONCE), strict=True)
    return sparse.vstack(parts, format="csr"), np.concatenate(norms)


def _blocks_by_record(members: Sparse) -> tuple[Ints, Ints]:
    """The transpose's `indptr` and `indices`. Sorting is quicker than SciPy's scatter, which misses the cache."""
    entries = members.indices.astype(np.int64)
    entries <<= 32
    entries |= np.arange(members.shape[0], dtype=np.int32).repeat(np.diff(members.indptr))
    entries.sort()
    starts = np.searchsorted(entries, np.arange(members.shape[1] + 1, dtype=np.int64) << 32)
    return starts.astype(np.int32), entries.astype(np.int32)


def best_candidates(visited: Sparse, members: Sparse, norms: Floats, first: int, source: Ints) -> Ints:
    """For the records from `first` on, as ascending `left << 32 | right`. `norms` are those of all records."""
    sources = int(source.max(initial=0)) + 1

    def best(records: slice) -> Ints:
        scores = _product(visited[records], members)
        scores.data /= norms[scores.indices]
        return _best_of_each_source(scores, first + records.start, norms, source, sources)

    return distinct(np.concatenate(map_slices(best, visited.shape[0], VISITS_AT_ONCE // BLOCKING.budget(len(source)))))


def _product(visited: Sparse, members: Sparse) -> Sparse:
    """`visited @ members`, by sorting the meetings. SciPy sums them in a row of all records, outside the cache."""
    starts = members.indptr[visited.indices]
    sizes = members.indptr[visited.indices + 1] - starts
    visit_bits = visited.nnz.bit_length()
    record = np.arange(visited.shape[0]).repeat(np.diff(visited.indptr))
    meetings = members.indices[concatenated_ranges(starts, sizes)].astype(np.int64) << visit_bits
    meetings |= (record << 31 + visit_bits | np.arange(visited.nnz)).repeat(sizes)
    meetings.sort()
    pairs = meetings >> visit_bits
    begins = np.flatnonzero(run_starts(pairs))
    weights = np.add.reduceat(visited.data[meetings & (1 << visit_bits) - 1], begins)
    pairs = pairs[begins]
    bounds = np.searchsorted(pairs, np.arange(visited.shape[0] + 1) << 31)
    return Sparse((weights, pairs & (1 << 31) - 1, bounds), (visited.shape[0], members.shape[1]))


def _best_of_each_source(scores: Sparse, first: int, norms: Floats, source: Ints, sources: int) -> Ints:
    met = np.diff(scores.indptr)
    starts = scores.indptr[:-1][met > 0]
    record = np.arange(first, first + len(met), dtype=np.int32).repeat(met)
    is_itself = scores.indices == record
    visited_weight = np.zeros(len(met), np.float32)
    visited_weight[met > 0] = scores.data[is_itself] * norms[record[is_itself]]
    score = np.where(is_itself, 0, scores.data)
    best = np.maximum.reduceat(score, starts).repeat(met[met > 0])
    good = np.flatnonzero(score > BLOCKING.bound(BLOCKING.least_share, len(source)) * best)
    least_weight = BLOCKING.bound(BLOCKING.least_weight, len(source)) * _weight(2, len(source))
    least_weight = np.minimum(least_weight, BLOCKING.enough * visited_weight)[record[good] - first]
    good = good[score[good] * norms[scores.indices[good]] > least_weight]
    record, other = record[good].astype(np.int64), scores.indices[good]

    # Sorted by record, source and falling score, each in its own bits, and then by the other record.
    slot = (record - first) * sources + source[other]
    behind = (1023 * (1 - score[good] / best[good])).astype(np.int64)
    order = np.argsort((slot << 10 | behind) * len(source) + other)
    slot_starts = np.flatnonzero(run_starts(slot[order]))
    place = np.arange(len(order)) - slot_starts.repeat(np.diff(slot_starts, append=len(order)))
    # Places 32, 64 and so on are kept too, so that a crowd of equal records does not hide all the others.
    is_kept = (place < (BLOCKING.kept if sources == 1 else BLOCKING.kept_per_source)) | (place & (place - 1) == 0)
    record, other = record[order[is_kept]], other[order[is_kept]]
    return np.minimum(record, other) << 32 | np.maximum(record, other)


def _weight(holders: Ints | int, size: int) -> Floats:
    return np.log1p(size / np.asarray(holders), dtype=np.float32) ** 2
