"""Duplicate-based matching: rows about the same thing show which columns of two tables correspond.

The duplicates are found before any column is matched. An anchor is a pair of columns with values in common, each of
them once, and a join on it lines the tables up. The anchor is confirmed if other columns then agree beyond chance.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.tfidf import Sparse
from verifuse.schema.consistency import symmetric
from verifuse.schema.linked_rows import MOST_ROWS, LinkedRows, table_pairs
from verifuse.schema.similarity.overlap import RowOverlap, row_overlap
from verifuse.schema.similarity.parameters import PARAMETERS
from verifuse.tables import Table

ID = r"^\d+$|^\S*\d\S*\pL|^\S*\pL\S*\d\S*$|://"
"""A whole number, a word with letters and digits, or a web address."""


@dataclass(frozen=True)
class Duplicates:
    features: dict[str, Sparse]
    """Matrices of all columns by all columns."""
    rows: LinkedRows
    ample: Collection[tuple[int, int]] = ()
    """The pairs of tables whose rows are a full sample, and nearly all confirmed. Linking would add nothing to them."""


class _IndexedTable:
    def __init__(self, table: Table) -> None:
        self.frame = table.frame
        self.singles = cache(self._singles)
        self.is_id = np.array([_is_id(column) for column in table.frame])
        self.sites = np.array([_site(column) for column in table.frame])

    def _singles(self, column: int) -> pl.DataFrame:
        """The rows whose value occurs once, by the value's hash."""
        text = self.frame.to_series(column).str.strip_chars().str.to_lowercase()
        rows = pl.DataFrame({"value": text.hash()}).with_row_index("row").filter(text.is_not_null())
        return rows.filter(pl.col("value").is_unique())

    def counts_rows(self, column: int) -> bool:
        """Whether a column is numbered about one by one, as in `1, 2, 3` or `row-1, row-2`."""
        if not self.is_id[column]:
            return False
        numbers = self.frame.to_series(column).str.extract(r"(\d+)$").cast(pl.Float64, strict=False).drop_nulls()
        return len(numbers) > 0 and float(np.ptp(numbers.to_numpy())) < 2 * len(numbers)


@dataclass(frozen=True)
class _LineUp:
    anchor: tuple[int, int]
    rows: tuple[Ints, Ints]
    overlap: RowOverlap
    support: float
    """The summed agreement of the other columns, each with its best partner."""
    best_agreement: float

    def fails(self, expected: Ints) -> bool:
        """Whether columns that should agree do not. A few rows may agree in part by accident, as in their town."""
        if not self.support:
            return len(expected) > 0
        rows = len(self.rows[0])
        kappa = self.overlap.kappa[*expected.T]
        never_agrees = (kappa < PARAMETERS.no_agreement) & (self.overlap.observed[*expected.T] > 0)
        always_agrees = kappa >= PARAMETERS.full_agreement * rows / (rows + 2)
        return rows < PARAMETERS.few_rows and bool(never_agrees.any() and not always_agrees.any())


def find_duplicates(
    tables: Sequence[Table], left: Ints, right: Ints, similarity: Floats, promise: Floats
) -> Duplicates:
    """From candidate pairs of columns, with their similarity and their promise as anchors."""
    widths = [table.frame.width for table in tables]
    source = np.arange(len(tables)).repeat(widths)
    starts = np.cumsum([0, *widths])
    indexed = [_IndexedTable(table) for table in tables]
    entries = defaultdict[str, list[tuple[Ints, Ints, Floats]]](list)
    linked: LinkedRows = {}
    ample = []
    for one, other in table_pairs(tables):
        between = np.flatnonzero((source[left] == one) & (source[right] == other))
        between = between[np.argsort(-promise[between].round(6), kind="stable")]
        pairs = np.c_[left[between] - starts[one], right[between] - starts[other]]
        anchors = pairs[promise[between] > 0][: PARAMETERS.anchors]
        expected = pairs[similarity[between] >= PARAMETERS.expected_to_agree]
        best, row_numbers = _best_line_up(indexed[one], indexed[other], anchors, expected)
        if best:
            linked[one, other] = best.rows
            if len(best.rows[0]) == MOST_ROWS and best.best_agreement >= PARAMETERS.clean_agreement:
                ample.append((one, other))
        for name, block in _features(indexed[one], indexed[other], best, row_numbers).items():
            row, column = block.nonzero()
            entries[name].append((row + starts[one], column + starts[other], block[row, column]))
    features = {}
    for name, parts in entries.items():
        rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
        features[name] = symmetric(rows, columns, values, len(source))
    if linked:
        features["own ids"] = _own_everywhere(features["own ids"], features["linked rows"])
    return Duplicates(features, linked, ample)


