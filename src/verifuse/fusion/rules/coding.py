"""Rules over numbered columns and values. Values get the same numbers in all partitions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np
import polars as pl

from verifuse.constraints import Rule
from verifuse.errors import VerifuseError
from verifuse.fusion.beliefs import Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.encoding import Encoding
from verifuse.inference.arrays import Ints
from verifuse.inference.partitions import Partitions
from verifuse.values import ColumnProfile, constant_meanings


@dataclass(frozen=True)
class CodedRule:
    """A rule with numbers for its columns and constants."""

    given: Rule
    number: int
    left: Sequence[int]
    right: int
    conditions: Mapping[int, int]
    constant: int | None

    @property
    def columns(self) -> set[int]:
        return {*self.left, self.right}

    def groups(self, values: pl.DataFrame) -> pl.Series:
        """Each row's group, from a frame with a column of values (-1 for a blank) named by each left column's number;
        null where the row is outside the rule. With one left column, the group is its value."""
        left = [pl.col(str(column)).cast(pl.Int64) for column in self.left]
        inside = [value >= 0 for value in left] + [pl.col(str(c)) == value for c, value in self.conditions.items()]
        group = left[0] if len(left) == 1 else pl.struct(left).hash().reinterpret(signed=True)
        return values.select(group=pl.when(pl.all_horizontal(inside)).then(group)).to_series()


@dataclass(frozen=True)
class Rulebook:
    rules: Sequence[CodedRule]
    values: Mapping[int, pl.DataFrame]
    """For each tied column, the `meaning` and `name` of its values."""
    varied: Mapping[int, bool]
    """Whether any of them has several spellings."""
    profiles: Sequence[ColumnProfile]
    order: Sequence[int]
    """The rules' right columns, each after those that it depends on, as far as cycles allow."""

    def into(self, column: int) -> list[CodedRule]:
        return [rule for rule in self.rules if rule.right == column]

    def domain(self, column: int) -> int:
        """The number of values that a column could take: those seen, and one more."""
        return self.values[column].height + 1

    def codes(self, column: int, verdict: Verdict) -> Ints:
        """The shared number of each of a partition's values. The last entry, for -1, is -1."""
        shared = self.values[column].select("meaning").with_row_index("code")
        found = verdict.values.join(shared, on="meaning", how="left", maintain_order="left")["code"]
        return found.cast(pl.Int32).extend_constant(None, 1).fill_null(-1).to_numpy()

    def local_codes(self, column: int, verdict: Verdict) -> Ints:
        """The way back, with the values that the partition lacks numbered after its own."""
        codes = self.codes(column, verdict)[:-1]
        local = np.append(len(codes) + np.arange(self.values[column].height), -1).astype(np.int32)
        own = np.flatnonzero(codes >= 0)[::-1]
        local[codes[own]] = own
        return local


def code_rules(rules: Sequence[Rule], decided: Partitions[Decided], encoding: Encoding) -> Rulebook:
    rules = sorted(set(rules), key=str)
    number = {name: n for n, name in enumerate(encoding.layout.columns)}
    values, varied, code = {}, {}, dict[tuple[str, str], int]()
    for name in dict.fromkeys(name for rule in rules for name in rule.columns):
        constants = sorted({text for rule in rules for column, text in _constants(rule) if column == name})
        stated = _meanings(constants, encoding, number[name])
        known = pl.concat([*decided.gather(_values, number[name]), stated.with_columns(len=pl.lit(0, pl.UInt32))])
        counts = known.drop_nulls("meaning").group_by("meaning", "name").agg(pl.col("len").sum())
        ranked = counts.sort("meaning", "len", "name", descending=[False, True, False])
        values[number[name]] = ranked.unique("meaning", keep="first", maintain_order=True).drop("len")
        varied[number[name]] = ranked.height > values[number[name]].height
        places = values[number[name]]["meaning"].search_sorted(stated["meaning"])
        code |= {(name, text): place for text, place in zip(constants, places, strict=True)}
    coded = [
        CodedRule(
            rule,
            n,
            [number[name] for name in rule.left],
            number[rule.right],
            {number[name]: code[name, text] for name, text in rule.conditions.items()},
            None if rule.constant is None else code[rule.right, rule.constant],
        )
        for n, rule in enumerate(rules)
    ]
    _refuse_contradictions(coded)
    return Rulebook(coded, values, varied, encoding.profiles, _order(coded))


def _constants(rule: Rule) -> list[tuple[str, str]]:
    return [*rule.conditions.items(), *([] if rule.constant is None else [(rule.right, rule.constant)])]


def _meanings(constants: Sequence[str], encoding: Encoding, number: int) -> pl.DataFrame:
    texts = pl.Series("name", constants, pl.String)
    found = texts
    if constants:
        found = constant_meanings(texts, encoding.profiles[number], encoding.conventions[number])
    if found.has_nulls():
        raise VerifuseError(
            f"A rule gives {encoding.layout.columns[number]!r} the value {texts.filter(found.is_null())[0]!r}, which "
            f"marks a missing value. If it is a real one, state --kind '{encoding.layout.columns[number]}=exact'."
        )
    return pl.DataFrame({"meaning": found, "name": texts})


def _values(decided: Decided, number: int) -> pl.DataFrame:
    """Each meaning's spellings, counted."""
    column, values = decided.claims.columns[number], decided.verdicts[number].values
    claimed = column.value >= 0
    rows = pl.DataFrame({"value": column.value[claimed], "spelling": column.meanings.spelling[: len(claimed)][claimed]})
    value, spelling, count = rows.group_by("value", "spelling").len()
    counted = {
        "meaning": values["meaning"].gather(value),
        "name": column.meanings.spellings.gather(spelling),
        "len": count,
    }
    said = column.said.filter(pl.col("value") >= 0)
    others = pl.concat(
        [values, pl.DataFrame({"meaning": values["meaning"].gather(said["value"]), "name": said["text"]})]
    )
    return pl.concat([pl.DataFrame(counted), others.drop_nulls().with_columns(len=pl.lit(0, pl.UInt32))])


def _refuse_contradictions(rules: Sequence[CodedRule]) -> None:
    """Follow the stated facts from each rule's conditions. If two disagree, no row could meet those conditions."""
    facts = [rule for rule in rules if rule.constant is not None]
    for start in facts:
        known: dict[int, tuple[int | None, CodedRule]] = {c: (value, start) for c, value in start.conditions.items()}
        waiting = facts
        while fired := [t for t in waiting if all(known.get(c, (None,))[0] == v for c, v in t.conditions.items())]:
            waiting = [rule for rule in waiting if rule not in fired]
            for rule in fired:
                value, other = known.setdefault(rule.right, (rule.constant, rule))
                if value != rule.constant:
                    raise VerifuseError(
                        f"The rules {other.given.cited} and {rule.given.cited} contradict each other. Remove one."
                    )


def _order(rules: Sequence[CodedRule]) -> list[int]:
    needs = {rule.right: {c for other in rules if other.right == rule.right for c in other.left} for rule in rules}
    while True:
        try:
            return [c for c in TopologicalSorter({c: sorted(needs[c]) for c in needs}).static_order() if c in needs]
        except CycleError as error:
            first, second, *_ = error.args[1]
            needs[second].discard(first)
