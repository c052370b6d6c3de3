"""Encoding the claims as integers. Sources, kinds and conventions are settled for all partitions at once.

The partitions that come out hold each distinct text once, and no text by row.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse import values
from verifuse.errors import VerifuseError
from verifuse.fusion.claims import ClaimColumn, Claims, Voters
from verifuse.fusion.indexing import IndexedRows, index_rows
from verifuse.fusion.profiling import ColumnReading, profile_columns
from verifuse.fusion.recency import freshness
from verifuse.fusion.rows import Layout, Rows
from verifuse.inference.arrays import Ints
from verifuse.inference.encoding import encode
from verifuse.inference.partitions import Partitions, add_up, map_in_threads

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Encoding:
    """What holds for the whole input. The sequences have an entry for each column of the layout."""

    layout: Layout
    sources: pl.Series
    profiles: Sequence[values.ColumnProfile]
    conventions: Sequence[values.Conventions]
    distinct: Sequence[tuple[int, int]]
    """The different texts in a sample of the column, and the size of the sample."""
    heard: pl.Series
    """The entries of the feedback that are about a key of the claims."""


@dataclass(frozen=True)
class _ParsedField:
    """A column's rows, followed by what people said about it."""

    column: values.ParsedColumn
    context: Ints
    """Rows with the same number are read beside each other."""
    writer: Ints
    """Whose conventions each row follows. People who check and answer are the writer after the last."""
    writers: int


@dataclass(frozen=True)
class _ParsedRows:
    rows: IndexedRows
    fields: Sequence[_ParsedField]


def encode_claims(
    parts: Partitions[Rows], layout: Layout, readings: Sequence[ColumnReading], said: pl.DataFrame
) -> tuple[Partitions[Claims], Encoding]:
    """`said` has what people said: `key`, `column` (a number), `text`, `worker` and `entry`."""
    log.info("Comparing values")
    indexed, sources = index_rows(parts, layout, said)
    del parts
    by_field = {layout.field(name): reading for name, reading in zip(layout.columns, readings, strict=True)}
    if layout.time:
        by_field["time"] = ColumnReading(complete=False)
    profiles, distinct = profile_columns(indexed, by_field)
    if layout.time and profiles[-1].kind not in ("date", "time", "number"):
        raise VerifuseError(f"The time column {layout.time!r} holds no dates, times or numbers. Name one that does.")
    heard = pl.concat(indexed.gather(_heard))
    parsed = indexed.derive(_parse, layout, by_field, profiles)
    del indexed
    conventions = values.settle([add_up(each) for each in zip(*parsed.gather(_convention_evidence), strict=True)])
    count = len(layout.columns)
    encoding = Encoding(layout, sources, profiles[:count], conventions[:count], distinct[:count], heard)
    return parsed.derive(_cast, readings, conventions), encoding


def _heard(part: IndexedRows) -> pl.Series:
    return part.said["entry"]


def _parse(
    part: IndexedRows, layout: Layout, readings: Mapping[str, ColumnReading], profiles: Sequence[values.ColumnProfile]
) -> _ParsedRows:
    """Rows that stand alone all follow one convention."""
    names = list(readings)
    writer = part.voters.source if layout.source else np.zeros_like(part.key)
    writers = part.voters.count if layout.source else 1
    besides = list({tuple(reading.beside) for reading in readings.values()})
    found = map_in_threads(lambda n: _context(part, list(map(layout.field, besides[n]))), len(besides), len(part.key))
    contexts = dict(zip(besides, found, strict=True))

    def parse(number: int) -> _ParsedField:
        name = names[number]
        column = part.parsed.get(name)
        if column is None or column.profile != profiles[number]:
            column = values.parse(part.frame[name], profile=profiles[number])
        context = contexts[tuple(readings[name].beside)]
        said = part.about(number)
        if said.is_empty():
            return _ParsedField(column, context, writer, writers)
        asked = said["item"].to_numpy()
        asked_context = context[asked] if readings[name].beside else asked
        people = np.full(len(asked), writers)
        column = column.extended(_with_zeros(said, part, name))
        return _ParsedField(column, np.append(context, asked_context), np.append(writer, people), writers)

    return _ParsedRows(part.without_texts(), map_in_threads(parse, len(names), len(part.key)))


def _context(part: IndexedRows, fields: Sequence[str]) -> Ints:
    if not fields:
        return part.key
    group = pl.concat_str(fields, separator="\0").fill_null("\1" + pl.col("key"))
    return encode(part.frame.select(group).to_series())[1]


def _with_zeros(said: pl.DataFrame, part: IndexedRows, name: str) -> pl.Series:
    """What people said, with the leading zeros that a spreadsheet dropped from one of the cell's claims."""
    rows = np.flatnonzero(np.isin(part.key, said["item"].to_numpy()))
    claims = pl.DataFrame({"item": part.key[rows].astype(np.int64), "claim": part.frame[name][rows].str.strip_chars()})
    bare = claims.unique().with_columns(text=pl.col("claim").str.extract("^0*([0-9]+)$"))
    bare = bare.unique(["item", "text"], keep="none")
    return said.join(bare, ["item", "text"], "left", maintain_order="left")["claim"].fill_null(said["text"])


def _convention_evidence(parsed: _ParsedRows) -> list[values.ConventionEvidence]:
    def evidence(number: int) -> values.ConventionEvidence:
        field = parsed.fields[number]
        return field.column.evidence(field.writer, field.writers, field.context)

    return map_in_threads(evidence, len(parsed.fields), len(parsed.rows.key))


def _interpreted(said: pl.DataFrame, meanings: values.Meanings) -> pl.DataFrame:
    """What people said, with its `value`. It comes after the rows in the `meanings`."""
    spoken = slice(-said.height, None)
    text = meanings.spellings.extend_constant(None, 1).gather(meanings.spelling[spoken]).alias("text")
    return said.drop("text").hstack([text, pl.Series("value", meanings.codes[spoken], pl.Int32)])


def _cast(parsed: _ParsedRows, readings: Sequence[ColumnReading], conventions: Sequence[values.Conventions]) -> Claims:
    part = parsed.rows
    voters: Voters = part.voters

    def meanings_of(number: int, complete: bool) -> values.Meanings:
        field = parsed.fields[number]
        return field.column.meanings(field.writer, field.context, conventions[number], complete=complete)

    nothing_said = (
        part.said.clear().drop("text").hstack([pl.Series("text", [], pl.String), pl.Series("value", [], pl.Int32)])
    )
    time = None
    dated = False
    if len(parsed.fields) > len(readings):
        times = meanings_of(len(readings), complete=False)
        time = np.append(times.values["number"].to_numpy(), np.nan)[times.codes]
        dated = times.kind != "number"

    def cast(number: int) -> ClaimColumn:
        meanings = meanings_of(number, readings[number].complete)
        said = _interpreted(part.about(number), meanings) if len(meanings.codes) > len(part.key) else nothing_said
        fresh = None if time is None else freshness(part.key, voters.source, meanings.codes, time, dated=dated)
        return ClaimColumn.cast(meanings, part.key, part.rank, said, voters, fresh)

    columns = map_in_threads(cast, len(readings), len(part.key))
    sure = part.frame["sure"].to_numpy() if "sure" in part.frame else None
    originals = {n: part.frame[f"was_c{n}"] for n in range(len(readings)) if f"was_c{n}" in part.frame}
    places = part.frame.select("file", "sheet", "row")
    return Claims(places, part.keys, part.key, voters, time, sure, columns, originals)
