"""The key of each group of records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.feedback import Feedback
from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.linkage.fields import Field
from verifuse.linkage.record_links import RecordLinks
from verifuse.linkage.records import Records
from verifuse.pairs.clustering import impose
from verifuse.tables.names import distinct, fold


@dataclass(frozen=True)
class Keys:
    column: str
    """An identifier that tells the groups apart, or else a new column."""
    keys: pl.Series
    """Each record's key."""
    confidence: Floats
    is_joined: Bools
    aliases: Sequence[pl.Series]
    """Other texts for each record that an earlier run may have used as its key."""

    def updated(self, feedback: Feedback) -> Feedback:
        """Answers about cells under today's keys, since a new file can change which record names a group."""
        if feedback.cells.is_empty():
            return feedback
        known = pl.concat(pl.DataFrame({"alias": alias, "key": self.keys}) for alias in (self.keys, *self.aliases))
        known = known.filter(pl.col("alias").is_in(feedback.cells["key"].implode()))
        known = known.unique("alias", keep="first", maintain_order=True)
        return replace(feedback, cells=feedback.cells.with_columns(pl.col("key").replace(known["alias"], known["key"])))


def name_groups(records: Records, links: RecordLinks, given: pl.Series) -> Keys:
    """`given` has the keys that the user chose."""
    ids, group = records.items.frame["name"], links.group
    keys, confidence = ids.gather(group), links.confidence
    if given.count():
        labels = impose(given, group, records.source)
        # A record that is kept out of a group which the user has made stands alone.
        left_out = np.bincount(group, given.is_not_null().to_numpy())[group] > 0
        keys = labels.fill_null(ids.zip_with(pl.Series(left_out), keys))
        group, confidence = keys.rank("dense").to_numpy() - 1, np.where(given.is_null(), confidence, 1)
    joined = np.bincount(group)[group] > 1
    aliases = [ids, *(records.cells(field.name) for field in links.identifiers)]
    for field, texts in zip(links.identifiers, aliases[1:], strict=True):
        if (speaker := _speakers(field, group)) is not None and not (given != (own := texts.gather(speaker))).any():
            return Keys(field.name, own, confidence, joined, aliases)
    taken = {fold(name) for name in records.columns}
    return Keys(distinct([*taken, "key"])[-1], keys, confidence, joined, aliases)


def _speakers(field: Field, group: Ints) -> Ints | None:
    """For each record, one in its group that has the identifier, if every group has one value and no two share it."""
    said = np.flatnonzero(field.codes >= 0)
    speaker = np.full(len(group), -1)
    np.maximum.at(speaker, group[said], said)
    speaker = speaker[group]
    one_each = (speaker >= 0).all() and (field.codes[speaker[said]] == field.codes[said]).all()
    return speaker if one_each and np.count_nonzero(np.bincount(group)) == len(field.texts) else None
