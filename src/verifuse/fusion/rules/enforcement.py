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
from verifuse.fusion.rules.bands import CHECK, Clash, settle
from verifuse.fusion.rules.coding import CodedRule, Rulebook
from verifuse.fusion.rules.drafts import Draft, finish
from verifuse.fusion.rules.propagation import Evidence
from verifuse.inference.arrays import TIE, Ints
from verifuse.inference.partitions import Partitions

PASSES = 4
"""Cycles of rules get this many passes to settle. After that, cells that still break a rule are only blanked."""


def enforce(evidence: Partitions[Evidence], book: Rulebook) -> Partitions[Decided]:
    drafts, settled, unsettled = evidence.derive(_draft, book), {}, set(book.order)
    del evidence  # the messages are large
    for passes in count():
        for column in filter(unsettled.__contains__, book.order):
            into = book.into(column)
            try:
                settled[column] = settle(pl.concat(drafts.gather(_count, into)), into, blank_only=passes >= PASSES)
            except Clash as clash:
                raise _refusal(clash, drafts, into) from None
            drafts = drafts.derive(_obey, into, settled[column])
            unsettled.remove(column)
            if any(drafts.gather(_changes)):
                unsettled |= {rule.right for rule in book.rules if column in rule.left}
        if not unsettled:
            break
    return finish(drafts, settled, book)


def _draft(evidence: Evidence, book: Rulebook) -> Draft:
    """Each cell's likeliest value under the rules. Blanks, and what a person or policy set, are left to `_obey`."""

    def draft(column: int, values: pl.DataFrame) -> Verdict:
        alone, odds = evidence.decided.verdicts[column], evidence.about(column, book)
        joint, before = Belief.at_odds(odds, odds.odds, book.domain(column)), book.codes(column, alone)[alone.value]
        verdict = replace(alone, belief=joint, values=values, value=before)
        value, chance, tie = joint.winners()
        item = np.flatnonzero((alone.reason < Reason.POLICY) & (before >= 0) & bool(evidence.messages))
        reason = np.where(value == before, alone.reason, Reason.RULE + _loudest(evidence, column, value))
        return verdict.overruled(item, value[item], reason[item], chance[item], tie[item])

    return Draft(evidence.decided, {column: draft(column, values) for column, values in book.values.items()})


def _loudest(evidence: Evidence, column: int, value: Ints) -> Ints:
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


def _count(draft: Draft, rules: Sequence[CodedRule]) -> pl.DataFrame:
    return draft.bands(rules).group_by(pl.exclude("item", "weight")).agg(pl.col("weight").sum(), rows=pl.len())


def _obey(draft: Draft, rules: Sequence[CodedRule], bands: pl.DataFrame) -> Draft:
    column = rules[0].right
    rows = draft.banded(rules, bands).filter(pl.col("weight") < CHECK)
    even = rows.filter("even")["item"].to_numpy()
    rows = rows.filter(pl.col("value") != pl.col("settled"), ~pl.col("lenient") | (pl.col("value") >= 0))
    verdict, item = draft.verdicts[column], rows["item"].to_numpy()
    value = np.where(rows["lenient"].to_numpy(), -1, rows["settled"].to_numpy())
    rule = rows.select(pl.coalesce(pl.when(pl.col(f"g{t.number}").is_not_null()).then(t.number) for t in rules))
    reason = np.where(value < 0, Reason.IMPOSSIBLE, Reason.RULE + rule.to_series().to_numpy())
    verdict = verdict.overruled(item, value, reason, verdict.belief.chance(item, value))
    halved = np.minimum(verdict.confidence[even], 0.5)
    verdicts = {
        **draft.verdicts,
        column: verdict.overruled(even, verdict.value[even], verdict.reason[even], halved, True),
    }
    return Draft(draft.decided, verdicts, rows.height)


def _changes(draft: Draft) -> int:
    return draft.changes


def _refusal(clash: Clash, drafts: Partitions[Draft], rules: Sequence[CodedRule]) -> VerifuseError:
    keys = sorted(key for found in drafts.gather(_checked_keys, rules, clash.groups) for key in found)[:4]
    cited = " and ".join(rule.given.cited for rule in rules if any(number == rule.number for number, _ in clash.groups))
    return VerifuseError(
        f"What is certain about {rules[0].given.right!r} for {', '.join(map(repr, keys))} contradicts {cited}. "
        "Correct the checked cells or the keys, or change the rule."
    )


def _checked_keys(draft: Draft, rules: Sequence[CodedRule], groups: Sequence[tuple[int, int]]) -> list[str]:
    inside = pl.any_horizontal(pl.col(f"g{number}") == group for number, group in groups)
    rows = draft.bands(rules).filter(inside, pl.col("weight") >= CHECK).unique("value", keep="first")
    return draft.decided.claims.keys.gather(rows["item"]).to_list()
