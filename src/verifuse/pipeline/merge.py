"""The whole way from raw tables to one: follow the records, match the columns, link, give keys, fuse the values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from verifuse.feedback import Feedback
from verifuse.fusion.options import FusionOptions, Resolve
from verifuse.fusion.rows import arrange
from verifuse.inference.partitions import Local, only
from verifuse.linkage.controls import LinkControls
from verifuse.linkage.record_links import RecordLinks
from verifuse.linkage.records import Records
from verifuse.linkage.register.ids import ID
from verifuse.pipeline import fusing, keys, linking, matching, register
from verifuse.pipeline.cells import Part
from verifuse.pipeline.findings import MergeFindings, link_questions
from verifuse.runs.memo import Memo
from verifuse.runs.register import EarlierMerge
from verifuse.tables import SOURCE, Table


@dataclass(frozen=True)
class MergeOptions:
    """What the user asks of each stage."""

    match: matching.MatchOptions
    link: LinkControls
    fusion: Callable[[Resolve], FusionOptions]
    """These name output columns, so they are read once those are known."""
    own_ids: Sequence[str]
    records: Sequence[Table]
    """Handed-back `records.csv` files."""

    def key(self, schema: matching.Schema) -> list[str]:
        """The user's key, as output columns."""
        return list(dict.fromkeys(map(schema.resolve, self.match.key)))


@dataclass(frozen=True)
class MergedTables:
    """The tables that grow with the input. A cluster has them in parts."""

    table: pl.DataFrame
    cells: pl.DataFrame
    records: pl.DataFrame
    links: pl.DataFrame | None
    key_changes: pl.DataFrame
    key_history: pl.DataFrame | None
    evidence: dict[str, pl.DataFrame]


def merge(
    tables: Sequence[Table], earlier: EarlierMerge, feedback: Feedback, options: MergeOptions, memo: Memo
) -> tuple[MergedTables, MergeFindings]:
    """Records are linked once, since columns that are then parted, such as a name and a last name, stay evidence."""
    followed = memo.reuse("following", (), partial(register.follow, tables, earlier, options.own_ids))
    feedback = register.follow_answers(feedback, followed)
    about_columns, about_records = _said_by_stage(feedback)

    match = partial(matching.match, [source.table for source in followed.sources], feedback, options.match, memo)
    matched = memo.reuse("matching", (about_columns, options.match.ask), match)
    records = memo.reuse("parsing", matched.mapping, partial(Records, followed.sources, matched.mapping))

    controls = options.link.resolved(matched.resolve, [table.name for table in tables])
    link = partial(linking.link, records, feedback, controls, options.match.ask, memo)
    entities = memo.reuse("linking", (records, controls, about_records, options.match.ask), link)
    links = entities.links

    schema = matching.refine(matched, entities.group[records.of_row])
    records = memo.reuse("remapping", (records, schema.mapping), partial(records.remapped, schema.mapping))

    key = options.key(schema)
    feedback = schema.reworded_answers(feedback, key)
    if links is None:
        rows = keys.by_key(records, key, feedback)
    else:
        rows = keys.by_links(records, links.group, links.confidence, earlier, options.records, feedback, key)

    fusion = schema.reworded_rules(options.fusion(schema.resolve))
    layout = fusion.layout(rows.table, rows.key, SOURCE)
    claims = Local([arrange(rows.table, layout, rows.sure, records.parsed_columns(), records.originals())])
    fused = fusing.fuse(claims, layout, fusion, rows.feedback, schema.resolve, schema.doubt())
    part = only(fused.parts)

    keyed = rows.records(part.evidence)
    registered = register.register(followed, earlier, keyed["key"])

    large = merged_tables(part, keyed, rows.evidence(records), links, registered)
    return large, MergeFindings(
        schema=schema,
        link_mapping=matched.mapping,
        controls=controls,
        learned=entities.learned,
        link_questions=link_questions(links.questions, keyed) if links else None,
        fusion=fusion,
        fused=fused,
        feedback=feedback,
        notes=[*(links.counts().summary() if links else ()), *rows.summary, *registered.summary],
        lapsed_rows=rows.lapsed,
    )


def merged_tables(
    part: Part,
    records: pl.DataFrame,
    evidence: Mapping[str, pl.DataFrame],
    links: RecordLinks | None,
    registered: register.Registered,
) -> MergedTables:
    return MergedTables(
        table=part.table,
        cells=part.cells,
        records=records,
        links=links.links if links else None,
        key_changes=registered.key_changes,
        key_history=registered.key_history,
        evidence={**part.evidence, **registered.evidence, **evidence, **({"pairs": links.pairs} if links else {})},
    )


def _said_by_stage(feedback: Feedback) -> tuple[list[object], list[object]]:
    """All that people said about columns, and about records. While that stays the same, so does the stage's result."""
    is_records = pl.all_horizontal(pl.col("left", "right").str.to_lowercase().str.contains(ID))
    renames = [
        table.frame.filter(table.text("merged").is_not_null()) for table in feedback.tables if table.find("merged")
    ]
    about_columns = [feedback.pairs.filter(~is_records), *renames]
    return [row for frame in about_columns for row in frame.rows()], list(feedback.pairs.filter(is_records).rows())
