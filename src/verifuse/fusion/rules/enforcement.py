"""Making the table obey every rule, at the least cost in believed cells.

Column by column, the rows that the rules connect take one value (see
`equivalence`). A change can move rows into other groups of later rules, whose columns are then taken again.
"""

from collections.abc import Sequence
from itertools import count

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.fusion.beliefs import Reason
from verifuse.fusion.decided import Decided
from verifuse.fusion.rules.coding import Rulebook
from verifuse.fusion.rules.equivalence import CHECK, CertainConflict, group_names, resolve
from verifuse.fusion.rules.parameters import PARAMETERS
from verifuse.fusion.rules.state import RepairState, finish
from verifuse.fusion.rules.tableaux import Tableau
from verifuse.inference.partitions import Partitions

KEYS_CITED = 4


def enforce(states: Partitions[RepairState], book: Rulebook) -> Partitions[Decided]:
    resolved = {}
    pending = set(book.order)
    for passes in count():
        for column in filter(pending.__contains__, book.order):
            into = [book.tableaux[number] for number in book.tableaux_into(column)]
            try:
                resolved[column] = resolve(pl.concat(states.gather(_weigh_values, into)), into)
            except CertainConflict as conflict:
                raise _refusal(conflict, states, into, book) from None
            states = states.derive(_obey, into, resolved[column], blank_only=passes >= PARAMETERS.passes)
            pending.remove(column)
            if any(states.gather(_changes)):
                pending |= book.dependants([column])
        if not pending:
            break
    return finish(states, resolved, book)


def _weigh_values(state: RepairState, into: Sequence[Tableau]) -> pl.DataFrame:
    return state.rows(into).group_by(*group_names(into), "value").agg(pl.col("weight").sum(), rows=pl.len())


def _obey(state: RepairState, into: Sequence[Tableau], bands: pl.DataFrame, *, blank_only: bool) -> RepairState:
    column = into[0].right
    rows = state.rows_with(into, bands).filter(pl.col("weight") < CHECK)
    even = rows.filter("even")["item"].to_numpy()
    rows = rows.filter(pl.col("value") != pl.col("resolved"), (pl.col("value") >= 0) | (not blank_only))
    item = rows["item"].to_numpy()
    value = np.full(len(item), -1) if blank_only else rows["resolved"].to_numpy()
    met = state.rules_met(into, item)
    first_met = met[(met >= 0).argmax(axis=0), np.arange(len(item))]
    reason = np.where(value < 0, Reason.IMPOSSIBLE, Reason.RULE + first_met)

    verdict = state.verdicts[column]
    if len(item):
        verdict = verdict.overruled(item, value, reason, verdict.belief.chance(item, value))
    if len(even):
        halved = np.minimum(verdict.confidence[even], 0.5)
        verdict = verdict.overruled(even, verdict.value[even], verdict.reason[even], halved, tie=True)
    return RepairState(state.decided, {**state.verdicts, column: verdict}, len(item))


def _changes(state: RepairState) -> int:
    return state.changes


def _refusal(
    conflict: CertainConflict, states: Partitions[RepairState], into: Sequence[Tableau], book: Rulebook
) -> VerifuseError:
    found = states.gather(_checked_in_conflict, into, conflict)
    keys = sorted(key for some, _ in found for key in some)[:KEYS_CITED]
    cited = " and ".join(book.rules[n].given.cited for n in sorted({n for _, numbers in found for n in numbers}))
    return VerifuseError(
        f"What is certain about {into[0].rules[0].given.right!r} for {', '.join(map(repr, keys))} contradicts {cited}. "
        "Correct the checked cells or the keys, or change the rule."
    )


def _checked_in_conflict(
    state: RepairState, into: Sequence[Tableau], conflict: CertainConflict
) -> tuple[list[str], list[int]]:
    """A key for each checked value, and the numbers of the rules that the checked rows meet."""
    inside = pl.any_horizontal(pl.col(group_names(into)[place]) == group for place, group in conflict.groups)
    rows = state.rows(into).filter(inside, pl.col("weight") >= CHECK)
    met = state.rules_met(into, rows["item"].to_numpy())
    keys = state.decided.claims.keys.gather(rows.unique("value", keep="first")["item"])
    return keys.to_list(), np.unique(met[met >= 0]).tolist()
