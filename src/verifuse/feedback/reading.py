"""What people said: workers' answers and checked facts, about cells, pairs or tasks."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.phrases import listed
from verifuse.tables.answer_files import CHECKED, KINDS
from verifuse.tables.table import Table
from verifuse.values.wordlists import word_map

PAIR = ("left_source", "left", "right_source", "right")
NONE = "<none>"
"""The answer that says that a cell is empty."""

WORKER = ("worker", "worker_id", "performer", "annotator")


@dataclass(frozen=True, eq=False)
class Feedback:
    """Each frame also has `worker`, which is null for what is checked, and `entry`, for `where`."""

    cells: pl.DataFrame
    """`key`, `column`, `value`. The value is null where the cell is said to be empty."""
    pairs: pl.DataFrame
    """The columns of `PAIR`, and a boolean `label`. Items of one pool have the source ""."""
    tasks: pl.DataFrame
    """`task`, `label`."""
    tables: Sequence[Table]
    may_lapse: bool = False
    """Whether all of it may be about an earlier input. Otherwise, entries that all miss are taken for a mistake."""

    def where(self, entry: int) -> str:
        """The file and row of an entry, for a message."""
        for table in self.tables:
            if entry < table.frame.height:
                return table.where(entry)
            entry -= table.frame.height
        raise IndexError(entry)


def read_feedback(
    answers: Sequence[Table], checked: Sequence[Table], kinds: Collection[str] = KINDS, *, may_lapse: bool = False
) -> Feedback:
    """Sort the rows of these tables by kind, and drop blank answers. A table with none of the `kinds` is refused."""
    tables = [*answers, *checked]
    found = {kind: [_entries(_no_rows(kind), kind, 0, True)] for kind in KINDS}
    start = 0
    for number, table in enumerate(tables):
        for kind in _kinds_of(table, kinds):
            found[kind].append(_entries(table, kind, start, number >= len(answers)))
        start += table.frame.height
    cells, pairs, tasks = (pl.concat(frames) for frames in found.values())
    return Feedback(cells, pairs, tasks.with_columns(_one_spelling(tasks["label"])), tables, may_lapse)


def yes_or_no(table: Table, name: str, among: pl.Series | None = None) -> pl.Series:
    """A column of 1/0, yes/no or true/false as booleans. Any other word `among` the rows is refused."""
    text = table.text(name)
    words = {word: answer == "yes" for word, answer in word_map("yes_and_no").items()}
    meanings = {word: words.get(_as_meant(word).lower()) for word in text.drop_nulls().unique()}
    labels = text.replace_strict(meanings, default=None, return_dtype=pl.Boolean)
    unknown = labels.is_null() & text.is_not_null()
    if len(rows := (unknown if among is None else unknown & among).arg_true()):
        raise VerifuseError(
            f"{table.where(rows[0])}: the {name} is {text[rows[0]]!r}. "
            "Write yes or no (or 1 or 0, true or false), or leave it blank."
        )
    return labels


def ends(pairs: pl.DataFrame) -> pl.DataFrame:
    """The `source` and `item` of all left ends of a frame of `PAIR`, and then of all right ends."""
    return pl.concat(pairs.select(source=f"{side}_source", item=side) for side in ("left", "right"))


def _as_meant(label: str) -> str:
    """A label without its case and final period. Single letters keep their case, as in reading handwriting."""
    label = re.sub(r"^(-?[0-9]+)\.0$", r"\1", label)  # pandas writes whole numbers so in a column with blanks
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".") if len(label) > 1 else label


def _one_spelling(labels: pl.Series) -> pl.Series:
    """`Cat` and `cat` are one label, spelled the commoner way."""
    distinct = labels.unique()
    if len(set(map(_as_meant, distinct))) == len(distinct):
        return labels
    counted = labels.value_counts().sort("count", "label", descending=[True, False])["label"]
    return labels.replace(spellings(counted))


def spellings(commonest_first: pl.Series) -> dict[str, str]:
    """The commonest spelling of each label."""
    commonest = {_as_meant(label): label for label in commonest_first.reverse()}
    return {label: commonest[_as_meant(label)] for label in commonest_first}


def _no_rows(kind: str) -> Table:
    return Table.of(pl.DataFrame(schema=dict.fromkeys(KINDS[kind], pl.String)), kind)


def _kinds_of(table: Table, wanted: Collection[str]) -> list[str]:
    if kinds := [kind for kind in wanted if all(table.find(name) for name in KINDS[kind])]:
        return kinds
    layouts = "; or ".join(", ".join(KINDS[kind]) for kind in wanted)
    raise VerifuseError(
        f"{table.origin} needs the columns {layouts}. Its columns are {listed(table.frame.columns)}. "
        f"Rename them, or name one as in '{table.origin}#{'task' if table.find('label') else 'label'}=COLUMN'."
    )


def _entries(table: Table, kind: str, start: int, is_checked: bool) -> pl.DataFrame:
    *question, answer = KINDS[kind]
    frame = pl.DataFrame({name: table.text(name) for name in KINDS[kind]}).with_columns(
        worker=pl.lit(None, pl.String) if is_checked else _workers(table),
        entry=pl.int_range(start, start + table.frame.height, dtype=pl.UInt32),
    )
    answered = frame[answer].is_not_null() & ~_of_another_kind(table, kind)
    for name in question if is_checked else [*question, "worker"]:
        if len(rows := (answered & frame[name].is_null()).arg_true()):
            raise VerifuseError(f"{table.where(rows[0])} has a {answer} but no {name}. Fill it in, or remove the row.")
    if kind == "cells":
        frame = frame.with_columns(value=pl.when(pl.col("value").str.to_lowercase() != NONE).then("value"))
    if kind == "pairs":
        frame = frame.with_columns(label=yes_or_no(table, "label", answered), **_sources(table))
        frame = frame.select(*PAIR, "label", "worker", "entry")
    return frame.filter(answered).with_columns(worker=pl.when(pl.col("worker") != CHECKED).then("worker"))


def _of_another_kind(table: Table, kind: str) -> pl.Series:
    """The rows that ask nothing of this kind, in a table that mixes kinds."""
    asks = {
        other: pl.DataFrame([table.text(name) for name in question]).select(pl.any_horizontal(pl.all().is_not_null()))
        for other, (*question, _) in KINDS.items()
        if other != kind and all(table.find(name) for name in question)
    }
    if not asks:
        return pl.Series([False])
    elsewhere = pl.select(pl.any_horizontal(asked.to_series() for asked in asks.values())).to_series()
    return elsewhere & table.text(KINDS[kind][0]).is_null()


def _workers(table: Table) -> pl.Series:
    if (name := table.find(*WORKER)) is None:
        raise VerifuseError(
            f"{table.origin} has no column 'worker'. Name it as in '{table.origin}#worker=COLUMN'; "
            "or, if these answers are certain, give the file as --checked."
        )
    return table.text(name)


def _sources(table: Table) -> dict[str, pl.Series | pl.Expr]:
    names = PAIR[::2]
    if table.find(*names) is None:
        return dict.fromkeys(names, pl.lit(""))
    return {name: table.text(name).fill_null("") for name in names}
