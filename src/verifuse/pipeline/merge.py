"""The whole way from raw tables to one: match the columns, link the records, give keys, fuse the values."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from verifuse.feedback import Feedback
from verifuse.linkage.controls import LinkControls
from verifuse.linkage.records import Records
from verifuse.linkage.register.sources import Followed
from verifuse.pipeline import keys, linking, matching, register
from verifuse.runs.register import EarlierMerge
from verifuse.schema.mapping import SchemaMapping
from verifuse.tables import Table


@dataclass(frozen=True)
class Integrated:
    """What the stages before fusion decided."""

    schema: matching.Schema
    records: Records
    entities: linking.Entities
    rows: keys.KeyedRows
    link_mapping: SchemaMapping
    """The mapping under which the records were linked."""
    controls: LinkControls
    """Under the columns of that mapping."""

    def models(self) -> dict[str, dict[str, object]]:
        """What `lookup` and `evaluate` need in order to treat new rows as these were."""
        models = {"mapping": self.schema.mapping.stored(), "link_mapping": self.link_mapping.stored()}
        models["link_controls"] = asdict(self.controls)
        return models | ({"links": self.entities.links.model.stored()} if self.entities.links else {})


def integrate(
    followed: Followed,
    earlier: EarlierMerge,
    feedback: Feedback,
    options: matching.MatchOptions,
    controls: LinkControls,
    corrected: Sequence[Table],
) -> Integrated:
    """Records are linked once, since columns that are then parted, such as a name and a last name, stay evidence."""
    tables = [source.table for source in followed.sources]
    feedback = register.follow_answers(feedback, followed)
    schema = matching.match(tables, feedback, options)
    records = Records(followed.sources, schema.mapping)
    controls = controls.resolved(schema.resolve, [table.name for table in tables])
    entities = linking.link(records, feedback, controls, options.ask)
    link_mapping = schema.mapping
    schema = matching.refine(schema, entities.group[records.of_row])
    records = records.remapped(schema.mapping)
    key = _key(schema, options.key)
    if entities.links is None:
        rows = keys.by_key(records, key, feedback)
    else:
        rows = keys.by_links(records, entities.group, entities.links.confidence, earlier, corrected, feedback, key)
    return Integrated(schema, records, entities, rows, link_mapping, controls)


def _key(schema: matching.Schema, key: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(schema.resolve, key)))
