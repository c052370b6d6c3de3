"""Reading new cells as the merge read their column: of its kind, and in their source's convention."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from verifuse import values
from verifuse.inference.arrays import Ints
from verifuse.linkage.lookup.index import ExactIndex
from verifuse.linkage.records import Records
from verifuse.linkage.text import Hashes
from verifuse.values import Meanings


class RowReader:
    def __init__(self, records: Records, columns: Mapping[str, Meanings]) -> None:
        self._readers = {
            name: _ColumnReader(records.parsed(name), each, records.source) for name, each in columns.items()
        }

    def read(self, rows: pl.DataFrame, source: Ints) -> dict[str, Meanings]:
        """What `tokenize` takes. A value may be listed more than once."""
        columns = [rows.get_column(name) for name in self._readers]
        hashes = pl.concat(columns).hash().to_numpy().reshape(len(columns), -1)
        return {
            cells.name: self._readers[cells.name].read(cells, own, source)
            for cells, own in zip(columns, hashes, strict=True)
        }


class _ColumnReader:
    """A text that the column already has is not parsed again. Parsing a single one takes milliseconds."""

    def __init__(self, parsed: values.ParsedColumn, column: Meanings, source: Ints) -> None:
        self._column = replace(column, values=column.values.select("meaning", "number").rechunk())
        self._differs_by_source = parsed.parses.frame.height > len(parsed.texts)
        """Whether some text, such as `03/04/2024`, has two readings. Texts are then known only within a source."""
        filled = np.flatnonzero(column.spelling >= 0)
        hashes = column.spellings.hash().to_numpy()[column.spelling[filled]]
        self._known = ExactIndex(self._marks(hashes, source[filled]), filled, column.codes)

    def read(self, cells: pl.Series, hashes: Hashes, source: Ints) -> Meanings:
        column = self._column
        record = self._known.find(self._marks(hashes, source))
        is_blank = cells.is_null().to_numpy() if cells.has_nulls() else np.zeros(len(cells), bool)
        if ((record < 0) & ~is_blank).any():
            return values.parse(cells, profile=column.profile).meanings(source, conventions=column.conventions)
        codes = np.where(is_blank, -1, column.codes[record])
        said = codes >= 0
        return replace(
            column,
            codes=np.where(said, said.cumsum() - 1, -1),
            values=pl.DataFrame([each[codes[said]] for each in column.values]),
            spellings=cells,
            spelling=np.where(is_blank, -1, np.arange(len(cells))),
            awkward=column.awkward[record] & ~is_blank,
            missing=column.missing[record] & ~is_blank,
            stand_in=column.stand_in[record] & ~is_blank,
        )

    def _marks(self, hashes: Hashes, source: Ints) -> Hashes:
        return hashes + source.astype(np.uint64) if self._differs_by_source else hashes
