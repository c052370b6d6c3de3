"""The rulebook: rules over numbered columns and values. Values get the same numbers in all partitions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import numpy as np
import polars as pl

from verifuse.constraints import Rule
from verifuse.errors import VerifuseError
from verifuse.fusion.beliefs import Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.rules.tableaux import CodedRule, Tableau, refuse_contradictions, tableaux
from verifuse.inference.arrays import Ints
from verifuse.inference.partitions import Partitions, map_in_threads
from verifuse.values import constant_meanings


@dataclass(frozen=True)
class Rulebook:
    rules: Sequence[CodedRule]
    tableaux: Sequence[Tableau]
    """The same rules, with those of one shape together."""
    values: Mapping[int, pl.DataFrame]
    """For each tied column, the `meaning` and `name` of its values."""
    varied: Mapping[int, bool]
    """Whether any of them has several spellings."""
    order: Sequence[int]
    """The rules' right columns, each after those that it depends on, as far as cycles allow."""

    @cached_property
    def shares(self) -> list[float]:
        """The weight of each tableau's messages. Mutual rules, such as `a -> b` and `b -> a`, say the same thing."""
        plain = Counter(frozenset(tableau.columns) for tableau in self.tableaux if not tableau.conditioned)
        return [1 / max(plain[frozenset(tableau.columns)], 1) for tableau in self.tableaux]

    def into(self, column: int) -> list[CodedRule]:
        return [rule for rule in self.rules if rule.right == column]

    def tableaux_into(self, column: int) -> list[int]:
        return [number for number, tableau in enumerate(self.tableaux) if tableau.right == column]

    def dependants(self, columns: Sequence[int]) -> set[int]:
        """The right sides of the rules that have one of these columns on the left."""
        return {tableau.right for tableau in self.tableaux if not set(columns).isdisjoint(tableau.left)}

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
    constants = stated_constants(rules, encoding)
    columns = list(constants)
    spelled = map_in_threads(lambda n: _ranked_spellings(decided, columns[n], constants[columns[n]]), len(columns))
    values = {}
    varied = {}
    for column, ranked in zip(columns, spelled, strict=True):
        values[column] = ranked.unique("meaning", keep="first", maintain_order=True).drop("len")
        varied[column] = ranked.height > values[column].height
    coded = numbered_rules(rules, encoding, constants, values)
    shapes = tableaux(coded)
    refuse_contradictions(shapes)
    return Rulebook(coded, shapes, values, varied, _order(shapes))


def stated_constants(rules: Sequence[Rule], encoding: Encoding) -> dict[int, pl.DataFrame]:
    """For each column that the rules name, the `meaning` and `name` of their constants."""
    texts: dict[str, set[str]] = {name: set() for rule in sorted(rules, key=str) for name in rule.columns}
    for rule in rules:
        for name, text in rule.constants.items():
            texts[name].add(text)
    number = encoding.layout.columns.index
    return {number(name): _meanings(sorted(each), encoding, number(name)) for name, each in texts.items()}


def numbered_rules(
    rules: Sequence[Rule], encoding: Encoding, constants: Mapping[int, pl.DataFrame], values: Mapping[int, pl.DataFrame]
) -> list[CodedRule]:
    """A constant's number is its row among the column's `values`, or one after the last if it is not there."""
    number = {name: n for n, name in enumerate(encoding.layout.columns)}
    code = {}
    for column, stated in constants.items():
        found = stated.join(values[column].select("meaning").with_row_index("code"), on="meaning", how="left")
        code[column] = dict(found.select("name", pl.col("code").fill_null(values[column].height)).iter_rows())
    return [
        CodedRule(
            rule,
            n,
            [number[name] for name in rule.left],
            number[rule.right],
            {number[name]: code[number[name]][text] for name, text in rule.conditions.items()},
            None if rule.constant is None else code[number[rule.right]][rule.constant],
        )
        for n, rule in enumerate(sorted(set(rules), key=str))
    ]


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


def _ranked_spellings(decided: Partitions[Decided], column: int, stated: pl.DataFrame) -> pl.DataFrame:
    """By meaning, with the commonest first."""
    known = pl.concat([*decided.gather(_spellings, column), stated.with_columns(len=pl.lit(0, pl.UInt32))])
    counts = known.drop_nulls("meaning").group_by("meaning", "name").agg(pl.col("len").sum())
    return counts.sort("meaning", "len", "name", descending=[False, True, False])


def _spellings(decided: Decided, number: int) -> pl.DataFrame:
    """Each meaning's spellings, counted."""
    column = decided.claims.columns[number]
    values = decided.verdicts[number].values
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


def _order(shapes: Sequence[Tableau]) -> list[int]:
    """A topological order, after one dependency of each cycle is dropped."""
    needs: dict[int, set[int]] = {}
    for tableau in shapes:
        needs.setdefault(tableau.right, set()).update(tableau.left)
    while True:
        try:
            return [c for c in TopologicalSorter({c: sorted(needs[c]) for c in needs}).static_order() if c in needs]
        except CycleError as error:
            first, second, *_ = error.args[1]
            needs[second].discard(first)
