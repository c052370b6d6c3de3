"""Splits and joins that give every source the same columns.

A whole is split if every source that has it can be split surely. Otherwise the parts are joined, which is always safe.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from verifuse.errors import VerifuseError
from verifuse.schema.corrections import ColumnCorrections, GivenReshape
from verifuse.schema.relations import splitting
from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.composites import Composite
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.transforms import Join, Split, write_template
from verifuse.tables import find_name


@dataclass(frozen=True)
class Reshape:
    step: Split | Join
    columns: Sequence[SourceColumn]
    """The whole of a split, or the parts of a join."""
    confidence: float
    is_changed: bool = False
    """Whether the user wrote or edited it."""

    @property
    def outputs(self) -> list[str]:
        return self.step.outputs if isinstance(self.step, Split) else [self.step.output]


class SplitTrials:
    """Each composite's patterns and their accuracy, worked out once."""

    def __init__(self) -> None:
        self.patterns = cache(splitting.learned_patterns)
        self.accuracy = cache(lambda composite: splitting.split_accuracy(composite, self.patterns(composite)))


class Reshaper:
    def __init__(
        self,
        outputs: Mapping[SourceColumn, str],
        composites: Sequence[Composite],
        trials: SplitTrials,
        earlier_outputs: Collection[str],
    ) -> None:
        """`outputs` has the name of each column's group. What the last run had as a column stays one if it can."""
        self._outputs = outputs
        self._composites = composites
        self._trials = trials
        self._earlier_outputs = earlier_outputs
        self._members: dict[str, dict[int, SourceColumn]] = {}
        for column, name in outputs.items():
            self._members.setdefault(name, {})[column.table] = column
        self._filled = {(column.table, name) for column, name in outputs.items()}

    def reshapes(self, corrections: ColumnCorrections) -> list[Reshape]:
        """The user's, and then those that are inferred for columns which the user says nothing about."""
        found = []
        for given in corrections.reshapes:
            reshape = self._given_split(given) if given.is_split else self._given_join(given)
            if not self._claim(reshape, vacated=set(given.columns) - corrections.names.keys()):
                raise VerifuseError(
                    f"{given.where}: {given.columns[0].source!r} would fill one output column twice. "
                    "Give each part and each other column of that source a name of its own."
                )
            found.append(reshape)
        decided = {*corrections.names, *(column for reshape in found for column in reshape.columns)}
        split = {reshape.columns[0] for reshape in found if isinstance(reshape.step, Split)}
        stay_whole = {*self._earlier_outputs, *(self._outputs[column] for column in corrections.names)}
        stay_whole.update(output for reshape in found for output in reshape.outputs)
        for name in dict.fromkeys(self._outputs[composite.whole] for composite in self._composites):
            if not (wholes := [whole for whole in self._members[name].values() if whole not in split]):
                continue
            splits = [] if name in stay_whole else self._splits(wholes)
            for reshape in splits or self._joins(name):
                if decided.isdisjoint(reshape.columns) and self._claim(reshape, vacated=()):
                    decided.update(reshape.columns)
                    found.append(reshape)
        return found

    def is_replaced(self, column: SourceColumn, reshape: Reshape) -> bool:
        """A part stays a column beside the whole if other sources have it as one, or if the last run had."""
        name = self._outputs[column]
        if isinstance(reshape.step, Split) or name == reshape.step.output:
            return True
        return len(self._members[name]) == 1 and (reshape.is_changed or name not in self._earlier_outputs)

    def _claim(self, reshape: Reshape, vacated: Collection[SourceColumn]) -> bool:
        """Reserve the cells that a reshape fills, unless its source fills one of them already."""
        free = {(column.table, self._outputs[column]) for column in vacated}
        wanted = {(reshape.columns[0].table, name) for name in reshape.outputs}
        if len(wanted) < len(reshape.outputs) or wanted & (self._filled - free):
            return False
        self._filled |= wanted
        return True

    def _splits(self, wholes: Sequence[SourceColumn]) -> list[Reshape]:
        """Of every one of them, or of none."""
        sure = [split for whole in wholes if (split := self._sure_split(whole))]
        return sure if len(sure) == len(wholes) else []

    def _sure_split(self, whole: SourceColumn) -> Reshape | None:
        """A whole without linked rows of its own may follow another source's, on which it is then tried."""
        group = self._members[self._outputs[whole]].values()
        known = [each for each in self._composites if each.whole in group]
        composite = max(known, key=lambda each: (bool(each.examples), each.whole is whole))
        if composite.whole is not whole:
            composite = Composite(whole, composite.parts, composite.separators, composite.examples)
        names = [self._outputs[part] for part in composite.parts]
        if any(whole.table in self._members[name] or set(name) & set("{}") for name in names):
            return None
        were_columns = all(name in self._earlier_outputs for name in names)
        if self._trials.accuracy(composite) < (PARAMETERS.lasting_split if were_columns else PARAMETERS.sure_split):
            return None
        template = write_template(names, composite.separators)
        rest = names[splitting.longest(composite.parts)]
        return Reshape(
            Split(whole.header, template, self._trials.patterns(composite), rest), [whole], composite.confidence
        )

    def _joins(self, name: str) -> Iterator[Reshape]:
        """For each source that has the parts, in the order of the whole with the most evidence."""
        for composite in (each for each in self._composites if self._outputs[each.whole] == name):
            groups = [self._members[self._outputs[part]] for part in composite.parts]
            for table in sorted(set(groups[0]).intersection(*groups)):
                parts = [group[table] for group in groups]
                if not any(set(part.header) & set("{}") for part in parts):
                    template = write_template([part.header for part in parts], composite.separators)
                    yield Reshape(Join(template, name, padded=splitting.is_date(parts)), parts, composite.confidence)

    def _given_split(self, given: GivenReshape) -> Reshape:
        """Cut as a learned split is, if there is one for these parts. Only the user's own cuts whatever it can."""
        whole = given.columns[0]
        names = [self._output(name, whole) for name in given.outputs]
        others = [[each for each in self._members.get(name, {}).values() if each is not whole] for name in names]
        parts = [group[0] if group else None for group in others]
        patterns = []
        if all(parts):
            patterns += self._trials.patterns(Composite(whole, [group[0] for group in others], given.separators))
        if given.is_changed or not patterns:
            patterns.append(splitting.lenient_pattern(parts, given.separators))
        split = Split(whole.header, write_template(names, given.separators), patterns, names[splitting.longest(parts)])
        return Reshape(split, [whole], given.confidence, given.is_changed)

    def _given_join(self, given: GivenReshape) -> Reshape:
        parts = given.columns
        template = write_template([part.header for part in parts], given.separators)
        join = Join(template, self._output(given.outputs[0], parts[0]), padded=splitting.is_date(parts))
        return Reshape(join, parts, given.confidence, given.is_changed)

    def _output(self, name: str, column: SourceColumn) -> str:
        """The output column that a user's name means: by its own name, by another source's header, or new."""
        by_header = {each.header: output for each, output in self._outputs.items() if each.table != column.table}
        return find_name(name, self._members, "The merged table") or by_header.get(name, name)
