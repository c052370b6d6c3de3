"""The messages of one rule, between its groups and the cells of their rows. The formulas are in `propagation`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.fusion.rules.odds import Odds, at, best_values, choices, kept, summed, total_weight, weights
from verifuse.fusion.rules.parameters import PARAMETERS
from verifuse.fusion.rules.tableaux import Tableau
from verifuse.inference.arrays import Choices, Floats, Ints, places_among, run_starts
from verifuse.inference.votes import with_data


@dataclass(frozen=True)
class Membership:
    """An entry for each group that each item may be in."""

    item: Ints
    group: Ints
    chance: Floats
    left: Mapping[int, tuple[Ints, Floats]]
    """Each left column's value, and its probability."""


@dataclass(frozen=True)
class GroupSupport:
    """What the groups' rows claim together, in summed log-odds."""

    support: Odds
    """Groups by values. The last row is empty, for any other group."""
    groups: Ints | None
    """Of the rows, ascending; None where a group is its row's number."""
    led_by: sparse.csr_array | None = None
    """Values by groups: those in which the value leads, where rows are to be offered other left sides."""

    def of(self, group: Ints) -> Odds:
        return self.support[group if self.groups is None else places_among(self.groups, group)]


def membership(tableau: Tableau, left: Mapping[int, Odds]) -> Membership:
    """Each likely combination of an item's left values. With one column, offered values stay however unlikely."""
    item = np.arange(left[tableau.left[0]].shape[0])
    chance = np.ones(len(item))
    found: dict[int, tuple[Ints, Floats]] = {}
    for column in tableau.left:
        odds = left[column][item] if found else left[column]
        listed = choices(odds)
        weight = weights(odds.data)
        likely = np.maximum(weight / total_weight(listed, weight, odds.shape[1])[listed.item], 1e-100)
        combined = chance[listed.item] * likely
        is_offered = (odds.data < 0) & (len(left) == 1)
        keep = np.flatnonzero((combined > PARAMETERS.least_chance) | is_offered)
        entry = listed.item[keep]
        item, chance = item[entry], combined[keep]
        found = _taken(found, entry) | {column: (odds.indices[keep], likely[keep])}
    group = tableau.groups({column: value for column, (value, _) in found.items()})
    if group.min(initial=0) >= 0:
        return Membership(item, group, chance, found)
    inside = np.flatnonzero(group >= 0)
    return Membership(item[inside], group[inside], chance[inside], _taken(found, inside))


def claims_of_groups(members: Membership, claimed: Odds) -> pl.DataFrame:
    """Each `group`'s `support` for each `value`: its rows' own log-odds, as far as they are in it."""
    claims = claimed[members.item]
    entry = choices(claims).item
    support = members.chance[entry] * claims.data
    rows = pl.DataFrame({"group": members.group[entry], "value": claims.indices, "support": support})
    return rows.filter(support > PARAMETERS.least_chance).group_by("group", "value").sum()


def group_support(claims: pl.DataFrame, domain: int, left_domain: int | None, *, offering: bool) -> GroupSupport:
    """Each group's leading values, as far as one row's leaving could make them matter.

    `left_domain` is given where there is one left column, so that a group is a value of it.
    """
    claims = claims.group_by("group", "value").agg(pl.col("support").sum().round(6))
    ranked = claims.sort("group", "support", "value", descending=[False, True, False])
    group, value, support = (column.to_numpy() for column in ranked)
    is_first = run_starts(group)
    place = is_first.cumsum() - 1
    first = np.flatnonzero(is_first)[place]
    is_leading = np.arange(len(group)) - first < PARAMETERS.leading_values
    keep = is_leading & (support > support[first] - PARAMETERS.claim_odds - PARAMETERS.check_odds)
    if left_domain is None:
        groups = group[is_first]
        return GroupSupport(summed(place[keep], value[keep], support[keep], (len(groups) + 1, domain)), groups)
    led_by = None
    if offering:
        is_offered = is_first & (np.bincount(value[is_first], minlength=domain) <= PARAMETERS.most_moves)[value]
        led_by = summed(value[is_offered], group[is_offered], np.ones(is_offered.sum()), (domain, left_domain))
    return GroupSupport(summed(group[keep], value[keep], support[keep], (left_domain, domain)), None, led_by)


def from_other_rows(members: Membership, groups: GroupSupport, claimed: Odds) -> Odds:
    """Entries by values: the log-odds of the group's right side, without the row's own part in them."""
    said = groups.of(members.group)
    listed = choices(said)
    own = np.maximum(at(claimed, members.item[listed.item], said.indices), 0)
    support = said.data - members.chance[listed.item] * own
    support -= np.maximum(listed.highest(support) - PARAMETERS.claim_odds, 0)[listed.item]
    return kept(with_data(said, support), support > PARAMETERS.least_support)


def from_facts(members: Membership, constants: Ints, domain: int) -> Odds:
    """The same for rules that state their right sides."""
    entries = len(members.item)
    certain = np.full(entries, PARAMETERS.fact_odds)
    return summed(np.arange(entries), constants[members.group], certain, (entries, domain))


def to_right(members: Membership, said: Odds, right: Odds) -> tuple[Odds, Floats]:
    """The message to the right side, and for each entry how much better the right side fits its group than no group.

    The message is the mixture over the item's groups, in which any other group leaves all values equal.
    """
    items, domain = right.shape
    listed = choices(said)
    item = members.item[listed.item]
    extra = np.expm1(said.data)
    group_weight = domain + listed.total(extra)

    of_item = Choices(members.item, items)
    share = members.chance / group_weight
    unlisted = of_item.total(share) + np.maximum(1 - of_item.total(members.chance), 1e-12) / domain
    message = summed(item, said.indices, share[listed.item] * extra / unlisted[item], right.shape)
    np.log1p(message.data, out=message.data)

    row_weight = total_weight(choices(right), weights(right.data), domain)
    agreement = listed.total(extra * weights(at(right, item, said.indices))) / row_weight[members.item]
    return message, (agreement + 1) * domain / group_weight


def to_left(members: Membership, fit: Floats, column: int, shape: tuple[int, int]) -> Odds:
    """The log of each left value's fit, averaged over the other left columns."""
    value, likely = members.left[column]
    message = summed(members.item, value, members.chance / likely * (fit - 1), shape)
    np.log(np.maximum(1 + message.data, 1e-15), out=message.data)
    return message


def with_moves(left: Odds, members: Membership, fit: Floats, claimed: Odds, led_by: sparse.csr_array) -> Odds:
    """Offer each row that does not fit its group the left sides of the groups where its right side leads."""
    expected_loss = Choices(members.item, left.shape[0]).total(members.chance * (1 - fit))
    misfits = np.flatnonzero(expected_loss > PARAMETERS.misfit)
    offers = led_by[best_values(claimed[misfits])]
    item = misfits[choices(offers).item]
    is_new = at(left, item, offers.indices) == 0
    odds = np.full(is_new.sum(), np.log(PARAMETERS.move_odds))
    return left + summed(item[is_new], offers.indices[is_new], odds, left.shape)


def _taken(left: Mapping[int, tuple[Ints, Floats]], entries: Ints) -> dict[int, tuple[Ints, Floats]]:
    return {column: (value[entries], likely[entries]) for column, (value, likely) in left.items()}
