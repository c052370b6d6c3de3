"""Rules over numbered columns and values, and pattern tableaux (Bohannon and others, 2007) that apply many at once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import polars as pl

from verifuse.constraints import Rule
from verifuse.errors import VerifuseError
from verifuse.inference.arrays import Ints, places_among

Values = Mapping[int, Ints]
"""By column, each row's value; -1 for a blank."""


@dataclass(frozen=True)
class CodedRule:
    given: Rule
    number: int
    left: Sequence[int]
    right: int
    conditions: Mapping[int, int]
    constant: int | None

    def groups(self, values: pl.DataFrame) -> pl.Series:
        """Each row's group, or null outside the rule. The frame's columns are named by their numbers."""
        left = {column: values[str(column)].to_numpy() for column in self.left}
        return pl.Series("group", Tableau([self]).groups(left), pl.Int64).replace(-1, None)


@dataclass(frozen=True, eq=False)
class Tableau:
    """Rules that differ only in their constants. Each is a pattern, and a row meets one of them at most."""

    rules: Sequence[CodedRule]

    @property
    def left(self) -> Sequence[int]:
        return self.rules[0].left

    @property
    def right(self) -> int:
        return self.rules[0].right

    @property
    def columns(self) -> set[int]:
        return {*self.left, self.right}

    @property
    def conditioned(self) -> list[int]:
        """The left columns that must have a pattern's constants."""
        return sorted(self.rules[0].conditions)

    @cached_property
    def numbers(self) -> Ints:
        """Of each pattern's rule."""
        return np.array([rule.number for rule in self.rules], dtype=np.int16)

    @cached_property
    def constants(self) -> Ints | None:
        """Each pattern's right side, if the rules state facts."""
        return None if self.rules[0].constant is None else np.array([rule.constant for rule in self.rules])

    def patterns(self, values: Values) -> Ints:
        """The pattern that each row meets, or -1. A row with a blank on the left meets none."""
        pattern: Ints | np.int32 = np.int32(0)
        if self.conditioned:
            keys, order = self._index
            pattern = order[places_among(keys, _combined([values[column] for column in self.conditioned]))]
        return np.where(reduce(np.minimum, (values[column] for column in self.left)) >= 0, pattern, np.int32(-1))

    def groups(self, values: Values, pattern: Ints | None = None) -> Ints:
        """Rows with one number must agree on the right; -1 is outside the rules.

        A fact's group is its pattern. Otherwise, with one left column, the group is its value.
        """
        if len(self.left) == 1 and not self.conditioned and self.constants is None:
            return values[self.left[0]]
        pattern = self.patterns(values) if pattern is None else pattern
        if self.constants is not None:
            return pattern
        return np.where(pattern >= 0, _combined([values[column] for column in self.left]), -1)

    @cached_property
    def _index(self) -> tuple[Ints, Ints]:
        """The patterns' sorted keys, and the pattern of each. After the last comes -1."""
        keys = _combined([np.array([rule.conditions[column] for rule in self.rules]) for column in self.conditioned])
        order = np.argsort(keys, kind="stable")
        return keys[order], np.append(order, -1)


def tableaux(rules: Sequence[CodedRule]) -> list[Tableau]:
    by_shape = defaultdict(list)
    for rule in rules:
        by_shape[frozenset(rule.left), rule.right, frozenset(rule.conditions), rule.constant is None].append(rule)
    return list(map(Tableau, by_shape.values()))


def refuse_contradictions(every: Sequence[Tableau]) -> None:
    """Chain the facts forward from each one's conditions. If two disagree, no row could meet those conditions."""
    facts = [tableau for tableau in every if tableau.constants is not None]
    indexes = [(tableau.conditioned, _by_conditions(tableau)) for tableau in facts]
    for start in (rule for tableau in facts for rule in tableau.rules):
        value: dict[int, int | None] = dict(start.conditions)
        stated_by = dict.fromkeys(value, start)
        known = -1
        while len(value) > known:
            known = len(value)
            for columns, index in indexes:
                for rule in index.get(tuple(map(value.get, columns)), {}).values():
                    other = stated_by.setdefault(rule.right, rule)
                    if value.setdefault(rule.right, rule.constant) != rule.constant:
                        raise VerifuseError(
                            f"The rules {other.given.cited} and {rule.given.cited} contradict each other. Remove one."
                        )


def _by_conditions(facts: Tableau) -> dict[tuple[int | None, ...], dict[int | None, CodedRule]]:
    """For each pattern's conditions, one rule for each constant that is stated under them."""
    index: dict[tuple[int | None, ...], dict[int | None, CodedRule]] = defaultdict(dict)
    columns = facts.conditioned
    for rule in facts.rules:
        index[tuple(map(rule.conditions.get, columns))].setdefault(rule.constant, rule)
    return index


def _combined(columns: Sequence[Ints]) -> Ints:
    """One column as it is, and several as a hash of 63 bits, which is the same in every partition."""
    if len(columns) == 1:
        return columns[0]
    return (pl.DataFrame([column.astype(np.int32) for column in columns]).hash_rows().to_numpy() >> 1).astype(np.int64)
