"""The stages of `pipeline.merge`, in the same order. The client holds samples and models, and never all records."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np
import polars as pl

from verifuse import cluster
from verifuse.cluster import Remote, spread, zipped
from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.feedback.cells import rekeyed
from verifuse.fusion.rows import Layout, Rows, arrange
from verifuse.inference.arrays import Ints
from verifuse.inference.partitions import add_up
from verifuse.linkage.keys import todays_keys
from verifuse.linkage.record_links import LinkCounts
from verifuse.linkage.records import Records
from verifuse.linkage.register.register import HISTORY
from verifuse.linkage.register.sources import Followed, RecordChanges
from verifuse.pipeline import fusing, keys, matching, register
from verifuse.pipeline.cells import Part
from verifuse.pipeline.distributed import following, linking, registers, sampling
from verifuse.pipeline.distributed.linking import Linked
from verifuse.pipeline.distributed.shards import Shard, distribute
from verifuse.pipeline.findings import MergeFindings, link_questions
from verifuse.pipeline.merge import MergedTables, MergeOptions, merged_tables
from verifuse.runs.register import EarlierMerge, input_evidence
from verifuse.schema.mapping import SchemaMapping
from verifuse.tables import SOURCE


@dataclass(frozen=True)
class KeyedPartition:
    rows: keys.KeyedRows
    todays_keys: dict[str, str]
    """For the keys in people's checks that lead here, where they are no longer the entity's key."""
    link_questions: pl.DataFrame | None
    link_counts: LinkCounts | None
    repeats: int


def merge(
    pieces: cluster.Pieces, earlier: EarlierMerge, feedback: Feedback, options: MergeOptions
) -> tuple[Remote[MergedTables], MergeFindings]:
    if options.records:
        raise VerifuseError("A cluster takes no --records, which lists every row. Give those pairs with --checked.")
    shards = distribute(pieces)
    followed = following.follow(shards, earlier, options.own_ids) if earlier.stored else None
    changes = followed.changes if followed else RecordChanges(added=len(shards))
    history = followed.history if followed else spread(shards.parts, [HISTORY.to_frame()])
    if followed:
        shards = followed.shards
        feedback = register.follow_answers(feedback, Followed(shards.answered(feedback).sources(), changes))
    absent = followed.absent if followed else None
    del followed

    sample = sampling.by_rare_words(shards)
    matched = matching.match(sample.tables, feedback, options.match)

    controls = options.link.resolved(matched.resolve, [table.name for table in sample.tables])
    linked, learned = linking.link(shards, sample, matched.mapping, feedback, controls, options.match.ask)
    sizes = shards.sizes
    del shards

    sample, group = sampling.by_groups(linked.derive(_with_groups), sizes)
    schema = matching.refine(matching.match(sample.tables, feedback, options.match), group)

    key = options.key(schema)
    feedback = schema.reworded_answers(feedback, key)
    keyed = zipped(partial(_keyed, schema.mapping, key, feedback, earlier), linked, history)
    found = keyed.gather(_without_rows)
    renamed = {old: new for each in found for old, new in each.todays_keys.items()}
    about_cells, overruled = rekeyed(feedback, renamed)

    fusion = schema.reworded_rules(options.fusion(schema.resolve))
    layout = fusion.layout(found[0].rows.table, found[0].rows.key, SOURCE)
    fused = fusing.fuse(
        zipped(partial(_claims, layout, schema.mapping), linked, keyed),
        layout,
        fusion,
        about_cells,
        schema.resolve,
        schema.doubt(),
    )

    parts = cast(Remote[Part], fused.parts)
    rows = zipped(_row_tables, linked, keyed.derive(_without_cells), parts)
    absent = registers.absent_records(absent, zipped(_keys, linked, rows))
    step = partial(_tables, schema.mapping, earlier, changes)
    large = zipped(step, linked.numbered(), rows, parts, absent, history)
    key_counts = sum(large.gather(_key_counts), Counter[str]())
    counts = [each.link_counts for each in found if each.link_counts]
    asked = [each.link_questions for each in found if each.link_questions is not None]
    return large, MergeFindings(
        schema=schema,
        link_mapping=matched.mapping,
        controls=controls,
        learned=learned,
        link_questions=pl.concat(asked) if asked else None,
        fusion=fusion,
        fused=fused,
        feedback=feedback,
        notes=[
            *(add_up(counts).summary() if counts else ()),
            *keys.repeats(sum(each.repeats for each in found)),
            *register.summary(changes, key_counts, earlier),
        ],
        lapsed_rows=overruled,
    )


def _with_groups(linked: Linked) -> tuple[Shard, Ints]:
    """A group goes by the number of its first record."""
    shard, entities = linked
    _, first, group = np.unique(entities.group, return_index=True, return_inverse=True)
    numbers = shard.numbers()
    return shard, numbers[first][group][np.searchsorted(numbers, shard.column("number"))]


def _keyed(
    mapping: SchemaMapping,
    key: Sequence[str],
    feedback: Feedback,
    earlier: EarlierMerge,
    linked: Linked,
    history: pl.DataFrame,
) -> KeyedPartition:
    shard, entities = linked
    records = Records(shard.sources(), mapping)
    links = entities.links
    if links is None:
        return KeyedPartition(keys.by_key(records, key, feedback), {}, None, None, 0)
    earlier = replace(earlier, register=registers.present_register(shard, history, earlier.register))
    unchecked = replace(feedback, cells=feedback.cells.clear())
    rows = keys.by_links(records, links.group, links.confidence, earlier, (), unchecked, key, is_whole=False)
    own_keys = rows.rows["key"].gather(records.first_row)
    renamed = todays_keys(feedback.cells["key"].unique(), records, own_keys, earlier.register, None)
    repeats = len(records.of_row) - len(records)
    return KeyedPartition(rows, renamed, link_questions(links.questions, rows.rows), links.counts(), repeats)


def _without_rows(keyed: KeyedPartition) -> KeyedPartition:
    """With a first row only, for the client."""
    rows = keyed.rows
    table = replace(rows.table, frame=rows.table.frame[[0]], places=rows.table.places[[0]])
    return replace(keyed, rows=replace(rows, table=table, rows=rows.rows[[0]], sure=rows.sure[[0]]))


def _without_cells(keyed: KeyedPartition) -> keys.KeyedRows:
    return replace(keyed.rows, table=replace(keyed.rows.table, frame=pl.DataFrame()))


def _claims(layout: Layout, mapping: SchemaMapping, linked: Linked, keyed: KeyedPartition) -> Rows:
    originals = Records(linked[0].sources(), mapping).originals()
    return arrange(keyed.rows.table, layout, keyed.rows.sure, originals=originals)


def _row_tables(linked: Linked, rows: keys.KeyedRows, part: Part) -> tuple[keys.KeyedRows, pl.DataFrame]:
    """With the partition's rows of `records.csv`."""
    shard, _ = linked
    return rows, rows.records(part.evidence).with_columns(row=shard.column("row"))


