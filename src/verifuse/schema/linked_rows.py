"""Samples of rows that describe the same thing in two tables. They are the evidence on how columns correspond."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import TypeAlias

import numpy as np
import polars as pl

from verifuse.inference.arrays import Ints
from verifuse.tables import Table

LinkedRows: TypeAlias = dict[tuple[int, int], tuple[Ints, Ints]]
"""For two tables' numbers, the lower first: rows of the one, and at the same places their partners in the other."""

MOST_ROWS = 1000
MOST_TABLE_PAIRS = 100
"""These bound the work, whatever the number of rows and tables."""


def table_pairs(tables: Sequence[Table]) -> list[tuple[int, int]]:
    """The tables that are compared: all with all, or else every table with the largest few."""
    by_size = sorted(range(len(tables)), key=lambda table: -tables[table].frame.height)
    hubs = set(by_size[: max(MOST_TABLE_PAIRS // len(tables), 1)])
    return [pair for pair in combinations(range(len(tables)), 2) if hubs.intersection(pair)]


def from_groups(tables: Sequence[Table], group_of_row: Ints, known: Collection[tuple[int, int]]) -> LinkedRows:
    """One pair of rows from each of some groups, for the pairs of tables that are not `known`.

    `group_of_row` runs through the tables, and is equal for linked rows.
    """
    ends = np.cumsum([table.frame.height for table in tables])
    hashed = [pl.Series("group", part, pl.Int64).hash() for part in np.split(group_of_row, ends[:-1])]
    linked: LinkedRows = {}
    for one, other in (pair for pair in table_pairs(tables) if pair not in known):
        shared = hashed[one].filter(hashed[one].is_in(hashed[other].implode()))
        if len(chosen := shared.unique().bottom_k(MOST_ROWS)):
            left, right = (_representatives(tables[side], hashed[side], chosen) for side in (one, other))
            linked[one, other] = left, right
    return linked


def _representatives(table: Table, groups: pl.Series, chosen: pl.Series) -> Ints:
    """One row of each chosen group, in the order of the groups. It is picked by its content and not by its place."""
    rows = groups.is_in(chosen.implode()).arg_true()
    members = pl.DataFrame({"row": rows, "group": groups[rows], "content": table.frame[rows].hash_rows()})
    return members.sort("group", "content").unique("group", keep="first", maintain_order=True)["row"].to_numpy()
