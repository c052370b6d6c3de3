"""The stage of `merge` that decides how each source's columns become the output columns.

The mapping is learned twice, from samples: before the records are linked, from the duplicates that the matcher finds
itself; and afterwards, from the links.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import polars as pl

from verifuse.feedback import Feedback
from verifuse.fusion.options import FusionOptions
from verifuse.inference.arrays import Ints
from verifuse.pipeline import date_keys
from verifuse.runs.memo import Memo, NoMemo
from verifuse.schema import listing
from verifuse.schema.column_matches import ColumnMatches
from verifuse.schema.evidence import SchemaEvidence
from verifuse.schema.learning import LearnedSchema, MatchOptions, SchemaLearner
from verifuse.schema.mapping import SchemaMapping
from verifuse.schema.naming import known_outputs, resolver
from verifuse.schema.summary import summary
from verifuse.tables import Table

__all__ = ["MatchOptions", "Schema", "match", "refine"]


@dataclass(frozen=True)
class Schema:
    """The output columns."""

    learner: SchemaLearner
    learned: LearnedSchema

    @property
    def mapping(self) -> SchemaMapping:
        return self.learned.mapping

    @property
    def matches(self) -> ColumnMatches:
        return self.learned.matches

    @cached_property
    def headers(self) -> pl.DataFrame:
        """`source`, `column`, `merged` and `confidence`, for each output column that a source's column goes into."""
        return listing.routes_table(self.learned)

    def columns(self) -> pl.DataFrame:
        return self.headers.select(listing.LISTED)

    def values(self) -> pl.DataFrame:
        return listing.values_table(self.learned)

    def summary(self) -> Iterator[str]:
        yield from summary(self.learned, self.headers)
        yield from date_keys.summary({name for steps in self.mapping.sources.values() for name in steps.day_first})

    def resolve(self, name: str) -> str:
        """The output column that a user means by its own name, or by any source's header."""
        return resolver(self.headers)(name)

    def reworded_rules(self, options: FusionOptions) -> FusionOptions:
        """A rule's constant may be in any source's vocabulary."""
        value_map = cache(self.mapping.value_map)
        rules = []
        for rule in options.rule:
            conditions = {name: value_map(name).get(value, value) for name, value in rule.conditions.items()}
            constant = rule.constant and value_map(rule.right).get(rule.constant, rule.constant)
            rules.append(replace(rule, conditions=conditions, constant=constant))
        return replace(options, rule=rules)

    def reworded_answers(self, feedback: Feedback, key: Sequence[str]) -> Feedback:
        """So may a checked or answered value, and the user's key."""
        cells = feedback.cells
        # Fusion lists the answers about unknown columns.
        for name, output in known_outputs(self.headers, cells["column"].unique()).items():
            reworded = pl.col("value").replace(self.mapping.value_map(output))
            cells = cells.with_columns(value=pl.when(pl.col("column") == name).then(reworded).otherwise("value"))
        if len(key) == 1:
            cells = cells.with_columns(pl.col("key").replace(self.mapping.value_map(key[0])))
        return replace(feedback, cells=cells)

    def doubt(self) -> dict[tuple[str, str], float]:
        """By source and output column, the chance that it belongs there. One that stays alone puts no cell in doubt."""
        joined = self.headers.filter(pl.col("source").n_unique().over("merged") > 1)
        return {(source, name): sure for source, name, sure in joined.select("source", "merged", "confidence").rows()}

    def questions(self) -> pl.DataFrame | None:
        """With each one's `gain` in wrong cells. None is about a column that the user has placed."""
        if (asked := self.matches.questions) is None:
            return None
        asked = asked.with_columns(pl.col("gain") * self.matches.cells_at_stake())
        entries = self.learned.corrections.names
        placed = {(column.source, column.header) for column, entry in entries.items() if entry.is_changed}
        ends = asked.select("left_source", "left", "right_source", "right").rows()
        return asked.filter(pl.Series([placed.isdisjoint((end[:2], end[2:])) for end in ends], dtype=pl.Boolean))


def match(tables: Sequence[Table], feedback: Feedback, options: MatchOptions, memo: Memo | None = None) -> Schema:
    """The columns under which the records are linked."""
    evidence = (memo or NoMemo()).reuse("profiling", (), partial(SchemaEvidence, tables, options.embeddings))
    learner = SchemaLearner(evidence, feedback, options)
    return _with_date_keys(Schema(learner, learner.learn(evidence.from_duplicates, final=False)))


def refine(schema: Schema, group_of_row: Ints) -> Schema:
    """The columns of the result. `group_of_row` runs through all the tables' rows, and is equal for linked ones."""
    learner = schema.learner
    return _with_date_keys(Schema(learner, learner.learn(learner.evidence.from_links(group_of_row), final=True)))


def _with_date_keys(schema: Schema) -> Schema:
    options = schema.learner.options
    # A name that means no column yet is refused by the stage that uses it.
    kinds = {output: options.kind[name] for name, output in known_outputs(schema.headers, options.kind).items()}
    named = known_outputs(schema.headers, [*options.key, *options.identifier])
    keys = {output: kinds.get(output) for output in named.values()}
    mapping = date_keys.in_mapping(schema.mapping, schema.learner.evidence.tables, keys)
    return replace(schema, learned=replace(schema.learned, mapping=mapping))
