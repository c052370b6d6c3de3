"""Tokens, candidate pairs and their comparisons on a cluster. Every partition reads its records as the sample did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from verifuse.cluster import Remote, collected, exchange, spread, zipped
from verifuse.inference.arrays import Ints
from verifuse.inference.partitions import add_up
from verifuse.linkage.blocking_keys import BlockingKeys, blocking_keys
from verifuse.linkage.candidates import columns_of
from verifuse.linkage.comparisons import Comparisons, compare
from verifuse.linkage.controls import LinkControls
from verifuse.linkage.fields import Field, describe_fields
from verifuse.linkage.records import ColumnFormat, Records
from verifuse.linkage.tokens import TokenCounts, TokenizedRecords, count_tokens, tokenize
from verifuse.pipeline.distributed.blocking import Span, hash_ranges, within
from verifuse.pipeline.distributed.shards import Shard, Shards
from verifuse.pipeline.linking import compared_columns
from verifuse.schema.mapping import SchemaMapping


@dataclass(frozen=True)
class ShardReader:
    mapping: SchemaMapping
    formats: Mapping[str, ColumnFormat]
    fields: Sequence[Field]

    @classmethod
    def learn(cls, sample: Shard, mapping: SchemaMapping, controls: LinkControls) -> Self:
        records = Records(sample.sources(), mapping)
        fields = describe_fields(compared_columns(records, controls), records.source)
        return cls(mapping, {field.name: records.format(field.name) for field in fields}, fields)

    def records(self, shard: Shard) -> Records:
        return Records(shard.sources(), self.mapping, self.formats)

    def tokens(self, shard: Shard) -> TokenizedRecords:
        """These take several times the room of the rows, so each step that needs them makes them anew."""
        records = self.records(shard)
        return tokenize(columns_of(records, self.formats), records.source, self.fields)

    def counts(self, shard: Shard) -> TokenCounts:
        return count_tokens(self.tokens(shard))

    def keys(self, shard: Shard, counts: TokenCounts) -> BlockingKeys:
        keys = blocking_keys(self.tokens(shard), counts)
        return replace(keys, record=shard.numbers().astype(np.int32)[keys.record])

    def compare(self, shard: Shard, pairs: Ints, counts: TokenCounts) -> Comparisons:
        """The shard has both ends of these `pair_codes`."""
        left, right = pair_ends(pairs)
        compared = compare(self.tokens(shard), counts, *np.searchsorted(shard.numbers(), [left, right]))
        return replace(compared, left=left, right=right)


def pair_ends(pairs: Ints) -> Ints:
    return np.array([pairs >> 32, pairs & 0xFFFFFFFF], np.int32)


def renumbered(compared: Comparisons, shard: Shard) -> Comparisons:
    """With the ends numbered within a shard that has them all."""
    left, right = np.searchsorted(shard.numbers(), [compared.left, compared.right])
    return replace(compared, left=left, right=right)


def total_counts(shards: Shards, reader: ShardReader) -> Remote[TokenCounts]:
    """One partition, which every worker gets. Tokens that occur once count like new ones, and are left out."""
    counts = shards.parts.derive(reader.counts)
    ranges = spread(counts, hash_ranges(len(counts.futures)))
    repeated = exchange(ranges, counts, _tokens_within, _repeated)
    return zipped(_joined, collected(counts.derive(_without_tokens)).derive(add_up), collected(repeated))


def _without_tokens(counts: TokenCounts) -> TokenCounts:
    return replace(counts, tokens=counts.tokens[:0].copy(), counts=counts.counts[:0].copy())


def _tokens_within(counts: TokenCounts, span: Span) -> tuple[Ints, Ints]:
    part = within(counts.tokens, span)
    return counts.tokens[part], counts.counts[part]


def _repeated(parts: Sequence[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    tokens, counts = map(np.concatenate, zip(*parts, strict=True))
    distinct, place = np.unique(tokens, return_inverse=True)
    totals = np.bincount(place, counts).astype(np.int32)
    return distinct[totals > 1], totals[totals > 1]


def _joined(totals: TokenCounts, ranges: Sequence[tuple[Ints, Ints]]) -> TokenCounts:
    tokens, counts = map(np.concatenate, zip(*ranges, strict=True))
    return replace(totals, tokens=tokens, counts=counts)
