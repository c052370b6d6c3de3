"""The stage of `merge` that decides which output column each source's columns become."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from verifuse.feedback import Feedback
from verifuse.inference.arrays import Ints
from verifuse.linkage.records import Records
from verifuse.phrases import abridged, count
from verifuse.pipeline import corrections
from verifuse.schema.clashes import Clash, clashes
from verifuse.schema.column_matches import ColumnMatcher, ColumnMatches
from verifuse.schema.mapping import SchemaMapping
from verifuse.schema.naming import name_columns, resolver
from verifuse.schema.transforms import Copy, SourceMapping
from verifuse.tables import Table

DOUBTFUL = 0.8
"""The summary names the merged columns that are less sure than this."""
MOST_NAMED = 4


@dataclass(frozen=True)
class MatchOptions:
    key: Sequence[str]
    corrections: Sequence[Table]
    """Handed-back `columns.csv` files."""
    earlier_names: Collection[str]
    """The output columns of the last run. They keep their names."""
    embeddings: str | None
    ask: int


@dataclass(frozen=True)
class Schema:
    """The output columns."""

    headers: pl.DataFrame
    """For each source's column: `source`, `column`, `merged`, `confidence`, and what a question shows of it."""
    matches: ColumnMatches
    mapping: SchemaMapping
    apart: Collection[Clash] = ()
    """The headers that linked rows showed to be two things."""

    def resolve(self, name: str) -> str:
        """The output column that a user means by its own name, or by any source's header."""
        return resolver(self.headers)(name)

    def doubt(self) -> dict[tuple[str, str], float]:
        """By source and output column, the chance that it belongs there. One that stays alone puts no cell in doubt."""
        joined = self.headers.filter(pl.col("merged").is_duplicated())
        return {(source, name): sure for source, name, sure in joined.select("source", "merged", "confidence").rows()}

    def questions(self) -> pl.DataFrame | None:
        """With each one's `gain` in wrong cells."""
        asked = self.matches.questions
        return None if asked is None else asked.with_columns(pl.col("gain") * self.matches.cells_at_stake())

    def summary(self) -> Iterator[str]:
        headers = self.headers
        line = f"Matched {count(headers.height, 'column')} into {headers['merged'].n_unique():,}"
        doubtful = headers.filter(pl.col("merged").is_duplicated(), pl.col("confidence") < DOUBTFUL).sort("confidence")
        names = doubtful["merged"].unique(maintain_order=True).to_list()
        yield line + (f"; check {abridged(names, MOST_NAMED)} in columns.csv." if names else ".")
        together = [set(group) for group in headers.group_by("merged").agg("column")["column"].to_list()]
        parted = [" / ".join(pair) for pair in sorted(self.apart) if not any(set(pair) <= each for each in together)]
        if parted:
            yield f"Kept apart, since linked rows disagree: {abridged(parted, MOST_NAMED)}. To merge, edit columns.csv."


def match(tables: Sequence[Table], feedback: Feedback, options: MatchOptions, apart: Collection[Clash] = ()) -> Schema:
    ask = 0 if options.corrections else options.ask
    matcher = ColumnMatcher(tables, feedback, (), options.embeddings)
    names = matcher.columns.frame["column"]
    allowed = {tuple(sorted((names[a], names[b]))) for a, b in matcher.answered(yes=True)}
    parted = [
        (min(a, b), max(a, b))
        for one, other in set(apart) - allowed
        for a in (names == one).arg_true()
        for b in (names == other).arg_true()
    ]
    matches = matcher.decide(ask, parted)
    given = corrections.column_names(tables, options.corrections, options.key)
    headers = name_columns(matches.columns, given, options.earlier_names)
    routes = (headers.filter(source=table.name).select("column", "merged").rows() for table in tables)
    sources = [SourceMapping([Copy(*route) for route in own]) for own in routes]
    return Schema(headers, matches, SchemaMapping.of(tables, sources), apart)


def refine(schema: Schema, records: Records, group: Ints, feedback: Feedback, options: MatchOptions) -> Schema:
    """Part the matched columns whose cells disagree in linked records. `group` is equal for linked records."""
    tables = records.tables
    inferred = corrections.column_names(tables, options.corrections, options.key).is_null()
    while found := clashes(records, group, schema.headers.filter(inferred)["merged"].unique()) - set(schema.apart):
        schema = match(tables, feedback, options, {*schema.apart, *found})
        records = records.remapped(schema.mapping)
    return schema
