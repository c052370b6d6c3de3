"""The samples from which the client matches the columns. Unlike random ones, they keep duplicates together."""

import numpy as np
import polars as pl

from verifuse.cluster import Remote
from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.linkage.text import mix
from verifuse.pipeline.distributed.shards import Shard, Shards
from verifuse.tables import Table

SAMPLED_RECORDS = 60_000
FEWEST_OF_A_SOURCE = 2000
RARE = 3
"""A word is rare if no more rows of a partition have it."""
WORD = r"[\p{L}\d]+"


def by_rare_words(shards: Shards) -> Shard:
    """Before linking: a coordinated sample (bottom-k; Cohen and Kaplan, 2007).

    A row's rank is the lowest hash among its rare words, so rows that share such a word tend to be drawn together.
    """
    wanted = np.maximum(SAMPLED_RECORDS * shards.sizes / len(shards), FEWEST_OF_A_SOURCE)
    return Shard.concat(shards.parts.gather(_lowest_ranks, wanted / shards.sizes))


def by_groups(parts: Remote[tuple[Shard, Ints]], sizes: Ints) -> tuple[Shard, Ints]:
    """After linking: whole groups, with the group of each row. Each shard comes with the groups of its rows."""
    shares = np.maximum(SAMPLED_RECORDS / sizes.sum(), FEWEST_OF_A_SOURCE / sizes)
    drawn = parts.gather(_whole_groups, shares)
    sample = Shard.concat([shard for shard, _ in drawn])
    numbers = np.concatenate([shard.column("number") for shard, _ in drawn])
    return sample, np.concatenate([groups for _, groups in drawn])[np.argsort(numbers, kind="stable")]


def _lowest_ranks(shard: Shard, shares: Floats) -> Shard:
    return shard.filter(np.concatenate(list(map(_drawn, shard.tables, shard.rows, shares))))


def _drawn(table: Table, rows: pl.DataFrame, share: float) -> Bools:
    if share >= 1 or rows.is_empty():
        return np.ones(rows.height, bool)
    text = pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)
    words = table.frame.select(word=text.str.to_lowercase().str.extract_all(WORD)).with_row_index("place")
    hashes = words.explode("word").select("place", rank=pl.col("word").hash())
    # Only the lowest hashes can decide, and counting all the words would take most of the time.
    hashes = hashes.filter(pl.col("rank") / 2.0**64 < share).filter(pl.len().over("rank") <= RARE)
    ranks = rows.select("digest").with_row_index("place").join(hashes.group_by("place").min(), "place", "left")
    drawn = ranks.sort("rank", "digest", nulls_last=True)["place"].head(int(np.ceil(share * rows.height)))
    return rows["digest"].is_in(rows["digest"].gather(drawn).implode()).to_numpy()


def _whole_groups(part: tuple[Shard, Ints], shares: Floats) -> tuple[Shard, Ints]:
    shard, group = part
    share = np.repeat(shares, [rows.height for rows in shard.rows])
    drawn = np.isin(group, group[mix(group.astype(np.uint64)) / 2.0**64 < share])
    most = int(2 * share.sum()) + FEWEST_OF_A_SOURCE
    drawn &= drawn.cumsum() <= most  # one huge group must not flood the client
    return shard.filter(drawn), group[drawn]
