"""The stage of linking on a cluster: learn on a sample, score by partition, and settle whole components."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter

import numpy as np

from verifuse.cluster import Remote, collected, concatenated, exchange, spread, zipped
from verifuse.feedback import Feedback
from verifuse.feedback.items import Said
from verifuse.inference.arrays import Ints, distinct
from verifuse.linkage.candidates import pair_codes
from verifuse.linkage.comparisons import Comparisons
from verifuse.linkage.controls import LinkControls
from verifuse.linkage.fitting import TrainingSample, fit, sample_records
from verifuse.linkage.neighbours import FLOOR, ScoredPairs
from verifuse.linkage.records import Records
from verifuse.linkage.resolution import AnsweredPairs
from verifuse.linkage.tokens import TokenCounts
from verifuse.pipeline import linking
from verifuse.pipeline.distributed import blocking, components, registers
from verifuse.pipeline.distributed.comparing import ShardReader, pair_ends, renumbered, total_counts
from verifuse.pipeline.distributed.shards import Shard, Shards, regroup, source_of_records
from verifuse.pipeline.linking import Entities, LearnedLinks
from verifuse.schema.mapping import SchemaMapping

log = logging.getLogger(__name__)

Linked = tuple[Shard, Entities]

PAIRS_IN_A_BATCH = 300_000
"""Their records and tokens take about half a gigabyte."""


@dataclass(frozen=True)
class Linker:
    """What every partition needs in order to score and settle its pairs."""

    reader: ShardReader
    controls: LinkControls
    learned: LearnedLinks
    answered: Ints
    """The `pair_codes` of the pairs that people answered, as they stand in `learned`."""
    ask: int

    def possible(self, shard: Shard, pairs: Ints, counts: TokenCounts) -> tuple[Comparisons, ScoredPairs]:
        """The pairs that are not out of the question, with scores by which an answered pair is never parted."""
        compared = self.reader.compare(shard, pairs, counts)
        log_odds = self.learned.model.log_odds(compared)
        log_odds[np.isin(pairs, self.answered)] = np.inf
        kept = np.flatnonzero(log_odds >= FLOOR)
        return compared.take(kept), ScoredPairs(compared.left, compared.right, log_odds).take(kept)

    def settle(self, parts: Sequence[Comparisons], shard: Shard) -> Entities:
        compared = Comparisons.concat(list(parts))
        codes = pair_codes(compared.left, compared.right)
        is_here = np.isin(self.answered, codes)
        every = self.learned.answered
        places = np.searchsorted(codes, self.answered[is_here])
        answered = AnsweredPairs(places, every.log_odds[is_here], every.log_ratio[is_here])

        compared = renumbered(compared, shard)
        scored = ScoredPairs(
            compared.left, compared.right, replace(self.learned.model, correction={}).log_odds(compared)
        )
        records = self.reader.records(shard)
        links = linking.settle(records, compared, scored, self.learned.taught, answered, self.controls, self.ask)
        return Entities(links.group, links=links)


def link(
    shards: Shards, sample: Shard, mapping: SchemaMapping, feedback: Feedback, controls: LinkControls, ask: int
) -> tuple[Remote[Linked], LearnedLinks | None]:
    """Partitions of whole groups, and what was learned; nothing where the user's key groups the records."""
    hashes = shards.parts.derive(components.identifier_hashes, mapping, controls)
    hashes = concatenated([hashes, shards.parts.derive(registers.old_key_hashes, controls)])
    bound = collected(hashes).derive(components.bound_pairs)
    del hashes
    if linking.is_keyed(Records(sample.sources(), mapping), controls):
        parts, _ = _by_component(shards, bound)
        return parts.derive(_by_key, mapping, controls), None

    log.info("Comparing %s records", f"{len(shards):,}")
    reader = ShardReader.learn(sample, mapping, controls)
    said = _said(shards, mapping, feedback)
    answered = pair_codes(said.left, said.right)
    counts = total_counts(shards, reader)
    pairs = blocking.candidate_pairs(zipped(reader.keys, shards.parts, counts), shards, answered)
    linker = Linker(reader, controls, _learn(shards, pairs, counts, reader, said, controls), answered, ask)

    log.info("Scoring the candidate pairs")
    pairs = _in_batches(pairs, PAIRS_IN_A_BATCH)
    possible = shards.fetch(pairs.derive(_records_of), linker.possible, pairs, counts)
    del pairs, counts
    parts, partition = _by_component(shards, concatenated([bound, possible.derive(itemgetter(1))]))
    addressed = zipped(_addressed, possible, partition)
    del possible
    entities = exchange(spread(parts, range(len(parts.futures))), addressed, _bound_for, linker.settle, parts)
    return zipped(_paired, parts, entities), linker.learned