def _keys(linked: Linked, rows: tuple[keys.KeyedRows, pl.DataFrame]) -> pl.Series:
    """Those that the partition's records have, and those that they had."""
    shard, _ = linked
    _, keyed = rows
    return pl.concat([keyed["key"], *(own["key"] for own in shard.rows if "key" in own.columns)])


def _tables(
    mapping: SchemaMapping,
    earlier: EarlierMerge,
    changes: RecordChanges,
    numbered_partition: tuple[int, Linked],
    row_tables: tuple[keys.KeyedRows, pl.DataFrame],
    part: Part,
    absent: pl.DataFrame,
    history: pl.DataFrame,
) -> MergedTables:
    """The first partition carries the earlier history on."""
    number, (shard, entities) = numbered_partition
    rows, keyed = row_tables
    records = Records(shard.sources(), mapping)
    known = registers.present_register(shard, history.clear() if number else history, earlier.register)
    known = replace(known, records=pl.concat([known.records, absent]))
    registered = register.register(Followed(records.sources, changes), replace(earlier, register=known), keyed["key"])
    if earlier.stored:  # every partition must have the same tables
        registered = replace(registered, key_history=registered.evidence["key_history"])
    evidence = rows.evidence(records) | input_evidence(shard.tables, [own["row"] for own in shard.rows])
    return merged_tables(part, keyed, evidence, entities.links, registered)


def _key_counts(tables: MergedTables) -> Counter[str]:
    return register.key_counts(tables.key_changes)
