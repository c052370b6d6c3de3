"""For a repair: the rows of a rule's group vote on its right side, as a key's sources do in a fusion."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from verifuse.constraints import Rule
from verifuse.fusion.beliefs import Belief
from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.inference.arrays import Floats, Ints

ACCURACY = 0.95
"""How often a cell is taken to be right where no group can show it."""
LEAST_ODDS = 0.01


def regroup(claims: Claims, rules: Sequence[Rule], names: Sequence[str]) -> Claims:
    """Give each column the groups of the rule that puts the most rows together. The table is one partition."""
    columns = []
    for name, column in zip(names, claims.columns, strict=True):
        ways = [_groups(claims, rule, names) for rule in sorted(rules, key=str) if rule.right == name]
        group = max(ways, key=lambda g: (g >= 0).sum() - g.max(), default=np.full(len(claims.key), -1, dtype=np.int32))
        rank = np.arange(group.max() + 1) * (np.sqrt(5) - 1) / 2 % 1  # steps of the golden ratio spread evenly
        said = column.said.with_columns(item=group[column.said["item"].to_numpy()].astype(np.int64))
        said = said.filter(pl.col("item") >= 0)
        columns.append(
            ClaimColumn.cast(column.meanings, group, rank, said, claims.voters, _by_rows(claims, column, group))
        )
    return replace(claims, columns=columns)


def own_share(column: ClaimColumn, grouped: ClaimColumn, belief: Belief) -> Belief:
    """Each row's belief in its own claim: its share of the odds that its value has in the group."""
    values, option = domain(column), belief.find(grouped.item[column.ballots.item], column.ballots.value)
    shares = belief.odds(values) / np.maximum(np.bincount(option[option >= 0], minlength=len(belief.item)), 1)
    alone = np.log(ACCURACY / (1 - ACCURACY) * values)
    return Belief.at_odds(column.ballots, np.maximum(np.append(shares, alone)[option], LEAST_ODDS), values)


def domain(column: ClaimColumn) -> int:
    """The number of values that the column could take: those that some row has, and one more."""
    return column.meanings.named()["name"].count() + 1


def _by_rows(claims: Claims, column: ClaimColumn, group: Ints) -> Floats | None:
    """Weights by which a source's one vote in a group is split as its rows are, and not equally among its values."""
    if claims.voters.count == len(group):
        return None
    rows = pl.DataFrame(
        {"group": group, "source": claims.voters.source, "value": np.where(group < 0, -1, column.value)}
    )
    seat = "group", "source", pl.col("value") >= 0
    weight = pl.len().over(rows.columns) / pl.len().over(seat) * pl.col("value").n_unique().over(seat)
    return rows.select(weight * (pl.col("value") >= 0)).to_series().to_numpy()


def _groups(claims: Claims, rule: Rule, names: Sequence[str]) -> Ints:
    """Numbered by their values, so that the order of rows does not matter. Conditional rules form none."""
    left = pl.DataFrame({str(n): claims.columns[names.index(name)].value for n, name in enumerate(rule.left)})
    inside = pl.all_horizontal(pl.all() >= 0) & (not rule.conditions)
    values = pl.nth(0) if left.width == 1 else pl.struct(pl.all())
    return (
        left.select(pl.when(inside).then(values).rank("dense").cast(pl.Int32).fill_null(0) - 1).to_series().to_numpy()
    )
