"""A labelled table as the linker sees it, and the figures of a result."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from workloads.link_sets import LABELS

from verifuse import values
from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.linkage.blocking import candidate_pairs
from verifuse.linkage.blocking_keys import blocking_keys
from verifuse.linkage.clustering import LinkConstraints
from verifuse.linkage.comparisons import Comparisons, compare
from verifuse.linkage.fields import Field, describe_fields
from verifuse.linkage.fitting import TrainingSample, sample_records
from verifuse.linkage.model import LinkModel
from verifuse.linkage.neighbours import ScoredPairs
from verifuse.linkage.resolution import AnsweredPairs, Resolution, resolve
from verifuse.linkage.tokens import count_tokens, tokenize


@dataclass(frozen=True)
class LabelledTable:
    family: str
    """Tables of one family are left out of training together."""
    shape: str
    """Blank for a public set as it is."""
    fields: tuple[Field, ...]
    pairs: Comparisons
    source: Ints
    entity: Ints
    rows: Ints
    """How many equal rows each record stands for."""

    @classmethod
    def of(cls, family: str, shape: str, table: pl.DataFrame) -> Self:
        contents = [name for name in table.columns if name != "_entity"]
        rows = table.select(pl.len().over(contents)).to_series()
        is_first = table.select(pl.struct(contents).is_first_distinct()).to_series()
        table = table.filter(is_first)
        source, entity = (table[name].rank("dense").to_numpy().astype(np.int64) - 1 for name in LABELS)
        columns = {cells.name: values.parse(cells).meanings(source) for cells in table.drop(LABELS)}
        fields = describe_fields(columns, source)
        records = tokenize(columns, source, fields)
        counts = count_tokens(records)
        pairs = compare(records, counts, *candidate_pairs(blocking_keys(records, counts), source))
        return cls(family, shape, fields, pairs, source, entity, rows.filter(is_first).to_numpy().astype(np.int64))

    def sample(self) -> TrainingSample:
        return TrainingSample.of(self.pairs, self.source, sample_records(self.source), np.bincount(self.source))

    def scored(self, model: LinkModel) -> ScoredPairs:
        return ScoredPairs(self.pairs.left, self.pairs.right, model.log_odds(self.pairs))

    def resolved(self, model: LinkModel) -> Resolution:
        return resolve(
            self.scored(model), self.source, model, LinkConstraints.none(len(self.source)), AnsweredPairs.none()
        )

    def is_match(self, pairs: ScoredPairs) -> Bools:
        return self.entity[pairs.left] == self.entity[pairs.right]

    def is_placed(self, group: Ints) -> Bools:
        """A lone row is rightly placed if it has no partner, and another if half of its group are its partners."""
        size = self._rows_alike(group)
        return np.where(size == 1, self._rows_alike(self.entity) == 1, 2 * self._rows_alike(group, self.entity) > size)

    def f1(self, group: Ints) -> float:
        """Over the pairs of rows in different sources, or over all where there is one source."""
        found, true = self._pairs(group), self._pairs(self.entity)
        return 2 * self._pairs(group, self.entity) / (found + true) if true else 1 - min(found / len(group), 1)

    def calibration_error(self, resolved: Resolution) -> float:
        gaps = (resolved.confidence - self.is_placed(resolved.group)) * self.rows
        return np.abs(np.bincount(np.minimum(resolved.confidence * 10, 9).astype(int), gaps)).sum() / self.rows.sum()

    def _rows_alike(self, *labels: Ints) -> Floats:
        """For each record, the rows that have all its labels."""
        alike = np.unique(np.ravel_multi_index(labels, [each.max() + 1 for each in labels]), return_inverse=True)[1]
        return np.bincount(alike, self.rows)[alike]

    def _pairs(self, *labels: Ints) -> float:
        own = self._rows_alike(*labels, self.source) if self.source.any() else 1
        return self.rows @ (self._rows_alike(*labels) - own) / 2
