"""Coding the claims. Sources, kinds and conventions are settled for all partitions at once."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from verifuse import values
from verifuse.constraints import Rule
from verifuse.errors import VerifuseError
from verifuse.fusion.claims import ClaimColumn, Claims, Voters
from verifuse.fusion.recency import freshness
from verifuse.fusion.rows import Layout, Rows, fold, locate, sort_order, unified, usage, variants
from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.encoding import codes_among, encode
from verifuse.inference.partitions import Partitions, added, side_by_side
from verifuse.values.meanings import conventions

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Encoding:
    """What holds for the whole input."""

    layout: Layout
    sources: pl.Series
    readings: Sequence[values.Reading]
    distinct: Sequence[tuple[int, int]]
    """For each column, the different texts in a sample, and the size of the sample."""
    european: Sequence[bool]
    """For each column, whether most sources write decimal commas and the day first."""
    heard: pl.Series
    """The entries of the feedback that are about a key of the claims."""


@dataclass(frozen=True)
class _Keyed:
    rows: Rows
    keys: pl.Series
    key: Ints
    rank: Floats
    voters: Voters
    said: pl.DataFrame

    def about(self, column: int) -> pl.DataFrame:
        return self.said.filter(column=column) if self.said.height else self.said


class _Parsed(NamedTuple):
    part: _Keyed
    columns: Sequence[values.Spelled]
    writers: int
    """The sources, and one more for people who check and answer."""


def encode_claims(
    parts: Partitions[Rows], layout: Layout, kinds: Mapping[str, str], said: pl.DataFrame, rules: Sequence[Rule]
) -> tuple[Partitions[Claims], Encoding]:
    """`said` has `key`, `column` (a number), `text`, `worker` and `entry`."""
    log.info("Comparing values")
    sources = pl.concat(parts.gather(_sources)).unique().sort()
    if sources.is_empty():
        raise VerifuseError(f"No row of {layout.origin} has a key. Check that {layout.key[0]!r} is filled in.")
    renamed = unified(parts.gather(_source_usage, variants(sources))) if layout.source else {}
    sources = sources.replace(renamed).unique().sort() if renamed else sources
    keyed = parts.derive(_code_keys, layout, sources, renamed, said)
    fields = [f"c{n}" for n in range(len(layout.columns))] + ["time"] * bool(layout.time)
    stated = [kinds.get(name, "exact" if name in layout.key else None) for name in layout.columns] + [None]
    samples = [values.sample(pl.concat(each))["text"] for each in zip(*keyed.gather(_samples, fields), strict=True)]
    readings = [values.infer(texts, kind) for texts, kind in zip(samples, stated, strict=False)]
    if layout.time and readings[-1].kind not in ("date", "time", "number"):
        raise VerifuseError(f"The time column {layout.time!r} holds no dates, times or numbers. Name one that does.")
    peers, left = _peers(layout, rules), {name for rule in rules for name in rule.left}
    spelled = keyed.derive(_parse, dict(zip(fields, readings, strict=True)), bool(layout.source), peers)
    leanings = [added(each) for each in zip(*spelled.gather(_leanings), strict=True)]
    claims = spelled.derive(_cast, leanings, [name not in left for name in layout.columns])
    distinct = [(fold(texts).n_unique(), len(texts)) for texts in samples[: len(layout.columns)]]
    european, heard = [conventions(each)[1] for each in leanings], pl.concat(keyed.gather(_heard))
    return claims, Encoding(layout, sources, readings[: len(layout.columns)], distinct, european, heard)


def _peers(layout: Layout, rules: Sequence[Rule]) -> dict[str, list[str]]:
    """In a table without a key: for the right field of each plain rule, its left fields."""
    field = {name: f"c{n}" for n, name in enumerate(layout.columns)}
    plain = [rule for rule in sorted(rules, key=str) if not (rule.conditions or layout.key)]
    return {field[rule.right]: [field[name] for name in rule.left] for rule in plain}


def _sources(rows: Rows) -> pl.Series:
    return rows.frame["source"].unique()


def _source_usage(rows: Rows, among: pl.Series) -> pl.DataFrame:
    return usage(rows.frame.head(rows.frame.height if len(among) else 0), "source", "key", among)


def _code_keys(rows: Rows, layout: Layout, sources: pl.Series, renamed: dict[str, str], said: pl.DataFrame) -> _Keyed:
    frame = rows.frame.with_columns(pl.col("source").replace(renamed)) if renamed else rows.frame
    keys, key = encode(frame["key"])
    if len(doubles := variants(keys)):
        usual = unified([usage(frame, "key", "source" if layout.source else "file", doubles)])
        keys, merged = encode(keys.replace(usual) if usual else keys)
        key = merged[key]
    order = keys.to_frame().select(pl.arg_sort_by(sort_order(keys), maintain_order=True)).to_series().to_numpy()
    keys, key = keys.gather(order), np.argsort(order).astype(np.int32)[key]
    source = codes_among(frame["source"], sources)
    rank = (keys.hash().to_numpy() >> 11) / 2.0**53
    said = said.with_columns(item=locate(said["key"], keys)).drop_nulls("item")
    return _Keyed(replace(rows, frame=frame), keys, key, rank, Voters(source, len(sources)), said)


def _samples(part: _Keyed, fields: Sequence[str]) -> list[pl.DataFrame]:
    """Only the keys of lowest rank are looked at, unless a column is too sparse for that."""
    rank = part.rank[part.key]
    enough = np.partition(rank, 2 * values.SAMPLE)[2 * values.SAMPLE] if len(rank) > 2 * values.SAMPLE else 1
    rows = part.rows.frame.select(fields).with_columns(rank=rank)
    low = rows.filter(rank <= enough)
    chosen = (low if low[name].count() >= values.SAMPLE else rows for name in fields)
    return [values.sample(some.select("rank", text=name)) for some, name in zip(chosen, fields, strict=True)]


def _heard(part: _Keyed) -> pl.Series:
    return part.said["entry"]


def _parse(
    part: _Keyed, readings: Mapping[str, values.Reading], by_source: bool, peers: Mapping[str, Sequence[str]]
) -> _Parsed:
    """People who check and answer write as one more source. Rows that stand alone all follow one convention.

    A value is read beside its key's other claims or, where rows have no key, beside the rows that agree on its `peers`.
    """
    writer, people = (part.voters.source, part.voters.count) if by_source else (np.zeros_like(part.key), 1)

    def parse(number: int) -> values.Spelled:
        name, said = list(readings)[number], part.about(number)
        keys, asked = part.key, said["item"].to_numpy()
        if name in peers:
            group = pl.concat_str(peers[name], separator="\0").fill_null("\1" + pl.col("key"))
            keys = encode(part.rows.frame.select(group).to_series())[1]
            asked = keys[asked]
        if said.is_empty():
            return values.Spelled.parse(part.rows.frame[name], readings[name], writer, keys, len(keys))
        texts = pl.concat([part.rows.frame[name], _with_zeros(said, part, name)])
        writers = np.append(writer, [people] * len(asked))
        return values.Spelled.parse(texts, readings[name], writers, np.append(keys, asked), len(keys))

    return _Parsed(part, side_by_side(parse, len(readings), len(part.key)), people + 1)


def _with_zeros(said: pl.DataFrame, part: _Keyed, name: str) -> pl.Series:
    """What people said, with the leading zeros that a spreadsheet dropped from one of the cell's claims."""
    rows = np.flatnonzero(np.isin(part.key, said["item"].to_numpy()))
    claims = pl.DataFrame(
        {"item": part.key[rows].astype(np.int64), "claim": part.rows.frame[name][rows].str.strip_chars()}
    )
    bare = (
        claims.unique()
        .with_columns(text=pl.col("claim").str.extract("^0*([0-9]+)$"))
        .unique(["item", "text"], keep="none")
    )
    return said.join(bare, ["item", "text"], "left", maintain_order="left")["claim"].fill_null(said["text"])


