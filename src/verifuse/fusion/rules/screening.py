"""Screening: most rows have one value in each cell and agree with all their groups, so no rule can change them.

For such a row the messages of `propagation` have a closed form. With D values on the right, s the log-odds that the
other rows give the row's value, and c and r the probabilities of its left and right side:

    q = e^s / (e^s + D - 1), the chance that the group has the row's value
    to the right side:  log (c q + (1 - c) / D) - log (c (1 - q) / (D - 1) + (1 - c) / D)
    to the left side:   log D (q r + (1 - q)(1 - r) / (D - 1))
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from verifuse.fusion.rules.blocks import Block
from verifuse.fusion.rules.coding import Rulebook
from verifuse.fusion.rules.messages import GroupSupport
from verifuse.fusion.rules.odds import Odds
from verifuse.fusion.rules.parameters import PARAMETERS
from verifuse.fusion.rules.tableaux import Tableau
from verifuse.inference.arrays import Bools, Floats, Ints, expit


@dataclass(frozen=True)
class Screening:
    disputed: Ints
    """The items that need belief propagation."""
    log_odds: Mapping[int, Floats]
    """By column: of each cell's value against all others. They hold for the undisputed items."""


def screen(block: Block, own: Mapping[int, Odds], book: Rulebook, supports: Mapping[int, GroupSupport]) -> Screening:
    values = {column: verdict.value for column, verdict in block.items()}
    is_plain = np.logical_and.reduce([(np.diff(own[column].indptr) == 1) & (values[column] >= 0) for column in own])
    claimed = {column: np.append(odds.data, 0)[odds.indptr[:-1]] for column, odds in own.items()}
    total = {column: claimed[column] - np.log(max(book.domain(column) - 1, 1)) for column in own}
    chance = {column: expit(odds) for column, odds in total.items()}
    for number, tableau in enumerate(book.tableaux):
        group = tableau.groups(values)
        left = np.prod([chance[column] for column in tableau.left], axis=0)
        agrees, lead = _lead(tableau, supports.get(number), group, values[tableau.right], left * claimed[tableau.right])
        is_plain &= agrees | (group < 0)
        to_right, fit = _messages(lead * (group >= 0), left, chance[tableau.right], book.domain(tableau.right))
        total[tableau.right] += book.shares[number] * to_right
        for column in tableau.left:
            other_left = left / chance[column]
            total[column] += book.shares[number] * np.log1p(other_left * (fit - 1))
    return Screening(np.flatnonzero(~is_plain), total)


def _lead(
    tableau: Tableau, groups: GroupSupport | None, group: Ints, value: Ints, own_part: Floats
) -> tuple[Bools, Floats]:
    """Whether each row's value has no serious rival in its group, and s."""
    if groups is None:
        assert tableau.constants is not None
        return tableau.constants[group] == value, np.full(len(group), PARAMETERS.fact_odds)
    place = groups.place(group)
    rival = groups.rival[place]
    lead = groups.leading[place] - rival - own_part
    is_decisive = (rival == 0) | (lead > -np.log(PARAMETERS.least_chance))
    return (groups.leader[place] == value) & is_decisive, lead.clip(0, PARAMETERS.claim_odds)


def _messages(lead: Floats, left: Floats, right: Floats, domain: int) -> tuple[Floats, Floats]:
    """The message to the right side, and the ratio whose log goes to the left side."""
    extra = np.expm1(lead)
    other_value = 1 / (domain + extra)
    unlisted = left * other_value + np.maximum(1 - left, 1e-12) / domain
    return np.log1p(left * extra * other_value / unlisted), (1 + extra * right) * domain * other_value
