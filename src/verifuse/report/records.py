"""Records as their sources wrote them, and the links between them, for the report and the workbench."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from verifuse.report.claims import place
from verifuse.results import Result
from verifuse.tables import PLACE_SCHEMA, Table

WEIGHT = "weight:"


@dataclass(frozen=True)
class RecordView:
    source: str
    record: str | None
    """Its id, in a merge."""
    key: str
    place: str
    confidence: float | None
    """That it belongs in its row."""
    texts: Mapping[str, str]
    """By the output column that they went into."""

    def title(self, naming: str | None) -> str:
        """Its own text in the column that names the rows, or else its first few texts."""
        return self.texts.get(naming or "") or ", ".join(list(self.texts.values())[:3])


@dataclass(frozen=True)
class LinkView:
    left: RecordView
    right: RecordView
    joined: bool
    probability: float
    weights: Mapping[str, float]
    """What each column's agreement or disagreement is worth, in bits."""


def input_tables(result: Result) -> Sequence[Table]:
    return result.run.inputs.get("files") or result.run.inputs.get("file") or []


def placements(result: Result) -> pl.DataFrame:
    """For each input row that was used: `table` and `index` in the input, `source`, `record`, `key`, `confidence`."""
    tables = input_tables(result)
    if (records := result.tables().get("records")) is not None:
        numbers = {table.name: number for number, table in enumerate(tables)}
        table = pl.col("source").replace_strict(numbers, return_dtype=pl.Int32)
        found = records.select("source", "record", "key", "confidence", table=table, index=pl.col("row") - 1)
        return found.drop_nulls("key")
    given = pl.concat(
        table.places.with_row_index("index").with_columns(table=number) for number, table in enumerate(tables)
    )
    where = PLACE_SCHEMA.names()
    used = result.evidence["rows"].select(*where, "item", "source").unique(where)
    used = given.join(used, on=where, nulls_equal=True, maintain_order="left")
    return used.select(
        "table",
        "index",
        source=result.evidence["sources"]["source"].gather(used["source"]),
        record=pl.lit(None, pl.String),
        key=result.evidence["keys"]["key"].gather(used["item"]),
        confidence=pl.lit(None, pl.Float64),
    )


def record_views(result: Result, placed: pl.DataFrame) -> list[RecordView]:
    """Some rows of `placements`, with their texts."""
    tables = input_tables(result)
    outputs = defaultdict[tuple[str, str], list[str]](list)
    if (columns := result.tables().get("columns")) is not None:
        for source, header, merged in columns.select("source", "column", "merged").iter_rows():
            outputs[source, header].append(merged)
    views = []
    for row in placed.iter_rows(named=True):
        table = tables[row["table"]]
        texts = dict[str, str]()
        for header, text in table.frame.row(row["index"], named=True).items():
            for name in outputs.get((table.name, header), [header]) if text else []:
                texts[name] = f"{texts[name]} · {text}" if name in texts else text
        file, sheet, number = table.places.row(row["index"])
        source = "" if row["source"] == f"{file}, row {number}" else row["source"]
        views.append(
            RecordView(source, row["record"], row["key"], place(file, sheet, number), row["confidence"], texts)
        )
    return views


def links(result: Result) -> pl.DataFrame:
    """The pairs of records that the result can give reasons for: those joined, and the near misses."""
    return result.evidence.get("pairs", pl.DataFrame())


def link_views(result: Result, placed: pl.DataFrame, pairs: pl.DataFrame) -> list[LinkView]:
    """Some rows of `links`, with both records."""
    wanted = placed.filter(pl.col("record").is_in(pl.concat([pairs["left"], pairs["right"]]).implode()))
    distinct = wanted.unique(["source", "record"], keep="first", maintain_order=True)
    records = {(view.source, view.record): view for view in record_views(result, distinct)}
    return [
        LinkView(
            left=records[row["left_source"], row["left"]],
            right=records[row["right_source"], row["right"]],
            joined=row["match"],
            probability=row["probability"],
            weights={name.removeprefix(WEIGHT): row[name] for name in row if name.startswith(WEIGHT) and row[name]},
        )
        for row in pairs.iter_rows(named=True)
    ]
