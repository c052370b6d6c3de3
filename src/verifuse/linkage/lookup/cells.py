"""Reading new cells as the merge read their column: of its kind, and in their source's convention."""

from dataclasses import replace

import numpy as np
import polars as pl

from verifuse import values
from verifuse.inference.arrays import Ints
from verifuse.linkage.lookup.index import ExactIndex
from verifuse.values import Meanings


class ColumnReader:
    """A text that the column already has is not parsed again. Parsing a single one takes milliseconds."""

    def __init__(self, parsed: values.ParsedColumn, column: Meanings, source: Ints) -> None:
        self._column = replace(column, spellings=column.spellings.rechunk(), values=column.values.rechunk())
        self._differs_by_source = parsed.parses.frame.height > len(parsed.texts)
        """Whether some text, such as `03/04/2024`, has two readings. Texts are then known only within a source."""
        filled = np.flatnonzero(column.spelling >= 0)
        hashes = column.spellings.hash().to_numpy()[column.spelling[filled]]
        self._known = ExactIndex(self._marks(hashes, source[filled]), filled, column.codes)

    def read(self, cells: pl.Series, source: Ints) -> Meanings:
        column = self._column
        record = self._known.find(self._marks(cells.hash().to_numpy(), source))
        is_blank = cells.is_null().to_numpy()
        if ((record < 0) & ~is_blank).any():
            return values.parse(cells, profile=column.profile).meanings(source, conventions=column.conventions)
        codes = np.where(is_blank, -1, column.codes[record])
        said = codes >= 0
        return replace(
            column,
            codes=np.where(said, said.cumsum() - 1, -1),
            values=column.values[codes[said]],
            spellings=cells.fill_null("") if is_blank.any() else cells,
            spelling=np.where(is_blank, -1, np.arange(len(cells))),
            awkward=column.awkward[record] & ~is_blank,
            missing=column.missing[record] & ~is_blank,
            stand_in=column.stand_in[record] & ~is_blank,
        )

    def _marks(self, hashes: np.ndarray, source: Ints) -> np.ndarray:
        return hashes + source.astype(np.uint64) if self._differs_by_source else hashes
