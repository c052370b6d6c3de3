"""The records of all sources, under the output columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import polars as pl

from verifuse import values
from verifuse.feedback.items import Items
from verifuse.inference.arrays import Ints
from verifuse.linkage.register.ids import SourceRecords


class Routes(Protocol):
    def routes(self) -> list[tuple[str, str]]:
        """Each of a source's headers, with each output column that it goes into."""


class ColumnMapping(Protocol):
    """What linking needs of a schema mapping."""

    @property
    def columns(self) -> Sequence[str]: ...

    @property
    def sources(self) -> Mapping[str, Routes]: ...

    def apply(self, source: str, frame: pl.DataFrame) -> pl.DataFrame: ...

    def originals(self, source: str, frame: pl.DataFrame) -> pl.DataFrame: ...


@dataclass(frozen=True)
class ColumnFormat:
    """How a column is read, so that other records can be read alike."""

    profile: values.ColumnProfile
    conventions: values.Conventions


class Records:
    """Records are numbered source by source. Rows are those of all tables, one below the other."""

    def __init__(
        self,
        sources: Sequence[SourceRecords],
        mapping: ColumnMapping,
        formats: Mapping[str, ColumnFormat] | None = None,
    ) -> None:
        """The columns in `formats` are read in those. The others' formats are inferred from these records."""
        self.sources = sources
        self.mapping = mapping
        self.tables = [source.table for source in sources]
        self.columns = list(mapping.columns)
        record_starts = np.cumsum([0, *map(len, sources)])
        row_starts = np.cumsum([0, *(table.frame.height for table in self.tables)])
        self.source = np.arange(len(sources)).repeat(np.diff(record_starts))
        """Each record's table."""
        self.of_row = np.concatenate([each.of_row + record_starts[n] for n, each in enumerate(sources)])
        """Each row's record."""
        self.first_row = np.concatenate([each.first_row + row_starts[n] for n, each in enumerate(sources)])
        """Each record's first row."""
        self.named = pl.concat((source.named() for source in sources), rechunk=True)
        """Each record's `source`, `record` (its id) and `digest`."""
        self.items = Items(self.named.select("source", name="record"))
        self._formats = formats or {}
        self._parsed: dict[str, values.ParsedColumn] = {}
        self._meanings: dict[str, values.Meanings] = {}

    def __len__(self) -> int:
        return len(self.source)

    @cached_property
    def rows(self) -> pl.DataFrame:
        """Each row's `source`, `row` (from 1) and `record`."""
        numbers = pl.concat(pl.int_range(1, len(each.of_row) + 1, dtype=pl.UInt32, eager=True) for each in self.sources)
        return self.named[self.of_row].select("source", row=numbers, record="record")

    @cached_property
    def frame(self) -> pl.DataFrame:
        """Each row's cells."""
        return pl.concat(self._frames, rechunk=True)

    @cached_property
    def fillers(self) -> Counter[str]:
        """How many sources fill each output column."""
        return Counter(cells.name for frame in self._frames for cells in frame if cells.count())

    def cells(self, name: str) -> pl.Series:
        """Each record's text in an output column."""
        return self.frame.get_column(name).gather(self.first_row).str.strip_chars()

    def parsed(self, name: str) -> values.ParsedColumn:
        """The rows of an output column. They are parsed once, for linking and fusion alike."""
        if name not in self._parsed:
            given = self._formats.get(name)
            self._parsed[name] = values.parse(self.frame.get_column(name), profile=given.profile if given else None)
        return self._parsed[name]

    def parsed_columns(self) -> dict[str, values.ParsedColumn]:
        """Those that have been parsed so far."""
        return dict(self._parsed)

    def originals(self) -> list[pl.Series]:
        """For each output column that the mapping rewrites, each row's cell before that, or null."""
        before = [self.mapping.originals(table.name, table.frame) for table in self.tables]
        blanks = [pl.Series(dtype=pl.String).clear(table.frame.height) for table in self.tables]
        names = dict.fromkeys(name for frame in before for name in frame.columns)
        both = list(zip(before, blanks, strict=True))
        return [pl.concat(frame.get_column(name, default=blank) for frame, blank in both).alias(name) for name in names]

    def meanings(self, name: str) -> values.Meanings:
        """What each record says in an output column."""
        if name not in self._meanings:
            given = self._formats.get(name)
            parsed = self.parsed(name).take(self.first_row)
            self._meanings[name] = parsed.meanings(self.source, conventions=given.conventions if given else None)
        return self._meanings[name]

    def format(self, name: str) -> ColumnFormat:
        return ColumnFormat(self.parsed(name).profile, self.meanings(name).conventions)

    def remapped(self, mapping: ColumnMapping) -> "Records":
        """The same records under another mapping. A column that stays as it is need not be parsed again."""
        if mapping == self.mapping:
            return self
        records = Records(self.sources, mapping)
        for name in self._parsed.keys() & set(records.columns):
            if records.frame.get_column(name).equals(self.frame.get_column(name)):
                records._parsed[name] = self._parsed[name]
        return records

    def routes(self) -> list[list[tuple[str, str]]]:
        """For each table, its headers with the output columns that they go into."""
        return [self.mapping.sources[table.name].routes() for table in self.tables]

    def headers(self, name: str) -> list[str]:
        """Each table's first header for an output column; blank if it has none."""
        return [next((header for header, output in routes if output == name), "") for routes in self.routes()]

    def shown(self, numbers: Ints) -> pl.DataFrame:
        """These records' filled cells as their sources wrote them: `source`, `record`, `column`, `merged`, `text`."""
        wanted = np.unique(numbers)
        start = 0
        parts = []
        for source, routes in zip(self.sources, self.routes(), strict=True):
            own = wanted[(start <= wanted) & (wanted < start + len(source))]
            rows = source.table.frame[source.first_row[own - start]]
            named = self.named[own].select("source", "record")
            outputs = dict(reversed(routes))
            for cells in (cells for cells in rows if cells.name in outputs):
                headed = named.with_columns(column=pl.lit(cells.name), merged=pl.lit(outputs[cells.name]))
                parts.append(headed.with_columns(text=cells))
            start += len(source)
        return pl.concat(parts).drop_nulls("text")

    @cached_property
    def _frames(self) -> list[pl.DataFrame]:
        return [self.mapping.apply(table.name, table.frame) for table in self.tables]
