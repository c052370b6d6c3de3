"""Finding columns that are several columns of another table joined, such as a name or an address.

In each linked row, the other table's cells are looked for in the whole text. Those that mostly stand in it are its
parts, if together they leave nothing of it. Their usual order and the text between them give the template.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from verifuse.schema.relations.columns import Cells, LinkedColumns, SourceColumn
from verifuse.schema.relations.parameters import PARAMETERS

TAKEN = "\0"
"""Stands for the letters of a whole that a part explains."""
NO_WHOLE = r"@|://|^[-+]?\d{0,7}(?:\.\d+)?$|^.$|(?s:^.{150})"
"""An email address is made of a name too, but is a thing of its own. So is an amount, and so is prose."""


class Example(NamedTuple):
    """A linked row in which the parts explain the whole."""

    whole: str
    parts: Cells


@dataclass(frozen=True, eq=False)
class Composite:
    whole: SourceColumn
    parts: Sequence[SourceColumn]
    separators: Sequence[str]
    """The text before each part, and after the last."""
    examples: Sequence[Example] = ()

    @property
    def confidence(self) -> float:
        """By Laplace's rule of succession."""
        rows = len(self.examples)
        return (rows + 1) / (rows + 2) if rows > 1 else PARAMETERS.by_headers


class _Layout(NamedTuple):
    """How one row's parts stand in its whole."""

    order: tuple[int, ...]
    separators: tuple[str, ...]
    missing: tuple[int, ...]
    """The filled parts that are not in the whole."""

    @property
    def explains(self) -> bool:
        return not self.missing and not any(map(str.isalnum, "".join(self.separators)))


def find_composites(linked: LinkedColumns) -> list[Composite]:
    """Each whole with its parts in one other table, those with the most evidence first."""
    tables = {own for own, _ in linked.table_pairs}
    wholes = {column for column in linked.columns if column.table in tables and column.share(NO_WHOLE) < 0.5}
    found = [
        composite
        for own, other in linked.table_pairs
        for whole in linked.of_table[own]
        if whole in wholes and (composite := _composite(whole, _screened(whole, other, linked), linked))
    ]
    return sorted(found, key=lambda composite: -len(composite.examples))


def _screened(whole: SourceColumn, table: int, linked: LinkedColumns) -> list[SourceColumn]:
    """The columns whose cells often stand in the whole, the longest first. None do if one of them is the whole."""
    texts = [(row, text.lower()) for row, text in enumerate(linked.cells(whole, table)) if text]
    texts = texts[: PARAMETERS.screened_rows]
    lengths = {}
    for column in linked.of_table[table]:
        cells = linked.cells(column, whole.table)
        pairs = [(cell.lower(), text) for row, text in texts if (cell := cells[row])]
        inside = [cell for cell, text in pairs if cell in text]
        if len(inside) > PARAMETERS.least_explained * len(pairs):
            if 2 * sum(cell == text for cell, text in pairs) > len(texts):
                return []
            lengths[column] = fmean(map(len, inside))
    return sorted(lengths, key=lambda column: -lengths[column])[: PARAMETERS.most_parts]


def _composite(whole: SourceColumn, candidates: Sequence[SourceColumn], linked: LinkedColumns) -> Composite | None:
    if len(candidates) < 2:
        return None
    trial = _rows(whole, candidates, linked)[: PARAMETERS.rows]
    missing = Counter(place for row in trial for place in _layout(row).missing)
    filled = Counter(place for row in trial for place, cell in enumerate(row.parts) if cell)
    parts = [column for place, column in enumerate(candidates) if 2 * missing[place] < filled[place]]
    if len(parts) < 2:
        return None

    rows = _rows(whole, parts, linked)
    layouts = [_layout(row) for row in rows]
    explained = Counter(layout for layout in layouts if layout.explains and len(layout.order) > 1)
    with_all_parts = sum(not layout.missing for layout in layouts)
    needed = max(PARAMETERS.whole_explained * with_all_parts, PARAMETERS.least_explained * len(rows))
    if not explained or explained.total() < needed:
        return None
    usual = max(explained, key=lambda layout: (len(layout.order), explained[layout], layout))
    if explained.total() < 2 and not any(usual.separators):
        return None
    examples = [
        Example(row.whole, [row.parts[place] for place in usual.order])
        for row, layout in zip(rows, layouts, strict=True)
        if layout.explains
    ]
    return Composite(whole, [parts[place] for place in usual.order], usual.separators, examples)


def _rows(whole: SourceColumn, parts: Sequence[SourceColumn], linked: LinkedColumns) -> list[Example]:
    rows = zip(linked.cells(whole, parts[0].table), *(linked.cells(part, whole.table) for part in parts), strict=True)
    return [Example(text, cells) for text, *cells in rows if text]


def _layout(row: Example) -> _Layout:
    text = row.whole.lower()
    in_words = not text.isalnum()
    spans = []
    missing = []
    for place, cell in enumerate(row.parts):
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
