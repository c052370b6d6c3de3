"""The messages of one rule, between its groups and the cells of their rows. The formulas are in `propagation`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.fusion.rules.odds import Odds, at, best_values, choices, in_order, kept, summed, total_weight, weights
from verifuse.fusion.rules.parameters import PARAMETERS
from verifuse.fusion.rules.tableaux import Tableau
from verifuse.inference.arrays import TIE, Choices, Floats, Ints, places_among, run_starts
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
    leader: Ints
    """Each row's value with the most support, or -1."""
    leading: Floats
    rival: Floats
    """The support of the leader, and of the value after it."""
    led_by: sparse.csr_array | None
    """Values by groups: those in which the value leads, where rows are to be offered other left sides."""

    def place(self, group: Ints) -> Ints:
        """The row of each group."""
        return group if self.groups is None else places_among(self.groups, group)


def membership(tableau: Tableau, left: Mapping[int, Odds]) -> Membership:
    """Each likely combination of an item's left values, from their probabilities.

    With one column every listed value stays, since an offered one is unlikely until it has had its message.
    """
    first, *others = tableau.left
    item = choices(left[first]).item
    chance = left[first].data
    found = {first: (left[first].indices, chance)}
    for column in others:
        likely = left[column][item]
        entry = choices(likely).item
        combined = chance[entry] * likely.data
        keep = np.flatnonzero(combined > PARAMETERS.least_chance)
        item = item[entry[keep]]
        chance = combined[keep]
        found = _taken(found, entry[keep]) | {column: (likely.indices[keep], likely.data[keep])}
    group = tableau.groups({column: value for column, (value, _) in found.items()})
    if group.min(initial=0) >= 0:
        return Membership(item, group, chance, found)
    inside = np.flatnonzero(group >= 0)
    return Membership(item[inside], group[inside], chance[inside], _taken(found, inside))


def claims_of_groups(tableau: Tableau, left: Mapping[int, Odds], claimed: Odds) -> pl.DataFrame:
    """Each `group`'s `support` for each `value`, from the probabilities of the rows' `left` values."""
    members = membership(tableau, left)
    claims = claimed[members.item]
    entry = choices(claims).item
    support = _part(members, left, members.chance, entry, claims)
    rows = pl.DataFrame({"group": members.group[entry], "value": claims.indices, "support": support})
    return rows.filter(support > PARAMETERS.least_chance).group_by("group", "value").sum()


def _part(members: Membership, left: Mapping[int, Odds], chance: Floats, entry: Ints, own: Odds) -> Floats:
    """A row counts as far as it is in the group. However sure its right side is, a row whose left side has rivals
    cannot say more than the odds of its being there."""
    part = chance[entry] * own.data
    if all(np.diff(left[column].indptr).max(initial=0) <= 1 for column in members.left):
        return part
    listed = np.prod([left[column].sum(axis=1) for column in members.left], axis=0)
    elsewhere = listed[members.item] - chance
    most = np.where(elsewhere > TIE, np.log1p(chance * own.shape[1] / np.maximum(elsewhere, TIE)), np.inf)
    return np.minimum(part, most[entry])


