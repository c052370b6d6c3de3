"""The user's own word on columns and values: a handed-back `columns.csv` or `values.csv`, a rename, or a named key."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import mode

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.feedback.items import Items
from verifuse.schema.column_matches import ColumnPair
from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.transforms import template_names
from verifuse.tables import Table
from verifuse.tables.names import fold

RENAME = ("source", "column", "merged")


@dataclass(frozen=True)
class ColumnEntry:
    """A row of `columns.csv`."""

    columns: tuple[SourceColumn, ...]
    """One, or the parts of a join."""
    column: str
    merged: str
    inferred: str | None
    confidence: float
    """1 if the user changed the row, and otherwise what the row says."""
    factor: float | None
    where: str

    @property
    def is_join(self) -> bool:
        return len(self.columns) > 1

    @property
    def is_split(self) -> bool:
        return not self.is_join and self.merged != self.column and len(template_names(self.merged)) > 1

    @property
    def is_changed(self) -> bool:
        return self.merged != self.inferred


@dataclass(frozen=True)
class ColumnCorrections:
    names: dict[SourceColumn, ColumnEntry] = field(default_factory=dict)
    splits: dict[SourceColumn, ColumnEntry] = field(default_factory=dict)
    joins: list[ColumnEntry] = field(default_factory=list)
    keys: Collection[SourceColumn] = ()

    def overruled_by(self, yes: Collection[ColumnPair], no: Collection[ColumnPair]) -> "ColumnCorrections":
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
    single: dict[SourceColumn, ColumnEntry] = {}
    joins: dict[tuple[SourceColumn, ...], ColumnEntry] = {}
    for file in files:
        listed: dict[tuple[SourceColumn, ...], ColumnEntry] = {}
        for entry in column_entries(columns, file):
            if listed.setdefault(entry.columns, entry).merged != entry.merged:
                raise VerifuseError(f"{entry.where}: {_name(entry)} is listed twice. Remove one row.")
        single |= {entry.columns[0]: entry for entry in listed.values() if not entry.is_join}
        joins |= {entry.columns: entry for entry in listed.values() if entry.is_join}
    names = _spelled_alike({column: entry for column, entry in single.items() if not entry.is_split})
    _refuse_collisions(names.values())
    for entry in (entry for entry in joins.values() if not entry.merged):
        names = {part: _pinned(part, part.header, entry.where) for part in entry.columns} | names
    key_columns = []
    for key in keys:
        own = [each for each in columns if each.header == tables[each.table].find(key)]
        key_columns += own + [column for column, entry in names.items() if entry.merged == key]
        if not names.keys() & own and all(entry.merged != key for entry in names.values()):
            names |= {column: _pinned(column, own[0].header, "--key") for column in own}
    splits = {column: entry for column, entry in single.items() if entry.is_split}
    return ColumnCorrections(names, splits, [entry for entry in joins.values() if entry.merged], key_columns)


def column_entries(columns: Sequence[SourceColumn], file: Table) -> Iterator[ColumnEntry]:
    """A blank `merged` keeps a column apart, under a name of its own."""
    cells = {name: _optional(file, name) for name in ("inferred", "confidence", "factor")}
    for row, (header, merged, own) in enumerate(
        zip(file.text("column"), file.text("merged"), find_columns(columns, file), strict=True)
    ):
        where = file.where(row)
        if merged is None:
            merged = "" if len(own) > 1 else f"{own[0].header} ({own[0].source})"
        stated = _number(cells["confidence"][row], "confidence", where)
        inferred = cells["inferred"][row] if file.find("inferred") or stated is None else merged
        confidence = min(stated, 1.0) if stated is not None and merged == inferred else 1.0
        factor = _number(cells["factor"][row], "factor", where)
        yield ColumnEntry(own, header, merged, inferred, confidence, factor, where)


def find_columns(columns: Sequence[SourceColumn], file: Table) -> Iterator[tuple[SourceColumn, ...]]:
    """For each row of a file, the column that its `source` and `column` name, or those of a template."""
    items = _items(columns)
    sources, headers = file.text("source"), file.text("column")
    for row, number in enumerate(items.numbers(sources, headers)):
        numbers = [number]
        if number is None and len(parts := template_names(headers[row] or "")) > 1:
            numbers = items.numbers(sources.gather([row] * len(parts)), pl.Series(parts)).to_list()
        if None in numbers:
            raise VerifuseError(
                f"{file.where(row)}: there is no source {sources[row]!r} with a column {headers[row]!r}. "
                "Correct the row, or remove it."
            )
        yield tuple(columns[number] for number in numbers)


def read_renames(columns: Sequence[SourceColumn], feedback: Feedback) -> list[tuple[SourceColumn, str]]:
    """The checks of `source`, `column` and `merged`, in order. Each renames the output column that its column is in."""
    renames = []
    for table in feedback.tables:
        if all(map(table.find, RENAME)):
            rows = pl.DataFrame({name: table.text(name) for name in RENAME}).drop_nulls()
            numbers = _items(columns).numbers(rows["source"], rows["column"])
            named = zip(numbers, rows["merged"], strict=True)
            renames += [(columns[number], name) for number, name in named if number is not None]
    return renames


def read_value_maps(columns: Sequence[SourceColumn], files: Sequence[Table]) -> dict[SourceColumn, dict[str, str]]:
    """A blank `merged` leaves a value as it is."""
    maps = defaultdict[SourceColumn, dict[str, str]](dict)
    for file in files:
        seen: dict[tuple[SourceColumn, str], str] = {}
        rows = zip(find_columns(columns, file), file.text("value"), file.text("merged"), strict=True)
        for row, ((column, *_), value, merged) in enumerate(rows):
            if value is None:
                raise VerifuseError(
                    f"{file.where(row)}: `value` is blank. Give the text to replace, or remove the row."
                )
            if seen.setdefault((column, value), merged or value) != (merged or value):
                raise VerifuseError(f"{file.where(row)}: {value!r} is mapped twice. Remove one row.")
            maps[column][value] = merged or value
    return dict(maps)


def _items(columns: Sequence[SourceColumn]) -> Items:
    return Items(pl.DataFrame([(each.source, each.header) for each in columns], ["source", "name"], orient="row"))


def _pinned(column: SourceColumn, name: str, where: str) -> ColumnEntry:
    return ColumnEntry((column,), column.header, name, name, 1.0, None, where)


def _optional(file: Table, name: str) -> list[str | None]:
    return file.text(name).to_list() if file.find(name) else [None] * file.frame.height


def _number(text: str | None, name: str, where: str) -> float | None:
    if text is None:
        return None
    number = pl.Series([text.replace(",", ".")]).cast(pl.Float64, strict=False).item()
    if number is None or not math.isfinite(number):
        raise VerifuseError(f"{where}: the {name} {text!r} is no number. Write one such as 0.5, or leave it blank.")
    return float(number)


def _name(entry: ColumnEntry) -> str:
    return f"{entry.column!r} of {entry.columns[0].source!r}"


def _refuse_collisions(entries: Collection[ColumnEntry]) -> None:
    holders: dict[tuple[int, str], ColumnEntry] = {}
    for entry in entries:
        if (holder := holders.setdefault((entry.columns[0].table, entry.merged), entry)) is not entry:
            raise VerifuseError(
                f"{entry.where}: {holder.column!r} and {_name(entry)} would both become {entry.merged!r}. Give one of "
                f"them another name, or join them in one row with {{{holder.column}}} {{{entry.column}}} as its column."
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
