"""The columns of all sources, with their cells in linked rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import polars as pl

from verifuse import values
from verifuse.schema.linked_rows import LinkedRows
from verifuse.schema.relations.measures import Measure, read_measure
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.similarity import ColumnSimilarity
from verifuse.schema.similarity.parameters import PARAMETERS as SIMILARITY
from verifuse.tables import Table

AMOUNT = r"^[^\d\s]{0,4}\s?[-+]?[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?\D{0,12}[23]?$"
"""A number, perhaps with a sign or a unit."""


@dataclass(frozen=True, eq=False)
class SourceColumn:
    number: int
    """As the matcher numbers it."""
    table: int
    source: str
    cells: pl.Series
    sampled: pl.DataFrame
    """Distinct values (`text`) with their counts (`weight`): all of them, unless there are very many."""

    @property
    def header(self) -> str:
        return self.cells.name

    @cached_property
    def sample(self) -> pl.DataFrame:
        """The sampled values, without missing markers."""
        return self.sampled.filter(~values.is_missing(self.sampled["text"]))

    def share(self, pattern: str) -> float:
        """The share of the values that match a pattern."""
        weights = self.sample["weight"]
        return float(weights.filter(self.sample["text"].str.contains(pattern)).sum()) / max(float(weights.sum()), 1)

    @cached_property
    def is_numeric(self) -> bool:
        return self.share(AMOUNT) >= PARAMETERS.most

    @cached_property
    def has_few_values(self) -> bool:
        """Whether the sample holds all of them."""
        return 0 < self.sampled.height < SIMILARITY.sampled_values

    @cached_property
    def is_categorical(self) -> bool:
        """Whether it has few values, each twice or more on average."""
        return self.has_few_values and 2 * self.sample.height <= self.sample["weight"].sum()

    @cached_property
    def vocabulary(self) -> list[str]:
        """Its values, the commonest first. Where there are very many, those that it has twice or more."""
        counts = self.sample
        if not self.has_few_values:
            counts = self.cells.str.strip_chars().rename("text").drop_nulls().value_counts(name="weight")
            counts = counts.filter(pl.col("weight") > 1)
        commonest_first = counts.sort("weight", "text", descending=[True, False])
        return commonest_first["text"].unique(maintain_order=True).to_list()

    @cached_property
    def measure(self) -> Measure:
        return read_measure(self.header, self.sample["text"]) if self.is_numeric else Measure(self.header)


def source_columns(tables: Sequence[Table], similarity: ColumnSimilarity) -> list[SourceColumn]:
    samples = similarity.sample.partition_by("item", as_dict=True)
    nothing = similarity.sample.clear()
    cells = [(place, table.name, column) for place, table in enumerate(tables) for column in table.frame]
    return [SourceColumn(number, *each, samples.get((number,), nothing)) for number, each in enumerate(cells)]


class LinkedColumns:
    """All columns, and a sample of the rows that their tables have in common."""

    def __init__(self, columns: Sequence[SourceColumn], rows: LinkedRows) -> None:
        self.columns = columns
        self._rows = rows | {(other, one): (right, left) for (one, other), (left, right) in rows.items()}
        self.table_pairs = sorted(self._rows)
        """The tables that have rows in common, in both orders."""
        self._tables: dict[int, list[SourceColumn]] = {}
        for column in columns:
            self._tables.setdefault(column.table, []).append(column)
        self.frame = cache(self._frame)

    def of_table(self, table: int) -> list[SourceColumn]:
        return self._tables.get(table, [])

    def cells(self, column: SourceColumn, other_table: int) -> pl.Series:
        """A column's cells in the rows that are linked to another table."""
        if (column.table, other_table) not in self._rows:
            return column.cells.clear()
        return self.frame(column.table, other_table).get_column(column.header)

    def filled(self, one: SourceColumn, other: SourceColumn) -> tuple[pl.Series, pl.Series]:
        """Two columns' cells, in the linked rows in which both say something."""
        left = self.cells(one, other.table)
        right = self.cells(other, one.table)
        both = left.is_not_null() & right.is_not_null()
        return left.filter(both), right.filter(both)

    def _frame(self, table: int, other_table: int) -> pl.DataFrame:
        """A table's rows that are linked to another table. Missing markers are null."""
        rows = self._rows[table, other_table][0]
        columns = self.of_table(table)
        texts = pl.concat([column.cells.gather(rows) for column in columns])
        texts = texts.str.strip_chars().str.slice(0, SIMILARITY.longest_value)
        texts = texts.set(values.is_missing(texts), None)
        return pl.DataFrame({each.header: texts.slice(n * len(rows), len(rows)) for n, each in enumerate(columns)})
