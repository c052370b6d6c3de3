"""From matched columns and linked rows to the schema mapping."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import polars as pl

from verifuse.feedback import Feedback
from verifuse.pairs.clustering import extend_labels
from verifuse.schema import harmonizing
from verifuse.schema.column_matches import ColumnMatcher, ColumnMatches, ColumnPair
from verifuse.schema.columns_file import read_renames, read_value_maps
from verifuse.schema.copying import GroupCopies, copy_group
from verifuse.schema.corrections import ColumnCorrections, read_corrections
from verifuse.schema.earlier import EarlierColumns
from verifuse.schema.evidence import RowEvidence, SchemaEvidence
from verifuse.schema.mapping import SchemaMapping
from verifuse.schema.naming import NameRequest, name_groups
from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.composites import Composite
from verifuse.schema.relations.verdicts import ColumnJudge, ColumnVerdict
from verifuse.schema.relations.vetting import column_groups, vet
from verifuse.schema.reshaping import Reshape, Reshaper
from verifuse.schema.transforms import Copy, Join, SourceMapping, Split
from verifuse.tables import Table
from verifuse.tables.names import distinct

Groups = dict[str, list[SourceColumn]]
"""By name."""


@dataclass(frozen=True)
class MatchOptions:
    key: Sequence[str] = ()
    columns: Sequence[Table] = ()
    values: Sequence[Table] = ()
    """Handed-back `columns.csv` and `values.csv` files."""
    earlier: EarlierColumns = field(default_factory=EarlierColumns)
    embeddings: str | None = None
    ask: int = 0
    identifier: Sequence[str] = ()
    kind: Mapping[str, str] = field(default_factory=dict)
    """These two, like the key, name columns as the user does."""


@dataclass(frozen=True)
class LearnedSchema:
    """The mapping, with what a user is told about it."""

    mapping: SchemaMapping
    matches: ColumnMatches
    copies: Mapping[SourceColumn, Copy]
    references: Mapping[str, SourceColumn]
    """For each output column with rewritten cells, the column whose unit or vocabulary it has."""
    reshapes: Sequence[Reshape]
    apart: Mapping[tuple[SourceColumn, SourceColumn], ColumnVerdict]
    corrections: ColumnCorrections
    lasting_names: Mapping[str, str]
    """For each output column, the name that the next run takes over. A name of the user's lasts while it is given."""


