"""A learned schema as the user reads it: `columns.csv`, `values.csv` and the lines of the summary."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from verifuse.phrases import SummaryLine, abridged, count
from verifuse.schema.corrections import ColumnEntry
from verifuse.schema.learning import LearnedSchema
from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.verdicts import Finding
from verifuse.schema.reshaping import Reshape
from verifuse.schema.transforms import Copy, Split

DOUBTFUL = 0.8
"""The summary names the merged columns that are less sure than this."""
MOST_NAMED = 4
REASONS = {
    Finding.DISAGREE: "linked rows disagree",
    Finding.FACTOR: "they differ by a constant factor",
    Finding.CURRENCIES: "their currencies differ",
    Finding.OPPOSITE: "the headers are opposites",
    Finding.UNPROVEN: "the headers differ in a qualifier or unit, and no linked row shows them to be one",
}


class _Line(NamedTuple):
    """A row of `columns.csv`."""

    source: str
    column: str
    merged: str
    confidence: float
    inferred: str | None
    factor: float | None
    note: str | None


def columns_table(learned: LearnedSchema) -> pl.DataFrame:
    """A split has its template under `merged`, and a join under `column`."""
    lines = [(column.number, _copy_line(learned, column, copy)) for column, copy in learned.copies.items()]
    lines += [(min(column.number for column in each.columns), _reshape_line(each)) for each in learned.reshapes]
    types = dict.fromkeys(_Line._fields, pl.String) | dict.fromkeys(("confidence", "factor"), pl.Float64)
    return pl.DataFrame([line for _, line in sorted(lines, key=lambda line: line[0])], types, orient="row")


def routes_table(learned: LearnedSchema) -> pl.DataFrame:
    """A row for each source's column and each output column that it goes into, with what a question shows of it.

    `lasting_name` is the name that the next run takes over.
    """
    routes = [
        (column.number, _confidence(learned, column), copy.output, learned.lasting_names.get(copy.output))
        for column, copy in learned.copies.items()
    ]
    routes += [
        (column.number, round(reshape.confidence, 4), output, None)
        for reshape in learned.reshapes
        for column in reshape.columns
        for output in reshape.outputs
    ]
    schema = {"number": pl.Int64, "confidence": pl.Float64, "merged": pl.String, "lasting_name": pl.String}
    found = pl.DataFrame(routes, schema, orient="row").sort("number", maintain_order=True)
    described = learned.matches.columns.drop("group", "confidence")[found["number"]]
    return described.hstack(found.drop("number"))


def values_table(learned: LearnedSchema) -> pl.DataFrame:
    """`merged` is blank for a value that stays as it is."""
    rows = [
        (column.source, column.header, value, None if merged == value else merged)
        for column, copy in learned.copies.items()
        for value, merged in sorted(copy.value_map.items())
    ]
    return pl.DataFrame(rows, dict.fromkeys(("source", "column", "value", "merged"), pl.String), orient="row")


def summary(learned: LearnedSchema) -> Iterator[str]:
    routes = routes_table(learned)
    columns_in, columns_out = learned.matches.columns.height, len(learned.mapping.columns)
    doubtful = routes.filter(pl.col("merged").is_duplicated(), pl.col("confidence") < DOUBTFUL)
    names = doubtful.sort("confidence", maintain_order=True)["merged"].unique(maintain_order=True).to_list()
    if len(learned.mapping.sources) > 1:
        line = f"Matched {count(columns_in, 'column')} into {columns_out:,}"
        line += f"; check {abridged(names, MOST_NAMED)} in columns.csv." if names else "."
        yield SummaryLine(line, columns_in=columns_in, columns_out=columns_out, doubtful_columns=names)
    yield from _apart_lines(learned)
    for reshape in learned.reshapes:
        verb = "Split" if isinstance(reshape.step, Split) else "Joined"
        headers = ", ".join(column.header for column in reshape.columns)
        yield f"{verb} {headers} of {reshape.columns[0].source} into {', '.join(reshape.outputs)}."
    for column, copy in learned.copies.items():
        if copy.conversion:
            yield f"Converted {column.header} of {column.source} for {copy.output}: {_note(copy)}."
    mapped = {column: sum(a != b for a, b in copy.value_map.items()) for column, copy in learned.copies.items()}
    if total := sum(mapped.values()):
        outputs = list(dict.fromkeys(learned.copies[column].output for column, size in mapped.items() if size))
        line = f"Mapped {count(total, 'value')} of {abridged(outputs, MOST_NAMED)} to one vocabulary; see values.csv."
        yield SummaryLine(line, mapped_values=total)


def _apart_lines(learned: LearnedSchema) -> Iterator[str]:
    named: dict[Finding, set[str]] = {}
    for (one, other), verdict in learned.apart.items():
        if {one, other} <= learned.copies.keys() and learned.copies[one].output != learned.copies[other].output:
            first, second = learned.copies[one].output, learned.copies[other].output
            if verdict.finding is Finding.FACTOR and verdict.conversion:
                factor = verdict.conversion.factor
                text = (
                    f"{second} = {factor:.4g} x {first}"
                    if abs(factor) >= 1
                    else f"{first} = {1 / factor:.4g} x {second}"
                )
            else:
                text = " / ".join(sorted((first, second)))
            named.setdefault(verdict.finding, set()).add(text)
    for finding in (finding for finding in REASONS if finding in named):
        pairs = abridged(sorted(named[finding]), MOST_NAMED)
        yield f"Kept apart, since {REASONS[finding]}: {pairs}. To merge, edit columns.csv."


def _confidence(learned: LearnedSchema, column: SourceColumn) -> float:
    entry = learned.corrections.names.get(column)
    return entry.confidence if entry else float(learned.matches.columns["confidence"][column.number])


def _inferred(merged: str, entry: ColumnEntry | None) -> str | None:
    """A row that the user changed stays marked, so that the file can be handed back again."""
    return entry.inferred if entry and entry.is_changed else merged


def _copy_line(learned: LearnedSchema, column: SourceColumn, copy: Copy) -> _Line:
    entry = learned.corrections.names.get(column)
    confidence = _confidence(learned, column)
    factor = entry.factor if entry else None
    return _Line(
        column.source, copy.header, copy.output, confidence, _inferred(copy.output, entry), factor, _note(copy)
    )


def _reshape_line(reshape: Reshape) -> _Line:
    step = reshape.step
    if isinstance(step, Split):
        column, merged, note = step.header, step.template, "split"
    else:
        column, merged, note = step.template, step.output, "joined"
    confidence = round(reshape.confidence, 4)
    return _Line(reshape.columns[0].source, column, merged, confidence, _inferred(merged, reshape.entry), None, note)


def _note(copy: Copy) -> str | None:
    if conversion := copy.conversion:
        offset = f", then {conversion.offset:+.6g}" if conversion.offset else ""
        return f"times {conversion.factor:.6g}{offset}"
    if copy.label:
        return f"written with {copy.label}"
    return "see values.csv" if copy.value_map else None
