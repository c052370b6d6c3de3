"""Each column's kind, told from one sample of its texts that no partitioning changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse import values
from verifuse.fusion.indexing import IndexedRows
from verifuse.fusion.variants import fold
from verifuse.inference.arrays import run_starts
from verifuse.inference.partitions import Partitions


@dataclass(frozen=True)
class ColumnReading:
    """How a pipeline wants one column read."""

    kind: str | None = None
    """None to infer it."""
    strict: bool = False
    """Whether values agree only where they are plainly equal."""
    complete: bool = True
    """Whether a value that leaves out a detail may take it from its key's other claims."""
    beside: Sequence[str] = ()
    """If given, a value is read beside the rows that agree on these columns, and not beside its key's."""


def profile_columns(
    indexed: Partitions[IndexedRows], readings: Mapping[str, ColumnReading]
) -> tuple[list[values.ColumnProfile], list[tuple[int, int]]]:
    """For each field that is read: its profile; and the different texts in its sample, with the size of that."""
    samples = [_sample_of_all(each) for each in zip(*indexed.gather(_samples, list(readings)), strict=True)]
    return _profiles(readings, samples, indexed.gather(_given_profiles)[0]), _distinct(samples)


def _samples(part: IndexedRows, fields: Sequence[str]) -> list[pl.DataFrame]:
    """Only the keys of lowest rank are looked at, unless a column is too sparse for that."""
    rank = part.rank[part.key]
    enough = 2 * values.SAMPLE
    highest = np.partition(rank, enough)[enough] if len(rank) > enough else 1
    rows = part.frame.select(fields).with_columns(rank=rank)
    lowest = rows.filter(rank <= highest)

    def sample(name: str) -> pl.DataFrame:
        some = lowest if lowest[name].count() >= values.SAMPLE else rows
        return values.sample(pl.DataFrame({"rank": some["rank"], "text": some[name]}))

    return list(map(sample, fields))


def _sample_of_all(samples: Sequence[pl.DataFrame]) -> pl.Series:
    return (samples[0] if len(samples) == 1 else values.sample(pl.concat(samples)))["text"]


def _distinct(samples: Sequence[pl.Series]) -> list[tuple[int, int]]:
    hashes = fold(pl.concat(samples, rechunk=True)).hash().to_numpy()
    by_column = np.split(hashes, np.cumsum(list(map(len, samples)))[:-1])
    return [(int(run_starts(np.sort(each)).sum()), len(each)) for each in by_column]


def _given_profiles(part: IndexedRows) -> dict[str, values.ColumnProfile]:
    return {name: column.profile for name, column in part.parsed.items()}


def _profiles(
    readings: Mapping[str, ColumnReading], samples: Sequence[pl.Series], given: Mapping[str, values.ColumnProfile]
) -> list[values.ColumnProfile]:
    """A column that an earlier stage has parsed keeps its profile, unless the user states a kind."""
    profiles = []
    for (name, reading), sample in zip(readings.items(), samples, strict=True):
        if name in given and reading.kind is None:
            profiles.append(given[name])
        else:
            profiles.append(values.infer(sample, reading.kind, strict=reading.strict))
    return profiles
