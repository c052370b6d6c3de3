"""From matched columns and linked rows to the schema mapping."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import polars as pl

from verifuse.feedback import Feedback
from verifuse.pairs.clustering import extend_labels
from verifuse.schema import harmonizing
from verifuse.schema.column_matches import ColumnMatcher, ColumnMatches, ColumnPair
from verifuse.schema.corrections import ColumnCorrections, read_corrections, read_renames, read_value_maps
from verifuse.schema.linked_rows import LinkedRows
from verifuse.schema.mapping import SchemaMapping
from verifuse.schema.naming import NameRequest, name_groups
from verifuse.schema.relations.columns import LinkedColumns, SourceColumn, source_columns
from verifuse.schema.relations.composites import Composite, find_composites
from verifuse.schema.relations.measures import Affine
from verifuse.schema.relations.verdicts import ColumnJudge, ColumnVerdict
from verifuse.schema.relations.vetting import column_groups, vet
from verifuse.schema.reshaping import Reshape, Reshaper
from verifuse.schema.transforms import Copy, Join, SourceMapping, Split, UnitConversion, has_decimal_comma
from verifuse.tables import Table
from verifuse.tables.names import distinct


@dataclass(frozen=True)
class MatchOptions:
    key: Sequence[str] = ()
    columns: Sequence[Table] = ()
    values: Sequence[Table] = ()
    """Handed-back `columns.csv` and `values.csv` files."""
    earlier_names: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By source and header, the output names that the last run chose."""
    embeddings: str | None = None
    ask: int = 0


@dataclass(frozen=True)
class LearnedSchema:
    """The mapping, with what a user is told about it."""

    mapping: SchemaMapping
    matches: ColumnMatches
    copies: Mapping[SourceColumn, Copy]
    reshapes: Sequence[Reshape]
    apart: Mapping[tuple[SourceColumn, SourceColumn], ColumnVerdict]
    corrections: ColumnCorrections
    lasting_names: Mapping[str, str]
    """For each output column, the name that the next run takes over. A name of the user's lasts while it is given."""


class SchemaLearner:
    """Reads the tables once, and learns a mapping from any sample of linked rows."""

    def __init__(self, tables: Sequence[Table], feedback: Feedback, options: MatchOptions) -> None:
        self.tables = tables
        self._options = options
        self._matcher = ColumnMatcher(tables, feedback, (), options.embeddings)
        self._columns = source_columns(tables, self._matcher.columns)
        self._corrections = read_corrections(self._columns, tables, options.columns, options.key).overruled_by(
            self._matcher.answered(yes=True), self._matcher.answered(yes=False)
        )
        self._renames = read_renames(self._columns, feedback)
        self._value_maps = read_value_maps(self._columns, options.values)

    @property
    def duplicates(self) -> LinkedRows:
        """The rows that duplicate-based matching lined up."""
        return self._matcher.columns.duplicates.rows

    def learn(self, rows: LinkedRows, *, final: bool) -> LearnedSchema:
        """Unless it is `final`, columns in doubt stay together, as evidence for linking, and nothing is asked."""
        judge = ColumnJudge(LinkedColumns(self._columns, rows))
        composites = find_composites(judge.linked, judge.headers)
        vetted = vet(self._matcher, judge, _wholes_and_parts(composites), self._options.ask * final, final=final)
        groups, lasting_names = self._named_groups(vetted.matches, judge)

        reshaper = Reshaper({column: name for name, group in groups.items() for column in group}, composites)
        reshapes = reshaper.reshapes(self._corrections)
        replaced = {column for each in reshapes for column in each.columns if reshaper.is_replaced(column, each)}
        replaced -= self._corrections.names.keys()
        copies: dict[SourceColumn, Copy] = {}
        for name, group in groups.items():
            copies |= self._copies([column for column in group if column not in replaced], name, judge)
        copies = {column: copies[column] for column in self._columns if column in copies}

        sources = [_source_mapping(table, copies, reshapes) for table in range(len(self.tables))]
        apart = {(self._columns[one], self._columns[other]): why for (one, other), why in vetted.apart.items()}
        mapping = SchemaMapping.of(self.tables, sources)
        return LearnedSchema(mapping, vetted.matches, copies, reshapes, apart, self._corrections, lasting_names)

    def _named_groups(
        self, matches: ColumnMatches, judge: ColumnJudge
    ) -> tuple[dict[str, list[SourceColumn]], dict[str, str]]:
        """The groups by name, and their lasting names. An unlisted column follows its group's name."""
        entries = self._corrections.names
        given = pl.Series(
            [entries[each].merged if each in entries else None for each in self._columns], dtype=pl.String
        )
        inferred = matches.columns["group"].to_numpy()
        labels = extend_labels(given, inferred, self._matcher.columns.source).to_list()
        groups = column_groups(self._columns, [label or group for label, group in zip(labels, inferred, strict=True)])
        earlier = self._options.earlier_names
        requests = [
            NameRequest(
                headers=harmonizing.fitting_headers(group, judge),
                sources=[column.source for column in group],
                given=labels[group[0].number],
                earlier=[earlier[each.source, each.header] for each in group if (each.source, each.header) in earlier],
            )
            for group in groups
        ]
        names = name_groups(requests)
        inferred_names = list(names)
        place_of = {column: place for place, group in enumerate(groups) for column in group}
        for column, name in self._renames:
            place = place_of[column]
            names[place] = distinct([*names[:place], *names[place + 1 :], name])[-1]
        by_user = {entry.merged for entry in entries.values() if entry.is_changed}
        lasting = {name: before for name, before in zip(names, inferred_names, strict=True) if before not in by_user}
        return dict(zip(names, groups, strict=True)), lasting

    def _copies(self, group: Sequence[SourceColumn], name: str, judge: ColumnJudge) -> dict[SourceColumn, Copy]:
        """A key is rewritten only as the user says."""
        is_inferred = bool(group) and not any(column in self._corrections.keys for column in group)
        entries = self._corrections.names
        factors = {each: Affine(factor) for each in group if each in entries and (factor := entries[each].factor)}
        is_labelled = is_inferred and not factors and harmonizing.needs_labels(group, judge)
        conversions = harmonizing.conversions(group, name, judge) if is_inferred and not is_labelled else {}
        learned = harmonizing.value_maps(group, judge) if is_inferred else {}
        return {
            column: Copy(
                column.header,
                name,
                _unit_conversion(column, factors.get(column, conversions.get(column))),
                label=column.measure.label if is_labelled and column.measure.in_header else "",
                value_map=learned.get(column, {}) | self._value_maps.get(column, {}),
            )
            for column in group
        }


def _wholes_and_parts(composites: Sequence[Composite]) -> set[ColumnPair]:
    pairs = (pair for each in composites for pair in product([each.whole.number], (p.number for p in each.parts)))
    return {(min(pair), max(pair)) for pair in pairs}


def _unit_conversion(column: SourceColumn, conversion: Affine | None) -> UnitConversion | None:
    if conversion is None or conversion.is_identity:
        return None
    return UnitConversion(*conversion, column.measure.unit, has_decimal_comma(column.sample["text"]))


def _source_mapping(table: int, copies: Mapping[SourceColumn, Copy], reshapes: Sequence[Reshape]) -> SourceMapping:
    steps = [reshape.step for reshape in reshapes if reshape.columns[0].table == table]
    return SourceMapping(
        copies=[copy for column, copy in copies.items() if column.table == table],
        splits=[step for step in steps if isinstance(step, Split)],
        joins=[step for step in steps if isinstance(step, Join)],
    )
