"""Finding columns that are several columns of another table joined, such as a name or an address.

In each linked row, the other table's cells are looked for in the whole text. Those that mostly stand in it are its
parts, if together they leave nothing of it. Their usual order and the text between them give the template. Without
linked rows, a few well-known headers do.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from verifuse.inference.arrays import Ints
from verifuse.schema.relations.columns import LinkedColumns, SourceColumn
from verifuse.schema.relations.headers import HeaderComparer
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.transforms import template_names, template_separators
from verifuse.schema.word_lists import word_groups

TAKEN = "\0"
"""Stands for the letters of a whole that a part explains."""
SCREENED = 40
"""The rows in which every column is looked for. Only those that pass are tried on all rows."""


@dataclass(frozen=True)
class Composite:
    whole: SourceColumn
    parts: Sequence[SourceColumn]
    separators: Sequence[str]
    """The text before each part, and after the last."""
    examples: pl.DataFrame
    """The linked rows in which the parts explain the whole: its text, and then theirs."""

    @property
    def confidence(self) -> float:
        """By Laplace's rule of succession."""
        rows = self.examples.height
        return (rows + 1) / (rows + 2) if rows > 1 else PARAMETERS.by_headers


def find_composites(linked: LinkedColumns, headers: HeaderComparer) -> list[Composite]:
    """Each whole with its parts in one other table, those with the most evidence first."""
    found = [
        composite
        for own, other in linked.table_pairs
        for whole in linked.of_table(own)
        if _may_be_whole(whole) and (composite := _from_rows(whole, other, linked))
    ]
    known = {(composite.whole, composite.parts[0].table) for composite in found}
    found += [each for each in _from_headers(linked, headers) if (each.whole, each.parts[0].table) not in known]
    return sorted(found, key=lambda composite: -composite.examples.height)


class _Layout(NamedTuple):
    """How one row's parts stand in its whole."""

    order: tuple[int, ...]
    separators: tuple[str, ...]
    missing: tuple[int, ...]
    """The filled parts that are not in the whole."""

    @property
    def explains(self) -> bool:
        return not self.missing and not any(map(str.isalnum, "".join(self.separators)))


def _may_be_whole(column: SourceColumn) -> bool:
    """An email address is made of a name too, but is a thing of its own. So is an amount."""
    return column.share(r"@|://|^[-+]?\d{0,7}(?:\.\d+)?$") < 0.5 and column.share(r"(?s)^.{2,150}$") > 0.5


def _from_rows(whole: SourceColumn, table: int, linked: LinkedColumns) -> Composite | None:
    parts = _screened(whole, table, linked)
    if len(parts) < 2:
        return None
    cells = [linked.cells(whole, table), *(linked.cells(part, whole.table) for part in parts)]
    rows = pl.DataFrame({str(place): each for place, each in enumerate(cells)}).drop_nulls("0").head(PARAMETERS.rows)
    missing = Counter(place for text, *own in rows.rows() for place in _layout(text, own).missing)
    kept = [place for place in range(len(parts)) if 2 * missing[place] < rows[str(place + 1)].count()]
    rows = rows.select("0", *(str(place + 1) for place in kept))

    layouts = [_layout(text, own) for text, *own in rows.rows()]
    explained = Counter(layout for layout in layouts if layout.explains and len(layout.order) > 1)
    with_all_parts = sum(not layout.missing for layout in layouts)
    needed = max(PARAMETERS.whole_explained * with_all_parts, PARAMETERS.least_explained * rows.height)
    if not explained or explained.total() < needed:
        return None
    usual = _usual(explained)
    if explained.total() < 2 and not any(usual.separators):
        return None
    examples = rows.filter([layout.explains for layout in layouts])[:, [0, *(place + 1 for place in usual.order)]]
    return Composite(whole, [parts[kept[place]] for place in usual.order], usual.separators, examples)


def _usual(layouts: Counter[_Layout]) -> _Layout:
    """The commonest of the layouts with the most parts."""
    return max(layouts, key=lambda layout: (len(layout.order), layouts[layout], layout))


