"""Belief propagation between cells and the groups of rules.

Under `x -> a`, each value of x has one true a. Rows tell their group what they claim for a; the group tells each row
what the other rows claim; and a row's a tells its x which groups it would fit.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.fusion.beliefs import Reason, Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.rules.coding import CodedRule, Rulebook
from verifuse.fusion.rules.odds import LARGEST, Odds
from verifuse.inference.arrays import Choices, Floats, Ints
from verifuse.inference.partitions import Partitions

log = logging.getLogger(__name__)

ROUNDS = 2
SURE, FACT, CHECK = 30.0, 60.0, 120.0
"""The log-odds at which claims stop counting, those of a rule's constant, and those of a check."""
PINNED = 10.0
"""The log-odds of a policy's choice: only a rule's other rows can overturn it."""
LEADERS = 4
"""A group speaks for this many of its values."""
HOMES = 16
"""A row that does not fit its group is offered the groups that it would fit, unless there are more than this."""
UPROOTING = np.log(0.3)
"""The odds of such an offer: of two equal explanations, a wrong right side is preferred to a wrong left side."""
UNLIKELY, FAINT = 1e-4, 0.01
"""Smaller chances, and smaller log-odds, are dropped."""


@dataclass(frozen=True)
class Messages:
    """What one partition knows of the tied columns."""

    decided: Decided
    own: Mapping[int, Odds]
    messages: Mapping[tuple[int, int], Odds]
    """By rule and receiving column."""

    def about(self, column: int, book: Rulebook, without: CodedRule | None = None) -> Odds:
        """All evidence on a column, less what came from the columns of one rule."""
        heard = [
            message
            for (number, receiver), message in self.messages.items()
            if receiver == column and (without is None or book.rules[number].columns != without.columns)
        ]
        every = Odds.joined([self.own[column], *heard])
        return every.where(~self.decided.verdicts[column].emptied[every.item])


@dataclass(frozen=True)
class _Placed:
    """The groups that each item may be in, with a row for each."""

    evidence: Messages
    item: Ints
    group: Ints
    chance: Floats
    left: Mapping[int, tuple[Ints, Floats]]
    """Each left column's value, and its chance."""


@dataclass(frozen=True)
class _Leaders:
    groups: Ints
    """Sorted. A group's place among them is its item in `totals`, whose last item stands for any other group."""
    totals: Odds


def propagate(decided: Partitions[Decided], book: Rulebook, rounds: int = ROUNDS) -> Partitions[Messages]:
    state = decided.derive(_start, book)
    for round_ in range(rounds):
        log.info("Applying the rules, round %d", round_ + 1)
        for rule in (rule for column in book.order for rule in book.into(column)):
            placed = state.derive(_place, rule, book)
            state = placed.derive(
                _send, rule, book, _leaders(pl.concat(placed.gather(_tally, rule))), offer=round_ == 0
            )
    return state


def _start(decided: Decided, book: Rulebook) -> Messages:
    own = {}
    for column in book.values:
        verdict = decided.verdicts[column]
        own[column] = _own(verdict, book.codes(column, verdict), book.domain(column))
    return Messages(decided, own, {})


def _own(verdict: Verdict, codes: Ints, domain: int) -> Odds:
    belief, fixed = verdict.belief, np.isin(verdict.reason, (Reason.POLICY, Reason.CHECKED))
    free, item = ~fixed[belief.item], np.flatnonzero(fixed & (verdict.value >= 0))
    strength = np.where(verdict.reason[item] == Reason.CHECKED, CHECK, PINNED)
    value = codes[np.append(belief.value[free], verdict.value[item])]
    odds = np.append(np.minimum(belief.odds(domain)[free], SURE), strength)
    return Odds.summed(np.append(belief.item[free], item), value, odds, belief.items)


def _place(evidence: Messages, rule: CodedRule, book: Rulebook) -> _Placed:
    item = np.arange(evidence.own[rule.right].items)
    chance, left = np.ones(len(item)), dict[int, tuple[Ints, Floats]]()
    for column in rule.left:
        odds = evidence.about(column, book, rule)
        row, option = odds.options_of(item)
        likely = (odds.weights() / odds.mass(book.domain(column))[odds.item])[option]
        offered = (odds.odds[option] < 0) & (len(rule.left) == 1)
        keep = np.flatnonzero((chance[row] * likely > UNLIKELY) | offered)
        row, value, likely = row[keep], odds.value[option[keep]], np.maximum(likely[keep], 1e-100)
        item, chance = item[row], chance[row] * likely
        left = {c: (v[row], p[row]) for c, (v, p) in left.items()} | {column: (value, likely)}
    group = rule.groups(pl.DataFrame({str(column): value for column, (value, _) in left.items()}))
    inside = np.flatnonzero(group.is_not_null().to_numpy())
    left = {column: (value[inside], likely[inside]) for column, (value, likely) in left.items()}
    return _Placed(evidence, item[inside], group.drop_nulls().to_numpy(), chance[inside], left)


