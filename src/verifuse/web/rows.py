"""Rows of the result as the workbench shows them, with the checks that inference has not taken in yet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import polars as pl
from starlette.exceptions import HTTPException

from verifuse.feedback import PAIR, read_feedback
from verifuse.report.captions import captions, key_width
from verifuse.report.cards import Card
from verifuse.report.claims import CellView, Explaining, cell_views
from verifuse.report.dealing import deal
from verifuse.report.records import LinkView, RecordView, link_views, links, record_views
from verifuse.web.checks import outcome
from verifuse.web.grid import CHECKED
from verifuse.web.pending import PendingChecks
from verifuse.web.snapshot import Snapshot

MOST_LINKS = 12  # of the joins, and of the near misses
GONE = "That row is no longer in the table: it was joined, parted or removed. Search the table for it."


@dataclass(frozen=True)
class GridCell:
    column: str
    text: str | None
    confidence: float | None
    checked: bool
    withdrawn: bool
    """Whether its text is that of a check which was taken back since the last round."""


@dataclass(frozen=True)
class GridRow:
    key: str
    cells: Sequence[GridCell]
    lowest: float


@dataclass(frozen=True)
class RowLinks:
    """The weakest links that hold a row together and its nearest misses, each with how many there are in all."""

    joins: Sequence[LinkView] = ()
    join_count: int = 0
    misses: Sequence[LinkView] = ()
    miss_count: int = 0


def locate(snapshot: Snapshot, key: str) -> int:
    if (row := snapshot.grid.row_of(key)) is None:
        raise HTTPException(404, GONE)
    return row


def grid_row(snapshot: Snapshot, row: int, pending: PendingChecks) -> GridRow:
    grid = snapshot.grid
    key = grid.keys[row]
    cells = []
    for column, text, sure in zip(grid.table.columns, grid.table.row(row), grid.confidence[row].tolist(), strict=True):
        withdrawn = (key, column) in pending.withdrawn
        checked = (sure == CHECKED and not withdrawn) or (key, column) in pending.values
        confidence = None if checked or withdrawn or math.isnan(sure) else sure
        cells.append(GridCell(column, pending.values.get((key, column), text), confidence, checked, withdrawn))
    return GridRow(key, cells, min(float(grid.lowest[row]), 1))


def caption(snapshot: Snapshot, key: str) -> str:
    return captions(snapshot.result, pl.Series([key]))[key]


def placed_in(snapshot: Snapshot, key: str) -> pl.DataFrame:
    """A row's records, those least sure to belong there first. Equal rows of one source are one record."""
    assert snapshot.grid.placed is not None
    own = snapshot.grid.placed.filter(key=key).sort(pl.col("confidence").round(2), "table", "index")
    return own.filter(pl.col("record").is_null() | pl.struct("source", "record").is_first_distinct())


def records(snapshot: Snapshot, placed: pl.DataFrame) -> list[RecordView]:
    return record_views(snapshot.result, placed)


def claims(snapshot: Snapshot, key: str) -> dict[str, CellView]:
    return {cell.column: cell for cell in cell_views(cast(Explaining, snapshot.result).explain(key))}


def row_links(snapshot: Snapshot, placed: pl.DataFrame) -> RowLinks:
    assert snapshot.grid.placed is not None
    own = placed["record"].implode()
    left, right = pl.col("left").is_in(own), pl.col("right").is_in(own)
    touching = links(snapshot.result).filter(left | right).sort("probability", *PAIR)
    within = touching.filter(left & right)
    misses = touching.filter(left ^ right).reverse()
    shown = pl.concat([within.head(MOST_LINKS), misses.head(MOST_LINKS)])
    views = link_views(snapshot.result, snapshot.grid.placed, shown)
    joins = min(within.height, MOST_LINKS)
    return RowLinks(views[:joins], within.height, views[joins:], misses.height)


def item_card(snapshot: Snapshot, key: str) -> Card:
    """The question that a row of labels or of pairs answers."""
    row = locate(snapshot, key)
    tables = snapshot.result.tables()
    if "labels" in tables:
        question = tables["labels"][row].select("task", kind=pl.lit("task"))
    else:
        kind = "columns" if "headers" in snapshot.result.evidence else "pair"
        question = tables["matches"][row].with_columns(kind=pl.lit(kind))
    [card] = deal(snapshot.result, question, snapshot.card_options).values()
    return card


def item_answers(snapshot: Snapshot, card: Card) -> list[tuple[str, str | None]]:
    """What each worker said to a card's question."""
    said = read_feedback(snapshot.result.run.inputs.get("answers", []), [])
    subject = {name: text or "" for name, text in card["subject"].items()}
    if card["kind"] == "task":
        return said.tasks.filter(task=subject["task"]).select("worker", "label").rows()
    ends = [subject[name] for name in PAIR]
    either_way = [pl.concat_list(PAIR) == order for order in (ends, ends[2:] + ends[:2])]
    answers = said.pairs.filter(pl.any_horizontal(either_way)).select("worker", "label").rows()
    return [(worker, outcome("pair", "yes" if same else "no")) for worker, same in answers]


def key_names(snapshot: Snapshot) -> list[str]:
    """The table's columns that identify its rows. No check can set them."""
    options = snapshot.result.run.options
    if snapshot.result.run.command == "repair":
        [table] = snapshot.result.run.inputs["file"]
        return [table.column(options["source"])] if options["source"] else []
    return snapshot.grid.table.columns[: key_width(snapshot.result)]
