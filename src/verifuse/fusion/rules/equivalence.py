"""Choosing one value for each set of bands that the rules connect."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from verifuse.fusion.rules.coding import CodedRule
from verifuse.inference.arrays import Ints, components

CHECK, FACT = 1e9, 1e15
"""The weights of a checked cell and of a rule's constant. A believed cell weighs at most 1."""
BLANKING = 3.0
"""A cell is left blank only where filling it would overturn more than this many believed cells, or any
if it was blank before."""


class CertainConflict(Exception):
    """Certain values disagree within these groups, each a rule's number and a group."""

    def __init__(self, groups: Sequence[tuple[int, int]]) -> None:
        self.groups = groups


def settle(counts: pl.DataFrame, rules: Sequence[CodedRule], *, blank_only: bool) -> pl.DataFrame:
    """From each band's groups and its `weight` for each `value`, give its `component` and its `settled` value, which is
    `even` if another weighed as much."""
    names = [f"g{rule.number}" for rule in rules]
    bands = counts.group_by(names).agg(pl.col("rows").sum()).sort(names).with_row_index("band")
    votes = counts.join(bands, on=names, nulls_equal=True).filter(pl.col("value") >= 0)
    votes = votes.group_by("band", pl.col("value").cast(pl.Int64)).agg(pl.col("weight").sum())
    # A graph: each group of each rule is a node, and a band connects the groups that it lies in.
    edges = pl.concat(bands.select("band", rule=pl.lit(t.number), group=f"g{t.number}").drop_nulls() for t in rules)
    nodes = edges.select("rule", "group").unique().sort("rule", "group").with_row_index("node")
    edges = edges.join(nodes, on=["rule", "group"]).sort("band", "node")
    facts = {rule.number: rule.constant for rule in rules if rule.constant is not None}
    stated = nodes.select("node", value=pl.col("rule").replace_strict(facts, default=None, return_dtype=pl.Int64))
    stated = stated.drop_nulls().with_columns(weight=FACT)
    # Groups that want the same value are joined at once. A band between others is a bridge, and is weighed.
    wishes = _best(pl.concat([edges.join(votes, on="band").select("node", "value", "weight"), stated]), "node")
    torn = edges.join(wishes, on="node", how="left").filter(pl.col("settled").n_unique().over("band") > 1)["band"]
    bridges = edges.filter(pl.col("band").is_in(torn.implode()))
    plain = edges.filter(~pl.col("band").is_in(torn.implode())).with_columns(first=pl.col("node").first().over("band"))
    component = components(plain["node"].to_numpy(), plain["first"].to_numpy(), nodes.height)
    home = edges.unique("band", keep="first").select("band", "node")
    ballots = pl.concat([votes.join(home, on="band"), stated], how="diagonal")
    component, blanked = _bridge(bridges, bands["rows"].to_numpy(), ballots, component)
    ballots = ballots.filter(~pl.col("band").is_in(blanked).fill_null(False))
    ballots = ballots.with_columns(component=component[ballots["node"].to_numpy()])
    certain = ballots.filter(pl.col("weight") >= CHECK).filter(pl.col("value").n_unique().over("component") > 1)
    if certain.height:
        clashing = nodes.filter(component == certain["component"].min())
        raise CertainConflict(clashing.select("rule", "group").rows()[:100])
    # Each component takes its weightiest value.
    bands = bands.join(home.with_columns(component=component[home["node"].to_numpy()]), on="band")
    bands = bands.join(_best(ballots, "component"), on="component", how="left")
    settled = pl.when(pl.col("band").is_in(blanked)).then(-1).otherwise(pl.col("settled").fill_null(-1))
    return bands.select(
        *names, "component", pl.col("even").fill_null(False), settled=settled, lenient=pl.lit(blank_only)
    )


def _best(votes: pl.DataFrame, by: str) -> pl.DataFrame:
    totals = votes.group_by(by, "value").agg(pl.col("weight").sum().round(6))
    ranked = totals.sort("weight", "value", descending=[True, False])
    ranked = ranked.with_columns(even=(pl.col("weight") == pl.col("weight").first()).sum().over(by) > 1)
    return ranked.unique(by, keep="first").select(by, "even", settled="value")


def _bridge(bridges: pl.DataFrame, rows: Ints, ballots: pl.DataFrame, component: Ints) -> tuple[Ints, list[int]]:
    """Join the groups of each band whose groups disagree. Gives the new components, and the bands blanked instead."""
    if bridges.is_empty():
        return component, []
    own: dict[int, Counter[int]] = {band: Counter() for band in bridges["band"]}
    pools: dict[int, Counter[int]] = {int(component[node]): Counter() for node in bridges["node"]}
    ballots = ballots.with_columns(component=component[ballots["node"].to_numpy()])
    ballots = ballots.filter(pl.col("component").is_in(list(pools)))
    for band, pool, value, weight in ballots.select("band", "component", "value", "weight").iter_rows():
        (own[band] if band in own else pools[pool])[value] += weight
    leader, blanked = np.arange(len(component)), []

    def find(node: int) -> int:
        while leader[node] != node:
            leader[node] = leader[leader[node]]
            node = leader[node]
        return int(node)

    for band, nodes in bridges.group_by("band", maintain_order=True).agg("node").iter_rows():
        parts = sorted({find(component[node]) for node in nodes})
        joined = sum((pools[part] for part in parts), Counter[int]())
        cost = sum(_most(pools[part]) for part in parts) - _most(joined)
        if round(cost, 3) > BLANKING * rows[band] * bool(own[band]) and _most(own[band]) < CHECK:
            blanked.append(band)
        else:
            leader[parts] = parts[0]
            pools[parts[0]] = joined + own[band]
    while (leader != leader[leader]).any():
        leader = leader[leader]
    return leader[component], blanked


def _most(weights: Counter[int]) -> float:
    return max(weights.values(), default=0)
