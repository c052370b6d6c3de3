"""Rules: parse the columns, discover rules unless some are given, and test each on all rows."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.constraints import Rule
from verifuse.constraints.checking import CodedColumn, as_rule, check, violations
from verifuse.constraints.discovery import discover
from verifuse.phrases import SummaryLine, count
from verifuse.tables import PLACE_SCHEMA, Table

log = logging.getLogger(__name__)

EXAMPLES = 3
"""The violations that are listed for a suggested rule."""
RULES = {"rule": pl.String, "support": pl.Int64, "violations": pl.Int64, "evidence": pl.Float64}
VIOLATIONS = {"rule": pl.String(), **PLACE_SCHEMA, **dict.fromkeys(("left", "found", "expected"), pl.String())}


@dataclass(frozen=True)
class TestedRules:
    rules: pl.DataFrame
    violations: pl.DataFrame
    summary: list[str]


def suggest(table: Table, sizes: Sequence[int], kinds: Mapping[str, str], tolerance: float) -> TestedRules:
    """`table` is the sources' rows one below the other, and `sizes` says how many each has."""
    columns = _columns(table, sizes, kinds, [])
    log.info("Looking for rules")
    found = discover(np.stack([column.codes for column in columns.values()]), tolerance)
    evidence = {as_rule(candidate, columns): round(each, 1) for candidate, each in found.items()}
    rules, faults = _tested(evidence, columns, table, EXAMPLES)
    return TestedRules(rules, faults, list(_suggestion_summary(rules.height, table.frame.height)))


def verify(table: Table, sizes: Sequence[int], kinds: Mapping[str, str], given: Sequence[Rule]) -> TestedRules:
    rules, faults = _tested(dict.fromkeys(given), _columns(table, sizes, kinds, given), table, None)
    return TestedRules(rules, faults, list(_test_summary(rules, table.frame.height)))


def _columns(
    table: Table, sizes: Sequence[int], kinds: Mapping[str, str], given: Sequence[Rule]
) -> dict[str, CodedColumn]:
    """The columns that are needed, sorted so that their order in the files changes nothing."""
    names = {name for rule in given for name in rule.columns} or table.frame.columns
    sources = np.repeat(np.arange(len(sizes)), sizes)
    log.info("Comparing the values of %d columns", len(names))
    return {name: CodedColumn.of(table.frame[name], sources, kinds.get(name), given) for name in sorted(names)}


def _tested(
    evidence: Mapping[Rule, float | None], columns: dict[str, CodedColumn], table: Table, most: int | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rules with their figures, and at `most` so many violations of each."""
    log.info("Testing %d rules", len(evidence))
    rows = []
    faults = [pl.DataFrame(schema=VIOLATIONS)]
    for rule, findings in zip(evidence, check(list(evidence), columns), strict=True):
        rows.append((str(rule), findings.support, len(findings.rows), evidence[rule]))
        if len(findings.rows):
            first = replace(findings, rows=findings.rows[:most], expected=findings.expected[:most])
            faults.append(violations(rule, first, columns, table.places))
    return pl.DataFrame(rows, schema=RULES, orient="row"), pl.concat(faults)


def _test_summary(rules: pl.DataFrame, rows: int) -> Iterator[str]:
    broken = int((rules["violations"] > 0).sum())
    faults = int(rules["violations"].sum())
    line = f"Rules tested on {count(rows, 'row')}: {rules.height:,}. Broken: {broken:,}."
    yield SummaryLine(line, rows=rows, rules=rules.height, broken_rules=broken, violations=faults)
    if broken:
        yield f"Violations: {faults:,}. -o DIR lists them all; verifuse repair mends them."
    if idle := int((rules["support"] == 0).sum()):
        line = f"Rules that no row could break: {idle:,}. Check their constants and columns."
        yield SummaryLine(line, idle_rules=idle)


def _suggestion_summary(rules: int, rows: int) -> Iterator[str]:
    if rules:
        line = f"Rules that nearly hold in {count(rows, 'row')}: {rules:,}, the best first."
    else:
        line = f"No rule stands out from chance in {count(rows, 'row')}. For very dirty data, raise --tolerance."
    yield SummaryLine(line, rows=rows, rules=rules)
    if rules:
        yield "Keep those that must hold in your field, and give them to fuse, merge or repair as --rules."
