"""The steps of `linkage.blocking` across partitions. Only integers move.

Blocks are built by ranges of keys. Each range of records then asks for the sizes of its blocks, chooses those that it
visits, and asks for their members.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from operator import attrgetter

import numpy as np
from scipy import sparse

from verifuse.cluster import Remote, collected, exchange, spread
from verifuse.inference.arrays import Floats, Ints, distinct
from verifuse.inference.tfidf import Sparse
from verifuse.linkage import blocking
from verifuse.linkage.blocking_keys import BlockingKeys
from verifuse.pipeline.distributed.shards import Shards, source_of_records

Span = tuple[int, int]
"""A range of record numbers, or of hashes."""


@dataclass(frozen=True)
class BlockExcerpt:
    """The blocks of one range of keys that have a record of one range of records."""

    blocks: Ints
    members: Sparse
    """By those records alone."""
    sizes: Ints
    holders: Ints


@dataclass(frozen=True)
class PlannedVisits:
    blocks: Sequence[Ints]
    """For each range of keys, the blocks that are visited."""
    visited: Sparse
    """Records by those blocks."""
    norms: Floats


def hash_ranges(count: int) -> list[Span]:
    """Equal ranges of 64-bit hashes, each with its first and last."""
    return [(low, high - 1) for low, high in pairwise(number * 2**64 // count for number in range(count + 1))]


def within(hashes: Ints, span: Span) -> slice:
    """The part of ascending hashes that lies in one of the `hash_ranges`."""
    low, high = np.array(span, np.uint64)
    return slice(np.searchsorted(hashes, low), np.searchsorted(hashes, high, "right"))


def candidate_pairs(keys: Remote[BlockingKeys], shards: Shards, answered: Ints) -> Remote[Ints]:
    """For each shard, the pairs whose left record it has, as ascending `pair_codes`. The `answered` are among them."""
    spans = spread(keys, list(pairwise(shards.starts.tolist())))
    ranges = spread(keys, hash_ranges(len(keys.futures)))
    blocks = exchange(ranges, keys.derive(_by_key), _keys_within, partial(_blocks, len(shards)))
    del keys
    plans = exchange(spans, blocks, _excerpt, partial(_plan, len(shards)))
    norms = collected(plans.derive(attrgetter("norms"))).derive(np.concatenate)
    wanted = plans.derive(attrgetter("blocks"))
    found = exchange(wanted, blocks.numbered(), _members, partial(_best, shards.sizes), plans, norms, spans)
    return exchange(spans, found, _pairs_within, partial(_with_answered, answered), spans)


def _by_key(keys: BlockingKeys) -> BlockingKeys:
    order = np.argsort(keys.key)
    return BlockingKeys(keys.record[order], keys.key[order])


def _keys_within(keys: BlockingKeys, span: Span) -> BlockingKeys:
    part = within(keys.key, span)
    return BlockingKeys(keys.record[part], keys.key[part])


def _blocks(size: int, parts: Sequence[BlockingKeys]) -> tuple[Sparse, Ints]:
    keys = BlockingKeys(np.concatenate([part.record for part in parts]), np.concatenate([part.key for part in parts]))
    return blocking.blocks(keys, size)


def _excerpt(blocks: tuple[Sparse, Ints], span: Span) -> BlockExcerpt:
    members, holders = blocks
    own = members[:, slice(*span)]
    touched = np.flatnonzero(np.diff(own.indptr)).astype(np.int32)
    return BlockExcerpt(touched, own[touched], np.diff(members.indptr)[touched], holders[touched])


def _plan(size: int, excerpts: Sequence[BlockExcerpt]) -> PlannedVisits:
    members = sparse.vstack([each.members for each in excerpts], format="csr")
    sizes = np.concatenate([each.sizes for each in excerpts])
    holders = np.concatenate([each.holders for each in excerpts])
    rarest_first = np.argsort(holders, kind="stable")
    visited, norms = blocking.visits(members[rarest_first], sizes[rarest_first], holders[rarest_first], size)

    block = rarest_first[visited.indices]
    is_visited = np.bincount(block, minlength=len(holders)) > 0
    place = (is_visited.cumsum() - 1).astype(np.int32)
    visited = Sparse((visited.data, place[block], visited.indptr), (visited.shape[0], int(is_visited.sum())))
    by_range = np.split(is_visited, np.cumsum([len(each.blocks) for each in excerpts])[:-1])
    return PlannedVisits([each.blocks[kept] for each, kept in zip(excerpts, by_range, strict=True)], visited, norms)


def _members(holder: tuple[int, tuple[Sparse, Ints]], wanted: Sequence[Ints]) -> Sparse:
    number, (members, _) = holder
    return members[wanted[number]]


def _best(sizes: Ints, members: Sequence[Sparse], plan: PlannedVisits, norms: Floats, span: Span) -> Ints:
    stacked = sparse.vstack(members, format="csr")
    return blocking.best_candidates(plan.visited, stacked, norms, span[0], source_of_records(sizes))


def _pairs_within(pairs: Ints, span: Span) -> Ints:
    return pairs[slice(*np.searchsorted(pairs, np.array(span, np.int64) << 32))]


def _with_answered(answered: Ints, parts: Sequence[Ints], span: Span) -> Ints:
    return distinct(np.concatenate([*parts, _pairs_within(answered, span)]))
