"""How well a claimed value fits its column and its row.

Counts are taken over the column's other cells, so that a value is no evidence for itself. A value counts by its share
of its cell's votes. With n(x) such a count and N the number of cells, the features of a value v are:

    frequency      log(n(v) + 1/2)
    track record   log((cells in which v is confirmed + 1) / (cells in which it stands alone against others + 1))
    shape          log((n(v's pattern of letters, digits and signs) + 1/2) / N)
    size           log((n(v's order of magnitude, or of length) + 1/2) / N)
    spelling       the mean of log P(character | the two before it): a trigram language model, in which slips are rare
    length         log(characters + 1)
    fullness       the mean share of the columns that the rows which claim v fill
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np
import polars as pl

from verifuse.fusion.claims import Claims
from verifuse.fusion.stacking import gathered, stacked
from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.grouped import sum_by
from verifuse.inference.partitions import Partitions, add_up, map_slices

R = TypeVar("R")

FEATURES = ("frequency", "track record", "shape", "size", "spelling", "length", "fullness")
CELLS_AT_ONCE = 10_000


@dataclass(frozen=True)
class FeatureParameters:
    most_votes: int = 4
    """Only cells with no more votes than this have features. Chosen on the fusion sets: with more votes, the features
    add nothing that the votes do not say."""
    least_share: float = 0.1
    """Where no larger share of the disputed cells has so few, there are too few to learn the features' weights."""
    counted_cells: int = 60_000
    """The counts come from about this many cells of the table, which bounds their cost..."""
    counted_keys: int = 100
    """...but from no fewer keys than this."""
    characters: int = 32
    """Only the start of a long text is looked at."""
    smoothing: float = 0.1
    """Added to each trigram's count (Lidstone's rule)..."""
    alphabet: int = 30
    """...for about this many characters that may follow."""


PARAMETERS = FeatureParameters()


@dataclass(frozen=True)
class ColumnCounts:
    """What a sample of the keys holds, in all columns."""

    share: float
    """The keys of lower rank than this were counted."""
    cells: Floats
    """For each column, the cells that were counted."""
    tables: Mapping[str, pl.DataFrame]
    """For each kind of facet, the `total` weight of each `facet`."""


def count_columns(claims: Partitions[Claims]) -> ColumnCounts | None:
    """None if hardly any dispute has few enough votes to need them."""
    keys, columns, disputed, needed = add_up(claims.gather(_extent))
    if needed <= PARAMETERS.least_share * disputed:
        return None
    share = max(PARAMETERS.counted_cells / columns, PARAMETERS.counted_keys / keys)
    cells, parts = zip(*claims.gather(_count, share), strict=True)
    tables = list(chain.from_iterable(parts))
    summed = {name: pl.concat(each[name] for each in tables).group_by("facet").sum() for name in tables[0]}
    return ColumnCounts(share, add_up(cells), summed)


def features_of(claims: Claims, options: Sequence[Ints], counts: ColumnCounts) -> Floats:
    """A row for each of the given options, which are those of whole cells, column after column.

    The row is NaN where the cell has too many votes.
    """
    few = [is_described(claims, n)[claims.columns[n].ballots.item[some]] for n, some in enumerate(options)]
    options = [some[kept] for some, kept in zip(options, few, strict=True)]
    found = _by_cells(partial(_value_features, counts=counts), _candidates(claims, options))
    described = np.concatenate(few)
    features = np.full((len(described), len(FEATURES)), np.nan)
    features[described] = np.column_stack([np.concatenate(found), _fullness(claims, options)])
    return features


def _value_features(values: pl.DataFrame, counts: ColumnCounts) -> Floats:
    """All features but the last, for the `_candidates` of whole cells."""
    counted = values["rank"].to_numpy() < counts.share
    facets = _facets(values)
    seen = {name: _elsewhere(each, counted, counts.tables[name]) for name, each in facets.items()}
    cells = np.maximum(counts.cells, 1)[values["column"].to_numpy()]
    smoothing = PARAMETERS.smoothing
    next_character = np.log((seen["trigram"] + smoothing) / (seen["bigram"] + smoothing * PARAMETERS.alphabet))
    option = facets["trigram"]["option"].to_numpy()
    columns = {
        "frequency": np.log(seen["value"] + 0.5),
        "track record": np.log((seen["confirmed"] + 1) / (seen["opposed"] + 1)),
        "shape": np.log((seen["shape"] + 0.5) / cells),
        "size": np.log((seen["size"] + 0.5) / cells),
        "spelling": np.bincount(option, next_character, values.height) / np.bincount(option, minlength=values.height),
        "length": np.log1p(values["text"].str.len_chars().to_numpy()),
    }
    return np.column_stack([columns[name] for name in FEATURES[:-1]])


def is_described(claims: Claims, number: int) -> Bools:
    """Of a column's cells, those that get features. Where one list holds another, that tells more than their looks."""
    column = claims.columns[number]
    few = column.turnout <= PARAMETERS.most_votes
    if column.similarity is not None and column.meanings.kind in ("people", "list"):
        few[column.ballots.item[column.similarity.indices]] = False
    return few


def _extent(claims: Claims) -> Floats:
    """The keys, all cells, the disputed ones, and those of them that have few votes."""
    cells = [column.ballots.items for column in claims.columns]
    needed = sum((is_described(claims, n) & (each.ballots.sizes > 1)).sum() for n, each in enumerate(claims.columns))
    disputed = sum((column.ballots.sizes > 1).sum() for column in claims.columns)
    return np.array([max(cells), sum(cells), disputed, needed], dtype=float)


