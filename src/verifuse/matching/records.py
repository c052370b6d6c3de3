"""The rows of all tables as records, each named by its content."""

from collections.abc import Mapping, Sequence
from hashlib import blake2b

import numpy as np
import polars as pl

from verifuse.matching.items import Items
from verifuse.tables import Table


class Records:
    """Records are numbered by source and then by id, so that no result depends on the order of rows.

    Equal rows of one source are one record.
    """

    def __init__(self, tables: Sequence[Table], merged: Sequence[Mapping[str, str]]) -> None:
        """`merged` gives, for each table, the output name of each of its columns."""
        self.tables, self.merged = tables, merged
        rows = pl.concat(
            pl.DataFrame({"record": _ids(table)})
            .with_row_index("row", 1)
            .select(source=pl.lit(table.name), row="row", record="record", number=pl.col("record").rank("dense") - 1)
            for table in tables
        )
        sizes = [table.frame.height for table in tables]
        parts = np.split(rows["number"].to_numpy().astype(np.int64), np.cumsum(sizes)[:-1])
        self._firsts = [np.unique(part, return_index=True)[1] for part in parts]
        counts = [len(first) for first in self._firsts]
        self.starts = np.cumsum([0, *counts])
        self.source = np.arange(len(tables)).repeat(counts)
        self.of_row = np.concatenate(parts) + self.starts[:-1].repeat(sizes)
        """Each row's record, table by table."""
        self.rows = rows.drop("number")
        """`source`, `row` and `record`."""
        firsts = np.concatenate(
            [first + start for first, start in zip(self._firsts, np.cumsum([0, *sizes]), strict=False)]
        )
        self.items = Items(rows[firsts].select("source", name="record"))

    def __len__(self) -> int:
        return len(self.source)

    def cells(self, name: str) -> pl.Series:
        """Each record's text in an output column."""
        parts = []
        for table, merged, first in zip(self.tables, self.merged, self._firsts, strict=True):
            own = next((column for column, output in merged.items() if output == name), None)
            nothing = pl.repeat(None, len(first), dtype=pl.String, eager=True)
            parts.append(nothing if own is None else table.frame[own].gather(first))
        return pl.concat(parts, rechunk=True).str.strip_chars()

    def shown(self, numbers: np.ndarray) -> pl.DataFrame:
        """These records' filled cells: `source`, `record`, `column`, `merged` and `text`."""
        parts = []
        for source, (table, merged) in enumerate(zip(self.tables, self.merged, strict=True)):
            own = np.unique(numbers[self.source[numbers] == source])
            named, rows = self.items.frame[own], table.frame[self._firsts[source][own - self.starts[source]]]
            parts += [
                named.select(
                    "source", record="name", column=pl.lit(cells.name), merged=pl.lit(merged[cells.name]), text=cells
                )
                for cells in rows
            ]
        return pl.concat(parts).drop_nulls("text")


def _ids(table: Table) -> pl.Series:
    """A hash of each row's source, headers and values. It is BLAKE2, since people's answers must outlive upgrades."""
    cells = [f"{name}\x1f" + table.frame[name].str.strip_chars() for name in sorted(table.frame.columns)]
    rows = pl.select(pl.concat_str(*cells, pl.lit(table.name), separator="\x1e", ignore_nulls=True).cast(pl.Binary))
    digests = [blake2b(row, digest_size=8).hexdigest() for row in rows.to_series().to_list()]
    return "r" + pl.Series(digests, dtype=pl.String)
