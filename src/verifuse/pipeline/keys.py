"""The stage of `merge` that gives each entity its key, and stacks all rows under the output columns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback, lapses
from verifuse.feedback.cells import rekeyed
from verifuse.fusion.rows import joined_key
from verifuse.inference.arrays import Floats, Ints
from verifuse.linkage.corrections import INFERRED, correct
from verifuse.linkage.keys import name_groups, shared_identifier, todays_keys
from verifuse.linkage.records import Records
from verifuse.phrases import SummaryLine, count, listed
from verifuse.runs.register import EarlierMerge
from verifuse.tables import PLACE_SCHEMA, SOURCE, Table, common_type
from verifuse.tables.names import distinct, fold

PLACE = PLACE_SCHEMA.names()


@dataclass(frozen=True)
class KeyedRows:
    """All rows under the output columns and with their keys, ready to be fused."""

    table: Table
    key: Sequence[str]
    rows: pl.DataFrame
    """For each row: `source`, `row`, `record`, `confidence`, and its `key` where records were linked."""
    sure: pl.Series
    """Each row's chance of belonging with the others of its key."""
    feedback: Feedback
    """Under today's keys."""
    lapsed: pl.DataFrame | None = None
    summary: Sequence[str] = ()

    def evidence(self, records: Records) -> dict[str, pl.DataFrame]:
        """Each row's place in the register, and its confidence: the rest of `records.csv`, which users may edit."""
        places = pl.Series("place", records.of_row, pl.UInt32)
        return {"row_records": pl.DataFrame([places, self.rows["confidence"].cast(pl.Float32)])}

    def records(self, fused: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
        """The rows with their keys. Where the user names the key, it is spelled as in the evidence of fusing."""
        rows = self.rows
        if "key" not in rows.columns:
            items = fused["rows"].select(*PLACE, "item").unique(PLACE)
            found = self.table.places.join(items, PLACE, "left", nulls_equal=True, maintain_order="left")
            rows = rows.with_columns(fused["keys"]["key"].gather(found["item"]))
        places = self.table.places.select("sheet", file_row="row")
        places = places if places["sheet"].count() else places.drop("sheet")
        first = ["source", "row", "record", "key", "confidence"]
        return pl.DataFrame([*rows.select(first), *places, *rows.drop(first)])


def by_key(records: Records, key: Sequence[str], feedback: Feedback) -> KeyedRows:
    """Where the user's `key` says which rows belong together."""
    for table, routes in zip(records.tables, records.routes(), strict=True):
        for name in sorted(set(key) - {output for _, output in routes}):
            raise VerifuseError(
                f"No column of {table.origin} matches the key {name!r}. Its columns are {listed(table.frame.columns)}. "
                "Say which one does with --columns, or leave out --key to link the rows by their content."
            )
    rows = records.rows.with_columns(confidence=1.0)
    return KeyedRows(_stacked(records), key, rows, rows["confidence"], feedback)


def by_links(
    records: Records,
    group: Ints,
    confidence: Floats,
    earlier: EarlierMerge,
    corrections: Sequence[Table],
    feedback: Feedback,
    key: Sequence[str] = (),
    *,
    is_whole: bool = True,
) -> KeyedRows:
    """Where records were linked into groups. Those that have the user's `key` give it to their group.

    A partition, which is not the whole, cannot tell whether one of the user's columns names all entities.
    """
    ids = records.named["record"]
    register = earlier.base or earlier.register
    given = joined_key([records.cells(name) for name in key]) if key else None
    identifier = shared_identifier(records, group) if is_whole and not key else None
    keys = inferred = name_groups(ids, group, register, identifier, given)
    lapsed = None
    summary = list(repeats(len(records.of_row) - len(records)))
    if corrections:
        corrected = correct(records, group, keys, corrections, register)
        group = corrected.group
        lapsed = corrected.lapsed
        identifier = shared_identifier(records, group)
        keys = name_groups(ids, group, register, identifier, corrected.keys)
        inferred = keys.set(pl.Series(corrected.is_changed), None)
        confidence = np.where(corrected.is_certain, 1, confidence)
        changed = int(corrected.is_changed.sum())
        summary.append(SummaryLine(f"Took your key for {count(changed, 'record')}.", corrected_records=changed))

    column = distinct([*map(fold, records.columns), "key"])[-1]
    if identifier is not None and identifier.values.equals(keys):
        column = identifier.column
    elif is_whole and given is not None and len(key) == 1 and keys.is_in(given.implode()).all():
        column = key[0]
    if feedback.cells.height:
        written = feedback.cells["key"].unique()
        feedback, overruled = rekeyed(feedback, todays_keys(written, records, keys, earlier.register, identifier))
        lapsed = lapses.together([lapsed, overruled])

    each = records.of_row
    rows = records.rows.with_columns(
        keys.gather(each), inferred.gather(each).alias(INFERRED), confidence=confidence[each].round(4)
    )
    table = _stacked(records)
    table = replace(table, frame=table.frame.with_columns(rows["key"].alias(column)))
    sure = np.where(np.bincount(group)[group] > 1, confidence, 1)
    return KeyedRows(table, [column], rows, pl.Series(sure[each]), feedback, lapsed, summary)


def repeats(rows: int) -> Iterator[str]:
    """The summary's line on the rows that are equal to an earlier one."""
    if rows:
        yield SummaryLine(f"Joined {count(rows, 'row')} to an identical row of the same file.", identical_rows=rows)


def _stacked(records: Records) -> Table:
    """All rows under the output columns, each with its source."""
    tables = records.tables
    return replace(
        tables[0],
        origin=" with ".join(dict.fromkeys(table.origin for table in tables)),
        frame=records.frame.with_columns(records.rows["source"].alias(SOURCE)),
        places=pl.concat(table.places for table in tables),
        notes=[note for table in tables for note in table.notes],
        types=_types(records),
    )


def _types(records: Records) -> dict[str, pl.DataType]:
    """The type of each output column whose sources' types agree."""
    given = defaultdict[str, list[pl.DataType | None]](list)
    for table, routes in zip(records.tables, records.routes(), strict=True):
        for header, output in routes:
            if table.frame.get_column(header).count():
                given[output].append(table.types.get(header))
    return {name: common for name, types in given.items() if (common := common_type(types)) is not None}