def group_support(claims: pl.DataFrame, domain: int, left_domain: int | None, *, offering: bool) -> GroupSupport:
    """Each group's leading values, as far as one row's leaving could make them matter.

    `left_domain` is given where there is one left column, so that a group is a value of it.
    """
    claims = claims.group_by("group", "value").agg(pl.col("support").sum().round(6))
    ranked = claims.sort("group", "support", "value", descending=[False, True, False])
    group, value, support = (column.to_numpy() for column in ranked)
    is_first = run_starts(group)
    ordinal = is_first.cumsum() - 1
    first = np.flatnonzero(is_first)[ordinal]
    rank = np.arange(len(group)) - first
    row = ordinal if left_domain is None else group
    rows = left_domain or int(is_first.sum()) + 1

    def by_row(entries: np.ndarray, wanted_rank: int, default: float) -> np.ndarray:
        found = np.full(rows, default, dtype=entries.dtype)
        found[row[rank == wanted_rank]] = entries[rank == wanted_rank]
        return found

    led_by = None
    if offering and left_domain:
        is_offered = is_first & (np.bincount(value[is_first], minlength=domain) <= PARAMETERS.most_moves)[value]
        led_by = summed(value[is_offered], group[is_offered], np.ones(is_offered.sum()), (domain, left_domain))
    is_within_reach = support > support[first] - PARAMETERS.claim_odds - PARAMETERS.check_odds
    keep = (rank < PARAMETERS.leading_values) & is_within_reach
    return GroupSupport(
        support=summed(row[keep], value[keep], support[keep], (rows, domain)),
        groups=None if left_domain else group[is_first],
        leader=by_row(value, 0, -1),
        leading=by_row(support, 0, 0),
        rival=by_row(support, 1, 0),
        led_by=led_by,
    )


def from_other_rows(members: Membership, groups: GroupSupport, claimed: Odds, left: Mapping[int, Odds]) -> Odds:
    """Entries by values: the log-odds of the group's right side, without the row's own part in them.

    `left` has the probabilities of the left values by which the row was counted.
    """
    counted = np.prod([at(left[column], members.item, value) for column, (value, _) in members.left.items()], axis=0)
    said = groups.support[groups.place(members.group)]
    listed = choices(said)
    own = np.maximum(at(claimed, members.item[listed.item], said.indices), 0)
    support = said.data - _part(members, left, counted, listed.item, with_data(said, own))
    support -= np.maximum(listed.highest(support) - PARAMETERS.claim_odds, 0)[listed.item]
    return kept(with_data(said, support), support > PARAMETERS.least_support)


def from_facts(members: Membership, tableau: Tableau, domain: int) -> Odds:
    """The same for rules that state their right sides."""
    assert tableau.constants is not None
    entries = len(members.item)
    certain = np.full(entries, PARAMETERS.fact_odds)
    return summed(np.arange(entries), tableau.constants[members.group], certain, (entries, domain))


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
    message = in_order(Choices(item, items), said.indices, share[listed.item] * extra / unlisted[item], domain)
    np.log1p(message.data, out=message.data)

    row_weight = total_weight(choices(right), weights(right.data), domain)
    agreement = listed.total(extra * weights(at(right, item, said.indices))) / row_weight[members.item]
    return message, (agreement + 1) * domain / group_weight


def to_left(members: Membership, fit: Floats, column: int, shape: tuple[int, int]) -> Odds:
    """The log of each left value's fit, averaged over the other left columns."""
    value, likely = members.left[column]
    items, domain = shape
    message = in_order(Choices(members.item, items), value, members.chance / likely * (fit - 1), domain)
    np.log(np.maximum(1 + message.data, 1e-15), out=message.data)
    return message


def with_moves(left: Odds, members: Membership, fit: Floats, claimed: Odds, led_by: sparse.csr_array) -> Odds:
    """Offer each row that fits none of its groups the left sides of the groups where its right side leads."""
    of_item = Choices(members.item, left.shape[0])
    fits_a_group = of_item.total(members.chance * (fit > PARAMETERS.misfit)) > PARAMETERS.misfit * of_item.total(
        members.chance
    )
    misfits = np.flatnonzero((of_item.sizes > 0) & ~fits_a_group)
    offers = led_by[best_values(claimed[misfits])]
    item = misfits[choices(offers).item]
    is_new = at(left, item, offers.indices) == 0
    odds = np.full(is_new.sum(), np.log(PARAMETERS.move_odds))
    return left + summed(item[is_new], offers.indices[is_new], odds, left.shape)


def _taken(left: Mapping[int, tuple[Ints, Floats]], entries: Ints) -> dict[int, tuple[Ints, Floats]]:
    return {column: (value[entries], likely[entries]) for column, (value, likely) in left.items()}
