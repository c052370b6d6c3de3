"""The fitted link model, which scores a pair from its comparison alone.

Two records are one thing only if they are not strangers, look-alikes or relatives. With a, b and c the log-odds against
each, all linear in the features of `features.py`, this is a multinomial logit:

    log-odds(match) = -log(exp(-a) + exp(-b) + exp(-c)) + correction,

where the correction is what answers have taught.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.inference.arrays import Floats
from verifuse.inference.partitions import map_slices
from verifuse.linkage.coefficients import Coefficients, Weights, linear
from verifuse.linkage.comparisons import Comparisons
from verifuse.linkage.features import match_weights, pair_features
from verifuse.linkage.fields import Field
from verifuse.linkage.levels import Level
from verifuse.linkage.rows import ROW_MEASURES
from verifuse.linkage.statistics import MatchStatistics

VERSION = 1
LISTS = ("quantiles", "placeholders")
"""The attributes of a field that JSON holds as lists."""
THRESHOLD = 0.5
REPEATED = 2
"""A large group makes its own values common, so they weigh little. To make up for that, the odds of two rows of one
source with the very same words grow with this power of the size of the table's groups."""
OPEN_VALUES = 1e30
COINCIDENCE = 4
"""Categories can identify a row only if they allow e to this power times as many rows as there are."""
PAIRS_AT_ONCE = 30_000
"""So many pairs' features fit in the processor's cache."""


@dataclass(frozen=True)
class LinkModel:
    fields: tuple[Field, ...]
    statistics: MatchStatistics
    coefficients: Coefficients
    correction: Weights = field(default_factory=dict)
    threshold: float = THRESHOLD
    """Groups are joined while the chance that they are one is higher."""

    def log_odds(self, pairs: Comparisons) -> Floats:
        return np.concatenate(map_slices(lambda some: self._log_odds(pairs.take(some)), len(pairs), PAIRS_AT_ONCE))

    def _log_odds(self, pairs: Comparisons) -> Floats:
        features = pair_features(self.fields, self.statistics, pairs)
        is_repeated = (features["word cosine"] > 0.9999) * features["one source"]
        repeats = REPEATED * is_repeated * features["partners"]
        log_odds = self.coefficients.own_log_odds(features) + repeats
        return np.minimum(log_odds, self._ceiling(pairs)) + self.corrections(pairs)

    def _ceiling(self, pairs: Comparisons) -> Floats:
        """Rows of one source that hold only categories, as a survey's do, are bound to coincide."""
        capacity = np.log([each.categories or OPEN_VALUES for each in self.fields], dtype=np.float32)
        records = np.log(np.maximum(self.statistics.sizes, 1), dtype=np.float32)[pairs.sources[0]]
        ceiling = capacity @ (pairs.level != Level.BLANK) - records - COINCIDENCE
        is_bounded = (pairs.sources[0] == pairs.sources[1]) & pairs.level.any(axis=0)
        return np.where(is_bounded, ceiling, np.float32(np.inf))

    def corrections(self, pairs: Comparisons) -> Floats:
        """The part of the log-odds that answers have taught."""
        if not self.correction:
            return np.zeros(len(pairs), np.float32)
        return linear(self.correction, self.correction_features(pairs))

    def correction_features(self, pairs: Comparisons) -> dict[str, Floats]:
        """What answers can give another weight: each field's agreement, and that of the whole row."""
        features = dict(zip(ROW_MEASURES, pairs.row, strict=True))
        features["one source"] = (pairs.sources[0] == pairs.sources[1]).astype(np.float32)
        for each, level, similarity in zip(self.fields, pairs.level, pairs.similarity, strict=True):
            filled = (level != Level.BLANK).astype(np.float32)
            features[f"similarity of {each.name}"] = filled * (2 * similarity - 1)
            features[f"equality of {each.name}"] = filled * (level >= Level.CONTAINED) - filled / 2
        return features

    def match_weights(self, pairs: Comparisons) -> Floats:
        """Fields by pairs: what each field says by itself, as the log of m / u in bits."""
        return match_weights(self.statistics, pairs) / np.float32(np.log(2))

    def agreement(self, pairs: Comparisons) -> pl.DataFrame:
        """For each `column` and `level` among these pairs: its mean `weight`, and the `share` of matches with it."""
        rows = []
        for each, levels, weights, m in zip(
            self.fields, pairs.level, self.match_weights(pairs), self.statistics.m, strict=True
        ):
            counts = np.bincount(levels, minlength=len(Level))
            totals = np.bincount(levels, weights, len(Level))
            seen = [level for level in reversed(Level) if counts[level] and level != Level.BLANK]
            rows += [(each.name, level.label, totals[level] / counts[level], m[level]) for level in seen]
        schema = {"column": pl.String, "level": pl.String, "weight": pl.Float64, "share": pl.Float64}
        table = pl.DataFrame(rows, schema, orient="row")
        return table.with_columns(pl.col("weight").round(1), pl.col("share").round(3))

    def stored(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "threshold": self.threshold,
            "levels": [level.label for level in Level],
            "fields": [asdict(each) | {name: list(getattr(each, name)) for name in LISTS} for each in self.fields],
            "statistics": {name: np.asarray(values).tolist() for name, values in asdict(self.statistics).items()},
            "coefficients": asdict(self.coefficients),
            "correction": dict(self.correction),
        }

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        if stored.get("version") != VERSION:
            raise VerifuseError("Another version of verifuse fitted this link model. Run the merge again.")
        fields = tuple(Field(**each | {name: tuple(each[name]) for name in LISTS}) for each in stored["fields"])
        arrays = {name: np.array(values) for name, values in stored["statistics"].items()}
        statistics = MatchStatistics(slips=float(arrays.pop("slips")), **arrays)
        return cls(
            fields, statistics, Coefficients(**stored["coefficients"]), stored["correction"], stored["threshold"]
        )
