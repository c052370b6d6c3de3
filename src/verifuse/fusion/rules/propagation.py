"""Loopy belief propagation between cells and the groups of rules.

Under `x -> a`, each value g of x has one true a. With own[i, v] the log-odds that row i's claims give the value v,
and p[i, g] the probability that its x is g:

    support[g, v] = sum over rows j of p[j, g] * own[j, v]
    q[i, g, v]    = softmax over v of support[g, v], without row i's part
    to the row's a:  sum over g of p[i, g] * q[i, g, v]
    to the row's x:  sum over v of q[i, g, v] * P(a = v | all but this rule)

So the other rows mend a row's a, and its a tells which x it fits. A rule's constant takes the place of the support.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.fusion.beliefs import Reason, Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.rules import messages
from verifuse.fusion.rules.coding import Rulebook
from verifuse.fusion.rules.messages import GroupSupport, Membership
from verifuse.fusion.rules.odds import Odds, at, best_values, choices, kept, summed
from verifuse.fusion.rules.parameters import PARAMETERS
from verifuse.inference.arrays import TIE, Bools, Ints
from verifuse.inference.partitions import Blocks, Partitions, add_up
from verifuse.inference.votes import with_data

log = logging.getLogger(__name__)

BLOCK = 50_000
"""Items whose messages are computed together. Their arrays stay in the processor's cache."""


@dataclass(frozen=True)
class Propagated:
    """One partition's evidence on the tied columns, in the values' shared numbers."""

    decided: Decided
    odds: Mapping[int, Sequence[Odds]]
    """By column, block after block. Without any round, they are the cells' own."""
    cause: Mapping[int, Ints]
    """For each item, the tableau that says the most for its best value against its own. Empty without any round."""


@dataclass(frozen=True)
class _Block:
    decided: Decided
    own: Mapping[int, Odds]
    emptied: Mapping[int, Bools]
    received: Mapping[tuple[int, int], Odds]
    """The latest messages, by tableau and receiving column."""

    def about(self, column: int, book: Rulebook, without: set[int] | None = None) -> Odds:
        """All evidence on a column, less what came from the rules between some columns."""
        received = [
            message
            for (number, receiver), message in self.received.items()
            if receiver == column and book.tableaux[number].columns != without
        ]
        odds = add_up([self.own[column], *received])
        return kept(odds, ~self.emptied[column][choices(odds).item]) if self.emptied[column].any() else odds


def propagate(decided: Partitions[Decided], book: Rulebook, rounds: int = PARAMETERS.rounds) -> Partitions[Propagated]:
    blocks: Blocks[_Block] = Blocks(decided.derive(_blocks, book))
    del decided
    for round_ in range(rounds):
        log.info("Applying the rules, round %d", round_ + 1)
        for number in (number for column in book.order for number in book.tableaux_into(column)):
            blocks = _apply(blocks, number, book, is_first=round_ == 0)
    return blocks.derive(_concluded, book).parts.derive(_joined)


def _apply(blocks: Blocks[_Block], number: int, book: Rulebook, *, is_first: bool) -> Blocks[_Block]:
    """Renew the messages of one tableau."""
    tableau = book.tableaux[number]
    placed = blocks.derive(_placed, number, book)
    groups = None
    if tableau.constants is None:
        claims = pl.concat(placed.gather(_claims, tableau.right))
        left_domain = book.domain(tableau.left[0]) if len(tableau.left) == 1 else None
        offering = is_first and not tableau.conditioned
        groups = messages.group_support(claims, book.domain(tableau.right), left_domain, offering=offering)
    return placed.derive(_sent, number, book, groups)


def _blocks(decided: Decided, book: Rulebook) -> list[_Block]:
    starts = range(0, max(len(decided.claims.keys), 1), BLOCK)
    own = {}
    for column in book.values:
        verdict = decided.verdicts[column]
        odds = _own_odds(verdict, book.codes(column, verdict), book.domain(column))
        own[column] = [odds[start : start + BLOCK] for start in starts]
    emptied = {column: decided.verdicts[column].emptied for column in own}
    # The odds take the place of the beliefs, which are large.
    decided = decided.revised({column: _without_belief(decided.verdicts[column]) for column in own})
    return [
        _Block(decided, {c: own[c][n] for c in own}, {c: emptied[c][start : start + BLOCK] for c in own}, {})
        for n, start in enumerate(starts)
    ]


