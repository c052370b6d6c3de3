"""Splits and joins that give every source the same columns.

A whole is split if every source that has it can be split surely. Otherwise the parts are joined, which is always safe.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from verifuse.errors import VerifuseError
from verifuse.schema.corrections import ColumnCorrections, ColumnEntry
from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.composites import Composite
from verifuse.schema.relations.splitting import is_date, lenient_pattern, longest, sure_pattern
from verifuse.schema.transforms import Join, Split, template_names, template_separators, write_template
from verifuse.tables import find_name


@dataclass(frozen=True)
class Reshape:
    step: Split | Join
    columns: Sequence[SourceColumn]
    """The whole of a split, or the parts of a join."""
    confidence: float
    entry: ColumnEntry | None = None
    """The row of `columns.csv` that asked for it."""

    @property
    def outputs(self) -> list[str]:
        return self.step.outputs if isinstance(self.step, Split) else [self.step.output]


class Reshaper:
    def __init__(self, outputs: Mapping[SourceColumn, str], composites: Sequence[Composite]) -> None:
        """`outputs` has the name of each column's group."""
        self._outputs = outputs
        self._composites = composites
        self._members: dict[str, dict[int, SourceColumn]] = {}
        for column, name in outputs.items():
            self._members.setdefault(name, {})[column.table] = column
        self._filled = {(column.table, name) for column, name in outputs.items()}

    def reshapes(self, corrections: ColumnCorrections) -> list[Reshape]:
        """The user's, and then those that are inferred for columns which the user says nothing about."""
        found = []
        for entry in (*corrections.splits.values(), *corrections.joins):
            reshape = self._given_join(entry) if entry.is_join else self._given_split(entry)
            if not self._claim(reshape):
                raise VerifuseError(
                    f"{entry.where}: {entry.columns[0].source!r} would fill a column of {entry.merged!r} twice. "
                    "Give each part and each other column of that source a name of its own."
                )
            found.append(reshape)
        decided = {*corrections.names, *(column for reshape in found for column in reshape.columns)}
        for name in dict.fromkeys(self._outputs[composite.whole] for composite in self._composites):
            for reshape in self._splits(name, decided.__contains__) or self._joins(name):
                if decided.isdisjoint(reshape.columns) and self._claim(reshape):
                    decided.update(reshape.columns)
                    found.append(reshape)
        return found

    def is_replaced(self, column: SourceColumn, reshape: Reshape) -> bool:
        """A part that other sources have as a column too stays one, beside the whole."""
        return isinstance(reshape.step, Split) or len(self._members[self._outputs[column]]) == 1

    def _claim(self, reshape: Reshape) -> bool:
        """Reserve the cells that a reshape fills, unless its source fills one of them already."""
        own = {(column.table, self._outputs[column]) for column in reshape.columns if self.is_replaced(column, reshape)}
        wanted = {(reshape.columns[0].table, name) for name in reshape.outputs}
        if len(wanted) < len(reshape.outputs) or wanted & (self._filled - own):
            return False
        self._filled |= wanted
        return True

    def _splits(self, name: str, is_decided: Callable[[SourceColumn], bool]) -> list[Reshape]:
        """Of every column of a group, or of none."""
        splits = [self._sure_split(whole) for whole in self._members[name].values()]
        sure = [split for split in splits if split and not is_decided(split.columns[0])]
        return sure if len(sure) == len(splits) else []

    def _sure_split(self, whole: SourceColumn) -> Reshape | None:
        composite = next((each for each in self._composites if each.whole is whole), None)
        if composite is None or (pattern := sure_pattern(composite)) is None:
            return None
        names = [self._outputs[part] for part in composite.parts]
        if any(whole.table in self._members[name] or set(name) & set("{}") for name in names):
            return None
        template = write_template(names, composite.separators)
        split = Split(whole.header, template, pattern, rest=names[longest(composite.parts)])
        return Reshape(split, [whole], composite.confidence)

    def _joins(self, name: str) -> Iterator[Reshape]:
        """For each source that has the parts, in the order of the whole with the most evidence."""
        for composite in (each for each in self._composites if self._outputs[each.whole] == name):
            groups = [self._members[self._outputs[part]] for part in composite.parts]
            for table in sorted(set(groups[0]).intersection(*groups)):
                parts = [group[table] for group in groups]
                if not any(set(part.header) & set("{}") for part in parts):
                    template = write_template([part.header for part in parts], composite.separators)
                    yield Reshape(Join(template, name, padded=is_date(parts)), parts, composite.confidence)

    def _given_split(self, entry: ColumnEntry) -> Reshape:
        whole = entry.columns[0]
        names = [self._output(name, whole) for name in template_names(entry.merged)]
        separators = template_separators(entry.merged)
        template = write_template(names, separators)
        sure = self._sure_split(whole)
        if sure and sure.step.template == template:
            return Reshape(sure.step, [whole], entry.confidence, entry)
        parts = [
            next((each for each in self._members.get(name, {}).values() if each is not whole), None) for name in names
        ]
        split = Split(whole.header, template, lenient_pattern(parts, separators), rest=names[longest(parts)])
        return Reshape(split, [whole], entry.confidence, entry)

    def _given_join(self, entry: ColumnEntry) -> Reshape:
        parts = entry.columns
        template = write_template([part.header for part in parts], template_separators(entry.column))
        join = Join(template, self._output(entry.merged, parts[0]), padded=is_date(parts))
        return Reshape(join, parts, entry.confidence, entry)

    def _output(self, name: str, column: SourceColumn) -> str:
        """The output column that a name in a template means: by its own name, by another source's header, or new."""
        by_header = {each.header: output for each, output in self._outputs.items() if each.table != column.table}
        return find_name(name, self._members, "The merged table") or by_header.get(name, name)
