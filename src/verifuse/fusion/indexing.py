"""Numbering the keys and the sources."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.fusion.claims import Voters
from verifuse.fusion.rows import Layout, Rows, sort_order, unified, usage, variants
from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.encoding import codes_among, encode
from verifuse.inference.partitions import Partitions
from verifuse.tables.names import locate
from verifuse.values import ParsedColumn


@dataclass(frozen=True)
class IndexedRows:
    frame: pl.DataFrame
    parsed: Mapping[str, ParsedColumn]
    keys: pl.Series
    """Distinct and sorted."""
    key: Ints
    """Each row's key."""
    rank: Floats
    """For each key a number from 0 to 1 that depends on its text alone, for samples that no partitioning changes."""
    voters: Voters
    said: pl.DataFrame
    """What people said about these keys, each with its `item`."""

    def about(self, column: int) -> pl.DataFrame:
        return self.said.filter(column=column) if self.said.height else self.said

    def without_texts(self) -> Self:
        return replace(self, frame=self.frame.select(pl.col("^(file|sheet|row|sure)$")), parsed={})


def index_rows(
    parts: Partitions[Rows], layout: Layout, said: pl.DataFrame
) -> tuple[Partitions[IndexedRows], pl.Series]:
    """The partitions, and the names of all sources. Sources have the same numbers in every partition."""
    sources = pl.concat(parts.gather(_sources)).unique().sort()
    if sources.is_empty():
        raise VerifuseError(f"No row of {layout.origin} has a key. Check that {layout.key[0]!r} is filled in.")
    renamed = {}
    if layout.source and len(doubles := variants(sources)):
        renamed = unified(parts.gather(_source_usage, doubles))
        sources = sources.replace(renamed).unique().sort()
    return parts.derive(_index, layout, sources, renamed, said), sources


def _sources(rows: Rows) -> pl.Series:
    return rows.frame["source"].unique()


def _source_usage(rows: Rows, among: pl.Series) -> pl.DataFrame:
    return usage(rows.frame, "source", "key", among)


def _index(rows: Rows, layout: Layout, sources: pl.Series, renamed: dict[str, str], said: pl.DataFrame) -> IndexedRows:
    frame = rows.frame.with_columns(pl.col("source").replace(renamed)) if renamed else rows.frame
    keys, key = encode(frame["key"])
    if len(doubles := variants(keys)):
        usual = unified([usage(frame, "key", "source" if layout.source else "file", doubles)])
        keys, merged = encode(keys.replace(usual) if usual else keys)
        key = merged[key]
    order = keys.to_frame().select(pl.arg_sort_by(sort_order(keys), maintain_order=True)).to_series().to_numpy()
    keys = keys.gather(order)
    key = np.argsort(order).astype(np.int32)[key]
    voters = Voters(codes_among(frame["source"], sources), len(sources))
    rank = (keys.hash().to_numpy() >> 11) / 2.0**53  # a float holds 53 of the hash's 64 bits
    said = said.with_columns(item=locate(said["key"], keys)).drop_nulls("item")
    return IndexedRows(frame, rows.parsed, keys, key, rank, voters, said)
