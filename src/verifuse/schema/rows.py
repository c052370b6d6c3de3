"""What rows about the same thing say about two tables' columns.

The rows are found before any column is matched: two columns with values in common, each of them once, line the tables
up. Columns that then agree row by row, and more than they do when the rows are shifted, are the same.
"""

import re
from collections.abc import Sequence
from functools import cache
from itertools import combinations

import numpy as np
import polars as pl

from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.tfidf import Sparse, normalized, plain, term_counts
from verifuse.linkage.fields import is_id
from verifuse.schema.contents import LONGEST_VALUE
from verifuse.schema.kinship import symmetric
from verifuse.tables import Table

ANCHORS, ROWS = 3, 200
"""The column pairs that are tried for lining up two tables, and the rows that are compared."""
TABLE_PAIRS = 100
"""About this many pairs of tables are lined up: every table with the largest few."""
SOME, NONE = 0.2, 0.05
"""Agreement that confirms a line-up, and agreement that is as good as none."""
ALIKE = 4.0
"""Two columns of this likeness are expected to agree."""


class _Side:
    """One table, with what is worked out for its columns on demand."""

    def __init__(self, table: Table) -> None:
        self.frame, self.singles = table.frame, cache(self._singles)
        self.is_id = np.array([is_id(column) for column in table.frame])
        self.sites = np.array([_site(column) for column in table.frame])

    def _singles(self, column: int) -> pl.DataFrame:
        """The rows whose value occurs once, by the value's hash."""
        text = self.frame.to_series(column).str.strip_chars().str.to_lowercase()
        rows = pl.DataFrame({"value": text.hash()}).with_row_index("row").filter(text.is_not_null())
        return rows.filter(pl.col("value").is_unique())


