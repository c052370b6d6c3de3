"""Fields that a record has swapped, such as a first name and a surname, are decided together.

Cell by cell, `Ada, Byron` against `Byron, Ada` could give `Ada, Ada`. So where two columns are seen to be swapped
within records and are hardly ever equal, a value v that is claimed for both cells of a key is right in at most one:

    P(A = x, B = y) is proportional to P(A = x) P(B = y), but 0 for x = y = v,

and so P(A = v) is multiplied by 1 - P(B = v), and the other way round.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.fusion.beliefs import Belief, Reason, Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.stacking import gathered, stacked
from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.partitions import Partitions, add_up


@dataclass(frozen=True)
class SwapParameters:
    most_equal: float = 0.05
    """Columns that are equal in a larger share of the rows, as planned and actual times are, exclude nothing.
    """
    equal_per_swap: float = 10.0
    """Nor do those that are equal so much more often than swapped. Both are round figures."""
    most_options: int = 4
    """Bounds cost: swaps are looked for in cells with no more values than this..."""
    cells: int = 50_000
    """...and in at most so many of a partition's disputed cells, those of lowest rank."""
    first_say: float = 1e-6
    """Of two equally likely orders, the first column's best value decides by this margin of log-odds."""


PARAMETERS = SwapParameters()
Pair = tuple[int, int]


def settle_swaps(decided: Partitions[Decided]) -> Partitions[Decided]:
    swaps = pl.concat(decided.gather(_swaps)).group_by("first", "second").sum()
    ranked = swaps.sort("len", "first", "second", descending=[True, False, False])
    swapped: dict[Pair, int] = {}
    taken: set[int] = set()
    for first, second, keys in ranked.iter_rows():
        if taken.isdisjoint((first, second)):
            swapped[first, second] = keys
            taken |= {first, second}
    if not swapped:
        return decided
    counts = add_up(decided.gather(_equal_rows, list(swapped)))
    exclusive = [
        pair
        for (pair, keys), (equal, rows) in zip(swapped.items(), counts, strict=True)
        if equal <= min(PARAMETERS.most_equal * rows, PARAMETERS.equal_per_swap * keys)
    ]
    return decided.derive(_settled, exclusive) if exclusive else decided


def _texts(verdict: Verdict, value: Ints) -> pl.Series:
    """In a form that can be compared across columns of different kinds."""
    return verdict.names(value).str.strip_chars().str.to_lowercase()


def _swaps(decided: Decided) -> pl.DataFrame:
    """For pairs of columns (`first`, `second`), the keys in which two values are claimed for both, and no other."""
    options = _rivals(decided)
    claim = pl.col("text").str.strip_chars().str.to_lowercase().hash() ^ pl.col("item").hash()
    repeated = options.with_columns(claim=claim).filter(pl.col("claim").is_duplicated())
    column = pl.col("column")
    shared = repeated.group_by("item", "claim").agg(pl.len(), first=column.min(), second=column.max())
    twice = shared.filter(pl.col("len") == 2, pl.col("first") < pl.col("second"))
    return twice.group_by("item", "first", "second").len().filter(pl.col("len") > 1).group_by("first", "second").len()


def _rivals(decided: Decided) -> pl.DataFrame:
    """The `column`, `item` and `text` of the options of disputed cells, for keys that have several such cells."""
    ballots = [column.ballots for column in decided.claims.columns]
    disputed = [(each.sizes > 1) & (each.sizes <= PARAMETERS.most_options) for each in ballots]
    cells = np.sum(disputed, axis=0)
    item = np.flatnonzero(cells > 1)
    item = item[np.argsort(decided.claims.columns[0].rank[item])]
    item = item[cells[item].cumsum() <= PARAMETERS.cells]
    options = [each.options_of(item[some[item]])[1] for each, some in zip(ballots, disputed, strict=True)]
    places = stacked([{"item": each.item[some]} for each, some in zip(ballots, options, strict=True)])
    values = [each.value[some] for each, some in zip(ballots, options, strict=True)]
    return places.with_columns(text=gathered([verdict.values["name"] for verdict in decided.verdicts], values))


def _row_texts(decided: Decided, number: int, rows: Ints) -> pl.Series:
    return _texts(decided.verdicts[number], decided.claims.columns[number].value[rows])


def _equal_rows(decided: Decided, pairs: Sequence[Pair]) -> Floats:
    """For each pair of columns, the rows in which both are the same, and those that fill both: from a sample."""
    claims = decided.claims
    rank = claims.columns[0].rank
    rows = np.flatnonzero(rank[claims.key] * len(pairs) * len(claims.key) <= PARAMETERS.cells)
    same = [_row_texts(decided, first, rows) == _row_texts(decided, second, rows) for first, second in pairs]
    return np.array([(each.sum(), each.count()) for each in same]) * len(claims.key) / max(len(rows), 1)


def _settled(decided: Decided, pairs: Sequence[Pair]) -> Decided:
    revised = {}
    for first, second in pairs:
        one, other = decided.verdicts[first], decided.verdicts[second]
        in_one, in_other = _crossed(decided, first, second)
        lead = PARAMETERS.first_say * (one.belief.value[in_one] == one.value[one.belief.item[in_one]])
        revised[first] = _excluded(one, in_one, _log_chance(other, in_other) - lead)
        revised[second] = _excluded(other, in_other, _log_chance(one, in_one) + lead)
    return decided.revised(revised)


def _log_chance(verdict: Verdict, options: Ints) -> Floats:
    """What a policy or a check has set is certain."""
    belief = verdict.belief
    item = belief.item[options]
    if_set = np.where(belief.value[options] == verdict.value[item], 0, -np.inf)
    return np.where(verdict.reason[item] >= Reason.POLICY, if_set, belief.score[options])


def _crossed(decided: Decided, first: int, second: int) -> tuple[Ints, Ints]:
    """The options of the two columns that are the same text for the same key, unless one row gives it for both."""
    claims = decided.claims
    disputed = (claims.columns[first].ballots.sizes > 1) | (claims.columns[second].ballots.sizes > 1)

    def options(verdict: Verdict) -> pl.DataFrame:
        option = np.flatnonzero(disputed[verdict.belief.item])
        item = verdict.belief.item[option].astype(int)
        return pl.DataFrame({"item": item, "text": _texts(verdict, verdict.belief.value[option]), "option": option})

    rows = np.flatnonzero(disputed[claims.key])
    written = pl.DataFrame({"item": claims.key[rows].astype(int), "text": _row_texts(decided, first, rows)})
    in_both = written.filter(written["text"] == _row_texts(decided, second, rows))
    crossed = options(decided.verdicts[first]).join(options(decided.verdicts[second]), ["item", "text"])
    crossed = crossed.join(in_both, ["item", "text"], "anti")
    return crossed["option"].to_numpy(), crossed["option_right"].to_numpy()


def _excluded(verdict: Verdict, options: Ints, elsewhere: Floats) -> Verdict:
    """`elsewhere` is the log-probability that each of these options belongs in the other column."""
    belief = verdict.belief
    is_open = verdict.reason[belief.item[options]] == Reason.SOURCES
    options = options[is_open]
    score = belief.score.copy()
    score[options] += np.log(np.maximum(-np.expm1(elsewhere[is_open]), 1e-12))
    belief = Belief.of(belief, score, belief.rest)
    value, confidence, tie = belief.winners()
    item = np.unique(belief.item[options])
    return replace(verdict, belief=belief).overruled(item, value[item], Reason.SOURCES, confidence[item], tie[item])