def _without_belief(verdict: Verdict) -> Verdict:
    nothing = np.empty(0, dtype=np.int32)
    return replace(
        verdict, belief=replace(verdict.belief, item=nothing, value=nothing, score=np.empty(0), rest=np.empty(0))
    )


def _own_odds(verdict: Verdict, codes: Ints, domain: int) -> Odds:
    """From a cell's claims, or from the check or policy that has set it."""
    belief = verdict.belief
    is_set = (verdict.reason == Reason.POLICY) | (verdict.reason == Reason.CHECKED)
    is_claimed = ~is_set[belief.item]
    claimed = np.minimum(belief.odds(domain)[is_claimed], PARAMETERS.claim_odds)
    claimed[claimed == 0] = TIE / 10  # a sparse sum drops zeros
    item = np.flatnonzero(is_set & (verdict.value >= 0))
    fixed = np.where(verdict.reason[item] == Reason.CHECKED, PARAMETERS.check_odds, PARAMETERS.policy_odds)
    value = codes[np.append(belief.value[is_claimed], verdict.value[item])]
    return summed(np.append(belief.item[is_claimed], item), value, np.append(claimed, fixed), (belief.items, domain))


def _placed(block: _Block, number: int, book: Rulebook) -> tuple[_Block, Membership]:
    tableau = book.tableaux[number]
    left = {column: block.about(column, book, tableau.columns) for column in tableau.left}
    return block, messages.membership(tableau, left)


def _claims(placed: tuple[_Block, Membership], right: int) -> pl.DataFrame:
    block, members = placed
    return messages.claims_of_groups(members, block.own[right])


def _sent(placed: tuple[_Block, Membership], number: int, book: Rulebook, groups: GroupSupport | None) -> _Block:
    block, members = placed
    tableau = book.tableaux[number]
    claimed = block.own[tableau.right]
    if tableau.constants is not None:
        said = messages.from_facts(members, tableau.constants, book.domain(tableau.right))
    else:
        assert groups is not None
        said = messages.from_other_rows(members, groups, claimed)
    to_right, fit = messages.to_right(members, said, block.about(tableau.right, book, tableau.columns))
    sent = {column: messages.to_left(members, fit, column, block.own[column].shape) for column in tableau.left}
    sent[tableau.right] = to_right

    # Mutual rules say the same thing, and share one voice.
    mutual = max(sum(other.columns == tableau.columns and not other.conditioned for other in book.tableaux), 1)
    received = dict(block.received)
    for column, odds in sent.items():
        shared = with_data(odds, (odds.data / mutual).astype(np.float32))  # messages are most of the memory
        received[number, column] = kept(shared, np.abs(odds.data) > PARAMETERS.least_message)
    own = dict(block.own)
    if groups is not None and groups.led_by is not None:
        [left] = tableau.left
        own[left] = messages.with_moves(own[left], members, fit, claimed, groups.led_by)
    return replace(block, own=own, received=received)


def _concluded(block: _Block, book: Rulebook) -> Propagated:
    odds = {column: block.about(column, book) for column in block.own}
    cause = {column: _cause(block, column, odds[column]) for column in odds if block.received}
    return Propagated(block.decided, {column: [each] for column, each in odds.items()}, cause)


def _cause(block: _Block, column: int, odds: Odds) -> Ints:
    """Only an item with several values, or with none of its own, can have changed."""
    own = block.own[column]
    item = np.flatnonzero((np.diff(odds.indptr) > 1) | (np.diff(own.indptr) == 0))
    new, old = best_values(odds[item]), best_values(own[item])
    strongest = np.full(len(item), -np.inf)
    cause = np.zeros(odds.shape[0], dtype=np.int16)
    for (number, receiver), message in block.received.items():
        if receiver == column:
            lead = at(message, item, new) - at(message, item, old)
            is_stronger = lead > strongest + TIE
            strongest[is_stronger] = lead[is_stronger]
            cause[item[is_stronger]] = number
    return cause


def _joined(blocks: Sequence[Propagated]) -> Propagated:
    first = blocks[0]
    odds = {column: [each for block in blocks for each in block.odds[column]] for column in first.odds}
    cause = {column: np.concatenate([block.cause[column] for block in blocks]) for column in first.cause}
    return Propagated(first.decided, odds, cause)
