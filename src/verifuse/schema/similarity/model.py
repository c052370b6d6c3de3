"""A composite matcher: the similarity of two columns is a weighted sum of features.

    similarity(a, b) = sum over features k of  weight_k * feature_k(a, b)

Most features are cosines of TF-IDF vectors, from `names` and `contents`; `duplicates` adds agreement row by row.
Combining several matchers in this way is the approach of COMA.
"""

import logging
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Self

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.regression import ConditionalLogit, fit_weights
from verifuse.pairs.clustering import union
from verifuse.schema.similarity import embeddings
from verifuse.schema.similarity.contents import profile_contents
from verifuse.schema.similarity.duplicates import Duplicates, find_duplicates
from verifuse.schema.similarity.names import profile_names
from verifuse.schema.similarity.parameters import PARAMETERS
from verifuse.tables import Table
from verifuse.tables.limits import MAX_COLUMNS

log = logging.getLogger(__name__)

MAX_TABLES = 200
BLOCK = 1 << 19
"""Pairs compared at once."""


class ColumnSimilarity:
    """Columns are numbered table by table, in the order of their headers."""

    def __init__(self, tables: Sequence[Table], sentence_model: str | None = None) -> None:
        widths = [table.frame.width for table in tables]
        _check_size(widths)
        log.info("Comparing columns")
        self.source = np.arange(len(tables)).repeat(widths)
        self._names = profile_names([table.frame.columns for table in tables])
        self._contents = profile_contents([table.frame for table in tables])
        self._embeddings = embeddings.embed(self._names.phrases, sentence_model) if sentence_model else None
        self.frame = pl.DataFrame(
            [(table.name, column, place) for table in tables for place, column in enumerate(table.frame.columns)],
            schema=["source", "column", "position"],
            orient="row",
        ).hstack(self._contents.summary)
        self.sample = self._contents.sample
        self.weights = dict(PARAMETERS.weights)
        self.duplicates = Duplicates({}, {})
        if sum(table.frame.height > 1 for table in tables) > 1:
            self.duplicates = self._find_duplicates(tables)

    def __len__(self) -> int:
        return len(self.source)

    def candidates(self) -> tuple[Ints, Ints]:
        """Each column with its most similar partners in every other table."""
        table_starts = np.flatnonzero(np.diff(self.source)) + 1
        found = []
        for block, features in self._blocks():
            del features["names alone"]  # it makes every pair less sure, but none less worth a question
            similarity = self.score(features).round(4)
            similarity[self.source[block, None] == self.source] = -np.inf
            by_table = np.split(similarity, table_starts, axis=1)
            left, right = np.nonzero(np.hstack([_best_few(table) for table in by_table]))
            found.append((block[left], right))
        return union(len(self), *found)

    def features(self, left: Ints, right: Ints) -> dict[str, Floats]:
        """The features of the given pairs, by name. `left` ascends."""
        found: dict[str, list[Floats]] = {}
        for block, features in self._blocks():
            inside = slice(*np.searchsorted(left, [block[0], block[-1] + 1]))
            for name, values in features.items():
                found.setdefault(name, []).append(values[left[inside] - block[0], right[inside]])
        return {name: np.concatenate(parts).astype(np.float64) for name, parts in found.items()}

    def score(self, features: dict[str, Floats]) -> Floats:
        return np.asarray(sum(self.weights[name] * values for name, values in features.items()))

    def refitted(self, left: Ints, right: Ints, yes: Floats) -> Self:
        """With the weights refitted to answered pairs by logistic regression, so that the candidates follow them.

        Each weight keeps its sign, and the weights keep their total: questions are about hard pairs, on which all
        features look weak.
        """
        features = self.features(left, right)
        defaults = np.array([PARAMETERS.weights[name] for name in features])
        with_intercept = np.column_stack([*features.values(), np.ones(len(yes))])
        answers = ConditionalLogit.binary(with_intercept, np.zeros(len(yes)), yes, 1 - yes)
        prior_mean = np.append(defaults, 0)
        prior_spread = np.append(np.ones(len(defaults)), 10)  # the intercept is as good as free
        fitted = fit_weights(answers, prior_mean, prior_spread).weights[:-1]
        signs = np.sign(defaults)
        sizes = np.maximum(fitted * signs, 0) + PARAMETERS.default_share * np.abs(defaults)
        rescaled = sizes * signs * np.abs(defaults).sum() / sizes.sum()
        refitted = copy(self)
        refitted.weights = self.weights | dict(zip(features, rescaled.tolist(), strict=True))
        return refitted

    def _find_duplicates(self, tables: Sequence[Table]) -> Duplicates:
        """Two columns are a promising anchor if they are similar, share values and seldom repeat one."""
        left, right = self.candidates()
        features = self.features(left, right)
        similarity = self.score(features)
        shared_values = features.get("values", np.zeros(len(left)))
        variety = np.nan_to_num(self._contents.statistics["variety"])
        promise = similarity * np.sqrt(shared_values) * np.minimum(variety[left], variety[right]) ** 4
        return find_duplicates(tables, left, right, similarity, promise)

    def _blocks(self) -> Iterator[tuple[Ints, dict[str, Floats]]]:
        """The features of a few columns at a time against all, so that memory stays flat."""
        vectors = {name: each for name, each in (self._names.vectors | self._contents.vectors).items() if each.nnz}
        transposed = {name: each.T.tocsr() for name, each in vectors.items()}
        has_children = self._names.has_children
        is_flat = ~self._names.is_nested
        has_values = self.frame["filled"].to_numpy() > 0
        for block in np.array_split(np.arange(len(self)), len(self) ** 2 // BLOCK + 1):
            features = {name: (each[block] @ transposed[name]).toarray() for name, each in vectors.items()}
            features["other level"] = has_children[block, None] != has_children
            features["names alone"] = is_flat[block, None] & is_flat & ~(has_values[block, None] & has_values)
            if has_values.any():
                for name, statistic in self._contents.statistics.items():
                    features[f"other {name}"] = np.nan_to_num(np.abs(statistic[block, None] - statistic))
            features |= {name: matrix[block].toarray() for name, matrix in self.duplicates.features.items()}
            if self._embeddings is not None:
                features["meaning"] = self._embeddings[block] @ self._embeddings.T - PARAMETERS.neutral_cosine
            if "neighbours" in features:
                direct = sum(PARAMETERS.weights[name] * features.get(name, 0) for name in PARAMETERS.direct)
                features["neighbours"] *= np.minimum(direct, 1)
            yield block, features


def _best_few(similarity: Floats) -> Bools:
    """For each row, the few highest entries that are neither low nor far behind the best."""
    ranked = np.sort(similarity, axis=1)
    best = ranked[:, -1:]
    last_kept = ranked[:, [-min(PARAMETERS.partners, similarity.shape[1])]]
    return similarity >= np.maximum(last_kept, np.maximum(best - PARAMETERS.widest_gap, PARAMETERS.least_similarity))


def _check_size(widths: Sequence[int]) -> None:
    if len(widths) > MAX_TABLES or sum(widths) > MAX_COLUMNS:
        raise VerifuseError(
            f"{len(widths):,} tables with {sum(widths):,} columns are past the limit of {MAX_TABLES} tables and "
            f"{MAX_COLUMNS:,} columns. Put files with equal headers into one, or use `fuse` if all headers agree."
        )