def _tally(placed: _Placed, rule: CodedRule) -> pl.DataFrame:
    """What each group's rows claim, as far as they are in it."""
    own = placed.evidence.own[rule.right]
    row, option = own.options_of(placed.item)
    total = placed.chance[row] * np.maximum(own.odds[option], 0)
    claims = pl.DataFrame({"group": placed.group[row], "value": own.value[option], "total": total})
    return claims.filter(pl.col("total") > UNLIKELY).group_by("group", "value").sum()


def _leaders(tally: pl.DataFrame) -> _Leaders:
    """Each group's best values, as far as one row's leaving could make them matter."""
    total = pl.col("total")
    tally = tally.group_by("group", "value").agg(total.sum().round(6))
    ranked = tally.sort("group", "total", "value", descending=[False, True, False])
    group, value, sums = (column.to_numpy() for column in ranked)
    groups, first, item = np.unique(group, return_index=True, return_inverse=True)
    keep = (np.arange(len(item)) - first[item] < LEADERS) & (sums > sums[first[item]] - SURE - CHECK)
    return _Leaders(groups, Odds.summed(item[keep], value[keep], sums[keep], len(groups) + 1))


def _others_say(placed: _Placed, rule: CodedRule, leaders: _Leaders) -> tuple[Choices, Ints, Floats]:
    """For each row, its group's leading values and their weights above 1, without the row's own part in them."""
    rows = len(placed.item)
    if rule.constant is not None:
        return Choices(np.arange(rows), rows), np.full(rows, rule.constant), np.full(rows, np.expm1(FACT))
    place = pl.Series(placed.group).replace_strict(
        leaders.groups, np.arange(len(leaders.groups)), default=len(leaders.groups)
    )
    row, option = leaders.totals.options_of(place.cast(pl.Int64).to_numpy())
    value = leaders.totals.value[option]
    own = np.maximum(placed.evidence.own[rule.right].at(placed.item[row], value), 0)
    total = leaders.totals.odds[option] - placed.chance[row] * own
    total -= np.maximum(Choices(row, rows).highest(total) - SURE, 0)[row]
    keep = np.flatnonzero(total > 10 * UNLIKELY)
    return Choices(row[keep], rows), value[keep], np.expm1(total[keep])


def _send(placed: _Placed, rule: CodedRule, book: Rulebook, leaders: _Leaders, *, offer: bool) -> Messages:
    evidence, item, chance, domain = placed.evidence, placed.item, placed.chance, book.domain(rule.right)
    right = evidence.about(rule.right, book, rule)
    said, value, extra = _others_say(placed, rule, leaders)
    items, mass = Choices(item, right.items), domain + said.total(extra)

    # To the right side: the mixture over the item's groups, in which any other group leaves all values equal.
    unlisted = items.total(chance / mass) + np.maximum(1 - items.total(chance), 1e-12) / domain
    listed = Odds.summed(item[said.item], value, (chance / mass)[said.item] * extra, right.items)
    sent = {rule.right: replace(listed, odds=np.log1p(listed.odds / unlisted[listed.item]))}

    # To the left side: how much better the right side fits each group than it would fit an unknown one.
    liking = np.exp(np.minimum(right.at(item[said.item], value), LARGEST))
    fit = (said.total(extra * liking) / right.mass(domain)[item] + 1) * domain / mass
    for column, (left, likely) in placed.left.items():
        gain = Odds.summed(item, left, chance / likely * (fit - 1), right.items)
        sent[column] = replace(gain, odds=np.log(np.maximum(1 + gain.odds, 1e-15)))

    # Mutual rules say the same thing, and share one voice.
    twins = max(sum(other.columns == rule.columns and not other.conditions for other in book.rules), 1)
    messages = {
        (rule.number, column): replace(odds, odds=odds.odds / twins).where(np.abs(odds.odds) > FAINT)
        for column, odds in sent.items()
    }
    own = dict(evidence.own)
    if offer and len(rule.left) == 1 and not rule.conditions:
        misfit = items.total(chance * (fit - 1)) < -0.5
        own[rule.left[0]] = _with_homes(own[rule.left[0]], own[rule.right].where(misfit[own[rule.right].item]), leaders)
    return Messages(evidence.decided, own, {**evidence.messages, **messages})


def _with_homes(left: Odds, claimed: Odds, leaders: _Leaders) -> Odds:
    """Offer each misfit the groups whose best value is the one that it claims."""

    def best(odds: Odds) -> pl.DataFrame:
        option = odds.best(odds.odds)[0]
        return pl.DataFrame({"item": odds.item[option[option >= 0]], "value": odds.value[option[option >= 0]]})

    homes = best(leaders.totals).filter(pl.len().over("value") <= HOMES)
    offers = best(claimed).join(homes, on="value", suffix="_home")
    item, group = offers["item"].to_numpy(), leaders.groups[offers["item_home"].to_numpy()]
    new = left.find(item, group) < 0
    return Odds.joined([left, Odds.summed(item[new], group[new], np.full(new.sum(), UPROOTING), left.items)])
