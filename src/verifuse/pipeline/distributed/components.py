"""Which partition each record goes to, so that all records that may be one thing meet."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from verifuse.inference.arrays import Ints, components
from verifuse.linkage.controls import LinkControls, key_texts
from verifuse.linkage.neighbours import FLOOR, ScoredPairs
from verifuse.linkage.records import Records
from verifuse.pipeline.distributed.shards import Shard
from verifuse.schema.mapping import SchemaMapping

CUTS = (FLOOR, -5.0, -3.0, -1.5, 0.0)
"""Unlikely pairs can chain most records together. The lowest of these log-odds that leaves no such giant is used."""


def identifier_hashes(shard: Shard, mapping: SchemaMapping, controls: LinkControls) -> pl.DataFrame:
    """The `number` of each record that has one of the user's identifiers, and the `hash` of its value."""
    records = Records(shard.sources(), mapping)
    found = [pl.DataFrame(schema={"number": pl.Int64, "hash": pl.UInt64})]
    for seed, names in enumerate(controls.identifiers):
        texts = pl.DataFrame(
            {"number": shard.numbers(), "text": key_texts([records.cells(name) for name in names])}
        ).drop_nulls()
        found.append(texts.select("number", hash=pl.col("text").hash(seed)))
    return pl.concat(found)


def bound_pairs(hashes: Sequence[pl.DataFrame]) -> ScoredPairs:
    """Each of these records with the first one that has its hash."""
    pairs = pl.concat(hashes).select(left=pl.col("number").min().over("hash"), right="number")
    left, right = pairs.filter(pl.col("left") != pl.col("right")).cast(pl.Int32).to_numpy().T
    return ScoredPairs(left, right, np.full(len(left), np.inf, np.float32))


def partition_of_records(pairs: Sequence[ScoredPairs], size: int, count: int) -> Ints:
    """At most `count` partitions of about equal size, numbered without gaps. Each has whole connected components."""
    left = np.concatenate([each.left for each in pairs])
    right = np.concatenate([each.right for each in pairs])
    log_odds = np.concatenate([each.log_odds for each in pairs])
    for cut in CUTS:
        component = components(left[log_odds >= cut], right[log_odds >= cut], size)
        sizes = np.bincount(component)
        if sizes.max() <= size / count:
            break
    partition = (np.cumsum(sizes) - sizes) * count // size
    is_used = np.bincount(partition, sizes) > 0
    return (is_used.cumsum() - 1).astype(np.int16)[partition][component]
