"""Rules against the rows of tables, with values compared by meaning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from verifuse import values
from verifuse.constraints.groups import Groups, combine
from verifuse.constraints.rule import Rule
from verifuse.constraints.significance import CandidateRule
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
        return self._commonest_spellings.gather(codes)

    @cached_property
    def _commonest_spellings(self) -> pl.Series:
        """By code, with a null after the last."""
        used = pl.DataFrame({"code": self.codes, "text": self.texts.str.strip_chars()}).filter(self.codes >= 0)
        counted = used.group_by("code", "text").len().sort("len", "text", descending=[True, False])
        best = counted.unique("code", keep="first")
        blank = pl.repeat(None, int(self.codes.max(initial=0)) + 2, dtype=pl.String, eager=True)
        return blank.scatter(best["code"], best["text"])


@dataclass(frozen=True)
class Findings:
    support: int
    """The rows that could have broken the rule."""
    rows: Ints
    """Those that do. Where a group has no commonest value, all its rows."""
    expected: Ints


def check(rules: Sequence[Rule], columns: dict[str, CodedColumn]) -> Iterator[Findings]:
    """The rows are indexed once for each set of conditioned columns, so a rule costs only the rows that it covers."""
    indexes: dict[tuple[str, ...], _RowIndex] = {}
    for rule in rules:
        conditioned = tuple(sorted(rule.conditions))
        rows: Ints = np.arange(0 if conditioned else len(columns[rule.right].codes))
        if conditioned:
            if conditioned not in indexes:
                indexes[conditioned] = _RowIndex([columns[name].codes for name in conditioned])
            rows = indexes[conditioned].rows([columns[name].constants[rule.conditions[name]] for name in conditioned])
        yield _findings(rule, columns, rows)


class _RowIndex:
    """The rows in the order of their codes in some columns."""

    def __init__(self, columns: Sequence[Ints]) -> None:
        self.order = np.lexsort(columns[::-1])
        self.columns = [column[self.order] for column in columns]

    def rows(self, codes: Sequence[int]) -> Ints:
        """Those that have these codes, ascending."""
        start = 0
        stop = len(self.order)
        for column, code in zip(self.columns, codes, strict=True):
            start, stop = start + np.searchsorted(column[start:stop], np.array([code, code + 1], dtype=column.dtype))
        return self.order[start:stop]


def _findings(rule: Rule, columns: dict[str, CodedColumn], rows: Ints) -> Findings:
    """Among the rows that meet the rule's conditions. A blank breaks no rule, on either side."""
    left = combine([columns[name].codes[rows] for name in rule.left])
    right = columns[rule.right].codes[rows]
    is_covered = (left >= 0) & (right >= 0)
    if rule.constant is None:
        groups = Groups.of(left, right)
        support = groups.support
        expected = groups.expected(left)
    else:
        support = int(is_covered.sum())
        expected = np.full(len(rows), columns[rule.right].constants[rule.constant])
    is_violation = is_covered & (expected != right)
    return Findings(support, rows[is_violation], expected[is_violation])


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


def as_rule(candidate: CandidateRule, columns: dict[str, CodedColumn]) -> Rule:
    """A discovered rule in the table's own words. The constants that it needs are added to the columns."""
    names = list(columns)
    left = tuple(names[n] for n in candidate.left)
    right = names[candidate.right]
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
