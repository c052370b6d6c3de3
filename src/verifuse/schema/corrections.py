"""The user's own word on columns: what the rows of a handed-back `columns.csv`, and a named key, ask for.

Rows of one source with one `template` belong together. Several for one column are a split, whose template names the
output columns. Several with one `merged` are a join, whose template names the source's columns.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import mode
from typing import Self

from verifuse.errors import VerifuseError
from verifuse.schema.column_matches import ColumnPair
from verifuse.schema.columns_file import ColumnEntry, read_entries
from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.transforms import template_names, template_separators
from verifuse.tables import Table
from verifuse.tables.names import fold


@dataclass(frozen=True)
class GivenReshape:
    """A split or a join. Its columns and outputs are in the order of its template."""

    columns: Sequence[SourceColumn]
    outputs: Sequence[str]
    separators: Sequence[str]
    confidence: float
    is_changed: bool
    where: str

    @property
    def is_split(self) -> bool:
        return len(self.columns) == 1


@dataclass(frozen=True)
class ColumnCorrections:
    names: Mapping[SourceColumn, ColumnEntry] = field(default_factory=dict)
    """The columns that go whole into one output column."""
    reshapes: Sequence[GivenReshape] = ()
    keys: Collection[SourceColumn] = ()

    def overruled_by(self, yes: Collection[ColumnPair], no: Collection[ColumnPair]) -> Self:
        """Without the unchanged rows that people's answers contradict."""
        merged = {column.number: entry.merged for column, entry in self.names.items()}
        said = [(pair, pair in yes) for pair in (*yes, *no) if merged.keys() >= set(pair)]
        wrong = {number for pair, same in said if same != (merged[pair[0]] == merged[pair[1]]) for number in pair}
        kept = {each: entry for each, entry in self.names.items() if entry.is_changed or each.number not in wrong}
        return replace(self, names=kept)


def read_corrections(
    columns: Sequence[SourceColumn], tables: Sequence[Table], files: Sequence[Table], keys: Sequence[str]
) -> ColumnCorrections:
    """A later file overrules an earlier one. Columns that are headed like a key are that key."""
    entries: list[ColumnEntry] = []
    for file in files:
        later = list(read_entries(columns, file))
        listed = {entry.column for entry in later}
        entries = [entry for entry in entries if entry.column not in listed] + later
    reshapes = []
    names: dict[SourceColumn, ColumnEntry] = {}
    for first, *others in _by_template(entries):
        if others:
            reshapes.append(_reshape([first, *others]))
        elif names.setdefault(first.column, first).merged != first.merged:
            parts = f"{{{names[first.column].merged}}} {{{first.merged}}}"
            raise VerifuseError(
                f"{first.where}: {_name(first)} is listed twice. Remove one row, or give both the template {parts}."
            )
    names = _confirmed(_spelled_alike(names))
    _refuse_collisions(names.values())
    key_columns = []
    for key in keys:
        own = [each for each in columns if each.header == tables[each.table].find(key)]
        key_columns += own + [column for column, entry in names.items() if entry.merged == key]
        if all(entry.column not in own and entry.merged != key for entry in entries):
            names |= {column: ColumnEntry(column, own[0].header, own[0].header, 1.0, "--key") for column in own}
    return ColumnCorrections(names, reshapes, key_columns)


def _by_template(entries: Iterable[ColumnEntry]) -> Iterator[list[ColumnEntry]]:
    """The rows of each split and of each join, and every other row alone."""
    templated = defaultdict[tuple[int, str], list[ColumnEntry]](list)
    for entry in entries:
        if entry.template:
            templated[entry.column.table, entry.template].append(entry)
        else:
            yield [entry]
    for rows in templated.values():
        if len({row.column for row in rows}) == 1:
            yield rows
        else:
            for merged in dict.fromkeys(row.merged for row in rows):
                yield [row for row in rows if row.merged == merged]


def _reshape(rows: Sequence[ColumnEntry]) -> GivenReshape:
    """A name of the template that no row has is left out of a join, with the separator before it."""
    template = rows[0].template or ""
    is_split = len({row.column for row in rows}) == 1
    places = {fold(name): place for place, name in enumerate(template_names(template))}
    placed = {}
    for row in rows:
        names = [row.merged, row.inferred] if is_split else [row.column.header]
        place = next((places[fold(name)] for name in names if name and fold(name) in places), None)
        if place is None or place in placed:
            raise VerifuseError(f"{row.where}: the template {template!r} must name {{{names[0]}}} once. Correct it.")
        placed[place] = row
    if is_split and len(placed) < len(template_names(template)):
        raise VerifuseError(f"{rows[0].where}: a part of {template!r} has no row, and would be lost. Add a row for it.")
    order = sorted(placed)
    before = template_separators(template)
    is_changed = any(row.is_changed for row in rows)
    return GivenReshape(
        columns=list(dict.fromkeys(placed[place].column for place in order)),
        outputs=list(dict.fromkeys(placed[place].merged for place in order)),
        separators=[before[0], *(before[place] for place in order[1:]), before[-1]],
        confidence=max(row.confidence for row in rows),
        is_changed=is_changed,
        where=rows[0].where,
    )


def _name(entry: ColumnEntry) -> str:
    return f"{entry.column.header!r} of {entry.column.source!r}"


def _refuse_collisions(entries: Collection[ColumnEntry]) -> None:
    holders: dict[tuple[int, str], ColumnEntry] = {}
    for entry in entries:
        if (holder := holders.setdefault((entry.column.table, entry.merged), entry)) is not entry:
            raise VerifuseError(
                f"{entry.where}: {holder.column.header!r} and {_name(entry)} would both become {entry.merged!r}. Give "
                f"one of them another name, or both the template {{{holder.column.header}}} {{{entry.column.header}}}."
            )


def _spelled_alike(entries: dict[SourceColumn, ColumnEntry]) -> dict[SourceColumn, ColumnEntry]:
    """Names that differ in case or spacing take their commonest spelling, unless one source has two of them."""
    alike = defaultdict[str, list[SourceColumn]](list)
    for column in sorted(entries, key=lambda column: column.number):
        alike[fold(entries[column].merged)].append(column)
    spelled = dict(entries)
    for columns in alike.values():
        if len({column.table for column in columns}) == len(columns):
            name = mode(entries[column].merged for column in columns)
            spelled |= {column: replace(entries[column], merged=name) for column in columns}
    return spelled


def _confirmed(entries: dict[SourceColumn, ColumnEntry]) -> dict[SourceColumn, ColumnEntry]:
    """A column that stood alone, and to which the user has added others, is as certain as they are."""
    unchanged = Counter(entry.merged for entry in entries.values() if not entry.is_changed)
    confirmed = {entry.merged for entry in entries.values() if entry.is_changed and unchanged[entry.merged] == 1}
    return {
        each: replace(entry, confidence=1.0) if entry.merged in confirmed else entry for each, entry in entries.items()
    }
