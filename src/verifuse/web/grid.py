"""A result's main table, laid out so that a million rows can be searched, filtered and sorted at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from verifuse.feedback import PAIR
from verifuse.inference.arrays import Bools, Ints
from verifuse.report.pairs import CONFIDENCE, DECISION, SURE
from verifuse.report.records import input_tables, placements
from verifuse.results import Result
from verifuse.web import typed
from verifuse.web.search import SearchTexts, matching, search_texts

CHECKED = 2.0
"""Stands for the confidence of a checked cell."""
BY_CONFIDENCE = ""
"""The order with the most doubtful rows first. No column has this name."""
ITEM_KINDS = {"answers": "number"}


@dataclass(frozen=True)
class GridQuery:
    search: str = ""
    within: str | None = None
    """The column to search; all of them, and the records, if None."""
    only: str | None = None
    """One of the grid's filters."""
    sort: str = BY_CONFIDENCE
    descending: bool = False


@dataclass(frozen=True)
class Grid:
    table: pl.DataFrame
    """As text."""
    keys: pl.Series
    confidence: NDArray[np.float32]
    """By row and column of the table. NaN where nothing was decided."""
    lowest: NDArray[np.float32]
    """Each row's lowest confidence, in its cells and in its records' belonging together."""
    filters: Mapping[str, Bools]
    texts: Sequence[SearchTexts]
    """All that the rows and their records say, so that a name that lost is found too."""
    placed: pl.DataFrame | None
    """The records, if the rows have any."""
    kinds: Mapping[str, str]
    """Each column's kind of value."""
    _column_texts: dict[str, SearchTexts] = field(default_factory=dict)
    _orders: dict[tuple[str, bool], Ints] = field(default_factory=dict)

    def find(self, query: GridQuery) -> Ints:
        """The rows that have every word of the search, in order."""
        keep = self.filters.get(query.only or "", np.ones(len(self.keys), dtype=bool))
        keep = matching(query.search, self._texts(query.within), keep) if query.search else keep
        order = self._order(query.sort if query.sort in self.table.columns else BY_CONFIDENCE, query.descending)
        return order[keep[order]]

    def row_of(self, key: str) -> int | None:
        return self.keys.index_of(key)

    def objection(self, column: str, text: str) -> str | None:
        texts = self.table.get_column(column, default=pl.Series(dtype=pl.String))
        return typed.objection(text, texts, self.kinds.get(column))

    def _texts(self, column: str | None) -> Sequence[SearchTexts]:
        if column is None or column not in self.table.columns:
            return self.texts
        if column not in self._column_texts:
            self._column_texts[column] = search_texts(self.table.get_column(column).to_frame())
        return [self._column_texts[column]]

    def _order(self, column: str, descending: bool) -> Ints:
        if (column, descending) not in self._orders:
            key = pl.Series(self.lowest)
            if column != BY_CONFIDENCE:
                key = typed.sort_key(self.table.get_column(column), self.kinds.get(column))
            self._orders[column, descending] = key.arg_sort(descending=descending, nulls_last=True).to_numpy()
        return self._orders[column, descending]


def build_grid(result: Result) -> Grid:
    tables = result.tables()
    if "table" in tables:
        table = tables["table"].cast(pl.String)
        return _grid(table, result.evidence["keys"]["key"], result.evidence["cells"], result, placements(result))
    if "labels" in tables:
        sure = pl.when(pl.col("label").is_not_null()).then("confidence")
        decided = tables["labels"].select(key="task", column=pl.lit("label"), confidence=sure, checked="checked")
        table = tables["labels"].select("task", "label", pl.col("answers").cast(pl.String))
        table = _with_content(table, result.evidence["content"])
    else:
        key = pl.struct(PAIR).struct.json_encode()
        checked = pl.col("probability").is_in([0.0, 1.0])
        decided = tables["matches"].select(CONFIDENCE, key=key, column=pl.lit("decision"), checked=checked)
        named = [name for name in PAIR if tables["matches"][name].replace("", None).count()]
        table = tables["matches"].select(*named, DECISION)
    cells = decided.with_columns(reason=pl.when("checked").then(pl.lit("checked")))
    return _grid(table, decided["key"], cells, result, None)


def _with_content(tasks: pl.DataFrame, content: pl.DataFrame) -> pl.DataFrame:
    texts = content.filter("shown", pl.col("image").ne_missing("data"), ~pl.col("column").is_in(tasks.columns))
    for (name,), column in texts.group_by("column", maintain_order=True):
        tasks = tasks.join(column.select("task", pl.col("text").alias(name)), "task", "left", maintain_order="left")
    return tasks


def _grid(
    table: pl.DataFrame, keys: pl.Series, cells: pl.DataFrame, result: Result, placed: pl.DataFrame | None
) -> Grid:
    rows = keys.to_frame("key").with_row_index("row")
    confidence = _confidences(table, rows, cells)
    lowest = np.fmin.reduce(confidence, axis=1, initial=CHECKED)
    if "labels" in result.tables():
        lowest[table["label"].is_null().to_numpy()] = 0
    filters = {
        "Doubtful": lowest < SURE,
        "Checked": (confidence == CHECKED).any(axis=1),
        "With a blank": table.select(pl.any_horizontal(pl.all().is_null())).to_series().to_numpy(),
    }
    texts = [search_texts(table)]
    if placed is not None:
        placed = placed.join(rows, "key", maintain_order="left")
        texts += _record_texts(result, placed)
        if "records" in result.tables():
            belonging = np.ones(table.height, dtype=np.float32)
            np.minimum.at(belonging, placed["row"].to_numpy(), placed["confidence"].cast(pl.Float32).to_numpy())
            several = np.bincount(placed["row"].to_numpy(), minlength=table.height) > 1
            filters |= {
                "Doubtful joins": several & (belonging < SURE),
                "May have a partner": ~several & (belonging < SURE),
                "Several records": several,
                "One record": ~several,
            }
            lowest = np.minimum(lowest, belonging)
    kinds = dict(result.details["kinds"].select("column", "kind").rows()) if "kinds" in result.details else ITEM_KINDS
    return Grid(table, keys, confidence, lowest, filters, texts, placed, kinds)


def _confidences(table: pl.DataFrame, rows: pl.DataFrame, cells: pl.DataFrame) -> NDArray[np.float32]:
    places = {name: place for place, name in enumerate(table.columns)}
    found = cells.select(
        "key",
        place=pl.col("column").cast(pl.String).replace_strict(places, default=None, return_dtype=pl.Int32),
        sure=pl.when(pl.col("reason") == "checked").then(CHECKED).otherwise("confidence"),
    ).drop_nulls("place")
    found = found.join(rows, "key")
    confidence = np.full(table.shape, np.nan, dtype=np.float32)
    confidence[found["row"].to_numpy(), found["place"].to_numpy()] = found["sure"].to_numpy()
    return confidence


def _record_texts(result: Result, placed: pl.DataFrame) -> Iterator[SearchTexts]:
    for (number,), own in placed.select("table", "index", "row").group_by("table"):
        frame = input_tables(result)[number].frame
        used = frame if own.height == frame.height and own["index"].is_sorted() else frame[own["index"]]
        yield search_texts(used, own["row"].to_numpy())
