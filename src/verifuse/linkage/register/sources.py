"""Finding today's records in the register, source by source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from verifuse.linkage.register.following import follow
from verifuse.linkage.register.ids import SourceRecords, identities, unused
from verifuse.linkage.register.register import Register
from verifuse.linkage.register.renames import renamed
from verifuse.tables import Table


@dataclass(frozen=True)
class Followed:
    sources: Sequence[SourceRecords]
    """With the ids that their records had before."""
    source_names: Mapping[str, str]
    """The name that each renamed source has today."""
    edited: int
    """The records that were followed through a change."""
    added: int
    removed: int

    def named(self) -> pl.DataFrame:
        """Each record's `source`, `record` and `digest`."""
        return pl.concat(source.named() for source in self.sources)


def follow_sources(
    tables: Sequence[Table], register: Register, before: Sequence[Table], own_ids: Mapping[str, str]
) -> Followed:
    """Today's records, under the ids of the register. `before` is the input that it was made from."""
    sources = [SourceRecords.of(table) for table in tables]
    if register.records.is_empty():
        return Followed(sources, {}, 0, sum(map(len, sources)), 0)
    frames = {table.name: table.frame for table in before}
    names = renamed(frames, {table.name: table.frame for table in tables})
    former = {old: names.get(new, new) for old, new in register.source_names.items()}
    former = {old: new for old, new in former.items() if all(table.name != old for table in tables)}
    frames = {names.get(name, name): frame for name, frame in frames.items()}
    known = register.records.with_columns(pl.col("source").replace(names))
    by_source = known.partition_by("source", as_dict=True)
    for number, source in enumerate(sources):
        name = source.table.name
        own = by_source.get((name,), known.clear())
        ids = _earlier_ids(source, own, frames.get(name), own_ids.get(name))
        new = ids.is_null().arg_true()
        fresh = unused(source.ids.gather(new), known["record"], register.used_keys())
        sources[number] = replace(source, ids=ids.scatter(new, fresh))

    today = pl.concat(source.named() for source in sources).join(known, on="record", how="left", suffix="_before")
    edited = int((today["digest"] != today["digest_before"]).sum())
    added = today["digest_before"].null_count()
    return Followed(sources, former | names, edited, added, known["row"].count() - today["row"].count())


def _earlier_ids(
    source: SourceRecords, known: pl.DataFrame, frame: pl.DataFrame | None, own_id: str | None
) -> pl.Series:
    """Each record's id in the register, or null."""
    ids = pl.repeat(None, len(source), dtype=pl.String, eager=True).alias("record")
    digests = source.digests.to_frame().with_row_index("new")
    present = known.drop_nulls("row").with_row_index("old")
    pairs = present.join(digests, on="digest").select("old", "new")
    if frame is not None and pairs.height < min(present.height, len(source)):
        cells = source.cells()
        old = frame.rename(renamed(_by_column(frame), _by_column(cells)))[present["row"]]
        pairs = follow(old, cells, pairs, present["key"], own_id)
    ids.scatter(pairs["new"], present["record"].gather(pairs["old"]))

    absent = known.filter(pl.col("row").is_null())
    for mark in ("digest", "identity"):
        absent = absent.filter(~pl.col("record").is_in(ids.implode()))
        open_ = digests.filter(ids.is_null())
        if absent[mark].count() and open_.height:
            if mark == "identity":
                open_ = open_.with_columns(identities(source.table.frame, source.first_row[open_["new"]]))
            returned = absent.unique(mark, keep="none").join(open_.unique(mark, keep="none"), on=mark)
            ids.scatter(returned["new"], returned["record"])
    return ids


def _by_column(frame: pl.DataFrame) -> dict[str, pl.DataFrame]:
    return {cells.name: cells.to_frame() for cells in frame}
