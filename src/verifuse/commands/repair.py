"""Mending one table under its rules."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from verifuse import runs
from verifuse.errors import VerifuseError
from verifuse.feedback import read_feedback
from verifuse.feedback.fingerprints import follow
from verifuse.fusion.rows import arrange
from verifuse.inference.partitions import Local
from verifuse.phrases import count
from verifuse.pipeline.cells import Explained, describe
from verifuse.pipeline.fusing import FusionOptions, decide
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
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Repaired:
    """Change as little of a table as makes it obey the rules. Its rows, their order and its columns stay.

    In checks and answers, a cell's key is its row's number, counted from 1.

    >>> import polars as pl
    >>> table = pl.DataFrame({"zip": "10115", "city": ["Berlin", "Bonn", "Berlin"]})
    >>> repair(table, rule="zip -> city").changes.select("row", "old", "new").rows()
    [(2, 'Bonn', 'Berlin')]
    """
    table = read(file)
    options, parsed = FusionOptions.read(
        table.column, rules, rule, force_rules=force_rules, kind=kind, trust=trust, ask=ask
    )
    if not parsed:
        raise VerifuseError("A repair needs rules. Give --rules FILE or --rule TEXT; verifuse rules suggests some.")
    said, known = ([follow(each, table.frame) for each in given] for given in runs.feedback(answers, checked, out))
    feedback = read_feedback(said, known, ["cells"])
    spoken_of = set(map(table.find, feedback.cells["column"].unique()))
    judged = {name for rule in parsed for name in rule.columns} | spoken_of
    layout = options.layout(table, [], source and table.column(source), parsed)
    layout = replace(layout, columns=[name for name in layout.columns if name in judged])
    rows = arrange(table, layout)
    found = describe(decide(Local([rows]), layout, options, parsed, feedback, table.column), rows.set_aside)
    [part] = found.parts.gather(lambda part: part)
    mended, changes = _mended(table.frame, part.table, part.evidence["cells"])
    unwanted = ("rule_changes",) if source else ("rule_changes", "reliability")
    found = replace(found, details={name: frame for name, frame in found.details.items() if name not in unwanted})
    sources, fields = found.sources, found.fields(_headline(table, changes))
    stored = {"source": source, **options.stored("method", "iterations", "policy", "together", "time")}
    run = Run("repair", stored, {"file": [table], "answers": said, "checked": known})
    result = Repaired(
        run=run, table=mended, changes=changes, sources=sources if source else None, evidence=part.evidence, **fields
    )
    return runs.save(result, out, formats)


def _mended(before: pl.DataFrame, decided: pl.DataFrame, cells: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A missing marker that nothing replaces stays as it was written."""
    emptied = cells.filter(pl.col("value").is_null()).select("column", row=pl.col("key").cast(pl.UInt32))
    columns, changes = [], []
    for column in decided:
        old = before.get_column(column.name)
        new = column.fill_null(old).scatter(emptied.filter(column=column.name)["row"] - 1, None)
        rows = new.ne_missing(old).arg_true()
        columns.append(new)
        changes.append(
            pl.DataFrame({"row": rows + 1, "old": old[rows], "new": new[rows]}).with_columns(column=pl.lit(column.name))
        )
    changed = (
        pl.concat(changes)
        .with_columns(key=pl.col("row").cast(pl.String))
        .join(cells, on=["key", "column"], maintain_order="left")
    )
    reason = pl.col("reason").replace("sources", "spelling")
    listed = changed.sort("row", maintain_order=True).select("row", "column", "old", "new", "confidence", "tie", reason)
    return before.with_columns(columns), listed


def _headline(table: Table, changes: pl.DataFrame) -> str:
    if changes.is_empty():
        return f"All {count(table.frame.height, 'row')} obey the rules; nothing was changed."
    rows = f"{changes['row'].n_unique():,} of {count(table.frame.height, 'row')}"
    return f"Changed {count(changes.height, 'cell')} in {rows}; changes.csv lists them."
