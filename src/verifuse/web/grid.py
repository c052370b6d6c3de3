"""A result's main table, laid out so that a million rows can be searched, filtered and sorted at once."""

from collections.abc import Mapping, Sequence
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
    words: pl.Series
    """All that a row and its records say, in lower case."""
    placed: pl.DataFrame | None
    """The records, if the rows have any."""
    kinds: Mapping[str, str]
    """Each column's kind of value."""
    _orders: dict[tuple[str, bool], Ints] = field(default_factory=dict)

    def find(self, query: GridQuery) -> Ints:
        """The rows that have every word of the search, in order."""
        keep = self.filters.get(query.only or "", np.ones(len(self.keys), dtype=bool))
        if words := query.search.lower().split():
            is_column = query.within in self.table.columns
            texts = self.table.get_column(query.within or "").str.to_lowercase() if is_column else self.words
            has_all = pl.all_horizontal(pl.first().str.contains(word, literal=True) for word in words)
            keep = keep & texts.to_frame().lazy().select(has_all.fill_null(False)).collect().to_series().to_numpy()
        order = self._order(query.sort if query.sort in self.table.columns else BY_CONFIDENCE, query.descending)
        return order[keep[order]]

    def row_of(self, key: str) -> int | None:
        return self.keys.index_of(key)

    def objection(self, column: str, text: str) -> str | None:
        texts = self.table.get_column(column, default=pl.Series(dtype=pl.String))
        return typed.objection(text, texts, self.kinds.get(column))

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
    texts = [_joined(table)]
    if placed is not None:
        by_row = rows.join(_by_key(result, placed), "key", "left", maintain_order="left")
        texts.append(by_row["text"])
        if "records" in result.tables():
            belonging = by_row["confidence"].fill_null(1).to_numpy()
            several = by_row["records"].fill_null(0).to_numpy() > 1
            filters |= {
                "Doubtful joins": several & (belonging < SURE),
                "May have a partner": ~several & (belonging < SURE),
            }
            filters |= {"Several records": several, "One record": ~several}
            lowest = np.minimum(lowest, belonging.astype(np.float32))
    words = pl.select(pl.concat_str(texts, separator="\n", ignore_nulls=True).str.to_lowercase()).to_series()
    kinds = dict(result.details["kinds"].select("column", "kind").rows()) if "kinds" in result.details else ITEM_KINDS
    return Grid(table, keys, confidence, lowest, filters, words.rechunk(), placed, kinds)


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


def _by_key(result: Result, placed: pl.DataFrame) -> pl.DataFrame:
    """Each row's records: how many, their lowest confidence, and their texts, so that a name that lost is found too."""
    tables = input_tables(result)
    starts = pl.Series(np.cumsum([0, *(table.frame.height for table in tables)]))
    texts = pl.concat([_joined(table.frame) for table in tables], rechunk=True)
    own = placed.with_columns(text=texts.gather(starts.gather(placed["table"]) + placed["index"]))
    return own.group_by("key").agg(pl.col("text").str.join("\n"), pl.col("confidence").min(), records=pl.len())


def _joined(frame: pl.DataFrame) -> pl.Series:
    columns: Sequence[pl.Series] = frame.get_columns()
    return pl.select(text=pl.concat_str(columns, separator="\n", ignore_nulls=True)).to_series()
