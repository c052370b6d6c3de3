"""What the summary says about the columns."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from verifuse.phrases import SummaryLine, abridged, count
from verifuse.schema.learning import LearnedSchema
from verifuse.schema.listing import note
from verifuse.schema.relations.verdicts import ColumnVerdict, Finding
from verifuse.schema.transforms import Split

DOUBTFUL = 0.8
"""The summary names the merged columns that are less sure than this."""
MOST_NAMED = 4
REASONS = {
    Finding.DISAGREE: "linked rows disagree",
    Finding.UNRELATED: "linked rows disagree",
    Finding.FACTOR: "they differ by a constant factor",
    Finding.CURRENCIES: "their currencies differ",
    Finding.OPPOSITE: "the headers are opposites",
    Finding.UNPROVEN: "the headers differ in a qualifier or unit, and no linked row shows them to be one",
}


def summary(learned: LearnedSchema, routes: pl.DataFrame) -> Iterator[str]:
    if len(learned.mapping.sources) > 1:
        yield _matched(learned, routes)
    yield from _apart(learned)
    yield from _reshaped(learned)
    yield from _converted(learned)
    yield from _mapped(learned)


def _matched(learned: LearnedSchema, routes: pl.DataFrame) -> str:
    columns_in = learned.matches.columns.height
    columns_out = len(learned.mapping.columns)
    doubtful = routes.filter(pl.col("merged").is_duplicated(), pl.col("confidence") < DOUBTFUL)
    names = doubtful.sort("confidence", maintain_order=True)["merged"].unique(maintain_order=True).to_list()
    line = f"Matched {count(columns_in, 'column')} into {columns_out:,}"
    line += f"; check {abridged(names, MOST_NAMED)} in columns.csv." if names else "."
    return SummaryLine(line, columns_in=columns_in, columns_out=columns_out, doubtful_columns=names)


def _apart(learned: LearnedSchema) -> Iterator[str]:
    pairs = defaultdict[str, set[str]](set)
    for (one, other), verdict in learned.apart.items():
        if one in learned.copies and other in learned.copies:
            first = learned.copies[one].output
            second = learned.copies[other].output
            if first != second:
                pairs[REASONS[verdict.finding]].add(_relation(first, second, verdict))
    listed = {reason: sorted(pairs[reason]) for reason in REASONS.values() if reason in pairs}
    for reason, named in listed.items():
        line = f"Kept apart, since {reason}: {abridged(named, MOST_NAMED)}. To merge, edit columns.csv."
        yield SummaryLine(line, columns_kept_apart=listed)


def _relation(first: str, second: str, verdict: ColumnVerdict) -> str:
    if verdict.conversion is None or verdict.conversion.offset:
        return " / ".join(sorted((first, second)))
    factor = verdict.conversion.factor
    return f"{second} = {factor:.4g} x {first}" if abs(factor) >= 1 else f"{first} = {1 / factor:.4g} x {second}"


def _reshaped(learned: LearnedSchema) -> Iterator[str]:
    """Sources that are reshaped alike share a line."""
    sources = defaultdict[tuple[str, str, str], list[str]](list)
    misfits = defaultdict[tuple[str, str, str], int](int)
    for reshape in learned.reshapes:
        step = reshape.step
        headers = ", ".join(column.header for column in reshape.columns)
        change = (headers, ", ".join(reshape.outputs), step.rest if isinstance(step, Split) else "")
        sources[change].append(reshape.columns[0].source)
        if isinstance(step, Split):
            misfits[change] += step.misfits(reshape.columns[0].cells)
    figures = [{"sources": names, "from": change[0], "into": change[1]} for change, names in sources.items()]
    for change, names in sources.items():
        headers, outputs, rest = change
        line = f"{'Split' if rest else 'Joined'} {headers} of {abridged(names, MOST_NAMED)} into {outputs}"
        line += (
            f"; {count(misfits[change], 'text')} did not fit, and went whole into {rest}." if misfits[change] else "."
        )
        yield SummaryLine(line, reshaped_columns=figures)


def _converted(learned: LearnedSchema) -> Iterator[str]:
    converted = {column: copy for column, copy in learned.copies.items() if copy.conversion}
    figures = [{"source": each.source, "column": each.header, "by": note(copy)} for each, copy in converted.items()]
    for column, copy in converted.items():
        line = f"Converted {column.header} of {column.source} for {copy.output}: {note(copy)}."
        yield SummaryLine(line, converted_columns=figures)


def _mapped(learned: LearnedSchema) -> Iterator[str]:
    mapped = defaultdict[str, int](int)
    for copy in learned.copies.values():
        if changed := sum(value != merged for value, merged in copy.value_map.items()):
            mapped[copy.output] += changed
    if mapped:
        sources = {name: learned.references[name].source if name in learned.references else None for name in mapped}
        named = [f"{name} as in {source}" if source else name for name, source in sources.items()]
        total = sum(mapped.values())
        line = f"Mapped {count(total, 'value')} to one vocabulary: {abridged(named, MOST_NAMED)}. See values.csv."
        yield SummaryLine(line, mapped_values=total, vocabularies=sources)