def _screened(whole: SourceColumn, table: int, linked: LinkedColumns) -> list[SourceColumn]:
    """The columns whose cells mostly stand in the whole, the longest first. None do if one of them is the whole."""
    columns = linked.of_table(table)
    texts = linked.cells(whole, table)
    rows = texts.is_not_null().arg_true().head(SCREENED)
    frame = linked.frame(table, whole.table)[rows]
    cells = pl.concat(frame.get_columns()).str.to_lowercase()
    wholes = pl.concat([texts.gather(rows).str.to_lowercase()] * frame.width)

    def by_column(each: pl.Series) -> Ints:
        return each.fill_null(0).to_numpy().reshape(frame.width, -1).sum(axis=1)

    filled = by_column(cells.is_not_null().cast(int))
    inside = wholes.str.contains(cells, literal=True).cast(int)
    if (2 * by_column((wholes == cells).cast(int)) > len(rows)).any():
        return []
    letters = by_column(inside * cells.str.len_chars()) / np.maximum(filled, 1)
    passed = np.flatnonzero(2 * by_column(inside) > filled)
    longest_first = passed[np.argsort(-letters[passed], kind="stable")]
    return [columns[place] for place in longest_first[: PARAMETERS.most_parts]]


def _layout(text: str, cells: Sequence[str | None]) -> _Layout:
    text = text.lower()
    in_words = not text.isalnum()
    spans = []
    missing = []
    for place, cell in enumerate(cells):
        if cell is None:
            continue
        if span := _find(text, cell.lower(), in_words=in_words):
            start, end = span
            text = text[:start] + TAKEN * (end - start) + text[end:]
            spans.append((start, end, place))
        else:
            missing.append(place)
    spans.sort()
    ends = [0, *(end for _, end, _ in spans)]
    starts = [*(start for start, _, _ in spans), len(text)]
    separators = tuple(re.sub(r"\s+", " ", text[end:start]) for end, start in zip(ends, starts, strict=True))
    return _Layout(tuple(place for _, _, place in spans), separators, tuple(missing))


def _find(text: str, part: str, *, in_words: bool) -> tuple[int, int] | None:
    """Where a part first stands, as whole words if the text has words. The month `3` may be written `03`."""
    for form in (f"0{part}", part) if len(part) == 1 and part.isdigit() else (part,):
        start = text.find(form)
        while start >= 0:
            end = start + len(form)
            if not in_words or not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
                return start, end
            start = text.find(form, start + 1)
    return None


def _from_headers(linked: LinkedColumns, headers: HeaderComparer) -> Iterator[Composite]:
    """A whole such as `billing address` has the parts with the same further words, such as `billing city`."""
    words = {column: frozenset(headers.words(column.header)) for column in linked.columns}
    by_words = {(column.table, own): column for column, own in words.items()}
    tables = sorted({column.table for column in linked.columns})
    for names, *pieces in word_groups("composites"):
        template = ", ".join(pieces)
        wanted = [frozenset(headers.words(name)) for name in template_names(template)]
        forms = [frozenset(headers.words(name)) for name in names.split("/")]
        for whole, own in words.items():
            form = max((form for form in forms if form <= own), key=len, default=None)
            if form is None or whole.share("," if "," in template else r"\w\W+\w") < PARAMETERS.most:
                continue
            keys = [part | (own - form) for part in wanted]
            if (whole.table, keys[0]) in by_words:
                continue
            for table in tables:
                parts = [by_words.get((table, key)) for key in keys]
                if (table, own) not in by_words and (composite := _of_template(whole, parts, template, linked)):
                    yield composite


def _of_template(
    whole: SourceColumn, parts: Sequence[SourceColumn | None], template: str, linked: LinkedColumns
) -> Composite | None:
    """The first part and one more must be there, and linked rows must be too few to have shown otherwise."""
    *before, closing = template_separators(template)
    present = [(separator, part) for separator, part in zip(before, parts, strict=True) if part]
    if parts[0] is None or len(present) < 2 or len(linked.filled(whole, parts[0])[0]) >= PARAMETERS.factor_rows:
        return None
    separators = [*(separator for separator, _ in present), closing]
    return Composite(whole, [part for _, part in present], separators, pl.DataFrame())
