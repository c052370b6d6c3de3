"""The schema mapping: how each source's rows are written under the output columns.

It is learned from samples, holds no rows, and can be stored as JSON. So the same mapping serves a whole table, a
partition of one, and a single new record.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.schema.amounts import UnitConversion
from verifuse.schema.transforms import Copy, Join, SourceMapping, Split
from verifuse.tables import Table
from verifuse.values.date_keys import in_iso

VERSION = 1


@dataclass(frozen=True)
class SchemaMapping:
    columns: Sequence[str]
    """The output columns, in order."""
    sources: Mapping[str, SourceMapping]

    @classmethod
    def of(cls, tables: Sequence[Table], sources: Sequence[SourceMapping]) -> Self:
        """The output columns stand in the order in which the tables first fill them."""
        outputs = []
        for table, source in zip(tables, sources, strict=True):
            position = {header: place for place, header in enumerate(table.frame.columns)}
            outputs += [output for _, output in sorted(source.routes(), key=lambda route: position[route[0]])]
        by_name = {table.name: source for table, source in zip(tables, sources, strict=True)}
        return cls(list(dict.fromkeys(outputs)), by_name)

    @classmethod
    def identity(cls, tables: Sequence[Table]) -> Self:
        """Every column stays as it is."""
        return cls.of(tables, [SourceMapping([Copy(name, name) for name in table.frame.columns]) for table in tables])

    def apply(self, source: str, frame: pl.DataFrame) -> pl.DataFrame:
        """These rows of a source under all the output columns. A header that the frame lacks counts as blank."""
        steps = self.sources[source]
        frame = _with_columns(frame, [header for header, _ in steps.routes()])
        written = [copy.apply(frame) for copy in steps.copies]
        written += [part for split in steps.splits for part in split.apply(frame)]
        written += [join.apply(frame) for join in steps.joins]
        dated = steps.day_first
        written = [in_iso(cells, dated[cells.name]) if cells.name in dated else cells for cells in written]
        return _with_columns(pl.DataFrame(written), self.columns)

    def originals(self, source: str, frame: pl.DataFrame) -> pl.DataFrame:
        """For each output column that this source's cells are rewritten for, the cells before; null if unchanged."""
        steps = self.sources[source]
        frame = _with_columns(frame, [header for header, _ in steps.routes()])
        rewriting = (copy for copy in steps.copies if copy.rewrites or copy.output in steps.day_first)
        before = {copy.output: frame[copy.header] for copy in rewriting}
        before |= {output: frame[split.header] for split in steps.splits for output in split.outputs}
        for join in steps.joins:
            parts = pl.concat_str(frame[join.headers], separator=" | ", ignore_nulls=True)
            before[join.output] = pl.select(parts).to_series()
        after = self.apply(source, frame) if before else frame
        changed = {name: (cells != after[name]).fill_null(False) for name, cells in before.items()}
        return pl.DataFrame({name: cells.set(~changed[name], None) for name, cells in before.items()})

    def value_map(self, output: str) -> dict[str, str]:
        """The values that become one other value of an output column, whichever source says them."""
        maps = [copy.value_map for source in self.sources.values() for copy in source.copies if copy.output == output]
        words = {word for each in maps for word in each.values()}
        found = {value: word for each in maps for value, word in each.items() if value not in words}
        return {value: word for value, word in found.items() if all(each.get(value, word) == word for each in maps)}

    def source_of(self, headers: Collection[str]) -> str | None:
        """The source that has the most of these headers, if it has more of them than the output has."""
        given = set(headers)
        shared = {name: len(given & dict(steps.routes()).keys()) for name, steps in sorted(self.sources.items())}
        best = max(shared, key=shared.__getitem__)
        return best if shared[best] > len(given.intersection(self.columns)) else None

    def stored(self) -> dict[str, Any]:
        """As plain JSON values."""
        return {"version": VERSION, **asdict(self)}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        if stored["version"] != VERSION:
            raise VerifuseError("The stored columns are from a newer verifuse. Upgrade, or run the merge again.")
        return cls(stored["columns"], {name: _source(steps) for name, steps in stored["sources"].items()})


def _source(stored: Mapping[str, Any]) -> SourceMapping:
    copies = [
        Copy(**copy | {"conversion": copy["conversion"] and UnitConversion(**copy["conversion"])})
        for copy in stored["copies"]
    ]
    splits = [Split(**split) for split in stored["splits"]]
    return SourceMapping(copies, splits, [Join(**join) for join in stored["joins"]], stored.get("day_first", {}))


def _with_columns(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Exactly these columns, with blanks for those that the frame lacks."""
    blank = pl.Series([None], dtype=pl.String).new_from_index(0, frame.height)
    given = frame.to_dict()
    return pl.DataFrame([given.get(name, blank).alias(name) for name in dict.fromkeys(names)])
