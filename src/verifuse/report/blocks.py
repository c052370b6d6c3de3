"""The pieces of which a report's sections are made."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl
from markupsafe import Markup

from verifuse.report.page import tag

# What a report holds of a table; the CSV files have all of it.
MOST_ROWS, MOST_COLUMNS, MOST_LETTERS = 500, 40, 400
SHARES = ("confidence", "probability", "reliability", "strength", "accuracy")


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    blocks: Sequence[Markup]


def table(frame: pl.DataFrame, *, title: str = "", total: int | None = None, own_names: bool = False) -> Markup:
    """A searchable table of the first rows out of `total`. `own_names` says that the headers are the user's."""
    if frame.is_empty():
        return Markup()
    shown = frame[:MOST_ROWS, :MOST_COLUMNS]
    if not own_names:
        shown = shown.select(column for column in shown if column.count())
    shares = [name for name in SHARES if name in shown.columns and shown.schema[name].is_float()]
    names = shown.columns if own_names else [heading(name) for name in shown.columns]
    holder = tag(
        "div",
        data(shown.select(column.alias(str(index)) for index, column in enumerate(shown))),
        class_="table",
        data_names=json.dumps(names),
        data_shares=[shown.columns.index(name) for name in shares],
        data_total=total or frame.height,
    )
    return titled(title, holder)


def data(frame: pl.DataFrame) -> Markup:
    """Rows for the page's script, which draws only those in view."""
    text = pl.col(pl.String)
    cut = pl.when(text.str.len_chars() > MOST_LETTERS).then(text.str.head(MOST_LETTERS) + "…").otherwise(text)
    rows = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String)).with_columns(cut.name.keep())
    return tag("script", Markup(rows.write_json().replace("<", "\\u003c")), type="application/json")


def bars(rows: Iterable[tuple[str, float, str]], most: float) -> Markup:
    """A bar for each (name, value, value as text)."""
    lines = (
        (tag("span", name, title=name), tag("meter", value=f"{value / (most or 1):.3f}"), tag("b", text))
        for name, value, text in rows
    )
    return tag("div", (part for line in lines for part in line), class_="bars")


def grid(corner: str, columns: Sequence[str], rows: Mapping[str, Sequence[Markup]], style: str) -> Markup:
    """A table with names along both edges, from its `td` elements."""
    head = tag("tr", (tag("th", name, scope="col") for name in [corner, *columns]))
    body = (tag("tr", [tag("th", name, scope="row"), *cells]) for name, cells in rows.items())
    return tag("div", tag("table", [tag("thead", head), tag("tbody", body)], class_=style), class_="scroll")


def figures(values: Mapping[str, str]) -> Markup:
    tiles = (tag("div", [tag("dt", name), tag("dd", value)]) for name, value in values.items())
    return tag("dl", tiles, class_="figures")


def titled(title: str, *content: Markup) -> Markup:
    return tag("div", [tag("h3", title) if title else "", *content], class_="block")


def beside(*blocks: Markup) -> Markup:
    return tag("div", blocks, class_="beside")


def note(text: str) -> Markup:
    return tag("p", text, class_="note")


def heading(name: str) -> str:
    return name.replace("_", " ").capitalize()


def amount(value: float) -> str:
    """An expected count: a decimal matters only while it is small."""
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}"


def first_of(shown: int, total: int, what: str) -> Markup:
    return note(f"Showing {shown:,} of {total:,} {what}.") if total > shown else Markup()
