"""Suggesting rules, and testing given ones."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from verifuse import runs
from verifuse.constraints import read_rules
from verifuse.errors import VerifuseError
from verifuse.pipeline.rules import EXAMPLES, suggest, verify
from verifuse.results import Result, Run
from verifuse.tables import Note, Sources, read_sources, stack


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
    runs.check_formats(formats, out)
    if not 0 <= tolerance <= 0.5:
        raise VerifuseError(f"The tolerance is a share of the rows between 0 and 0.5, not {tolerance}.")
    tables = read_sources(files)
    table = stack(tables)
    testing = rules is not None or bool(rule)
    if table.frame.is_empty():
        raise VerifuseError(f"{table.origin} has no rows below its column names.")
    given = read_rules(rules, rule, table.column)
    if testing and not given:
        raise VerifuseError(f"{rules or '--rule'} holds no rule to test. Write one, as in: zip -> city")
    kinds = {table.column(name): each for name, each in (kind or {}).items()}
    sizes = [each.frame.height for each in tables]
    found = verify(table, sizes, kinds, given) if testing else suggest(table, sizes, kinds, tolerance)
    options = {"rule": list(map(str, given)), "tolerance": tolerance, "kind": dict(kind or {})}
    result = Rules(
        run=Run("rules", options, {"files": tables}),
        summary=found.summary,
        expected_errors=float(found.rules["violations"].sum()),
        rules=found.rules,
        violations=found.violations,
    )
    if not testing:
        result = replace(result, files={"rules.txt": result.listing() or "# No rule was found.\n"})
    return runs.save(result, out, formats)


def _examples(faults: pl.DataFrame) -> Iterator[str]:
    for _, file, sheet, row, left, found, expected in faults.iter_rows():
        others = "and its other rows differ" if expected is None else f"not {expected!r}"
        yield f"    # {Note(file, sheet, row, f'{left!r} has {found!r}, {others}')}"
