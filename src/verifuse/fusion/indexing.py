"""Numbering the keys and the sources."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.fusion.claims import Voters
from verifuse.fusion.rows import Layout, Rows
from verifuse.fusion.variants import case_keepers, key_case, sort_order, unified, unified_keys, usage, variants
from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.encoding import codes_among, encode, text_order
from verifuse.inference.partitions import Partitions
from verifuse.tables import Note
from verifuse.tables.names import locate
from verifuse.values import ParsedColumn

ROUNDED_KEY = r"(?:^|\|)\d(?:[.,]\d{1,5})?E\+[12]\d(?:$|\|)"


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
        return replace(self, frame=self.frame.select(pl.col("^(file|sheet|row|sure|was_.*)$")), parsed={})


@dataclass(frozen=True)
class _EncodedKeys:
    """Rows with their keys as written."""

    rows: Rows
    keys: pl.Series
    key: Ints
    variants: pl.Series
    in_order: bool = False


def index_rows(
    parts: Partitions[Rows], layout: Layout, said: pl.DataFrame
) -> tuple[Partitions[IndexedRows], pl.Series]:
    """The partitions, and the names of all sources. Sources have the same numbers in every partition."""
    sources = pl.concat(parts.gather(_sources))
    if layout.source:  # rows that stand alone are all in one partition, and keep their order
        sources = sources.unique().sort()
    if sources.is_empty():
        raise VerifuseError(f"No row of {layout.origin} has a key. Check that {layout.key[0]!r} is filled in.")
    renamed = {}
    if layout.source and len(doubles := variants(sources)):
        renamed = unified(parts.gather(_source_usage, doubles))
        sources = sources.replace(renamed).unique().sort()
    encoded = parts.derive(_encoded, renamed, numbered=not layout.key)
    del parts
    writer = "source" if layout.source else "file"
    keepers = pl.Series(dtype=pl.String)
    if any(encoded.gather(_has_variants)):
        keepers = case_keepers(encoded.gather(_key_case, writer))
    return encoded.derive(_index, writer, keepers, sources, said), sources


def _sources(rows: Rows) -> pl.Series:
    return rows.frame["source"].unique(maintain_order=True)


def _source_usage(rows: Rows, among: pl.Series) -> pl.DataFrame:
    return usage(rows.frame, "source", "key", among)


def _encoded(rows: Rows, renamed: dict[str, str], *, numbered: bool) -> _EncodedKeys:
    if renamed:
        rows = replace(rows, frame=rows.frame.with_columns(pl.col("source").replace(renamed)))
    if numbered:
        keys = rows.frame["key"]
        return _EncodedKeys(rows, keys, np.arange(len(keys), dtype=np.int32), keys.clear(), in_order=True)
    keys, key = encode(rows.frame["key"])
    _refuse_rounded(rows.frame, keys)
    return _EncodedKeys(rows, keys, key, variants(keys))


def _refuse_rounded(frame: pl.DataFrame, keys: pl.Series) -> None:
    """Rows of different things would become one under a long number that a spreadsheet has rounded."""
    suspects = keys.filter(keys.str.contains("E+", literal=True))
    rounded = suspects.filter(suspects.str.contains(ROUNDED_KEY))
    if rounded.is_empty():
        return
    repeated = frame.filter(pl.col("key").is_in(rounded.implode()), pl.col("key").is_duplicated())
    if repeated.height:
        file, sheet, row, key = repeated.select("file", "sheet", "row", "key").row(0)
        reason = f"the key {key!r} is a long number that a spreadsheet has rounded, and other rows have it too"
        raise VerifuseError(f"{Note(file, sheet, row, reason)}. Export the file again with its keys as text.")


def _has_variants(part: _EncodedKeys) -> bool:
    return len(part.variants) > 0


def _key_case(part: _EncodedKeys, writer: str) -> pl.DataFrame:
    return key_case(part.rows.frame, writer)


def _index(part: _EncodedKeys, writer: str, keepers: pl.Series, sources: pl.Series, said: pl.DataFrame) -> IndexedRows:
    rows = part.rows
    frame = rows.frame
    keys = part.keys
    key = part.key
    if len(part.variants):
        usual = unified_keys(frame, writer, part.variants, keepers)
        keys, merged = encode(keys.replace(usual) if usual else keys)
        key = merged[key]
    if not part.in_order:
        order = text_order(sort_order(keys))
        keys = keys.gather(order)
        key = np.argsort(order).astype(np.int32)[key]
    voters = Voters(codes_among(frame["source"], sources), len(sources))
    rank = (keys.hash().to_numpy() >> 11) / 2.0**53  # a float holds 53 of the hash's 64 bits
    said = said.with_columns(item=locate(said["key"], keys)).drop_nulls("item")
    return IndexedRows(frame, rows.parsed, keys, key, rank, voters, said)