def _count(claims: Claims, share: float) -> tuple[Floats, list[dict[str, pl.DataFrame]]]:
    options = [np.flatnonzero((column.rank < share)[column.ballots.item]) for column in claims.columns]
    values = _candidates(claims, options)
    return sum_by(values["column"].to_numpy(), values["share"].to_numpy(), len(options)), _by_cells(_totals, values)


def _totals(values: pl.DataFrame) -> dict[str, pl.DataFrame]:
    return {name: each.group_by("facet").agg(total=pl.col("weight").sum()) for name, each in _facets(values).items()}


def _by_cells(step: Callable[[pl.DataFrame], R], values: pl.DataFrame) -> list[R]:
    """Do a step for slices of the `_candidates` that hold whole cells. Trigrams take many times their room."""
    cell = values["cell"].to_numpy()

    def of_cells(cells: slice) -> R:
        start, stop = np.searchsorted(cell, [cells.start, cells.stop])
        return step(values[start:stop])

    return map_slices(of_cells, int(cell.max(initial=0)) + 1, CELLS_AT_ONCE)


def _candidates(claims: Claims, options: Sequence[Ints]) -> pl.DataFrame:
    """The given options of all columns as one table."""
    parts = []
    for column, some in zip(claims.columns, options, strict=True):
        ballots = column.ballots
        item = ballots.item[some]
        votes = ballots.votes.indptr[some + 1] - ballots.votes.indptr[some]
        number = column.numbers[ballots.value[some]] if column.meanings.kind == "number" else np.full(len(some), np.nan)
        share = votes / column.turnout[item]
        parts.append({"item": item, "rank": column.rank[item], "votes": votes, "share": share, "number": number})
    meanings = [column.meanings.values["meaning"] for column in claims.columns]
    values = [column.ballots.value[some] for column, some in zip(claims.columns, options, strict=True)]
    return stacked(parts).with_columns(text=gathered(meanings, values), cell=pl.struct("column", "item").rle_id())


def _fullness(claims: Claims, options: Sequence[Ints]) -> Floats:
    of_rows = claims.fullness.take
    return np.concatenate(claims.each(lambda column, number: column.means_of_rows(options[number], of_rows)[0]))


def _facets(values: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """For each kind of facet, its occurrences: the `option`, its `cell`, the `facet` as a hash, and its `weight`."""
    start = values["text"].str.slice(0, PARAMETERS.characters)
    number = pl.col("number").fill_nan(None)
    magnitude = pl.struct(sign=number.sign(), digits=number.abs().log10().floor())
    length = (2 * pl.col("text").str.len_chars().log1p()).floor()
    hashed = values.select(
        option=pl.int_range(pl.len(), dtype=pl.UInt32),
        cell="cell",
        share="share",
        confirmed=(pl.col("votes") > 1).cast(pl.Float64),
        opposed=((pl.col("votes") == 1) & (pl.col("share") < 1)).cast(pl.Float64),
        column=pl.col("column").hash(),
        value=pl.col("text").hash(),
        shape=start.str.replace_all(r"\p{L}+", "a").str.replace_all("[0-8]", "9").hash(),
        size=pl.when(number.is_null()).then(length.hash()).otherwise(magnitude.hash()),
    )

    def occurrences(frame: pl.DataFrame, facet: str, weight: str = "share") -> pl.DataFrame:
        return frame.select("option", "cell", facet=pl.col(facet) ^ pl.col("column"), weight=weight)

    option, bigram, trigram = _trigrams(start)
    grams = hashed.select("option", "cell", "column", "share")[option].with_columns(bigram=bigram, trigram=trigram)
    return {
        **{name: occurrences(hashed, name) for name in ("value", "shape", "size")},
        **{name: occurrences(hashed, "value", name) for name in ("confirmed", "opposed")},
        **{name: occurrences(grams, name) for name in ("bigram", "trigram")},
    }


def _trigrams(texts: pl.Series) -> tuple[Ints, Ints, Ints]:
    """For each three characters in a row, with a mark at both ends: the text, the first two, and all three."""
    marked = "\x02" + texts.replace("", " ") + "\x03"
    lengths = marked.str.len_chars().to_numpy().astype(np.int64)
    codes = np.frombuffer(marked.str.join("").item().encode("utf-32-le"), np.uint32).astype(np.uint64)
    text = np.repeat(np.arange(len(texts)), lengths - 2)
    at = np.arange(len(text)) + 2 * text
    bigram = codes[at] << 21 | codes[at + 1]  # a code point has 21 bits
    return text, bigram, bigram << 21 | codes[at + 2]


def _elsewhere(occurrences: pl.DataFrame, counted: Bools, table: pl.DataFrame) -> Floats:
    """For each occurrence, its facet's weight in the other cells. `counted` says which options are in the table."""
    total = occurrences.select("facet").join(table, "facet", "left", maintain_order="left")["total"].fill_null(0)
    seen = total.to_numpy(writable=True)
    inside = counted[occurrences["option"].to_numpy()]
    in_cell = pl.col("weight").sum().over(pl.col("cell").hash() ^ pl.col("facet"))
    own = occurrences.filter(inside).select(in_cell).to_series()
    seen[inside] -= own.to_numpy()
    return np.maximum(seen, 0)
