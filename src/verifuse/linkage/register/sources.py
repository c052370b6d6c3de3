"""Finding today's records in the register, source by source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from verifuse.inference.partitions import map_in_threads
from verifuse.linkage.register.following import follow
from verifuse.linkage.register.ids import SourceRecords, among, as_ids, identities, unused
from verifuse.linkage.register.register import Register
from verifuse.linkage.register.renames import former_names, renamed, renamed_sources, sketches
from verifuse.tables import Table


@dataclass(frozen=True)
class RecordChanges:
    """What has happened to the records since the last run."""

    source_names: Mapping[str, str] = field(default_factory=dict)
    """Today's name of each source that has ever had another."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Of those, the ones that were renamed just now."""
    edited: int = 0
    added: int = 0
    removed: int = 0


@dataclass(frozen=True)
class Followed:
    sources: Sequence[SourceRecords]
    """With the ids that their records had before."""
    changes: RecordChanges

    def named(self) -> pl.DataFrame:
        """Each record's `source`, `record` and `digest`."""
        return pl.concat(source.named() for source in self.sources)


def follow_sources(
    tables: Sequence[Table], register: Register, before: Sequence[Table], own_ids: Mapping[str, str]
) -> Followed:
    """Today's records, under the ids of the register. `before` is the input that it was made from."""
    rows = sum(table.frame.height for table in tables)
    sources = map_in_threads(lambda n: SourceRecords.of(tables[n]), len(tables), rows)
    if register.records.is_empty():
        return Followed(sources, RecordChanges(added=sum(map(len, sources))))
    frames = {table.name: table.frame for table in before}
    today = {table.name: table.frame for table in tables}
    gone = {name: sketches(frame) for name, frame in frames.items() if name not in today}
    names = renamed_sources(gone, {name: sketches(today[name]) for name in today.keys() - frames.keys() if gone})
    frames = {names.get(name, name): frame for name, frame in frames.items()}
    known = register.records.with_columns(pl.col("source").replace(names))
    by_source = known.partition_by("source", as_dict=True)
    used_keys = register.used_keys()
    edited = added = stayed = 0
    for number, source in enumerate(sources):
        name = source.table.name
        own = by_source.get((name,), known.clear())
        entries = own[_places(source, own, frames.get(name), own_ids.get(name))]
        new = entries["record"].is_null().arg_true()
        fresh = unused(source.ids.gather(new), used_keys, known["record"])
        changed = (entries["record"] != source.digests).arg_true()
        ids = source.ids.clone().scatter(changed, as_ids(entries["record"].gather(changed))).scatter(new, fresh)
        sources[number] = replace(source, ids=ids)
        edited += int((entries["digest"] != source.digests).sum())
        added += len(new)
        stayed += entries["row"].count()
    source_names = former_names(register.source_names, names, today)
    return Followed(sources, RecordChanges(source_names, names, edited, added, known["row"].count() - stayed))


def _places(source: SourceRecords, known: pl.DataFrame, frame: pl.DataFrame | None, own_id: str | None) -> pl.Series:
    """Each record's place among the `known` ones, or null."""
    places = pl.repeat(None, len(source), dtype=pl.UInt32, eager=True)
    known = known.with_row_index("place")
    digests = source.digests.to_frame().with_row_index("new")
    present = known.drop_nulls("row").with_row_index("old")
    pairs = present.join(digests, on="digest").select("old", "new")
    if frame is not None and pairs.height < min(present.height, len(source)):
        cells = source.cells()
        gone, added = (one.drop(other.columns, strict=False) for one, other in ((frame, cells), (cells, frame)))
        old = frame.rename(renamed(sketches(gone), sketches(added)) if gone.width else {})[present["row"]]
        pairs = follow(old, cells, pairs, present["key"], own_id)
    places.scatter(pairs["new"], present["place"].gather(pairs["old"]))

    absent = known.filter(pl.col("row").is_null())
    for mark in ("digest", "identity"):
        absent = absent.filter(~among(absent["place"], places))
        open_ = digests.filter(places.is_null())
        if absent[mark].count() and open_.height:
            if mark == "identity":
                open_ = open_.with_columns(identities(source.table.frame, source.first_row[open_["new"]]))
            returned = absent.unique(mark, keep="none").join(open_.unique(mark, keep="none"), on=mark)
            places.scatter(returned["new"], returned["place"])
    return places
