"""Matched columns that the linked rows show to be two things, as a net and a gross price are."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process, utils

from verifuse import values
from verifuse.inference.arrays import Bools, Ints
from verifuse.linkage.records import Records
from verifuse.schema.words import HeaderTokenizer
from verifuse.tables.names import split

Clash = tuple[str, str]
"""Two headers, in alphabetical order."""

LONGEST_TEXT = 200
ROWS = 200
NONE = 0.05
SHIFTS = 5
"""Chance agreement is that of each row with this many others."""
SAME_TEXT, SAME_NUMBER = 80, 0.02
"""Texts agree if this percentage of their letters does, and numbers if they are as close as rounding leaves them."""


def clashes(records: Records, group: Ints, names: Iterable[str]) -> set[Clash]:
    """The unequal headers within these output columns whose cells disagree. `group` is equal for linked records."""
    found, sample = set[Clash](), _sample(records.source, group)
    vocabulary = HeaderTokenizer([header for table in records.tables for header in table.frame.columns])
    for name in names:
        headers = records.headers(name)
        if len({"".join(split(header)) for header in headers if header}) < 2:
            continue
        cells, source = records.cells(name)[sample], records.source[sample]
        column = _Cells(cells, source)
        for one, other, left, right in _linked(headers, source, np.where(column.codes < 0, -1, group[sample])):
            if _disagree(column, left, right, opposed=_opposed(vocabulary.words(one), vocabulary.words(other))):
                found.add((one, other))
    return found


class _Cells:
    def __init__(self, cells: pl.Series, source: Ints) -> None:
        meanings = values.interpret(cells, source)
        self.codes, self._kind = meanings.codes, meanings.kind
        self._numbers = meanings.values["number"].to_numpy()
        self._texts = cells.str.slice(0, LONGEST_TEXT).to_numpy()

    def agree(self, left: Ints, right: Ints, *, exactly: bool) -> Bools:
        one, other = self.codes[left], self.codes[right]
        if self._kind == "number":
            return (one == other) | np.isclose(
                self._numbers[one], self._numbers[other], 0 if exactly else SAME_NUMBER, 0
            )
        # A date agrees with its year, whereas a name does not agree with its last word.
        scorer, least = (
            (fuzz.token_set_ratio, 100) if self._kind in ("date", "time") else (fuzz.token_sort_ratio, SAME_TEXT)
        )
        alike = process.cpdist(self._texts[left], self._texts[right], scorer=scorer, processor=utils.default_process)
        return (one == other) | (alike >= least)


def _sample(source: Ints, group: Ints) -> Ints:
    """The records of some groups of each source that reach into another source."""
    records = pl.DataFrame({"source": source, "group": group}).filter(pl.col("source").n_unique().over("group") > 1)
    return np.flatnonzero(np.isin(group, records.group_by("source").head(5 * ROWS)["group"].to_numpy()))


def _linked(headers: Sequence[str], source: Ints, group: Ints) -> Iterator[tuple[str, str, Ints, Ints]]:
    """Each two unequal headers, with the places of the cells that they have in the same groups. Group -1 is none."""
    header = np.array(headers)[source]
    filled = {name: np.flatnonzero((header == name) & (group >= 0)) for name in sorted(set(headers) - {""})}
    for one, other in combinations(filled, 2):
        _, left, right = np.intersect1d(group[filled[one]], group[filled[other]], return_indices=True)
        if len(left) and "".join(split(one)) != "".join(split(other)):
            yield one, other, filled[one][left[:ROWS]], filled[other][right[:ROWS]]


def _opposed(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether two headers fill in one pattern differently: `net price` and `gross price`, `2023` and `2024`."""
    own = set(one) - set(other), set(other) - set(one)
    return all(own) and (bool(set(one) & set(other)) or all(any(map(str.isdigit, words)) for words in own))


def _disagree(cells: _Cells, left: Ints, right: Ints, *, opposed: bool) -> bool:
    """Opposed headers must agree in most rows beyond chance. Others need only beat chance, as poor sources still do."""
    rows, agreed = len(left), int(cells.agree(left, right, exactly=opposed).sum())
    shifted = [
        cells.agree(left, np.roll(right, shift), exactly=opposed).sum() for shift in range(1, min(rows, SHIFTS + 1))
    ]
    chance = sum(shifted) / max(len(shifted), 1)
    if agreed == rows or agreed > (rows + chance) / 2:
        return False
    return opposed or bool(rows > 1 and agreed <= chance + max(2 * chance**0.5, NONE * rows))