def _said(shards: Shards, mapping: SchemaMapping, feedback: Feedback) -> Said:
    """What people said about pairs of records, under the records' numbers."""
    shard = shards.answered(feedback)
    said = Records(shard.sources(), mapping).items.said(feedback)
    return replace(said, left=shard.numbers()[said.left], right=shard.numbers()[said.right])


def _learn(
    shards: Shards,
    pairs: Remote[Ints],
    counts: Remote[TokenCounts],
    reader: ShardReader,
    said: Said,
    controls: LinkControls,
) -> LearnedLinks:
    """One worker fits the model to the `TrainingSample` that one machine would draw, and teaches it."""
    sampled = np.flatnonzero(sample_records(source_of_records(shards.sizes)))
    needed = np.concatenate([sampled, said.left, said.right])
    ends = collected(pairs.derive(_touching, needed)).derive(np.concatenate).derive(_records_of, sampled)
    theirs = collected(zipped(_among, pairs, ends)).derive(np.concatenate)
    return shards.fetch(ends, partial(_fit, reader, controls, said, sampled, shards.sizes), theirs, counts).only()


def _fit(
    reader: ShardReader,
    controls: LinkControls,
    said: Said,
    sampled: Ints,
    sizes: Ints,
    shard: Shard,
    pairs: Ints,
    counts: TokenCounts,
) -> LearnedLinks:
    records = reader.records(shard)
    numbers = shard.numbers()
    compared = renumbered(reader.compare(shard, pairs, counts), shard)
    model = fit(reader.fields, TrainingSample.of(compared, records.source, np.isin(numbers, sampled), sizes))
    places = np.searchsorted(pairs, pair_codes(said.left, said.right))
    said = replace(said, left=compared.left[places], right=compared.right[places])
    scored = ScoredPairs(compared.left, compared.right, model.log_odds(compared))
    return linking.learn(records, compared, scored, model, said, places, controls)


def _touching(pairs: Ints, records: Ints) -> Ints:
    return pairs[np.isin(pair_ends(pairs), records).any(axis=0)]


def _among(pairs: Ints, records: Ints) -> Ints:
    return pairs[np.isin(pair_ends(pairs), records).all(axis=0)]


def _records_of(pairs: Ints, *others: Ints) -> Ints:
    return distinct(np.concatenate([*pair_ends(pairs), *others]))


def _in_batches(pairs: Remote[Ints], size: int) -> Remote[Ints]:
    """The first source's records are the left end of most pairs. In batches, no task fetches too many records."""
    cuts = (
        Remote(pairs.client, [future]).derive(_batch, start, size)
        for future, length in zip(pairs.futures, pairs.gather(len), strict=True)
        for start in range(0, length, size)
    )
    return concatenated(list(cuts) or [pairs])


def _batch(pairs: Ints, start: int, size: int) -> Ints:
    return pairs[start : start + size]


def _by_component(shards: Shards, pairs: Remote[ScoredPairs]) -> tuple[Remote[Shard], Remote[Ints]]:
    """The records in partitions of whole components, and each record's partition."""
    partition = collected(pairs).derive(components.partition_of_records, len(shards), len(shards.parts.futures))
    [last] = partition.gather(np.max)
    return regroup(shards.parts, partition, int(last) + 1), partition


def _by_key(shard: Shard, mapping: SchemaMapping, controls: LinkControls) -> Linked:
    return shard, linking.by_key(Records(shard.sources(), mapping), controls)


def _addressed(possible: tuple[Comparisons, ScoredPairs], partition: Ints) -> tuple[Comparisons, Ints]:
    """A pair that was cut goes nowhere."""
    compared, _ = possible
    left = partition[compared.left]
    return compared, np.where(left == partition[compared.right], left, -1)


def _bound_for(addressed: tuple[Comparisons, Ints], partition: int) -> Comparisons:
    compared, partitions = addressed
    return compared.take(np.flatnonzero(partitions == partition))


def _paired(shard: Shard, entities: Entities) -> Linked:
    return shard, entities