def _best_line_up(
    one: _IndexedTable, other: _IndexedTable, anchors: Ints, expected: Ints
) -> tuple[_LineUp | None, Floats]:
    """The anchor that other columns confirm best, and a 1 for each anchor that merely numbers its table's rows."""
    row_numbers = np.zeros((one.frame.width, other.frame.width))
    best = None
    for a, b in anchors.tolist():
        if best and best.support > 1:
            break
        if (line_up := _line_up(one, other, a, b)) is None:
            continue
        others = expected[(expected[:, 0] != a) & (expected[:, 1] != b)]
        if line_up.fails(others) and one.counts_rows(a):
            row_numbers[a, b] = 1
        elif line_up.support > (best.support if best else 0):
            best = line_up
    return best, row_numbers


def _line_up(one: _IndexedTable, other: _IndexedTable, a: int, b: int) -> _LineUp | None:
    joined = one.singles(a).join(other.singles(b), on="value").bottom_k(MOST_ROWS, by="value").sort("value")
    if joined.height < 2:
        return None
    compared = joined.head(PARAMETERS.compared_rows)
    overlap = row_overlap(one.frame[compared["row"]], other.frame[compared["row_right"]])
    rest = np.delete(np.delete(overlap.kappa, a, axis=0), b, axis=1)
    best = float(rest.max(initial=0))
    support = float(rest.max(axis=1).sum()) if best > PARAMETERS.some_agreement else 0.0
    return _LineUp((a, b), (joined["row"].to_numpy(), joined["row_right"].to_numpy()), overlap, support, best)


def _features(one: _IndexedTable, other: _IndexedTable, best: _LineUp | None, row_numbers: Floats) -> dict[str, Floats]:
    if best is None:
        return {"own ids": row_numbers}
    agreement = best.overlap.kappa.copy()
    agreement[best.anchor] = min(best.support, 1)  # it agrees by construction, and is as good as its support
    never_agree = best.overlap.observed * (agreement < PARAMETERS.no_agreement)
    two_sites = (one.sites[:, None] != other.sites) & np.outer(one.sites != "", other.sites != "")
    own_ids = np.outer(one.is_id, other.is_id) & (two_sites | (never_agree > 0))
    own_ids[best.anchor] = False
    return {"linked rows": agreement, "never agree": never_agree, "own ids": np.maximum(row_numbers, own_ids)}


def _own_everywhere(own_ids: Sparse, agreement: Sparse) -> Sparse:
    """An id that is its table's own wherever it was compared is so towards the other tables too."""
    agrees_nowhere = (agreement > PARAMETERS.some_agreement).sum(axis=1) == 0
    own = Sparse(((own_ids.sum(axis=1) > 0) & agrees_nowhere)[:, None])
    return own_ids.maximum(own @ own.T)


def _is_id(column: pl.Series) -> bool:
    """Codes or addresses that hardly repeat."""
    said = column.drop_nulls()
    looks_like_ids = len(said) > 1 and said.head(MOST_ROWS).str.contains(ID).all() and said.str.contains(ID).all()
    return looks_like_ids and said.n_unique() > PARAMETERS.unique_share * len(said)


def _site(column: pl.Series) -> str:
    """The one site that all of a column's addresses are on, if any. Two sites' addresses agree in a thing's name."""
    if "://" not in str(column.first(ignore_nulls=True)):
        return ""
    first, last = (re.findall(r"^\w+://[^/]*", str(text)) for text in (column.min(), column.max()))
    return str(first[0]) if first and first == last else ""