class SchemaLearner:
    """Joins the sources' evidence with what people said."""

    def __init__(self, evidence: SchemaEvidence, feedback: Feedback, options: MatchOptions) -> None:
        self.evidence = evidence
        self._tables = evidence.tables
        self._columns = evidence.columns
        self.options = options
        self._matcher = ColumnMatcher(evidence.similarity, feedback)
        self._refused = self._matcher.answered(yes=False)
        corrections = read_corrections(self._columns, self._tables, options.columns, options.key)
        self._corrections = corrections.overruled_by(self._matcher.answered(yes=True), self._refused)
        self._renames = read_renames(self._columns, feedback)
        self._value_maps = read_value_maps(self._columns, options.values)

    def learn(self, rows: RowEvidence, *, final: bool) -> LearnedSchema:
        """Unless it is `final`, columns in doubt stay together, as evidence for linking, and nothing is asked.

        A composite is dropped if people said no to every one of its parts.
        """
        judge = rows.judge
        composites = [each for each in rows.composites if not _pairs(each) <= self._refused]
        parted = set[ColumnPair]().union(*map(_pairs, composites))
        vetted = vet(self._matcher, judge, parted, self.options.ask * final, final=final)
        groups = self._named_groups(vetted.matches, judge)
        former_names = list(groups)
        reshapes, replaced = self._reshapes(groups, composites, former_names)
        if self._renames:
            groups = self._renamed(groups, reshapes, replaced)
            reshapes, replaced = self._reshapes(groups, composites, former_names)

        copied: dict[str, GroupCopies] = {}
        for name, group in groups.items():
            if kept := [column for column in group if column not in replaced]:
                copied[name] = copy_group(kept, name, judge, self._corrections, self._value_maps, self.options.earlier)
        unordered = {column: copy for each in copied.values() for column, copy in each.copies.items()}
        copies = {column: unordered[column] for column in self._columns if column in unordered}
        sources = [_source_mapping(table, copies, reshapes) for table in range(len(self._tables))]
        by_user = {entry.merged for entry in self._corrections.names.values() if entry.is_changed}
        return LearnedSchema(
            mapping=SchemaMapping.of(self._tables, sources),
            matches=vetted.matches,
            copies=copies,
            references={name: each.reference for name, each in copied.items() if each.reference},
            reshapes=reshapes,
            apart={(self._columns[one], self._columns[other]): why for (one, other), why in vetted.apart.items()},
            corrections=self._corrections,
            lasting_names={name: old for name, old in zip(groups, former_names, strict=True) if old not in by_user},
        )

    def _named_groups(self, matches: ColumnMatches, judge: ColumnJudge) -> Groups:
        """A column that the user does not list follows the name that the user gives its group."""
        entries = self._corrections.names
        given = pl.Series(
            [entries[each].merged if each in entries else None for each in self._columns], dtype=pl.String
        )
        inferred = matches.columns["group"].to_numpy()
        labels = extend_labels(given, inferred, self._matcher.columns.source).to_list()
        groups = column_groups(self._columns, [label or group for label, group in zip(labels, inferred, strict=True)])
        earlier = self.options.earlier.names
        requests = [
            NameRequest(
                headers=harmonizing.fitting_headers(group, judge),
                sources=[column.source for column in group],
                given=labels[group[0].number],
                earlier=[earlier[each.source, each.header] for each in group if (each.source, each.header) in earlier],
            )
            for group in groups
        ]
        return dict(zip(name_groups(requests), groups, strict=True))

    def _reshapes(
        self, groups: Groups, composites: Sequence[Composite], former_names: Sequence[str]
    ) -> tuple[list[Reshape], set[SourceColumn]]:
        """The splits and joins, and the columns that are no longer copied because of them."""
        earlier = set(self.options.earlier.names.values())
        lasting = {name for name, old in zip(groups, former_names, strict=True) if old in earlier}
        outputs = {column: name for name, group in groups.items() for column in group}
        reshaper = Reshaper(outputs, composites, self.evidence.trials, lasting)
        reshapes = reshaper.reshapes(self._corrections)
        replaced = {column for each in reshapes for column in each.columns if reshaper.is_replaced(column, each)}
        replaced.update(column for given in self._corrections.reshapes for column in given.columns)
        return reshapes, replaced - self._corrections.names.keys()

    def _renamed(self, groups: Groups, reshapes: Sequence[Reshape], replaced: Collection[SourceColumn]) -> Groups:
        """Each rename is of the output column that the most of its columns go into."""
        routes = [(column, name) for name, group in groups.items() for column in group if column not in replaced]
        routes += [route for reshape in reshapes for route in product(reshape.columns, reshape.outputs)]
        names = {name: name for name in groups}
        for rename in self._renames:
            reached = Counter(name for column, name in routes if column in rename.columns and name in names)
            for old, _ in reached.most_common(1):
                names[old] = distinct([*(name for each, name in names.items() if each != old), rename.name])[-1]
        return {names[old]: group for old, group in groups.items()}


def _pairs(composite: Composite) -> set[ColumnPair]:
    """The whole with each of its parts."""
    whole = composite.whole.number
    return {(min(whole, part.number), max(whole, part.number)) for part in composite.parts}


def _source_mapping(table: int, copies: Mapping[SourceColumn, Copy], reshapes: Sequence[Reshape]) -> SourceMapping:
    steps = [reshape.step for reshape in reshapes if reshape.columns[0].table == table]
    return SourceMapping(
        copies=[copy for column, copy in copies.items() if column.table == table],
        splits=[step for step in steps if isinstance(step, Split)],
        joins=[step for step in steps if isinstance(step, Join)],
    )
