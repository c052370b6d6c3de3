"""The last merge into a folder, read back as the records, entities and models that it ended with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.linkage.controls import LinkControls
from verifuse.linkage.model import LinkModel
from verifuse.linkage.neighbours import ScoredPairs
from verifuse.linkage.register.ids import SourceRecords, as_ids
from verifuse.runs.folder import Out
from verifuse.runs.stored import StoredRun, last_merge, stamp
from verifuse.schema.mapping import SchemaMapping


@dataclass(frozen=True)
class StoredMerge:
    sources: Sequence[SourceRecords]
    keys: pl.Series
    """Each record's key."""
    mapping: SchemaMapping
    """Under which the records were linked."""
    output_mapping: SchemaMapping
    controls: LinkControls
    model: LinkModel | None
    """None where the user's key grouped all records."""
    pairs: ScoredPairs | None
    """With their own log-odds."""
    stamp: tuple[int, int] | None


def stored_merge(out: Out) -> StoredMerge:
    """If another run saves meanwhile, that one is read instead."""
    while True:
        before = stamp(out)
        try:
            merge = _read(out, before)
        except VerifuseError:
            if stamp(out) == before:
                raise
        else:
            if stamp(out) == before:
                return merge


def _read(out: Out, saved: tuple[int, int] | None) -> StoredMerge:
    if (stored := last_merge(out)) is None:
        command = StoredRun.open(out).command
        raise VerifuseError(f"{out} holds a run of {command}, and no merge. Give a folder that verifuse merge wrote.")
    mapping, output_mapping, controls, model = map(stored.model, ("link_mapping", "mapping", "link_controls", "links"))
    tables = stored.inputs("files")
    if mapping is None or output_mapping is None or controls is None or not tables:
        raise VerifuseError(
            f"The merge in {out} cannot be searched, since an earlier verifuse or a cluster ran it. "
            "Run it again into that folder, on one machine; its keys will stay."
        )
    register = stored.evidence("register").drop_nulls("row")
    places = stored.evidence("row_records")["place"].to_numpy().astype(np.int64)
    sources = []
    first_record = 0
    for table, of_row in zip(tables, np.split(places, np.cumsum([t.frame.height for t in tables])), strict=False):
        own = register.filter(source=table.name)
        first_row = own["row"].to_numpy().astype(np.int64)
        sources.append(SourceRecords(table, own["digest"], as_ids(own["record"]), first_row, of_row - first_record))
        first_record += own.height
    return StoredMerge(
        sources=sources,
        keys=register["key"],
        mapping=SchemaMapping.from_stored(mapping),
        output_mapping=SchemaMapping.from_stored(output_mapping),
        controls=LinkControls(**controls),
        model=None if model is None else LinkModel.from_stored(model),
        pairs=None if model is None else _pairs(stored),
        stamp=saved,
    )


def _pairs(stored: StoredRun) -> ScoredPairs:
    pairs = stored.evidence("pairs", ["left_number", "right_number", "own_log_odds"])
    left, right, log_odds = (column.to_numpy() for column in pairs)
    return ScoredPairs(left.astype(np.int32), right.astype(np.int32), log_odds)
