"""Finding new records by the columns that the user named with `--key` or `--identifier`."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Ints
from verifuse.linkage.controls import key_texts
from verifuse.linkage.lookup.index import ExactIndex
from verifuse.linkage.records import Records


class IdentifierIndex:
    """Equal values always link, and unequal ones never do."""

    def __init__(self, records: Records, columns: Sequence[str], entity: Ints) -> None:
        self.columns = columns
        spellings = _spellings([records.cells(name) for name in columns])
        holders = np.flatnonzero(spellings[-1].is_not_null().to_numpy())
        self._indexes = [ExactIndex(texts.hash().to_numpy()[holders], holders, entity) for texts in spellings]
        self.is_identified = np.bincount(entity[holders], minlength=int(entity.max()) + 1) > 0
        """Whether each entity has a value."""

    def find(self, rows: pl.DataFrame) -> tuple[Ints, Bools]:
        """For each row, a stored record with its value or -1, and whether it has a value."""
        spellings = _spellings([rows[name].str.strip_chars() for name in self.columns])
        exact, loose = (
            index.find(texts.hash().to_numpy()) for index, texts in zip(self._indexes, spellings, strict=True)
        )
        return np.where(exact >= 0, exact, loose), spellings[-1].is_not_null().to_numpy()


def _spellings(columns: Sequence[pl.Series]) -> tuple[pl.Series, pl.Series]:
    """As written, and regardless of case and accents. Real feeds have keys that differ in case alone."""
    return pl.select(pl.concat_str(columns, separator="\0")).to_series(), key_texts(columns)
