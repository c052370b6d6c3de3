"""True values under the result's own keys, columns, units and vocabulary."""

from collections.abc import Sequence

import polars as pl

from verifuse.evaluation.decisions import CELL, Decisions
from verifuse.schema.transforms import SourceMapping
from verifuse.tables import Table
from verifuse.tables.names import locate


def listed_cells(decisions: Decisions, given: pl.DataFrame) -> pl.DataFrame:
    """From `key`, `column` and `truth`, the same with an output column or null, and the key's `row` or null."""
    parts = [given.clear().with_columns(row=pl.lit(None, pl.Int64))]
    given = given.with_columns(row=locate(given["key"], decisions.keys))
    for (name,), cells in given.group_by("column", maintain_order=True):
        written = _as_output(decisions, cells["truth"].to_frame(name))
        parts += [cells.with_columns(column=pl.lit(truth.name), truth=truth) for truth in written]
        if not written.width:
            parts.append(cells.with_columns(column=pl.lit(None, pl.String)))
    return pl.concat(parts)


def table_cells(decisions: Decisions, truth: Table) -> pl.DataFrame | None:
    """The same from a true table, or None if its rows cannot be found. Its blanks say nothing."""
    written = _as_output(decisions, pl.DataFrame(map(truth.text, truth.frame.columns)))
    by: list[str] = []
    if decisions.command == "repair" and written.height == decisions.table.height:
        rows = pl.int_range(written.height, eager=True)
    elif by := _identifying(decisions, written):
        rows = locate(_joined(written, by), _joined(decisions.table, by))
    else:
        return None
    columns = [pl.DataFrame({"column": cells.name, "truth": cells, "row": rows}) for cells in written.drop(by)]
    return pl.concat(columns).drop_nulls("truth") if columns else None


def decided_cells(decisions: Decisions, true_cells: pl.DataFrame) -> pl.DataFrame:
    """True cells with their `key`, what was `decided` and its `confidence`."""
    assert decisions.cells is not None
    judged = pl.concat(
        cells.with_columns(key=decisions.keys[cells["row"]], decided=decisions.table[name][cells["row"]])
        for (name,), cells in true_cells.group_by("column", maintain_order=True)
    )
    judged = judged.join(decisions.cells, CELL, "left")
    return judged.with_columns(decided=pl.coalesce("value", "decided")).drop("value")


def _as_output(decisions: Decisions, truth: pl.DataFrame) -> pl.DataFrame:
    """The truth's columns that the result has. One with a source's header is split, joined or converted as that was."""
    named = {name: output for name in truth.columns if (output := decisions.output_named(name))}
    written = {output: truth[name] for name, output in named.items()}
    if decisions.mapping is not None:
        others = truth.drop(named)
        for source, steps in decisions.mapping.sources.items():
            for cells in decisions.mapping.apply(source, others).select(_outputs(steps, others.columns)):
                written.setdefault(cells.name, cells)
        written = {output: _in_vocabulary(decisions, output, cells) for output, cells in written.items()}
    written |= {
        output: cells for cells in truth if (output := decisions.column_named(cells.name)) and output not in written
    }
    return pl.DataFrame({output: cells for output, cells in written.items() if output in decisions.table.columns})


def _outputs(steps: SourceMapping, headers: Sequence[str]) -> list[str]:
    """The output columns that these headers fill wholly."""
    lacking = {output for header, output in steps.routes() if header not in headers}
    return list(dict.fromkeys(output for _, output in steps.routes() if output not in lacking))


def _in_vocabulary(decisions: Decisions, output: str, cells: pl.Series) -> pl.Series:
    """A word that only some source uses is written as the result writes it."""
    assert decisions.mapping is not None
    copies = [copy for steps in decisions.mapping.sources.values() for copy in steps.copies if copy.output == output]
    words = {word: merged for copy in copies for word, merged in copy.value_map.items()}
    in_use = set(decisions.table[output].unique()) if words and output in decisions.table.columns else set()
    return cells.replace({word: merged for word, merged in words.items() if word not in in_use})


def _identifying(decisions: Decisions, truth: pl.DataFrame) -> list[str]:
    """The truth's columns by which its rows are found: the result's key, or else the column that finds the most."""
    assert decisions.cells is not None
    fused = set(decisions.cells["column"].unique())
    key = [name for name in truth.columns if name not in fused and decisions.table[name].count()]
    if key and _joined(truth, key).is_unique().all():
        return key
    distinct = [cells for cells in truth if cells.drop_nulls().is_unique().all()]
    finds = {cells.name: locate(cells, decisions.table[cells.name]).count() for cells in distinct}
    return [max(finds, key=finds.__getitem__)] if finds else []


def _joined(frame: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    return pl.select(pl.concat_str([frame[name].str.strip_chars() for name in names], separator="\0")).to_series()
