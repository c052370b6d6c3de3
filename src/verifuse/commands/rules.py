"""Suggesting rules, and testing given ones."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse import runs
from verifuse.constraints import Rule, read_rules
from verifuse.constraints.checking import CodedColumn, as_rule, check, violations
from verifuse.constraints.discovery import discover
from verifuse.errors import VerifuseError
from verifuse.phrases import count
from verifuse.results import Result, Run
from verifuse.tables import PLACE_SCHEMA, Note, Sources, Table, read_sources, stack

log = logging.getLogger(__name__)

EXAMPLES = 3
RULES = {"rule": pl.String, "support": pl.Int64, "violations": pl.Int64, "evidence": pl.Float64}
VIOLATIONS = {"rule": pl.String(), **PLACE_SCHEMA, **dict.fromkeys(("left", "found", "expected"), pl.String())}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Rules(Result):
    rules: pl.DataFrame
    """`rule`, `support` (the rows that could break it), `violations` (those that do) and a suggestion's `evidence`."""
    violations: pl.DataFrame
    """`rule`, `file`, `sheet`, `row`, `left`, `found`, `expected`. For a suggestion, only a few counter-examples."""

    def listing(self) -> str:
        """The rules as a rules file, each with its support and some violations in comments."""
        shown = self.violations.group_by("rule").head(EXAMPLES).partition_by("rule", as_dict=True)
        lines = []
        for rule, support, broken, _ in self.rules.iter_rows():
            lines.append(f"{rule}  # {support - broken:,} of {support:,} rows agree")
            lines += _examples(shown.get((rule,), pl.DataFrame()))
        return "".join(f"{line}\n" for line in lines)


def rules(
    files: Sources,
    *,
    rules: str | os.PathLike[str] | None = None,
    rule: str | Sequence[str] | None = None,
    tolerance: float = 0.1,
    kind: Mapping[str, str] | None = None,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Rules:
    """Suggest the rules that nearly hold in some tables; or, given `rules` or `rule`, list the rows that break them.

    `tolerance` is the share of rows that may break a suggested rule. `kind` overrides the kinds of columns.

    >>> import polars as pl
    >>> table = pl.DataFrame({"zip": [10115, 10115, 10115], "city": ["Berlin", "BERLIN", "Bonn"]})
    >>> rules(table, rule="zip -> city").violations.select("row", "found").rows()
    [(3, 'Bonn')]
    """
    if not 0 <= tolerance <= 0.5:
        raise VerifuseError(f"The tolerance is a share of the rows between 0 and 0.5, not {tolerance}.")
    tables = read_sources(files)
    table, testing = stack(tables), rules is not None or bool(rule)
    if table.frame.is_empty():
        raise VerifuseError(f"{table.origin} has no rows below its column names.")
    given = read_rules(rules, rule, table.column)
    if testing and not given:
        raise VerifuseError(f"{rules or '--rule'} holds no rule to test. Write one, as in: zip -> city")
    kinds = {table.column(name): each for name, each in (kind or {}).items()}
    columns = _columns(table, tables, kinds, given)
    found = dict.fromkeys(given) if testing else _suggest(columns, tolerance)
    scored, faults = _test(found, columns, table, None if testing else EXAMPLES)
    options = {"rule": list(map(str, given)), "tolerance": tolerance, "kind": dict(kind or {})}
    result = Rules(
        run=Run("rules", options, {"files": tables}),
        summary=list(_summary(scored, table, testing)),
        expected_errors=float(scored["violations"].sum()),
        rules=scored,
        violations=faults,
    )
    if not testing:
        result = replace(result, files={"rules.txt": result.listing() or "# No rule was found.\n"})
    return runs.save(result, out, formats)


def _columns(
    table: Table, tables: Sequence[Table], kinds: Mapping[str, str], given: Sequence[Rule]
) -> dict[str, CodedColumn]:
    """The columns that are needed, sorted so that their order in the files changes nothing."""
    names = {name for rule in given for name in rule.columns} or table.frame.columns
    sources = np.repeat(np.arange(len(tables)), [each.frame.height for each in tables])
    log.info("Comparing the values of %d columns", len(names))
    return {name: CodedColumn.of(table.frame[name], sources, kinds.get(name), given) for name in sorted(names)}


def _suggest(columns: dict[str, CodedColumn], tolerance: float) -> Mapping[Rule, float | None]:
    log.info("Looking for rules")
    found = discover(np.stack([column.codes for column in columns.values()]), tolerance)
    return {as_rule(candidate, columns): round(evidence, 1) for candidate, evidence in found.items()}


def _test(
    found: Mapping[Rule, float | None], columns: dict[str, CodedColumn], table: Table, most: int | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rules with their figures, and at `most` so many violations of each."""
    log.info("Testing %d rules", len(found))
    rows, faults = [], [pl.DataFrame(schema=VIOLATIONS)]
    for rule, evidence in found.items():
        findings = check(rule, columns)
        rows.append((str(rule), findings.support, len(findings.rows), evidence))
        first = replace(findings, rows=findings.rows[:most], expected=findings.expected[:most])
        faults.append(violations(rule, first, columns, table.places))
    return pl.DataFrame(rows, schema=RULES, orient="row"), pl.concat(faults)


def _examples(faults: pl.DataFrame) -> Iterator[str]:
    for _, file, sheet, row, left, found, expected in faults.iter_rows():
        others = "and its other rows differ" if expected is None else f"not {expected!r}"
        yield f"    # {Note(file, sheet, row, f'{left!r} has {found!r}, {others}')}"


def _summary(scored: pl.DataFrame, table: Table, testing: bool) -> Iterator[str]:
    rows = count(table.frame.height, "row")
    if testing:
        broken = scored.filter(pl.col("violations") > 0)
        yield f"Rules tested on {rows}: {scored.height:,}. Broken: {broken.height:,}."
        if broken.height:
            yield f"Violations: {broken['violations'].sum():,}. -o DIR lists them all; verifuse repair mends them."
        if idle := (scored["support"] == 0).sum():
            yield f"Rules that no row could break: {idle:,}. Check their constants and columns."
    elif scored.height:
        yield f"Rules that nearly hold in {rows}: {scored.height:,}, the best first."
        yield "Keep those that must hold in your field, and give them to fuse, merge or repair as --rules."
    else:
        yield f"No rule stands out from chance in {rows}. For very dirty data, raise --tolerance."
