"""Belief propagation between cells and the groups of rules.

Under `x -> a`, each value g of x has one true a. With own[i, v] the log-odds that row i's claims give the value v,
c[i, g] the probability that they give its x being g, and p[i, g] that probability after the other rules' messages:

    support[g, v] = sum over rows j of c[j, g] * own[j, v]
    q[i, g, v]    = softmax over v of support[g, v], without row i's part
    to the row's a:  sum over g of p[i, g] * q[i, g, v]
    to the row's x:  sum over v of q[i, g, v] * P(a = v | all but this rule)

So the other rows mend a row's a, and its a tells which x it fits. A rule's constant takes the place of the support.
The supports are summed once. After that rows are independent, and no messages are kept beyond one block of them.
Only the rows that `screening` finds disputed take part.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from verifuse.fusion.beliefs import Belief, Reason, Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.rules import blocks, messages
from verifuse.fusion.rules.blocks import Block
from verifuse.fusion.rules.coding import Rulebook
from verifuse.fusion.rules.messages import GroupSupport
from verifuse.fusion.rules.odds import Odds, at, choices, kept, probabilities
from verifuse.fusion.rules.parameters import PARAMETERS
from verifuse.fusion.rules.screening import screen
from verifuse.fusion.rules.state import RepairState
from verifuse.fusion.rules.tableaux import Tableau, Values
from verifuse.inference.arrays import TIE, Bools, Floats, Ints, concatenated_ranges, expit, log_expit
from verifuse.inference.partitions import Partitions, add_up
from verifuse.inference.votes import with_data

log = logging.getLogger(__name__)

Supports = Mapping[int, GroupSupport]
"""By the number of each tableau that states no facts."""


@dataclass(frozen=True)
class _Evidence:
    """About some items. Each mapping is by column, but for `received`."""

    own: Mapping[int, Odds]
    """From the claims, and the left sides that were offered."""
    claimed: Mapping[int, Odds]
    """The probabilities from the claims alone, for the left columns."""
    emptied: Mapping[int, Bools]
    received: Mapping[tuple[int, int], Odds]
    """The latest messages, by tableau and receiving column."""

    @classmethod
    def of(cls, own: Mapping[int, Odds], emptied: Mapping[int, Bools], book: Rulebook) -> Self:
        left = {column for tableau in book.tableaux for column in tableau.left}
        return cls(own, {column: probabilities(own[column]) for column in left}, emptied, {})

    def about(self, column: int, book: Rulebook, without: set[int] | None = None) -> Odds:
        """All evidence on a column, less what came from the rules between some columns."""
        received = [
            message
            for (number, receiver), message in self.received.items()
            if receiver == column and book.tableaux[number].columns != without
        ]
        odds = add_up([self.own[column], *received])
        return kept(odds, ~self.emptied[column][choices(odds).item]) if self.emptied[column].any() else odds


def propagate(decided: Partitions[Decided], book: Rulebook) -> Partitions[RepairState]:
    """Give each cell its likeliest value under the rules. Blanks, and what a person or policy set, stay."""
    log.info("Applying the rules")
    of_blocks = [each for part in decided.gather(blocks.gather, book, _claims_of_groups) for each in part]
    supports = {}
    for number in list(of_blocks[0]):
        tableau = book.tableaux[number]
        claims = pl.concat([each.pop(number) for each in of_blocks])
        left_domain = book.domain(tableau.left[0]) if len(tableau.left) == 1 else None
        domain = book.domain(tableau.right)
        supports[number] = messages.group_support(claims, domain, left_domain, offering=not tableau.conditioned)
    return decided.derive(blocks.revise, book, _propagated, supports)


def _claims_of_groups(block: Block, book: Rulebook) -> dict[int, pl.DataFrame]:
    evidence = _Evidence.of(blocks.own_odds(block, book), {}, book)
    return {
        number: messages.claims_of_groups(tableau, evidence.claimed, evidence.own[tableau.right])
        for number, tableau in enumerate(book.tableaux)
        if tableau.constants is None
    }


def _propagated(block: Block, book: Rulebook, supports: Supports) -> Block:
    own = blocks.own_odds(block, book)
    screening = screen(block, own, book, supports)
    items = screening.disputed
    emptied = {column: verdict.emptied[items] for column, verdict in block.items()}
    evidence = _Evidence.of({column: odds[items] for column, odds in own.items()}, emptied, book)
    for round_ in range(PARAMETERS.rounds if len(items) else 0):
        for number in (number for column in book.order for number in book.tableaux_into(column)):
            evidence = _sent(evidence, number, book, supports.get(number), offering=round_ == 0)

    verdicts = {
        column: _likeliest(verdict, screening.log_odds[column], items, evidence.about(column, book))
        for column, verdict in block.items()
    }
    before = {column: verdict.value[items] for column, verdict in block.items()}
    after = {column: verdict.value[items] for column, verdict in verdicts.items()}
    for column, verdict in verdicts.items():
        changed = np.flatnonzero(after[column] != before[column])
        cause = _strongest(evidence, column, changed, after[column][changed], before[column][changed])
        for number in np.unique(cause):
            item = changed[cause == number]
            verdict.reason[items[item]] = Reason.RULE + _rule_met(book.tableaux[number], item, after, before)
    return verdicts


def _sent(
    evidence: _Evidence, number: int, book: Rulebook, groups: GroupSupport | None, *, offering: bool
) -> _Evidence:
    """Renew the messages of one tableau."""
    tableau = book.tableaux[number]
    cavity = {column: evidence.about(column, book, tableau.columns) for column in tableau.columns}
    left = {column: probabilities(cavity[column]) for column in tableau.left}
    members = messages.membership(tableau, left)
    own_right = evidence.own[tableau.right]
    if groups is None:
        said = messages.from_facts(members, tableau, book.domain(tableau.right))
    else:
        said = messages.from_other_rows(members, groups, own_right, evidence.claimed)
    to_right, fit = messages.to_right(members, said, cavity[tableau.right])
    sent = {column: messages.to_left(members, fit, column, left[column].shape) for column in left}
    sent[tableau.right] = to_right

    received = dict(evidence.received)
    for column, odds in sent.items():
        is_heard = np.abs(odds.data) > PARAMETERS.least_message
        received[number, column] = kept(with_data(odds, odds.data * book.shares[number]), is_heard)
    own = dict(evidence.own)
    if offering and groups is not None and groups.led_by is not None:
        [column] = tableau.left
        own[column] = messages.with_moves(own[column], members, fit, own_right, groups.led_by)
    return replace(evidence, own=own, received=received)


def _likeliest(verdict: Verdict, screened: Floats, disputed: Ints, odds: Odds) -> Verdict:
    """From the log-odds that screening gave the cells' own values, and the odds of the disputed items."""
    belief = blocks.belief_at(odds)
    is_free = (verdict.reason < Reason.POLICY) & (verdict.value >= 0)
    confidence = np.where(is_free, expit(screened), verdict.confidence)
    verdict = replace(
        verdict, belief=_with_undisputed(belief, disputed, verdict.value, screened), confidence=confidence
    )
    free = np.flatnonzero(is_free[disputed])
    value, chance, tie = belief.winners()
    return verdict.overruled(disputed[free], value[free], verdict.reason[disputed[free]], chance[free], tie[free])