def agreement(tables: Sequence[Table], left: Ints, right: Ints, alike: Floats, promise: Floats) -> dict[str, Sparse]:
    """Evidence as matrices of columns by columns, given candidates with their likeness and their promise as anchors."""
    widths, sides = [table.frame.width for table in tables], [_Side(table) for table in tables]
    source, starts = np.arange(len(tables)).repeat(widths), np.cumsum([0, *widths])
    by_size = sorted(range(len(tables)), key=lambda table: -tables[table].frame.height)
    hubs = by_size[: max(TABLE_PAIRS // len(tables), 1)]
    found: dict[str, list[tuple[Ints, Ints, Floats]]] = {}
    for one, other in combinations(range(len(tables)), 2):
        if one in hubs or other in hubs:
            between = np.flatnonzero((source[left] == one) & (source[right] == other))
            between = between[np.argsort(-promise[between].round(6), kind="stable")]
            pairs = np.c_[left[between] - starts[one], right[between] - starts[other]]
            anchors, expected = pairs[promise[between] > 0][:ANCHORS], pairs[alike[between] >= ALIKE]
            for name, block in _compare(sides[one], sides[other], anchors, expected).items():
                row, column = block.nonzero()
                found.setdefault(name, []).append((row + starts[one], column + starts[other], block[row, column]))
    evidence = {}
    for name, parts in found.items():
        rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
        evidence[name] = symmetric(rows, columns, values, len(source))
    if "linked rows" in evidence:
        # An id that is its table's own wherever it was compared is so towards the other tables too.
        unshared = (evidence["linked rows"] > SOME).sum(axis=1) == 0
        own = Sparse(((evidence["own ids"].sum(axis=1) > 0) & unshared)[:, None])
        evidence["own ids"] = evidence["own ids"].maximum(own @ own.T)
    return evidence


def _compare(one: _Side, other: _Side, anchors: Ints, expected: Ints) -> dict[str, Floats]:
    """Evidence from the anchor that the other columns confirm best."""
    row_numbers = np.zeros((one.frame.width, other.frame.width))
    best, confirmed = SOME, None
    for a, b in anchors.tolist():
        if best > 1 or (linked := one.singles(a).join(other.singles(b), on="value")).height < 2:
            continue
        linked = linked.bottom_k(ROWS, by="value").sort("value")
        lift, seen = _lift(one.frame[linked["row"]], other.frame[linked["row_right"]])
        rest = np.delete(np.delete(lift, a, axis=0), b, axis=1)
        support = float(rest.max(axis=1, initial=0).sum()) if rest.max(initial=0) > SOME else 0.0
        if support > best:
            lift[a, b] = min(support, 1)
            best, confirmed = support, (lift, seen, (a, b))
        elif not support and _counts_rows(one, a) and ((expected[:, 0] != a) & (expected[:, 1] != b)).any():
            row_numbers[a, b] = 1  # equal numbers mean nothing if the columns that should agree do not
    if confirmed is None:
        return {"own ids": row_numbers}
    lift, seen, anchor = confirmed
    two_sites = (one.sites[:, None] != other.sites) & np.outer(one.sites != "", other.sites != "")
    own_ids = np.outer(one.is_id, other.is_id) & (two_sites | ((lift < NONE) & (seen > 0)))
    own_ids[anchor] = False
    return {"linked rows": lift, "never agree": seen * (lift < NONE), "own ids": np.maximum(row_numbers, own_ids)}


def _lift(one: pl.DataFrame, other: pl.DataFrame) -> tuple[Floats, Floats]:
    """For lined-up rows, how far each two columns' agreement exceeds chance, and how much was seen (both 0 to 1)."""
    cells = pl.concat([*one, *other]).str.slice(0, LONGEST_VALUE).to_frame("text").with_row_index("item")
    filled = np.split(cells["text"].is_not_null().to_numpy().reshape(-1, one.height).astype(float), [one.width])
    met = [filled[0] @ np.roll(filled[1], shift, axis=1).T for shift in (0, 1)]
    lifts, chances = [], []
    for tokens in _tokens(plain(pl.col("text"))):
        bags = normalized(term_counts(cells.select("item", token=tokens, weight=1), cells.height).sign())
        rate, chance = (_shared(bags, one.height, one.width, shift) / np.maximum(met[shift], 1) for shift in (0, 1))
        lifts.append(np.maximum(rate - chance, 0) / (1 + NONE - chance))
        chances.append(chance)
    seen = met[0] / (met[0] + 2)
    return np.max(lifts, axis=0) * seen, seen * (chances[0] < 1 - SOME)


def _shared(cells: Sparse, rows: int, width: int, shift: int) -> Floats:
    """The likeness of two columns' cells, summed over the rows. The first `width` columns are one table's."""
    entries = cells.tocoo()
    column, row = np.divmod(entries.row.astype(np.int64), rows)
    place = (row + shift * (column >= width)) % rows * cells.shape[1] + entries.col
    shape = cells.shape[0] // rows, len(place)
    columns = Sparse((entries.data, (column, np.unique(place, return_inverse=True)[1])), shape=shape)
    return (columns[:width] @ columns[width:].T).toarray()


def _tokens(text: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Two views of a value: its words with a number's rough size; and its significant digits, so 1.5 kg is 1500 g."""
    size = text.str.extract(r"^\W*(\d+(?:\.\d+)?)").cast(pl.Float64, strict=False).log1p() * 3
    sizes = "<" + size.floor().cast(pl.String), ">" + size.round().cast(pl.String)
    digits = text.str.replace_all(r"\D", "").str.strip_chars("0").replace("", None)
    return pl.concat_list(text.str.extract_all(r"\p{L}+|[1-9]\d*"), *sizes), digits


def _site(column: pl.Series) -> str:
    """The one site that all of a column's addresses are on, if any. Two sites' addresses agree in a thing's name."""
    first, last = (re.findall(r"^\w+://[^/]*", str(text)) for text in (column.min(), column.max()))
    return str(first[0]) if first and first == last else ""


def _counts_rows(side: _Side, column: int) -> bool:
    """Whether a column is numbered about one by one, as in `1, 2, 3` or `row-1, row-2`."""
    numbers = side.frame.to_series(column).str.extract(r"(\d+)$").cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    return bool(side.is_id[column]) and len(numbers) > 0 and float(np.ptp(numbers)) < 2 * len(numbers)
