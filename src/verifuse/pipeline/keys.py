"""The stage of `merge` that gives each entity its key, and stacks all rows under the output columns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.linkage.keys import name_groups
from verifuse.linkage.record_links import JOIN, RecordLinks
from verifuse.linkage.records import Records
from verifuse.phrases import listed
from verifuse.pipeline import corrections
from verifuse.pipeline.linking import Entities
from verifuse.tables import PLACE_SCHEMA, SOURCE, Table, common_type

WORTH_A_LOOK = 0.3
PLACE = PLACE_SCHEMA.names()


@dataclass(frozen=True)
class KeyedRows:
    table: Table
    key: Sequence[str]
    rows: pl.DataFrame
    """For each row: `source`, `row`, `record`, `confidence`, and its `key` where records were linked."""
    sure: pl.Series
    """Each row's chance of belonging with the others of its key."""
    feedback: Feedback
    summary: Sequence[str] = ()
    links: RecordLinks | None = None

    def records(self, fused: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
        """The rows with their keys. Where the user names the key, it is spelled as in the evidence of fusing."""
        rows = self.rows
        if self.links is None:
            items = fused["rows"].select(*PLACE, "item").unique(PLACE)
            found = self.table.places.join(items, PLACE, "left", nulls_equal=True, maintain_order="left")
            rows = rows.with_columns(fused["keys"]["key"].gather(found["item"]))
        places = self.table.places.select("sheet", file_row="row")
        places = places if places["sheet"].count() else places.drop("sheet")
        return rows.select("source", "row", "record", "key", "confidence").hstack(places)


def assign_keys(
    records: Records, entities: Entities, key: Sequence[str], corrected: Sequence[Table], feedback: Feedback
) -> KeyedRows:
    """`key` has the output columns that the user named, and `corrected` the handed-back `records.csv` files."""
    if entities.links is None:
        return _by_key(records, key, feedback)
    links = entities.links
    whole = [field for field in links.identifiers if records.cells(field.name).count() == (field.codes >= 0).sum()]
    return _by_links(records, replace(links, identifiers=whole), corrected, feedback)


def _by_key(records: Records, key: Sequence[str], feedback: Feedback) -> KeyedRows:
    for table, headers in zip(records.tables, records.routes(), strict=True):
        for name in (name for name in key if name not in dict(headers).values()):
            raise VerifuseError(
                f"No column of {table.origin} matches the key {name!r}. Its columns are {listed(table.frame.columns)}. "
                "Say which one does with --columns, or leave out --key to link the rows by their content."
            )
    rows = records.rows.with_columns(confidence=1.0)
    return KeyedRows(_stacked(records), key, rows, rows["confidence"], feedback)


def _by_links(records: Records, links: RecordLinks, corrected: Sequence[Table], feedback: Feedback) -> KeyedRows:
    given, lapsed = corrections.record_keys(records, corrected)
    named, table, each = name_groups(records, links, given), _stacked(records), records.of_row
    keys = named.keys.gather(each)
    table = replace(table, frame=table.frame.with_columns(keys.alias(named.column)))
    rows = records.rows.with_columns(key=keys, confidence=named.confidence[each].round(4))
    sure = pl.Series(np.where(named.is_joined, named.confidence, 1)[each])
    line = f"Linked {named.is_joined.sum():,} of {len(records):,} records to others"
    apart = links.links.filter(~pl.col("match"), pl.col("probability").is_between(WORTH_A_LOOK, JOIN)).height
    line += f"; {apart:,} doubtful links stay apart, see links.csv." if apart and not corrected else "."
    return KeyedRows(table, [named.column], rows, sure, named.updated(feedback), [line, *lapsed], links)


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
