"""The first and last stage of `merge`: following the records from the last run, and registering what became of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.linkage.register.ids import find_records
from verifuse.linkage.register.sources import Followed, RecordChanges, follow_sources
from verifuse.phrases import SummaryLine, abridged, count, listed
from verifuse.runs.register import EarlierMerge
from verifuse.tables import Table, find_name

RENAMES_NAMED = 3


@dataclass(frozen=True)
class Registered:
    key_changes: pl.DataFrame
    key_history: pl.DataFrame | None
    evidence: dict[str, pl.DataFrame]
    summary: Sequence[str]


def follow(tables: Sequence[Table], earlier: EarlierMerge, own_ids: Sequence[str]) -> Followed:
    return follow_sources(tables, earlier.register, earlier.tables, own_id_headers(tables, own_ids))


def own_id_headers(tables: Sequence[Table], own_ids: Sequence[str]) -> dict[str, str]:
    """By source. Each of `own_ids` is a header, of any source that has it, or `SOURCE=HEADER`."""
    return {source: header for text in own_ids for source, header in _headers(tables, text).items()}


def _headers(tables: Sequence[Table], own_id: str) -> dict[str, str]:
    if found := {table.name: header for table in tables if (header := table.find(own_id))}:
        return found
    by_name = {table.name: table for table in tables}
    written, is_pair, header = own_id.partition("=")
    if is_pair and (source := find_name(written, by_name, "The sources")):
        return {source: by_name[source].column(header)}
    raise VerifuseError(f"No file has the id column {own_id!r}. Give a header, or SOURCE=HEADER for {listed(by_name)}.")


def follow_answers(feedback: Feedback, followed: Followed) -> Feedback:
    """The answers about pairs, under today's names of their sources and records."""
    if feedback.pairs.is_empty():
        return feedback
    pairs = feedback.pairs
    named = followed.named()
    for side in ("left", "right"):
        source = f"{side}_source"
        today = named[find_records(named, pairs[side])]
        pairs = pairs.with_columns(
            pl.coalesce(today["source"], pl.col(source).replace(followed.changes.source_names)).alias(source),
            pl.coalesce(today["record"], side).alias(side),
        )
    return replace(feedback, pairs=pairs)


def register(followed: Followed, earlier: EarlierMerge, keys: pl.Series) -> Registered:
    """`keys` has the key of each row, table by table."""
    rows = np.concatenate([source.first_row for source in followed.sources])
    starts = np.cumsum([0, *(len(source.of_row) for source in followed.sources)])[:-1]
    stacked = rows + starts.repeat([len(source) for source in followed.sources])
    today = followed.named().with_columns(key=keys.gather(stacked), row=rows)
    after = earlier.register.after(today, earlier.tables, followed.changes.source_names, earlier.run)
    changes = after.history.filter(run=after.run).drop("run")
    lines = list(summary(followed.changes, key_counts(changes), earlier))
    return Registered(changes, after.history if after.history.height else None, earlier.evidence(after), lines)


def key_counts(changes: pl.DataFrame) -> Counter[str]:
    """How many keys were merged, split and retired. The counts of several partitions add up."""
    return Counter(dict(changes.group_by("change").agg(pl.col("old").n_unique()).rows()))


def summary(records: RecordChanges, keys: Counter[str], earlier: EarlierMerge) -> Iterator[str]:
    if earlier.run == 1 and not keys:
        return
    if records.renamed:
        pairs = abridged([f"{new} for {old}" for old, new in sorted(records.renamed.items())], RENAMES_NAMED)
        yield SummaryLine(f"Took {pairs} of the last run, by the values.", renamed_sources=records.renamed)
    if earlier.base is None:
        yield SummaryLine(
            f"Since the last run: {count(records.added, 'record')} new, {records.edited:,} edited, "
            f"{records.removed:,} gone.",
            new_records=records.added,
            edited_records=records.edited,
            removed_records=records.removed,
        )
    kinds = {kind: keys[kind] for kind in ("merged", "split", "retired")}
    listing = ", ".join(f"{number:,} {kind}" for kind, number in kinds.items() if number)
    line = f"Keys: {listing}; see key_changes.csv." if listing else "Every key stays as it was."
    yield SummaryLine(line, **{f"{kind}_keys": number for kind, number in kinds.items()})
