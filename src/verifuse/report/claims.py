"""A cell's rival values and who claimed them, for the report and the workbench."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import PureWindowsPath
from typing import Any, Protocol

import polars as pl


class Explaining(Protocol):
    """The result of a command that decides cells."""

    def explain(self, key: str | None = None, column: str | None = None) -> pl.DataFrame: ...

    def rivals(self, cells: pl.DataFrame) -> pl.DataFrame: ...


@dataclass(frozen=True)
class ClaimView:
    source: str
    text: str
    place: str
    weight: float | None
    discount: float | None


@dataclass(frozen=True)
class RivalView:
    value: str | None
    probability: float | None
    """None for the claims that did not count, such as `n/a`."""
    chosen: bool
    claims: Sequence[ClaimView]


@dataclass(frozen=True)
class CellView:
    key: str
    column: str
    reason: str
    rivals: Sequence[RivalView]

    @property
    def chosen(self) -> RivalView | None:
        return next((rival for rival in self.rivals if rival.chosen), None)

    @cached_property
    def values(self) -> list[str | None]:
        return [rival.value for rival in self.rivals]


def cell_views(traced: pl.DataFrame) -> list[CellView]:
    """The cells of a table in the layout of `explain`, in its order."""
    cells = []
    for (key, column), group in groupby(traced.iter_rows(named=True), itemgetter("key", "column")):
        rows = list(group)
        rivals = [_rival(list(claims)) for _, claims in groupby(rows, itemgetter("value", "chosen"))]
        cells.append(CellView(key, column, rows[0]["reason"], rivals))
    return cells


def place(file: str | None, sheet: str | None, row: int | None) -> str:
    """Where a record stands, by the row number that a spreadsheet shows."""
    return ", ".join(filter(None, [file and _file_name(file), sheet, f"row {row}" if row else None]))


@lru_cache
def _file_name(file: str) -> str:
    return PureWindowsPath(file).name  # which knows both kinds of slash


def _rival(rows: Sequence[dict[str, Any]]) -> RivalView:
    claims = [
        ClaimView(
            # In a single file each row is its own source, and is named by its place.
            source="" if row["source"] == f"{row['file']}, row {row['row']}" else row["source"],
            text=row["text"],
            place=place(row["file"], row["sheet"], row["row"]),
            weight=row["weight"],
            discount=row["discount"],
        )
        for row in rows
        if row["text"] is not None
    ]
    return RivalView(rows[0]["value"], rows[0]["probability"], rows[0]["chosen"], claims)
