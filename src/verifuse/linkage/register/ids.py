"""The distinct rows of a source, and the ids that their content gives them."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Ints
from verifuse.linkage.register import roles
from verifuse.tables import Table

ID = r"^r([0-9a-f]{16})$"
ROWS_AT_ONCE = 20_000
"""Rows are hashed in slices, so that their texts never all exist as Python objects."""


@dataclass(frozen=True)
class SourceRecords:
    """Equal rows are one record. Records stand in the order of their digests, so the order of rows plays no part."""

    table: Table
    digests: pl.Series
    """Of each record's content."""
    ids: pl.Series
    """What each record is called: its digest as text, unless it was followed from an earlier run."""
    first_row: Ints
    of_row: Ints
    """Each row's record."""

    @classmethod
    def of(cls, table: Table) -> Self:
        every = content_digests(table.name, table.frame).to_numpy()
        distinct, first_row, of_row = np.unique(every, return_index=True, return_inverse=True)
        digests = pl.Series("digest", distinct)
        return cls(table, digests, as_ids(digests), first_row, of_row)

    def __len__(self) -> int:
        return len(self.first_row)

    def cells(self) -> pl.DataFrame:
        """A row for each record, under the source's own headers."""
        return self.table.frame[self.first_row]

    def named(self) -> pl.DataFrame:
        """`source`, `record` and `digest` of each record."""
        frame = pl.DataFrame({"record": self.ids, "digest": self.digests})
        return frame.with_columns(source=pl.lit(self.table.name)).select("source", "record", "digest")


def content_digests(source: str, frame: pl.DataFrame) -> pl.Series:
    """A digest of each row's source, headers and values. People's files hold these as ids, so it must never change."""
    cells = [f"{name}\x1f" + pl.nth(frame.get_column_index(name)).str.strip_chars() for name in sorted(frame.columns)]
    text = pl.concat_str(*cells, pl.lit(source), separator="\x1e", ignore_nulls=True)
    slices = frame.iter_slices(ROWS_AT_ONCE) if frame.height else [frame]
    return pl.concat(digests_of(rows.select(text).to_series()) for rows in slices)


def digests_of(texts: pl.Series) -> pl.Series:
    """The first 64 bits of each text's SHA-256. Polars' own hash may differ from one version to the next."""
    whole = b"".join(map(type(sha256()).digest, map(sha256, texts.cast(pl.Binary).to_list())))
    return pl.Series("digest", np.frombuffer(whole, ">u8")[::4].astype(np.uint64))


def as_ids(digests: pl.Series) -> pl.Series:
    """An id begins with a letter, so that no spreadsheet takes it for a number."""
    octets = digests.to_numpy().astype(">u8").view("V8").tolist()
    return ("r" + pl.Series(octets, dtype=pl.Binary).bin.encode("hex")).alias("record")


def as_numbers(ids: pl.Series) -> pl.Series:
    """The inverse of `as_ids`. The register holds ids as numbers, which are smaller and faster to join."""
    return ids.str.slice(1).str.to_integer(base=16, dtype=pl.UInt64)


def among(values: pl.Series, others: pl.Series) -> pl.Series:
    """Whether each value is one of the others. Only the shorter series is put into a hash table."""
    if values.is_empty():
        return pl.Series(dtype=pl.Boolean)
    if len(others) > len(values):
        others = others.filter(others.is_in(values.implode()))
    return values.is_in(others.implode())


def unused(ids: pl.Series, keys: pl.Series, records: pl.Series | None = None) -> pl.Series:
    """These distinct ids, with each one that is a key or a record's number hashed again until it is free."""
    while True:
        is_taken = among(ids, keys) if records is None else among(ids, keys) | among(as_numbers(ids), records)
        if not len(taken := is_taken.arg_true()):
            return ids
        ids = ids.clone().scatter(taken, as_ids(digests_of(ids.gather(taken))))


def find_records(named: pl.DataFrame, ids: pl.Series) -> pl.Series:
    """Each id's number among the `named` records, or null. The id that a record would get today finds it too."""
    numbered = named.with_row_index("number")
    asked = ids.str.to_lowercase().to_frame("record")
    asked = asked.with_columns(digest=pl.col("record").str.extract(ID).str.to_integer(base=16, dtype=pl.UInt64))
    by_id, by_digest = (
        asked.join(numbered, on=on, how="left", maintain_order="left")["number"] for on in asked.columns
    )
    return by_id.fill_null(by_digest)


def identities(frame: pl.DataFrame, rows: Ints) -> pl.Series:
    """A digest of each of these rows' own id and name, or null where the table has no id."""
    ids = roles.id_columns(frame)
    name = roles.name_column(frame.drop(ids))
    if not ids or (name is None and roles.is_counter(frame[ids[0]])):
        return pl.repeat(None, len(rows), dtype=pl.UInt64, eager=True).alias("identity")
    cells = frame.select(ids[:1] if name is None else [ids[0], name])[rows]
    texts = cells.select(pl.concat_str(pl.all().str.strip_chars(), separator="\x1e")).to_series()
    return digests_of(texts.fill_null("")).set(texts.is_null(), None).alias("identity")
