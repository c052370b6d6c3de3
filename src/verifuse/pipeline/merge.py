"""The whole way from raw tables to one: match the columns, link the records, give keys, fuse the values."""

from collections.abc import Sequence
from dataclasses import dataclass

from verifuse.feedback import Feedback
from verifuse.linkage.records import Records
from verifuse.linkage.register.ids import SourceRecords
from verifuse.pipeline import keys, linking, matching
from verifuse.tables import Table


@dataclass(frozen=True)
class Integrated:
    """What the stages before fusion decided."""

    schema: matching.Schema
    entities: linking.Entities
    rows: keys.KeyedRows


def integrate(
    tables: Sequence[Table], feedback: Feedback, options: matching.MatchOptions, corrected: Sequence[Table]
) -> Integrated:
    """Records are linked once, since columns that are then parted, such as a name and a last name, stay evidence."""
    schema = matching.match(tables, feedback, options)
    records = Records([SourceRecords.of(table) for table in tables], schema.mapping)
    link_options = linking.LinkOptions(_key(schema, options.key), 0 if corrected else options.ask)
    entities = linking.link(records, feedback, link_options)
    schema = matching.refine(schema, records, entities.group, feedback, options)
    records = records.remapped(schema.mapping)
    rows = keys.assign_keys(records, entities, _key(schema, options.key), corrected, feedback)
    return Integrated(schema, entities, rows)


def _key(schema: matching.Schema, key: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(schema.resolve, key)))
