"""Candidate pairs: token blocking, then meta-blocking (Papadakis and others, 2014).

Records that share a key form a block. Each record visits its smallest blocks until its budget is spent, scores the
records that it meets by the keys that they share, and keeps the best few of each source.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from verifuse.inference.arrays import Floats, Ints, run_starts
from verifuse.inference.partitions import map_in_threads
from verifuse.inference.tfidf import Sparse
from verifuse.linkage.text import Hashes, hash_text, mix
from verifuse.linkage.tokens import TokenCounts, TokenizedRecords


@dataclass(frozen=True)
class BlockingParameters:
    """Chosen for the recall of the candidates on the benchmark's sets, and for speed."""

    visits: int = 12_000_000
    """All records together meet this many others, unless that leaves each too few or too many."""
    fewest_visits: int = 24
    most_visits: int = 1500
    pairs: int = 400_000
    """All records together keep about this many candidates, within the same kind of bounds."""
    fewest_kept: int = 3
    most_kept: int = 25
    most_kept_across: int = 8
    """In each other source."""
    trigram_records: int = 60_000
    """Trigrams are keys up to this many records. Beyond, their blocks are too large to visit."""
    paired_words: int = 5
    """Every two of a record's rarest words are a key, since common words are rare together."""
    number_ranges: int = 48
    """A number's range among this many is paired with the rarest words too, so that close numbers meet."""

    def least_share(self, records: int) -> float:
        """The share of a record's best score that its other candidates need."""
        return float(np.clip(1 / self.kept(records), 0.07, 0.3))

    def budget(self, records: int) -> int:
        return int(np.clip(self.visits // max(records, 1), self.fewest_visits, self.most_visits))

    def kept(self, records: int) -> int:
        return int(np.clip(self.pairs // max(records, 1), self.fewest_kept, self.most_kept))


BLOCKING = BlockingParameters()
VISITS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class BlockingKeys:
    """A row for each key of each record."""

    record: Ints
    key: Hashes


def blocking_keys(records: TokenizedRecords, counts: TokenCounts) -> BlockingKeys:
    """Words, whole texts, pairs of rare words and trigrams. Words and trigrams count in whichever column they are."""
    holder, word = records.words.nonzero()
    parts = [(holder, records.word_hashes[word]), *_word_pairs(records, counts)]
    for column in records.columns:
        is_phrase = np.diff(column.words.indptr) > 1
        filled = np.flatnonzero((is_phrase | (column.field.role == "serial"))[column.codes] & (column.codes >= 0))
        parts.append((filled, column.tokens[column.codes[filled]]))
    if counts.records <= BLOCKING.trigram_records:
        holder, trigram = records.trigrams.nonzero()
        parts.append((holder, mix(trigram.astype(np.uint64) + np.uint64(1))))
    holders, keys = zip(*parts, strict=True)
    return BlockingKeys(np.concatenate(holders, dtype=np.int32), np.concatenate(keys))


def rarest_words(words: Sparse, counts: Ints, wanted: int) -> Ints:
    """Each row's words with the lowest counts, as `wanted` rows of word numbers; -1 where it has no more."""
    by_count = np.argsort(counts, kind="stable").astype(np.int32)
    rank = np.empty_like(by_count)
    rank[by_count] = np.arange(len(counts))
    ranked = Sparse((words.data, rank[words.indices], words.indptr), words.shape).sorted_indices()
    places = ranked.indptr[:-1] + np.arange(wanted)[:, None]
    return np.append(by_count[ranked.indices], -1)[np.where(places < ranked.indptr[1:], places, -1)]


def _word_pairs(records: TokenizedRecords, counts: TokenCounts) -> list[tuple[Ints, Hashes]]:
    word_counts = counts.of(records.word_hashes)
    repeated = np.flatnonzero(word_counts > 1)
    rarest = rarest_words(records.words[:, repeated], word_counts[repeated], BLOCKING.paired_words)
    hashes = np.append(records.word_hashes[repeated], np.uint64(0))
    words = [(word >= 0, hashes[word]) for word in rarest]
    pairs = list(combinations(words, 2))
    for column in records.columns:
        if column.field.quantiles:
            ranges = np.nan_to_num(column.field.rank(column.numbers) * BLOCKING.number_ranges).astype(np.uint64)
            tokens = mix(ranges + hash_text(column.field.name))[column.codes]
            pairs += [((column.codes >= 0, tokens), word) for word in words[:2]]
    holders = [np.flatnonzero(has_one & has_other) for (has_one, _), (has_other, _) in pairs]
    return [(rows, mix(one[rows] + other[rows])) for rows, ((_, one), (_, other)) in zip(holders, pairs, strict=True)]


def candidate_pairs(keys: BlockingKeys, source: Ints) -> tuple[Ints, Ints]:
    """The pairs worth comparing, in order, with `left < right`."""
    size = len(source)
    members, holders = blocks(keys, size)
    visited, norms = visits(members, np.diff(members.indptr), holders, size)
    pairs = best_candidates(visited, members, norms, 0, source)
    pairs = pairs[run_starts(pairs)]
    return (pairs >> 32).astype(np.int32), pairs.astype(np.int32)


def blocks(keys: BlockingKeys, size: int) -> tuple[Sparse, Ints]:
    """Blocks by records, and how many records have each block's key, rarest first. Any range of keys will do.

    A block beyond the budget is cut into parts, at places that differ from key to key. So the records of one huge
    group each meet a few of the others, and stay connected.
    """
    budget = BLOCKING.budget(size)
    shuffled = np.random.default_rng(0).permutation(size).astype(np.int32)
    bits = np.uint64(size.bit_length())
    entries = (keys.key >> bits << bits) | np.argsort(shuffled).astype(np.uint64)[keys.record]
    entries.sort()
    entries = entries[run_starts(entries)]
    key = entries >> bits
    records = shuffled[(entries - (key << bits)).astype(np.int32)]
    begins = run_starts(key)
    key_starts = np.flatnonzero(begins)
    holders = np.diff(key_starts, append=len(entries))
    large = np.flatnonzero((holders > budget).repeat(holders))
    begins[large] |= mix(entries[large]) % np.uint64(budget // 2) == 0

    starts = np.flatnonzero(begins)
    members = Sparse((np.ones(len(records), bool), records, np.append(starts, len(records))), (len(starts), size))
    shared = np.flatnonzero(np.diff(members.indptr) > 1)
    holders = holders[np.searchsorted(key_starts, starts[shared], "right") - 1]
    order = np.argsort(holders, kind="stable")
    return members[shared[order]], holders[order]


def visits(members: Sparse, sizes: Ints, holders: Ints, size: int) -> tuple[Sparse, Floats]:
    """Records by the weights of the blocks that they visit: their smallest, until the budget is spent. And their norms.

    `members` may have only a range of the `size` records, since `sizes` tells how large the whole blocks are.
    """
    weights = np.log1p(size / holders, dtype=np.float32) ** 2
    visited = members.T.tocsr()
    spent = np.append(0, (sizes[visited.indices] - 1).cumsum())
    visited.data = spent[:-1] - spent[visited.indptr[:-1]].repeat(np.diff(visited.indptr)) < BLOCKING.budget(size)
    visited.eliminate_zeros()
    visited.data = weights[visited.indices]
    key_weights = np.bincount(members.indices, weights.repeat(np.diff(members.indptr)), members.shape[1])
    return visited, np.sqrt(key_weights, dtype=np.float32)


def best_candidates(visited: Sparse, members: Sparse, norms: Floats, first: int, source: Ints) -> Ints:
    """The candidates of the records from `first` on, as ascending `left << 32 | right`. A pair may come twice."""
    members = Sparse((1 / norms[members.indices], members.indices, members.indptr), members.shape)
    step = max(VISITS_AT_ONCE // BLOCKING.budget(len(source)), 1)
    starts = range(0, visited.shape[0], step)

    def best(number: int) -> Ints:
        start = starts[number]
        return _best_candidates(visited[start : start + step] @ members, first + start, source)

    return np.sort(np.concatenate([np.zeros(0, np.int64), *map_in_threads(best, len(starts), visited.shape[0])]))


def _best_candidates(scores: Sparse, first: int, source: Ints) -> Ints:
    """From the scores of the records from `first` on, each one's best of each source, as `left << 32 | right`."""
    sizes = np.diff(scores.indptr)
    record = np.arange(first, first + len(sizes), dtype=np.int32).repeat(sizes)
    score: Floats = np.where(scores.indices == record, 0, scores.data)
    best = np.maximum.reduceat(score, scores.indptr[:-1][sizes > 0]).repeat(sizes[sizes > 0])
    good = np.flatnonzero(score > BLOCKING.least_share(len(source)) * best)
    record, other = record[good].astype(np.int64), scores.indices[good]
    slot = record * (int(source.max()) + 1) + source[other]
    order = np.argsort(slot << 16 | (65535 * (1 - score[good] / best[good])).astype(np.int64), kind="stable")
    record, other = record[order], other[order]
    starts = np.flatnonzero(run_starts(slot[order]))
    place = np.arange(len(order)) - starts.repeat(np.diff(starts, append=len(order)))
    kept = BLOCKING.kept(len(source))
    if source.any():
        kept = min(kept, BLOCKING.most_kept_across)
    # Places 32, 64 and so on are kept too, so that a crowd of equal records does not hide all the others.
    chosen = (place < kept) | (place & (place - 1) == 0)
    record, other = record[chosen], other[chosen]
    return np.minimum(record, other) << 32 | np.maximum(record, other)
