"""The rows of all tables as records, each named by its content."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from hashlib import sha256

import numpy as np
import polars as pl

from verifuse.feedback.items import Items
from verifuse.inference.arrays import Ints
from verifuse.tables import Table


class Records:
    """Records are numbered by source and then by id, so that no result depends on the order of rows.

    Equal rows of one source are one record.
    """

    def __init__(self, tables: Sequence[Table], merged: Sequence[Mapping[str, str]]) -> None:
        """`merged` gives, for each table, the output name of each of its columns."""
        self.tables, self.merged = tables, merged
        ids = [_ids(table) for table in tables]
        ranks = [each.rank("dense").to_numpy().astype(np.int64) - 1 for each in ids]
        self._rows = [np.unique(rank, return_index=True)[1] for rank in ranks]
        counts = [len(rows) for rows in self._rows]
        self._starts = np.cumsum([0, *counts[:-1]])
        self.source = np.arange(len(tables)).repeat(counts)
        self.of_row = np.concatenate([rank + start for rank, start in zip(ranks, self._starts, strict=True)])
        """Each row's record, table by table."""
        named = [
            each.to_frame("record").with_row_index("row", 1).select(pl.lit(table.name).alias("source"), "row", "record")
            for table, each in zip(tables, ids, strict=True)
        ]
        self.rows = pl.concat(named)
        """`source`, `row` and `record`."""
        records = pl.concat(frame[rows] for frame, rows in zip(named, self._rows, strict=True))
        self.items = Items(records.select("source", name="record"))

    def __len__(self) -> int:
        return len(self.source)

    @property
    def fillers(self) -> Counter[str]:
        """How many sources fill each output column."""
        named = zip(self.tables, self.merged, strict=True)
        return Counter(names[cells.name] for table, names in named for cells in table.frame if cells.count())

    def renamed(self, merged: Sequence[Mapping[str, str]]) -> "Records":
        """The same records under other output names."""
        records = copy(self)
        records.merged = merged
        return records

    def headers(self, name: str) -> list[str]:
        """Each table's header for an output column; blank if it has none."""
        return [next((own for own, output in merged.items() if output == name), "") for merged in self.merged]

    def cells(self, name: str) -> pl.Series:
        """Each record's text in an output column."""
        parts = []
        for table, own, first in zip(self.tables, self.headers(name), self._rows, strict=True):
            nothing = pl.repeat(None, len(first), dtype=pl.String, eager=True)
            parts.append(table.frame[own].gather(first) if own else nothing)
        return pl.concat(parts, rechunk=True).str.strip_chars()

    def shown(self, numbers: Ints) -> pl.DataFrame:
        """These records' filled cells: `source`, `record`, `column`, `merged` and `text`."""
        parts = []
        for source, (table, merged) in enumerate(zip(self.tables, self.merged, strict=True)):
            own = np.flatnonzero((np.bincount(numbers, minlength=len(self)) > 0) & (self.source == source))
            named, rows = self.items.frame[own], table.frame[self._rows[source][own - self._starts[source]]]
            parts += [
                named.select(
                    "source", record="name", column=pl.lit(cells.name), merged=pl.lit(merged[cells.name]), text=cells
                )
                for cells in rows
            ]
        return pl.concat(parts).drop_nulls("text")


def _ids(table: Table) -> pl.Series:
    """A hash of each row's source, headers and values. It is SHA-256, since people's answers must outlive upgrades."""
    cells = [f"{name}\x1f" + table.frame[name].str.strip_chars() for name in sorted(table.frame.columns)]
    rows = pl.select(pl.concat_str(*cells, pl.lit(table.name), separator="\x1e", ignore_nulls=True).cast(pl.Binary))
    digests = pl.Series([sha256(row).digest()[:8] for row in rows.to_series().to_list()], dtype=pl.Binary)
    return "r" + digests.bin.encode("hex")
