"""Rules against the rows of tables, with values compared by meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from verifuse import values
from verifuse.constraints.discovery import Candidate
from verifuse.constraints.groups import Groups, combine
from verifuse.constraints.rule import Rule
from verifuse.inference.arrays import Ints


@dataclass(frozen=True)
class CodedColumn:
    texts: pl.Series
    codes: Ints
    """Each row's meaning; -1 where it says nothing."""
    constants: dict[str, int]

    @classmethod
    def of(cls, texts: pl.Series, sources: Ints, kind: str | None, rules: Sequence[Rule]) -> Self:
        """The rules' constants are read along with the column, as one more source's."""
        constants = sorted(filter(None, {rule.constants.get(texts.name) for rule in rules}))
        sources = np.append(sources, np.full(len(constants), sources.max(initial=0) + 1))
        cells = pl.concat([texts, pl.Series(constants, dtype=pl.String)])
        codes = values.parse(cells, kind, strict=True).meanings(sources).codes
        return cls(texts, codes[: len(texts)], dict(zip(constants, codes[len(texts) :].tolist(), strict=True)))

    def spelled(self, codes: Ints) -> pl.Series:
        """The commonest spelling of each of these meanings; null for -1."""
        rows = np.isin(self.codes, codes[codes >= 0])
        used = pl.DataFrame({"code": self.codes[rows], "text": self.texts.filter(rows).str.strip_chars()})
        counted = used.group_by("code", "text").len().sort("len", "text", descending=[True, False])
        best = counted.unique("code", keep="first")
        return pl.Series(codes).replace_strict(best["code"], best["text"], default=None, return_dtype=pl.String)


@dataclass(frozen=True)
class Findings:
    support: int
    """The rows that could have broken the rule."""
    rows: Ints
    """Those that do. Where a group has no commonest value, all its rows."""
    expected: Ints


def check(rule: Rule, columns: dict[str, CodedColumn]) -> Findings:
    """A blank breaks no rule, on either side."""
    left, right = combine([columns[name].codes for name in rule.left]), columns[rule.right].codes
    for name, constant in rule.conditions.items():
        left[columns[name].codes != columns[name].constants[constant]] = -1
    covered = (left >= 0) & (right >= 0)
    if rule.constant is None:
        groups = Groups.of(left, right)
        support, expected = groups.support, groups.expected(left)
    else:
        support, expected = int(covered.sum()), np.full(len(left), columns[rule.right].constants[rule.constant])
    rows = np.flatnonzero(covered & (expected != right))
    return Findings(support, rows, expected[rows])


def violations(rule: Rule, findings: Findings, columns: dict[str, CodedColumn], places: pl.DataFrame) -> pl.DataFrame:
    """For each row at fault: its place, its values on the `left`, and the value `found` and `expected` on the right."""
    right = columns[rule.right]
    left = pl.DataFrame([columns[name].texts.gather(findings.rows) for name in rule.left])
    return places[findings.rows].select(
        pl.lit(str(rule)).alias("rule"),
        pl.all(),
        left=left.select(pl.concat_str(pl.all(), separator=", ")).to_series(),
        found=right.texts.gather(findings.rows),
        expected=right.spelled(findings.expected) if rule.constant is None else pl.lit(rule.constant),
    )


def as_rule(candidate: Candidate, columns: dict[str, CodedColumn]) -> Rule:
    """A discovered rule in the table's own words. The constants that it needs are added to the columns."""
    names = list(columns)
    left, right = tuple(names[n] for n in candidate.left), names[candidate.right]
    if candidate.condition is None:
        return Rule(left, right)

    def constant(name: str, code: int) -> str:
        text: str = columns[name].spelled(np.array([code]))[0]
        columns[name].constants[text] = code
        return text

    conditions = {left[0]: constant(left[0], candidate.condition)}
    if len(left) > 1:
        return Rule(left, right, conditions)
    groups = Groups.of(columns[left[0]].codes, columns[right].codes)
    return Rule(left, right, conditions, constant(right, int(groups.usual[groups.left == candidate.condition][0])))
