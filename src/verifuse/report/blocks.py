"""The pieces of which a report's sections are made."""

import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import polars as pl
from markupsafe import Markup

from verifuse.report import text
from verifuse.report.rendering import macro

MOST_ROWS = 500
MOST_COLUMNS = 40
MOST_BARS = 10
SHARES = ("confidence", "probability", "reliability", "strength", "accuracy")
FLAGS = ("tie", "checked", "spammer", "proposed")
CHANGES = ("old", "new", "before", "after", "value")
"""Columns whose texts may differ in spacing alone, or only far from their beginning."""

_view = partial(macro, "blocks.html")


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    blocks: Sequence[Markup]


@dataclass(frozen=True)
class TableColumn:
    heading: str
    style: str
    """`share`, `number` or `text`."""
    meaning: str | None = None


def table(
    frame: pl.DataFrame, *, title: str = "", total: int | None = None, rest: str = "", own_headers: bool = False
) -> Markup:
    """A searchable table of the first rows out of `total`. `rest` names the file that has them all."""
    if frame.is_empty():
        return Markup()
    shown = [column for column in frame[:MOST_ROWS, :MOST_COLUMNS] if own_headers or _is_telling(column)]
    columns = [TableColumn(column.name, "text") if own_headers else _described(column) for column in shown]
    changes = (
        [] if own_headers else [column for column in shown if column.name in CHANGES and column.dtype == pl.String]
    )
    cells = [_cells(column, about.style, changes) for column, about in zip(shown, columns, strict=True)]
    cuts = [
        first_of(min(frame.height, MOST_ROWS), total or frame.height, "rows", rest),
        first_of(MOST_COLUMNS, frame.width, "columns", rest),
    ]
    return titled(title, _view("table")(columns, list(zip(*cells, strict=True))), *cuts)


def _is_telling(column: pl.Series) -> bool:
    return column.any() if column.name in FLAGS and column.dtype == pl.Boolean else column.count() > 0


def _described(column: pl.Series) -> TableColumn:
    is_share = column.name in SHARES and column.dtype.is_float()
    style = "share" if is_share else "number" if column.dtype.is_numeric() else "text"
    return TableColumn(heading(column.name), style, _terms().get(column.name))


def _cells(column: pl.Series, style: str, changes: Sequence[pl.Series]) -> list[str | float | None]:
    values = (column.fill_nan(None) if column.dtype.is_float() else column).to_list()
    if style == "share":
        return values
    if style == "number":
        return [None if value is None else text.number(value) for value in values]
    if len(changes) > 1 and any(column.name == other.name for other in changes):
        rivals = zip(values, zip(*changes, strict=True), strict=True)
        return [value and text.visible_spacing(text.excerpt(value, others)) for value, others in rivals]
    return [None if value is None else text.excerpt(_written(value)) for value in values]


def _written(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


@cache
def _terms() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("terms.toml").read_text(encoding="utf-8"))


def bars(rows: Iterable[tuple[str, float]], written: Callable[[float], str] = "{:,}".format) -> Markup:
    """A bar for each name and its value."""
    values = dict(rows)
    most = max(values.values(), default=0) or 1
    return _view("bars")([(name, value / most, written(value)) for name, value in values.items()])


def figures(values: Mapping[str, str], remarks: Mapping[str, str] | None = None) -> Markup:
    return _view("figures")([(name, value, (remarks or {}).get(name, "")) for name, value in values.items()])


def titled(title: str, *content: Markup) -> Markup:
    return _view("titled")(title, content)


def beside(*blocks: Markup) -> Markup:
    return _view("beside")(blocks)


def note(words: str) -> Markup:
    return _view("note")(words)


def heading(name: str) -> str:
    return name.replace("_", " ").capitalize()


def least(frame: pl.DataFrame, *by: str | pl.Expr) -> pl.DataFrame:
    """The rows that a table would begin with if sorted, without sorting a million."""
    return frame.bottom_k(MOST_ROWS, by=by).sort(by)


def commonest(values: pl.Series, title: str) -> Markup:
    counts = values.drop_nulls().alias("value").value_counts().sort("count", "value", descending=[True, False])
    cut = first_of(MOST_BARS, counts.height, f"{values.name}s, the commonest")
    return titled(title, bars(counts.head(MOST_BARS).rows()), cut)


def first_of(shown: int, total: int, what: str, rest: str = "") -> Markup:
    """A note that a list is cut, if it is. `rest` is the file or command that gives all of it."""
    if total <= shown:
        return Markup()
    return note(f"The report holds {shown:,} of {total:,} {what}." + (f" For all of them: {rest}" if rest else ""))
