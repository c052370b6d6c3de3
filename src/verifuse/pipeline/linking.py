"""The stage of `merge` that decides which records are the same thing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.feedback import Feedback
from verifuse.inference.arrays import Ints
from verifuse.inference.tfidf import plain
from verifuse.linkage.record_links import JOIN, RecordLinks, link_records
from verifuse.linkage.records import Records


@dataclass(frozen=True)
class LinkOptions:
    key: Sequence[str]
    """The output columns that say which rows belong together, if the user names any."""
    ask: int


@dataclass(frozen=True)
class Entities:
    """The records, in groups."""

    group: Ints
    """A number for each record, equal for those of one thing."""
    links: RecordLinks | None
    """None where the user's key groups the records."""

    def summary(self) -> list[str]:
        if self.links is None:
            return []
        joined = int((np.bincount(self.group)[self.group] > 1).sum())
        line = f"Linked {joined:,} of {len(self.group):,} records to others"
        apart = self.links.links.filter(~pl.col("match"), pl.col("probability").is_between(0.3, JOIN)).height
        return [line + (f"; {apart:,} doubtful links stay apart, see links.csv." if apart else ".")]

    def questions(self, cells_per_record: float) -> pl.DataFrame | None:
        """With each one's `gain` in wrong cells."""
        asked = self.links.questions if self.links else None
        return None if asked is None else asked.with_columns(pl.col("gain") * cells_per_record)


def link(records: Records, feedback: Feedback, options: LinkOptions) -> Entities:
    if options.key:
        return Entities(_key_groups(records, options.key), None)
    links = link_records(records, feedback, options.ask)
    return Entities(links.group, links)


def _key_groups(records: Records, key: Sequence[str]) -> Ints:
    """A number for each record, equal where the keys are. A record without a key is alone."""
    text = pl.select(pl.concat_str([plain(pl.lit(records.cells(name))) for name in key], separator="\0")).to_series()
    alone = len(records) + 1 + pl.int_range(len(records), eager=True)
    return text.rank("dense").cast(pl.Int64).fill_null(alone).to_numpy()
