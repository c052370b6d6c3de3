"""The columns of all sources, with a sample of their values and their cells in linked rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import polars as pl

from verifuse import values
from verifuse.schema.amounts import has_decimal_comma
from verifuse.schema.linked_rows import LinkedRows
from verifuse.schema.relations.measures import Measure, read_measure
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.similarity import ColumnSimilarity
from verifuse.schema.similarity.parameters import PARAMETERS as SIMILARITY
from verifuse.tables import Table

AMOUNT = r"^[^\d\s]{0,4}\s?[-+]?[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?\D{0,12}[23]?$"
"""A number, perhaps with a sign or a unit."""

Cells = list[str | None]


@dataclass(frozen=True, eq=False)
class SourceColumn:
    number: int
    """As the matcher numbers it."""
    table: int
    source: str
    cells: pl.Series
    sample: Mapping[str, int]
    """Distinct values with their counts, the commonest first. Missing markers are left out."""
    markers: Mapping[str, int]
    """The missing markers, with their counts."""
    has_few_values: bool
    """Whether the sample holds all of them."""

    @cached_property
    def header(self) -> str:
        return self.cells.name

    def share(self, pattern: str) -> float:
        """The share of the cells that match a pattern."""
        search = re.compile(pattern).search
        return sum(count for text, count in self.sample.items() if search(text)) / max(sum(self.sample.values()), 1)

    @cached_property
    def is_numeric(self) -> bool:
        return self.share(AMOUNT) >= PARAMETERS.most

    @cached_property
    def has_decimal_comma(self) -> bool:
        return has_decimal_comma(self.sample)

    @cached_property
    def is_categorical(self) -> bool:
        """Whether it has few values, each twice or more on average."""
        return self.has_few_values and 2 * len(self.sample) <= sum(self.sample.values())

    @cached_property
    def vocabulary(self) -> Mapping[str, int]:
        """As `sample`, but where there are very many values, those that occur twice or more."""
        if self.has_few_values:
            return self.sample
        counts = self.cells.str.strip_chars().rename("text").drop_nulls().value_counts().filter(pl.col("count") > 1)
        return dict(counts.sort("count", "text", descending=[True, False]).head(PARAMETERS.most_words).rows())

    @cached_property
    def measure(self) -> Measure:
        return read_measure(self.header, self.sample) if self.is_numeric else Measure(self.header)


def source_columns(tables: Sequence[Table], similarity: ColumnSimilarity) -> list[SourceColumn]:
    sampled = Counter(similarity.sample["item"].to_list())
    samples = defaultdict[int, Counter[str]](Counter)
    markers = defaultdict[int, Counter[str]](Counter)
    for number, text, count, is_missing in similarity.sample.select("item", "text", "weight", "is_missing").rows():
        (markers if is_missing else samples)[number][text] += count
    columns = [(place, table.name, cells) for place, table in enumerate(tables) for cells in table.frame]
    return [
        SourceColumn(
            number,
            *column,
            sample=dict(samples[number].most_common()),
            markers=markers[number],
            has_few_values=0 < sampled[number] < SIMILARITY.sampled_values,
        )
        for number, column in enumerate(columns)
    ]


class LinkedColumns:
    """All columns, and a sample of the rows that their tables have in common."""

    def __init__(self, columns: Sequence[SourceColumn], rows: LinkedRows) -> None:
        self.columns = columns
        self._rows = rows | {(other, one): (right, left) for (one, other), (left, right) in rows.items()}
        self.table_pairs = sorted(self._rows)
        """The tables that have rows in common, in both orders."""
        self.of_table = defaultdict[int, list[SourceColumn]](list)
        for column in columns:
            self.of_table[column.table].append(column)
        self._linked_cells = cache(self._read)

    def cells(self, column: SourceColumn, other_table: int) -> Cells:
        """A column's cells in the rows that are linked to another table. Missing markers are None."""
        if (column.table, other_table) not in self._rows:
            return []
        return self._linked_cells(column.table, other_table)[column]

    def filled(self, one: SourceColumn, other: SourceColumn) -> list[tuple[str, str]]:
        """Two columns' cells, in the linked rows in which both say something."""
        rows = zip(self.cells(one, other.table), self.cells(other, one.table), strict=True)
        return [(left, right) for left, right in rows if left and right]

    def _read(self, table: int, other_table: int) -> dict[SourceColumn, Cells]:
        rows = self._rows[table, other_table][0]
        columns = self.of_table[table]
        texts = pl.concat(pl.DataFrame([column.cells for column in columns])[rows].get_columns())
        texts = texts.str.strip_chars().str.slice(0, SIMILARITY.longest_value)
        cells = texts.set(values.is_missing(texts), None).to_list()
        return {column: cells[place * len(rows) : (place + 1) * len(rows)] for place, column in enumerate(columns)}