def _leanings(parsed: _Parsed) -> list[Floats]:
    return [column.leanings(parsed.writers) for column in parsed.columns]


def _cast(parsed: _Parsed, leanings: Sequence[Floats], complete: list[bool]) -> Claims:
    """A rule's left column is not completed from its key's other claims: equal texts there must mean the same."""
    part, spelled, _ = parsed
    time, dated = None, False
    if len(spelled) > len(complete):
        times = spelled[-1].meanings(leanings[-1], complete=False)
        time = np.append(times.values["number"].to_numpy(), np.nan)[times.codes]
        dated = times.kind != "number"

    def cast(number: int) -> ClaimColumn:
        meanings = spelled[number].meanings(leanings[number], complete=complete[number])
        text = meanings.spellings.extend_constant(None, 1).gather(meanings.spelling[len(part.key) :]).alias("text")
        said = part.about(number).drop("text").hstack([text, pl.Series("value", meanings.codes[len(part.key) :])])
        fresh = None if time is None else freshness(part.key, part.voters.source, meanings.codes, time, dated=dated)
        return ClaimColumn.cast(meanings, part.key, part.rank, said, part.voters, fresh)

    return Claims(part.rows, part.keys, part.key, part.voters, time, side_by_side(cast, len(complete), len(part.key)))
