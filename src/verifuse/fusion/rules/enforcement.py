"""Making the table obey every rule, at the least cost in believed cells.

Each cell starts at its likeliest value. Then, column by column, the rows that the rules connect take one value (see
`equivalence`). A change can move rows into other groups of later rules, whose columns are then taken again.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.errors import VerifuseError
from verifuse.fusion.beliefs import Belief, Reason, Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.rules.coding import Rulebook
from verifuse.fusion.rules.equivalence import CHECK, CertainConflict, group_names, resolve
from verifuse.fusion.rules.odds import choices
from verifuse.fusion.rules.parameters import PARAMETERS
from verifuse.fusion.rules.propagation import Propagated
from verifuse.fusion.rules.state import RepairState, finish
from verifuse.fusion.rules.tableaux import Tableau, Values
from verifuse.inference.arrays import Ints
from verifuse.inference.partitions import Partitions, map_in_threads
from verifuse.inference.votes import CandidateValues

KEYS_CITED = 4


def enforce(evidence: Partitions[Propagated], book: Rulebook) -> Partitions[Decided]:
    states = evidence.derive(_initial_state, book)
    del evidence  # it is large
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
                pending |= {tableau.right for tableau in book.tableaux if column in tableau.left}
        if not pending:
            break
    return finish(states, resolved, book)


def _initial_state(evidence: Propagated, book: Rulebook) -> RepairState:
    """Each cell's likeliest value under the rules. Blanks, and what a person or policy set, are left to `_obey`."""
    alone = {column: evidence.decided.verdicts[column] for column in book.values}
    before = {column: book.codes(column, verdict)[verdict.value] for column, verdict in alone.items()}

    def likeliest(column: int) -> Verdict:
        odds = sparse.vstack(evidence.odds[column], format="csr")
        options = CandidateValues(choices(odds).item.astype(np.int32), odds.shape[0], odds.indices)
        belief = Belief.at_odds(options, odds.data, book.domain(column))
        verdict = replace(alone[column], belief=belief, values=book.values[column], value=before[column])
        if not evidence.cause:
            return verdict
        value, chance, tie = belief.winners()
        item = np.flatnonzero((verdict.reason < Reason.POLICY) & (verdict.value >= 0))
        return verdict.overruled(item, value[item], verdict.reason[item], chance[item], tie[item])

    columns = list(alone)
    found = map_in_threads(lambda n: likeliest(columns[n]), len(columns), len(evidence.decided.claims.keys))
    verdicts = dict(zip(columns, found, strict=True))
    after = {column: verdict.value for column, verdict in verdicts.items()}
    for column, cause in evidence.cause.items():
        changed = np.flatnonzero(after[column] != before[column])
        for number in np.unique(cause[changed]):
            item = changed[cause[changed] == number]
            verdicts[column].reason[item] = Reason.RULE + _rule_met(book.tableaux[number], item, after, before)
    return RepairState(evidence.decided, verdicts)


def _rule_met(tableau: Tableau, item: Ints, after: Values, before: Values) -> Ints:
    """The number of the rule that each item meets now, or else the one that it met before."""
    now, earlier = (tableau.patterns({c: values[c][item] for c in tableau.left}) for values in (after, before))
    return tableau.numbers[np.where(now >= 0, now, np.maximum(earlier, 0))]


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