def _with_undisputed(belief: Belief, disputed: Ints, value: Ints, log_odds: Floats) -> Belief:
    """The belief about the disputed items, and about the others, whose one option is their `value`."""
    items = len(value)
    sizes = np.ones(items, dtype=np.int32)
    sizes[disputed] = belief.sizes
    item = np.arange(items, dtype=np.int32).repeat(sizes)
    score = log_expit(log_odds)
    whole = Belief(item, items, value[item], score[item], score - log_odds)
    options = concatenated_ranges((sizes.cumsum() - sizes)[disputed], belief.sizes)
    whole.value[options] = belief.value
    whole.score[options] = belief.score
    whole.rest[disputed] = belief.rest
    return whole


def _strongest(evidence: _Evidence, column: int, item: Ints, new: Ints, old: Ints) -> Ints:
    """For each item, the tableau that says the most for its new value against its old one."""
    if not len(item):
        return item
    leads = {
        number: at(message, item, new) - at(message, item, old)
        for (number, receiver), message in evidence.received.items()
        if receiver == column
    }
    lead = np.array(list(leads.values()))
    return np.array(list(leads))[(lead >= lead.max(axis=0) - TIE).argmax(axis=0)]


def _rule_met(tableau: Tableau, item: Ints, after: Values, before: Values) -> Ints:
    """The number of the rule that each item meets now, or else the one that it met before."""
    now, earlier = (tableau.patterns({c: values[c][item] for c in tableau.left}) for values in (after, before))
    return tableau.numbers[np.where(now >= 0, now, np.maximum(earlier, 0))]
