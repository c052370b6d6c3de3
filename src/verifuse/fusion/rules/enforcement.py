"""Making the table obey every rule, at the least cost in believed cells.

Rows that are in the same group under each rule for a column form a band. Bands that share a group must share a
value. Where that would join groups that firmly disagree, the band between them is left blank instead.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.fusion.beliefs import Belief, Reason, Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.rules.coding import CodedRule, Rulebook
from verifuse.fusion.rules.equivalence import CHECK, CertainConflict, settle
from verifuse.fusion.rules.propagation import Messages
from verifuse.fusion.rules.state import RepairState, finish
from verifuse.inference.arrays import TIE, Ints
from verifuse.inference.partitions import Partitions

PASSES = 4
"""Cycles of rules get this many passes to settle. After that, cells that still break a rule are only blanked."""


def enforce(evidence: Partitions[Messages], book: Rulebook) -> Partitions[Decided]:
    states, settled, unsettled = evidence.derive(_initial_state, book), {}, set(book.order)
    del evidence  # the messages are large
    for passes in count():
        for column in filter(unsettled.__contains__, book.order):
            into = book.into(column)
            try:
                settled[column] = settle(pl.concat(states.gather(_count, into)), into, blank_only=passes >= PASSES)
            except CertainConflict as clash:
                raise _refusal(clash, states, into) from None
            states = states.derive(_obey, into, settled[column])
            unsettled.remove(column)
            if any(states.gather(_changes)):
                unsettled |= {rule.right for rule in book.rules if column in rule.left}
        if not unsettled:
            break
    return finish(states, settled, book)


def _initial_state(evidence: Messages, book: Rulebook) -> RepairState:
    """Each cell's likeliest value under the rules. Blanks, and what a person or policy set, are left to `_obey`."""

    def initial(column: int, values: pl.DataFrame) -> Verdict:
        alone, odds = evidence.decided.verdicts[column], evidence.about(column, book)
        joint, before = Belief.at_odds(odds, odds.odds, book.domain(column)), book.codes(column, alone)[alone.value]
        verdict = replace(alone, belief=joint, values=values, value=before)
        value, chance, tie = joint.winners()
        item = np.flatnonzero((alone.reason < Reason.POLICY) & (before >= 0) & bool(evidence.messages))
        reason = np.where(value == before, alone.reason, Reason.RULE + _loudest(evidence, column, value))
        return verdict.overruled(item, value[item], reason[item], chance[item], tie[item])

    return RepairState(evidence.decided, {column: initial(column, values) for column, values in book.values.items()})


def _loudest(evidence: Messages, column: int, value: Ints) -> Ints:
    """For each item, the rule that says the most for its value against the one that it had."""
    loudest, rule = np.full(len(value), -np.inf), np.zeros(len(value), dtype=np.int16)
    own = evidence.own[column]
    had = np.append(own.value, -1)[own.best(own.odds)[0]]
    item = np.flatnonzero(had != value)
    for (number, receiver), message in evidence.messages.items():
        if receiver == column:
            says = message.at(item, value[item]) - message.at(item, had[item])
            louder = says > loudest[item] + TIE
            loudest[item[louder]], rule[item[louder]] = says[louder], number
    return rule


def _count(state: RepairState, rules: Sequence[CodedRule]) -> pl.DataFrame:
    return state.bands(rules).group_by(pl.exclude("item", "weight")).agg(pl.col("weight").sum(), rows=pl.len())


def _obey(state: RepairState, rules: Sequence[CodedRule], bands: pl.DataFrame) -> RepairState:
    column = rules[0].right
    rows = state.banded(rules, bands).filter(pl.col("weight") < CHECK)
    even = rows.filter("even")["item"].to_numpy()
    rows = rows.filter(pl.col("value") != pl.col("settled"), ~pl.col("lenient") | (pl.col("value") >= 0))
    verdict, item = state.verdicts[column], rows["item"].to_numpy()
    value = np.where(rows["lenient"].to_numpy(), -1, rows["settled"].to_numpy())
    rule = rows.select(pl.coalesce(pl.when(pl.col(f"g{t.number}").is_not_null()).then(t.number) for t in rules))
    reason = np.where(value < 0, Reason.IMPOSSIBLE, Reason.RULE + rule.to_series().to_numpy())
    verdict = verdict.overruled(item, value, reason, verdict.belief.chance(item, value))
    halved = np.minimum(verdict.confidence[even], 0.5)
    verdicts = {
        **state.verdicts,
        column: verdict.overruled(even, verdict.value[even], verdict.reason[even], halved, True),
    }
    return RepairState(state.decided, verdicts, rows.height)


def _changes(state: RepairState) -> int:
    return state.changes


def _refusal(clash: CertainConflict, states: Partitions[RepairState], rules: Sequence[CodedRule]) -> VerifuseError:
    keys = sorted(key for found in states.gather(_checked_keys, rules, clash.groups) for key in found)[:4]
    cited = " and ".join(rule.given.cited for rule in rules if any(number == rule.number for number, _ in clash.groups))
    return VerifuseError(
        f"What is certain about {rules[0].given.right!r} for {', '.join(map(repr, keys))} contradicts {cited}. "
        "Correct the checked cells or the keys, or change the rule."
    )


def _checked_keys(state: RepairState, rules: Sequence[CodedRule], groups: Sequence[tuple[int, int]]) -> list[str]:
    inside = pl.any_horizontal(pl.col(f"g{number}") == group for number, group in groups)
    rows = state.bands(rules).filter(inside, pl.col("weight") >= CHECK).unique("value", keep="first")
    return state.decided.claims.keys.gather(rows["item"]).to_list()
