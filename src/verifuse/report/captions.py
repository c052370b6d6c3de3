"""Names by which a reader knows the rows, since a key that `merge` made up tells them nothing."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from verifuse.results import Result

SAMPLE = 2000
NAME_LETTERS = 120  # a longer text is a description
VARIED = 0.3  # of the rows have a name of their own, at least
NEARLY_BEST = 0.6  # among such columns, the first is taken: tables begin with what names their rows


def naming_column(result: Result) -> str | None:
    """The column of short, varied texts that are mostly letters: a name or a title, as a rule."""
    if "table" not in result.tables():
        return None
    table = result.tables()["table"].head(SAMPLE)
    names = table.columns[key_width(result) :]
    scores = dict(zip(names, _name_likeness([table.get_column(name) for name in names]), strict=True))
    bar = max(NEARLY_BEST * max(scores.values(), default=0), VARIED)
    return next((name for name, score in scores.items() if score >= bar), None)


def _name_likeness(columns: Sequence[pl.Series]) -> list[float]:
    """For each column, the share of the rows that have a distinct text which looks like a name."""
    if not columns or not (rows := len(columns[0])):
        return [0.0] * len(columns)
    texts = pl.concat((column.cast(pl.String) for column in columns), rechunk=True).to_frame("text")
    text = pl.col("text").str
    texts = texts.with_columns(column=pl.int_range(pl.len()) // rows).filter(~text.contains(r"^\d|@|://")).unique()
    is_wordy = text.count_matches(r"\p{L}") * 2 > text.len_chars()
    named = texts.filter(is_wordy, text.len_chars() <= NAME_LETTERS)["column"]
    return (np.bincount(named, minlength=len(columns)) / rows).tolist()


def key_width(result: Result) -> int:
    """How many of the table's first columns hold its key."""
    if result.run.command == "repair":
        return 0
    return 1 if has_made_up_key(result) else len(result.run.options.get("key") or [None])


def has_made_up_key(result: Result) -> bool:
    tables = result.tables()
    return result.run.command == "merge" and tables["table"].columns[0] not in tables["columns"]["merged"]


def key_columns(result: Result) -> list[str]:
    """The table's columns that hold a key of the user's own. None in a repair, or where `merge` made the keys up."""
    return [] if has_made_up_key(result) else result.tables()["table"].columns[: key_width(result)]


def captions(result: Result, keys: pl.Series) -> dict[str, str]:
    """For each key: the row's own key or number, if it has one, and its name. Rows are numbered as in their file."""
    rows = result.evidence["keys"].with_row_index("row").filter(pl.col("key").is_in(keys.implode()))
    parts = [rows["key"]] if key_columns(result) else []
    if result.run.command == "repair":
        parts.append("Row " + result.run.inputs["file"][0].places["row"].gather(rows["row"]).cast(pl.String))
    if column := naming_column(result):
        parts.append(result.tables()["table"].get_column(column).gather(rows["row"]).cast(pl.String))
    named = zip(rows["key"], *parts, strict=True)
    return {key: " · ".join(filter(None, texts)) or key for key, *texts in named}
