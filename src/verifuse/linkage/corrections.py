"""A handed-back `records.csv`: the rows whose key the user has changed are certain, and the others stay guesses.

Each row says what was inferred for it, so a file means the same in any folder and in any later week.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import lapses
from verifuse.feedback.items import Items
from verifuse.inference.arrays import Bools, Ints
from verifuse.linkage.records import Records
from verifuse.linkage.register.ids import as_numbers, find_records
from verifuse.linkage.register.register import Register
from verifuse.tables import Table

INFERRED = "inferred_key"
"""The column that repeats the key, unless the user has chosen it."""


@dataclass(frozen=True)
class Corrected:
    """Arrays with an entry for each record."""

    group: Ints
    keys: pl.Series
    """The key that the user gives a record's group, or null."""
    is_changed: Bools
    is_certain: Bools
    """The changed records, and those that the changes alone have given company or left alone."""
    lapsed: pl.DataFrame


def correct(
    records: Records, group: Ints, keys: pl.Series, corrections: Sequence[Table], register: Register
) -> Corrected:
    """Move the changed records out of the inferred groups, whose `keys` are given by record."""
    numbers = as_numbers(records.named["record"]).to_frame("record")
    version_1_keys = numbers.join(register.version_1_keys, on="record", how="left", maintain_order="left")["key"]
    read = [_rows(records, [keys, version_1_keys], table) for table in corrections]
    listed = pl.concat(rows for rows, _ in read).unique("number", keep="last")
    every = pl.DataFrame({"group": group, "key": keys}).with_row_index("number").cast({"group": pl.Int64})
    every = every.join(listed, on="number", how="left", maintain_order="left")

    # A record that the file does not list goes with its inferred group, if all the listed ones there go one way.
    one_way = pl.col("changed").all() & (pl.col("label").filter("changed").n_unique() == 1)
    label = pl.when(one_way).then(pl.col("label").max()).over("group")
    every = every.with_columns(label=pl.when(pl.col("changed").is_null()).then(label).otherwise("label"))
    moves = pl.col("changed").fill_null(pl.col("label").is_not_null())

    every = every.join(_anchors(every, moves), on="label", how="left", maintain_order="left")
    past_inferred = int(group.max()) + 1
    own_group = past_inferred + pl.coalesce(pl.col("label").rank("dense") + len(group), "number")
    names_group = pl.col("anchor").is_null() | (pl.col("anchor_key") == pl.col("label"))
    every = every.select(
        group=pl.when(moves).then(pl.coalesce("anchor", own_group)).otherwise("group"),
        key=pl.when(moves & names_group).then("label"),
        changed=pl.col("changed").fill_null(False),
    )
    regrouped = every["group"].to_numpy()
    changed = every["changed"].to_numpy()
    had_company = np.bincount(group)[group] > 1
    has_company = np.bincount(regrouped)[regrouped] > 1
    certain = changed | (had_company != has_company)
    return Corrected(regrouped, every["key"], changed, certain, pl.concat(lapsed for _, lapsed in read))


def _anchors(every: pl.DataFrame, moves: pl.Expr) -> pl.DataFrame:
    """The group that each `label` means: that of most unchanged rows with this key, or else the one with it today."""
    unchanged = every.filter(~moves).drop_nulls("label")
    by_rows = unchanged.group_by("label", "group", "key").len().sort("len", "key", descending=[True, False])
    by_key = every.join(unchanged, on="group", how="anti").select("group", "key", label="key")
    anchors = pl.concat([by_rows.select(by_key.columns), by_key]).unique("label", keep="first")
    return anchors.rename({"group": "anchor", "key": "anchor_key"})


def _rows(records: Records, inferred: Sequence[pl.Series], table: Table) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The listed records' `number`, `label` and whether that is `changed`; and the changes that apply no longer.

    In a file that does not say what was inferred, a row is unchanged if it has one of the `inferred` keys.
    """
    numbers = _numbers(records, table)
    if not numbers.count():
        raise VerifuseError(f"{table.origin} names no record of these files. Give the records.csv of their run.")
    labels = table.text("key")
    if table.find(INFERRED):
        changed = (labels != table.text(INFERRED)).fill_null(True)
    elif table.find("confidence"):
        is_inferred = ((labels == keys.gather(numbers)).fill_null(False) for keys in inferred)
        changed = ~pl.select(pl.any_horizontal(is_inferred)).to_series()
    else:  # the user's own list
        changed = pl.repeat(True, len(labels), eager=True)
    rows = pl.DataFrame({"number": numbers, "label": labels, "changed": changed}).with_row_index("entry")
    gone = rows.filter("changed", pl.col("number").is_null())["entry"]
    rows = rows.drop_nulls("number").filter(pl.col("changed") == pl.col("changed").any().over("number"))
    if len(torn := rows.filter("changed", pl.col("label").ne_missing(pl.col("label").first().over("number")))):
        raise VerifuseError(f"{table.where(torn['entry'][0])}: this record has another key above. Give it one key.")

    subjects = {"key": labels, "left_source": table.text("source"), "left": table.text(table.find("record") or "row")}
    lapsed = lapses.listing(pl.DataFrame(subjects).hstack(table.places)[gone], lapses.NO_RECORD)
    return rows.drop("entry"), lapsed


def _numbers(records: Records, table: Table) -> pl.Series:
    """Rows are found by `record`, and by `row` only in a file without that column."""
    if table.find("record"):
        return find_records(records.named, table.text("record"))
    by_row = Items(records.rows.select("source", name=pl.col("row").cast(pl.String)))
    return pl.Series(records.of_row, dtype=pl.UInt32).gather(by_row.numbers(table.text("source"), table.text("row")))
