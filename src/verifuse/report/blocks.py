"""The pieces of which a report's sections are made."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl
from markupsafe import Markup

from verifuse.report.page import tag

# What a report holds of a table; the CSV files have all of it.
MOST_ROWS, MOST_COLUMNS, MOST_LETTERS = 500, 40, 400
MOST_BARS = 10
SHARES = ("confidence", "probability", "reliability", "strength", "accuracy")
FLAGS = ("tie", "checked", "spammer", "proposed")


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    blocks: Sequence[Markup]


def table(frame: pl.DataFrame, *, title: str = "", total: int | None = None, names: Sequence[str] = ()) -> Markup:
    """A searchable table of the first rows out of `total`. `names` are the user's own headers."""
    if frame.is_empty():
        return Markup()
    shown = [column for column in frame[:MOST_ROWS, :MOST_COLUMNS] if names or _telling(column)]
    holder = tag(
        "div",
        data(pl.DataFrame([column.alias(str(index)) for index, column in enumerate(shown)])),
        class_="table",
        data_names=json.dumps(names[:MOST_COLUMNS] or [heading(column.name) for column in shown]),
        data_shares=[index for index, column in enumerate(shown) if column.name in SHARES and column.dtype.is_float()],
        data_total=total or frame.height,
    )
    return titled(title, holder, first_of(MOST_COLUMNS, frame.width, "columns"))


def _telling(column: pl.Series) -> bool:
    return column.any() if column.name in FLAGS and column.dtype == pl.Boolean else column.count() > 0


def data(frame: pl.DataFrame) -> Markup:
    """Rows for the page's script, which draws only those in view."""
    text = pl.col(pl.String)
    cut = pl.when(text.str.len_chars() > MOST_LETTERS).then(text.str.head(MOST_LETTERS) + "…").otherwise(text)
    rows = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String)).with_columns(cut.name.keep())
    return tag("script", Markup(rows.write_json().replace("<", "\\u003c")), type="application/json")


def bars(rows: Iterable[tuple[str, float]], written: Callable[[float], str] = "{:,}".format) -> Markup:
    """A bar for each name and its value."""
    values = dict(rows)
    most = max(values.values(), default=0) or 1
    lines = (
        (
            tag("span", name, title=name),
            tag("progress", value=value / most, aria_hidden="true"),
            tag("b", written(value)),
        )
        for name, value in values.items()
    )
    return tag("div", (part for line in lines for part in line), class_="bars")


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


def least(frame: pl.DataFrame, *by: str | pl.Expr) -> pl.DataFrame:
    """The rows that a table would begin with if sorted, without sorting a million."""
    return frame.bottom_k(MOST_ROWS, by=by).sort(by)


def commonest(values: pl.Series, title: str) -> Markup:
    counts = values.drop_nulls().alias("value").value_counts().sort("count", "value", descending=[True, False])
    return titled(title, bars(counts.head(MOST_BARS).rows()), first_of(MOST_BARS, counts.height, f"{values.name}s"))


def first_of(shown: int, total: int, what: str) -> Markup:
    return note(f"Showing {shown:,} of {total:,} {what}.") if total > shown else Markup()
