"""The columns of all tables, and how alike any two of them look."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.regression import ConditionalLogit, fit_weights
from verifuse.inference.tfidf import Sparse
from verifuse.pairs.clustering import union
from verifuse.schema import contents, names, rows
from verifuse.tables import Table
from verifuse.tables.limits import MAX_COLUMNS

WEIGHTS = {
    "words": 3.0,
    "spelling": 1.0,
    "same name": 1.0,
    "last word": 0.5,
    "meaning": 3.0,
    "parents": 4.0,
    "children": 3.0,
    "neighbours": 2.0,
    "other level": -2.0,
    "names alone": -2.0,
    "values": 4.0,
    "beginnings": 2.0,
    "magnitudes": 1.0,
    "shapes": 0.5,
    "lengths": 0.5,
    "other variety": -2.0,
    "other digits": -1.5,
    "linked rows": 8.0,
    "never agree": -2.0,
    "own ids": -20.0,
}
"""What each piece of evidence adds to the likeness of two columns."""

DIRECT = ("words", "spelling", "parents", "children", "values", "beginnings", "linked rows")
"""Like neighbours only add to this evidence: two tables' last columns need have nothing in common."""
KEPT = 0.5
"""The part of each default weight that stays beside the learned one."""
RELATED = 0.5
"""Embeddings of two names speak for them above this cosine, and against them below it."""
PARTNERS = 4
"""Candidates for each column in each other table."""
FAINT, FAR_BEHIND = 1.0, 4.0
"""A candidate has at least this likeness, and is no further than this behind the column's best in that table."""
MAX_TABLES = 200
BLOCK = 1 << 19
"""Pairs compared at once."""


class Columns:
    """Columns are numbered table by table, in the order of their headers."""

    def __init__(self, tables: Sequence[Table], embeddings: str | None = None) -> None:
        widths = [table.frame.width for table in tables]
        _check_size(widths)
        self.source = np.arange(len(tables)).repeat(widths)
        self._names = names.describe([table.frame.columns for table in tables])
        self._contents = contents.describe([table.frame for table in tables])
        self.frame = pl.DataFrame(
            [(table.name, column, place) for table in tables for place, column in enumerate(table.frame.columns)],
            schema=["source", "column", "position"],
            orient="row",
        ).hstack(self._contents.summary)
        self.weights = dict(WEIGHTS)
        self._meanings = None
        if embeddings:
            from verifuse.schema.embeddings import embed

            self._meanings = embed(self._names.phrases, embeddings)
        self._in_rows: dict[str, Sparse] = {}
        if sum(table.frame.height > 1 for table in tables) > 1:
            self._in_rows = self._agreement(tables)

    def __len__(self) -> int:
        return len(self.source)

    def candidates(self) -> tuple[Ints, Ints]:
        """Each column with its likeliest partners in every other table."""
        found = []
        for block, evidence in self._blocks():
            del evidence["names alone"]  # it makes every pair less sure, but none less worth a question
            alike = self.likeness(evidence).round(4)
            alike[self.source[block, None] == self.source] = -np.inf
            tables = np.split(alike, np.flatnonzero(np.diff(self.source)) + 1, axis=1)
            left, right = np.nonzero(np.hstack([_leaders(table) for table in tables]))
            found.append((block[left], right))
        return union(len(self), *found)

    def evidence(self, left: Ints, right: Ints) -> dict[str, Floats]:
        """The evidence on the given pairs, by name. `left` ascends."""
        found: dict[str, list[Floats]] = {}
        for block, evidence in self._blocks():
            inside = slice(*np.searchsorted(left, [block[0], block[-1] + 1]))
            for name, values in evidence.items():
                found.setdefault(name, []).append(values[left[inside] - block[0], right[inside]])
        return {name: np.concatenate(parts).astype(np.float64) for name, parts in found.items()}

    def likeness(self, evidence: dict[str, Floats]) -> Floats:
        return np.asarray(sum(self.weights[name] * values for name, values in evidence.items()))

    def fit_weights(self, left: Ints, right: Ints, yes: Floats) -> None:
        """Shift the weights towards the evidence that told these pairs apart, so that the candidates follow.

        Their total stays, since questions are about hard pairs, on which all evidence looks weak.
        """
        evidence = self.evidence(left, right)
        usual, values = np.array([WEIGHTS[name] for name in evidence]), np.column_stack(list(evidence.values()))
        lessons = ConditionalLogit.binary(np.c_[values, np.ones(len(yes))], np.zeros(len(yes)), yes, 1 - yes)
        learned = fit_weights(lessons, np.r_[usual, 0], np.r_[np.ones(len(usual)), 10]).weights[:-1]
        learned = np.maximum(learned * np.sign(usual), 0) + KEPT * np.abs(usual)
        self.weights |= zip(
            evidence, (learned * np.sign(usual) * np.abs(usual).sum() / learned.sum()).tolist(), strict=True
        )

    def _agreement(self, tables: Sequence[Table]) -> dict[str, Sparse]:
        """Two columns promise to line their tables up if they look alike, share values and seldom repeat one."""
        left, right = self.candidates()
        evidence, variety = self.evidence(left, right), np.nan_to_num(self._contents.traits["variety"])
        alike, shared = self.likeness(evidence), evidence.get("values", np.zeros(len(left)))
        promise = alike * np.sqrt(shared) * np.minimum(variety[left], variety[right]) ** 4
        return rows.agreement(tables, left, right, alike, promise)

    def _blocks(self) -> Iterator[tuple[Ints, dict[str, Floats]]]:
        """A few columns at a time against all, so that memory stays flat."""
        bags = {name: (bag, bag.T.tocsr()) for name, bag in (self._names.bags | self._contents.bags).items() if bag.nnz}
        inner, flat, filled = self._names.inner, ~self._names.nested, self.frame["filled"].to_numpy() > 0
        for block in np.array_split(np.arange(len(self)), len(self) ** 2 // BLOCK + 1):
            evidence = {name: (bag[block] @ turned).toarray() for name, (bag, turned) in bags.items()}
            evidence["other level"] = inner[block, None] != inner
            evidence["names alone"] = flat[block, None] & flat & ~(filled[block, None] & filled)
            for name, trait in self._contents.traits.items() if filled.any() else ():
                evidence[f"other {name}"] = np.nan_to_num(np.abs(trait[block, None] - trait))
            evidence |= {name: matrix[block].toarray() for name, matrix in self._in_rows.items()}
            if self._meanings is not None:
                evidence["meaning"] = self._meanings[block] @ self._meanings.T - RELATED
            if "neighbours" in evidence:
                direct = sum(WEIGHTS[name] * evidence[name] for name in DIRECT if name in evidence)
                evidence["neighbours"] *= np.minimum(direct, 1)
            yield block, evidence


def _leaders(alike: Floats) -> Bools:
    ranked = np.sort(alike, axis=1)
    last = ranked[:, [-min(PARTNERS, alike.shape[1])]]
    return alike >= np.maximum(last, np.maximum(ranked[:, -1:] - FAR_BEHIND, FAINT))


def _check_size(widths: Sequence[int]) -> None:
    if len(widths) > MAX_TABLES or sum(widths) > MAX_COLUMNS:
        raise VerifuseError(
            f"{len(widths):,} tables with {sum(widths):,} columns are past the limit of {MAX_TABLES} tables and "
            f"{MAX_COLUMNS:,} columns. Put files with equal headers into one, or use `fuse` if all headers agree."
        )
