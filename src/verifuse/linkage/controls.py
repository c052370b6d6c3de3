"""What users who know their data can tell the linker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.inference.arrays import Ints
from verifuse.inference.tfidf import plain
from verifuse.linkage.clustering import NO_PAIRS, LinkConstraints
from verifuse.linkage.model import THRESHOLD
from verifuse.linkage.records import Records
from verifuse.phrases import listed
from verifuse.tables.names import find_name
from verifuse.values import is_missing


@dataclass(frozen=True)
class LinkControls:
    key: Sequence[str] = ()
    """Columns that together are an identifier, and name the result's rows."""
    identifier: Sequence[str] = ()
    """In each of these columns, equal values always link and unequal ones never do."""
    ignore: Sequence[str] = ()
    """Columns that are no evidence."""
    no_duplicates: Sequence[str] = ()
    """Sources in which no two records are the same thing."""
    threshold: float | None = None
    """The chance above which a link is made."""

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 < self.threshold <= 1:
            raise VerifuseError(f"--threshold is a chance above 0 and at most 1, such as 0.9, not {self.threshold}.")
        for name in set(self.ignore) & {*self.identifier, *self.key}:
            raise VerifuseError(f"The column {name!r} cannot both be ignored and identify rows. Leave one out.")

    @property
    def least_chance(self) -> float:
        return THRESHOLD if self.threshold is None else self.threshold

    @property
    def identifiers(self) -> list[Sequence[str]]:
        """Each set of columns whose values decide a link."""
        return [*([name] for name in self.identifier), *([self.key] if self.key else [])]

    def resolved(self, column: Callable[[str], str], sources: Sequence[str]) -> Self:
        """With the names of the output columns and of the sources in place of what the user wrote."""

        def columns(names: Sequence[str]) -> list[str]:
            return list(dict.fromkeys(map(column, names)))

        def source(name: str) -> str:
            if (found := find_name(name, sources, "The merge")) is None:
                raise VerifuseError(
                    f"--no-duplicates names no source with {name!r}. The sources are {listed(sources)}."
                )
            return found

        return replace(
            self,
            key=columns(self.key),
            identifier=columns(self.identifier),
            ignore=columns(self.ignore),
            no_duplicates=[source(name) for name in self.no_duplicates],
        )

    def constraints(self, records: Records) -> LinkConstraints:
        labels = np.array([key_codes(records, names) for names in self.identifiers], np.int64).reshape(-1, len(records))
        together = np.hstack([NO_PAIRS, *map(_chained, labels)])
        is_exclusive = np.array([table.name in self.no_duplicates for table in records.tables])
        return LinkConstraints(together, NO_PAIRS, labels, np.where(is_exclusive[records.source], records.source, -1))


def key_codes(records: Records, key: Sequence[str]) -> Ints:
    """A number for each record, equal where the keys are; -1 for a record without one."""
    return key_texts([records.cells(name) for name in key]).rank("dense").cast(pl.Int64).fill_null(-1).to_numpy()


def key_texts(columns: Sequence[pl.Series]) -> pl.Series:
    """Each row's key as it is compared; null if a part is blank, or a marker such as `n/a`."""
    parts = [pl.when(~is_missing(cells)).then(plain(pl.lit(cells))).replace("", None) for cells in columns]
    return pl.select(pl.concat_str(parts, separator="\0")).to_series()


def _chained(labels: Ints) -> Ints:
    """Each labelled record with the next one of the same label."""
    order = np.argsort(labels, kind="stable")
    same = (labels[order[1:]] == labels[order[:-1]]) & (labels[order[1:]] >= 0)
    return np.array([order[:-1][same], order[1:][same]])
