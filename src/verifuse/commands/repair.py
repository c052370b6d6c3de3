"""Mending one table under its rules."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from verifuse import runs
from verifuse.commands.explained import Explained, shared_fields
from verifuse.errors import VerifuseError
from verifuse.feedback import read_feedback
from verifuse.fusion.options import FusionOptions
from verifuse.pipeline import moved_rows, repairing
from verifuse.results import Run
from verifuse.tables import Input, Inputs, Table, read


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Repaired(Explained):
    changes: pl.DataFrame
    """`row` (the first data row is 1), `column`, `old`, `new`, `confidence`, `tie`, `reason`."""
    sources: pl.DataFrame | None
    """As in `fuse`, if the rows name their sources."""

    @property
    def cells(self) -> pl.DataFrame:
        """As in `fuse`, for the columns that were judged. The key is the row's number.

        Of more than a million cells, only the changed, checked and doubtful ones are listed.
        """
        return self.evidence["cells"]


def repair(
    file: Input | Sequence[Table],
    *,
    rules: str | os.PathLike[str] | None = None,
    rule: str | Sequence[str] | None = None,
    force_rules: bool = False,
    source: str | None = None,
    checked: Inputs = None,
    answers: Inputs = None,
    ask: int = 0,
    kind: Mapping[str, str] | None = None,
    trust: Mapping[str, float] | None = None,
    typed: bool = False,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Repaired:
    """Change as little of a table as makes it obey the rules. Its rows, their order and its columns stay.

    In checks and answers, a cell's key is its row's number, counted from 1. In later runs into one folder, an
    entry that is unchanged follows its row.

    >>> import polars as pl
    >>> table = pl.DataFrame({"zip": "10115", "city": ["Berlin", "Bonn", "Berlin"]})
    >>> repair(table, rule="zip -> city").changes.select("row", "old", "new").rows()
    [(2, 'Bonn', 'Berlin')]
    """
    runs.check_formats(formats, out)
    table = read(file)
    options = FusionOptions.read(
        table.column, rules, rule, force_rules=force_rules, kind=kind, trust=trust, ask=ask, typed=typed
    )
    if not options.rule:
        raise VerifuseError("A repair needs rules. Give --rules FILE or --rule TEXT; verifuse rules suggests some.")
    said, known = runs.feedback(answers, checked, out)
    said = moved_rows.marked(table.frame, said, "answers", out)
    known = moved_rows.marked(table.frame, known, "checked", out)
    moved = moved_rows.find(table.frame, [*said, *known], out)
    may_lapse = moved.some_have_gone or runs.is_rerun(out)
    feedback = read_feedback(moved.renumbered(said), moved.renumbered(known), ["cells"], may_lapse=may_lapse)
    found = repairing.repair(table, source, options, feedback)
    stored = {"source": source, **options.stored("method", "iterations", "policy", "together", "time")}
    result = Repaired(
        run=Run("repair", stored, {"file": [table], "answers": said, "checked": known}),
        table=found.table,
        changes=found.changes,
        sources=found.cells.sources if source else None,
        **shared_fields(found.cells),
    )
    return runs.save(replace(result, evidence={**result.evidence, **moved.evidence()}), out, formats)
