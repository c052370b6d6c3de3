"""Finding columns that are several columns of another table joined, such as a name or an address.

In each linked row, the other table's cells are looked for in the whole text. Those that mostly stand in it are its
parts, if together they leave nothing of it but signs and recurring words, such as `Mr`. Their usual
order and the text between them give the template.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from verifuse.schema.relations.columns import Cells, LinkedColumns, SourceColumn
from verifuse.schema.relations.layouts import PartLayout, find, layout
from verifuse.schema.relations.parameters import PARAMETERS

WORD = re.compile(r"[^\W_]")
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


def find_composites(linked: LinkedColumns) -> list[Composite]:
    """Each whole with its parts in one other table, those with the most evidence first."""
    tables = {own for own, _ in linked.table_pairs}
    wholes = {column for column in linked.columns if column.table in tables and column.share(NO_WHOLE) < 0.5}
    found = []
    for own, other in linked.table_pairs:
        parts = linked.of_table[other]
        linked_rows = zip(*(linked.cells(part, own) for part in parts), strict=True)
        rows = [_folded_row(parts, cells) for cells in islice(linked_rows, PARAMETERS.rows)]
        for whole in (column for column in linked.of_table[own] if column in wholes):
            if composite := _composite(whole, _screened(linked.cells(whole, other), rows), linked):
                found.append(composite)
    return sorted(found, key=lambda composite: -len(composite.examples))


def _folded_row(columns: Sequence[SourceColumn], cells: Sequence[str | None]) -> dict[SourceColumn, str]:
    return {column: cell.lower() for column, cell in zip(columns, cells, strict=True) if cell}


def _screened(wholes: Cells, rows: Sequence[Mapping[SourceColumn, str]]) -> list[SourceColumn]:
    """The columns whose cells often stand in the whole, the longest first. None do if one of them is the whole."""
    filled = ((text.lower(), row) for text, row in zip(wholes, rows, strict=False) if text)
    trial = list(islice(filled, PARAMETERS.screened_rows))
    if 2 * sum(text in row.values() for text, row in trial) > len(trial):
        return []
    tried = Counter(column for _, row in trial for column in row)
    lengths = defaultdict[SourceColumn, list[int]](list)
    for text, row in trial:
        for column, cell in row.items():
            if (cell in text or "." in text) and find(text, cell):
                lengths[column].append(len(cell))
    often = [column for column in lengths if len(lengths[column]) > PARAMETERS.least_explained * tried[column]]
    return sorted(often, key=lambda column: (-fmean(lengths[column]), column.number))[: PARAMETERS.most_parts]


def _composite(whole: SourceColumn, candidates: Sequence[SourceColumn], linked: LinkedColumns) -> Composite | None:
    if len(candidates) < 2:
        return None
    trial = _rows(whole, candidates, linked)[: PARAMETERS.rows]
    missing = Counter(place for row in trial for place in layout(*row)[0].missing)
    filled = Counter(place for row in trial for place, cell in enumerate(row.parts) if cell)
    parts = [column for place, column in enumerate(candidates) if 2 * missing[place] < filled[place]]
    if len(parts) < 2:
        return None

    rows = _rows(whole, parts, linked)
    laid_out = [(row.whole, *layout(*row)) for row in rows]
    complete = [(text, found, cells) for text, found, cells in laid_out if not found.missing]
    recurring = _recurring_words([found for _, found, _ in complete])
    explained = [(text, found, cells) for text, found, cells in complete if _explains(found, text, recurring)]
    layouts = Counter(found for _, found, _ in explained if len(found.order) > 1)
    needed = max(PARAMETERS.whole_explained * len(complete), PARAMETERS.least_explained * len(rows))
    if not layouts or layouts.total() < needed:
        return None
    usual = max(layouts, key=lambda each: (len(each.order), layouts[each], each))
    if layouts.total() < 2 and not any(usual.separators):
        return None
    examples = [Example(text, [cells[place] for place in usual.order]) for text, _, cells in explained]
    return Composite(whole, [parts[place] for place in usual.order], _template_separators(usual, layouts), examples)


def _recurring_words(layouts: Sequence[PartLayout]) -> set[str]:
    """The few separators with letters or digits that many rows have."""
    counts = Counter(text for each in layouts for text in each.separators if WORD.search(text))
    least = max(PARAMETERS.least_rows, PARAMETERS.noise * len(layouts))
    return {text for text, count in counts.items() if count >= least}


def _explains(found: PartLayout, whole: str, recurring: Collection[str]) -> bool:
    words = [text for text in found.separators if WORD.search(text)]
    return all(text in recurring for text in words) and 2 * sum(map(len, words)) <= len(whole)


def _template_separators(usual: PartLayout, layouts: Counter[PartLayout]) -> list[str]:
    """A word belongs to the template only if every row has it, as in `POINT(`. A join must not make up a `Mr`."""
    separators = []
    for place, text in enumerate(usual.separators):
        if WORD.search(text) and not all(text in each.separators for each in layouts):
            is_inner = 0 < place < len(usual.order)
            separators.append(" " if is_inner else "")
        else:
            separators.append(text)
    return separators


def _rows(whole: SourceColumn, parts: Sequence[SourceColumn], linked: LinkedColumns) -> list[Example]:
    rows = zip(linked.cells(whole, parts[0].table), *(linked.cells(part, whole.table) for part in parts), strict=True)
    return [Example(text, cells) for text, *cells in rows if text]
