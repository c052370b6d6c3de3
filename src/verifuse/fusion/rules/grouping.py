"""For a repair: the rows of a rule's group vote on its right side, as a key's sources do in a fusion.

The log-odds that the vote gives a value are then shared equally among the rows that have it. So when belief
propagation sums them up again, a source still has one vote in the group, and copiers stay discounted.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from verifuse.constraints import Rule
from verifuse.fusion.beliefs import Belief, Verdict
from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.rules.coding import numbered_rules, stated_constants
from verifuse.fusion.rules.parameters import PARAMETERS
from verifuse.fusion.rules.tableaux import Tableau, Values, tableaux
from verifuse.inference.arrays import Floats, Ints, log_expit
from verifuse.inference.reliability import shrink


def regroup(claims: Claims, rules: Sequence[Rule], encoding: Encoding) -> Claims:
    """The claims with the rules' groups as their items. The table is one partition."""
    constants = stated_constants(rules, encoding)
    meanings = {number: claims.columns[number].meanings.values for number in constants}
    voting = [each for each in tableaux(numbered_rules(rules, encoding, constants, meanings)) if each.constants is None]
    values = {number: column.value for number, column in enumerate(claims.columns)}

    def grouped(column: ClaimColumn, number: int) -> ClaimColumn:
        group = _groups([tableau for tableau in voting if tableau.right == number], values, len(claims.key))
        rank = np.arange(group.max() + 1) * (np.sqrt(5) - 1) / 2 % 1  # steps of the golden ratio spread evenly
        said = column.said.with_columns(item=group[column.said["item"].to_numpy()].astype(np.int64))
        said = said.filter(pl.col("item") >= 0)
        return ClaimColumn.cast(column.meanings, group, rank, said, claims.voters, _by_rows(claims, column, group))

    return replace(claims, columns=claims.each(grouped))


def lone_errors(groups: Claims, beliefs: Sequence[Belief], rules: Sequence[Rule], encoding: Encoding) -> Floats:
    """For each column, how often a cell that is in no group is taken to be wrong.

    A wrong left side breaks its rules, so a left column is cleaner than the cleanest of its right sides seems.
    """
    seeming = []
    for column, belief in zip(groups.columns, beliefs, strict=True):
        votes = column.ballots.votes.sum(axis=1)
        wrong = -votes @ np.expm1(belief.score)
        seeming.append(shrink(wrong, votes.sum(), PARAMETERS.lone_error / PARAMETERS.left_share, PARAMETERS.lone_votes))
    number = encoding.layout.columns.index
    errors = np.full(len(seeming), PARAMETERS.lone_error)
    for left, right in {(number(name), number(rule.right)) for rule in rules for name in rule.left}:
        errors[left] = min(errors[left], PARAMETERS.left_share * float(seeming[right]))
    return errors


def own_share(column: ClaimColumn, grouped: ClaimColumn, belief: Belief, lone_error: float) -> Verdict:
    """Each row keeps its own claim, at its share of the odds that its value has in the group."""
    domain = column.meanings.named()["name"].count() + 1  # the values that some row has, and one more
    votes = column.ballots
    option = _options(belief, grouped.item[votes.item], votes.value)
    rows = np.bincount(option[option >= 0], minlength=len(belief.item))
    shares = belief.odds(domain) / np.maximum(rows, 1)
    alone = np.log((1 - lone_error) / lone_error * domain)
    odds = np.maximum(np.append(shares, alone), PARAMETERS.least_share)
    against_all = odds - np.log(max(domain - 1, 1))
    score = log_expit(against_all)

    # In single precision and without copies, since a table has millions of cells.
    def by_row(of_options: Floats) -> Floats:
        found = np.zeros(votes.items, dtype=np.float32)
        found[votes.item] = of_options.astype(np.float32)[option]
        return found

    own = Belief(votes.item, votes.items, votes.value, score.astype(np.float32)[option], by_row(score - against_all))
    return Verdict.chosen(own, column, column.value, by_row(np.exp(score)), np.zeros(votes.items, dtype=bool))


def _options(belief: Belief, group: Ints, value: Ints) -> Ints:
    """Each row's option in its group, or -1. Most have the group's best, which spares a search."""
    option = np.append(belief.best(belief.score)[0], -1)[group]
    others = np.flatnonzero(np.append(belief.value, -1)[option] != value)
    option[others] = belief.find(group[others], value[others])
    return option


def _by_rows(claims: Claims, column: ClaimColumn, group: Ints) -> Floats | None:
    """Weights by which a source's one vote in a group is split as its rows are, and not equally among its values."""
    if claims.voters.count == len(group):
        return None
    value = np.where(group < 0, -1, column.value)
    rows = pl.DataFrame({"group": group, "source": claims.voters.source, "value": value})
    is_filled = pl.col("value") >= 0
    vote = "group", "source", is_filled
    weight = pl.len().over(rows.columns) / pl.len().over(vote) * pl.col("value").n_unique().over(vote)
    return rows.select(weight * is_filled).to_series().to_numpy()


def _groups(into: Sequence[Tableau], values: Values, rows: int) -> Ints:
    """Each row's group under the first tableau that covers it, taking first those that put the most rows together."""
    ways = [_dense(tableau.groups(values)) for tableau in into]
    ways.sort(key=lambda way: way.max() - np.count_nonzero(way >= 0))
    group = ways[0] if ways else np.full(rows, -1, dtype=np.int32)
    for way in ways[1:]:
        rest = _dense(np.where(group < 0, way, -1))
        group = np.where(rest < 0, group, group.max() + 1 + rest)
    return group


def _dense(group: Ints) -> Ints:
    """Groups numbered from 0 in the order of their values, so that the order of the rows does not matter."""
    if group.max(initial=0) < len(group):  # the values of one column, and no hashes
        is_present = np.bincount(group + 1)[1:] > 0
        return np.append(is_present.cumsum(dtype=np.int32) - 1, np.int32(-1))[group]
    present = pl.Series(group).unique().sort()
    present = present.filter(present >= 0)
    return pl.Series(group).replace_strict(present, range(len(present)), default=-1, return_dtype=pl.Int32).to_numpy()
