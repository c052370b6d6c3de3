"""Equivalence classes (Bohannon and others, 2005): cells that the rules connect take the value that weighs the most.

A band holds the rows that are in the same group under each rule for a column. In a graph with a node for each group, a
band connects its groups, and each component is a class. A band whose groups want different values is a bridge. Joining
them costs

    sum over the groups of their best value's weight - the best value's weight in their union,

and where that is more than blanking the band's rows would cost, the band is left blank instead.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from verifuse.fusion.rules.parameters import PARAMETERS
from verifuse.fusion.rules.tableaux import Tableau
from verifuse.inference.arrays import Ints, components

CHECK = 1e9
FACT = 1e15
"""The weights of a checked cell and of a rule's constant. A believed cell weighs at most 1."""
GROUPS_CITED = 100


class CertainConflict(Exception):
    """Certain values disagree within these groups, each the place of a tableau and one of its groups."""

    def __init__(self, groups: Sequence[tuple[int, int]]) -> None:
        self.groups = groups


def group_names(into: Sequence[Tableau]) -> list[str]:
    """The columns of a frame that hold the group under each tableau, or -1."""
    return [f"group{place}" for place in range(len(into))]


def resolve(weights: pl.DataFrame, into: Sequence[Tableau]) -> pl.DataFrame:
    """From each band's groups, and its `rows` and `weight` for each `value`, give its `component` and its `resolved`
    value, which is `even` if another weighed as much."""
    names = group_names(into)
    bands = weights.group_by(names).agg(pl.col("rows").sum()).sort(names).with_row_index("band")
    votes = weights.join(bands, on=names).filter(pl.col("value") >= 0)
    votes = votes.group_by("band", pl.col("value").cast(pl.Int64)).agg(pl.col("weight").sum())
    nodes, edges = _graph(bands, names)
    facts = _facts(nodes, into)

    is_bridge = pl.col("band").is_in(_bridges(edges, votes, facts).implode() if len(into) > 1 else [])
    plain = edges.filter(~is_bridge)
    first_node = edges.unique("band", keep="first", maintain_order=True)["node"].to_numpy()
    one = plain["node"].to_numpy()
    other = first_node[plain["band"].to_numpy()]
    component = components(one[one != other], other[one != other], nodes.height)
    votes = pl.concat([votes.with_columns(node=first_node[votes["band"].to_numpy()]), facts], how="diagonal")
    component, blanked = _across_bridges(edges.filter(is_bridge), bands["rows"].to_numpy(), votes, component)

    is_blanked = pl.col("band").is_in(blanked).fill_null(False)
    votes = votes.with_columns(component=component[votes["node"].to_numpy()]).filter(~is_blanked)
    certain = votes.filter(pl.col("weight") >= CHECK).filter(pl.col("value").n_unique().over("component") > 1)
    if certain.height:
        conflicting = nodes.filter(component == certain["component"].min())
        raise CertainConflict(conflicting.select("tableau", "group").head(GROUPS_CITED).rows())
    bands = bands.with_columns(component=component[first_node]).join(_heaviest(votes, "component"), "component", "left")
    resolved = pl.when(is_blanked).then(-1).otherwise(pl.col("resolved").fill_null(-1))
    return bands.select(*names, "component", pl.col("even").fill_null(False), resolved=resolved)


def _graph(bands: pl.DataFrame, names: Sequence[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each `node` with its `tableau` and `group`; and an edge from each `band` to each of its nodes, in order."""
    edges = pl.concat(
        bands.select("band", tableau=pl.lit(place), group=pl.col(name).cast(pl.Int64))
        for place, name in enumerate(names)
    ).filter(pl.col("group") >= 0)
    nodes = edges.select("tableau", "group").unique().sort("tableau", "group").with_row_index("node")
    return nodes, edges.join(nodes, on=["tableau", "group"]).select("band", "node").sort("band", "node")


def _facts(nodes: pl.DataFrame, into: Sequence[Tableau]) -> pl.DataFrame:
    """The votes of the rules that state their right side."""
    votes = [pl.DataFrame(schema={"node": pl.UInt32, "value": pl.Int64})]
    for place, tableau in enumerate(into):
        if tableau.constants is not None:
            own = nodes.filter(tableau=place)
            votes.append(own.select("node", value=tableau.constants[own["group"].to_numpy()]))
    return pl.concat(votes).with_columns(weight=FACT)


def _bridges(edges: pl.DataFrame, votes: pl.DataFrame, facts: pl.DataFrame) -> pl.Series:
    of_nodes = pl.concat([edges.join(votes, on="band").select("node", "value", "weight"), facts])
    wanted = edges.join(_heaviest(of_nodes, "node"), on="node", how="left")
    return wanted.filter(pl.col("resolved").n_unique().over("band") > 1)["band"]


def _heaviest(votes: pl.DataFrame, by: str) -> pl.DataFrame:
    """For each `by`, the `resolved` value whose votes weigh the most, and whether another is `even` with it."""
    totals = votes.group_by(by, "value").agg(pl.col("weight").sum().round(6))
    leaders = totals.filter(pl.col("weight") == pl.col("weight").max().over(by))
    return leaders.group_by(by).agg(even=pl.len() > 1, resolved=pl.col("value").min())


def _across_bridges(bridges: pl.DataFrame, rows: Ints, votes: pl.DataFrame, component: Ints) -> tuple[Ints, list[int]]:
    """Join the components at each bridge where that is cheap. Gives the new ones, and the bands blanked instead."""
    if bridges.is_empty():
        return component, []
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    bridges = bridges.with_columns(component=component[bridges["node"].to_numpy()])
    of_band: dict[int, Counter[int]] = {band: Counter() for band in bridges["band"]}
    of_class: dict[int, Counter[int]] = {each: Counter() for each in bridges["component"]}
    votes = votes.with_columns(component=component[votes["node"].to_numpy()])
    votes = votes.filter(pl.col("component").is_in(list(of_class)))
    for band, each, value, weight in votes.select("band", "component", "value", "weight").iter_rows():
        (of_band[band] if band in of_band else of_class[each])[value] += weight

    classes = DisjointSet(of_class)
    blanked = []
    for band, ends in bridges.group_by("band", maintain_order=True).agg("component").iter_rows():
        parts = sorted({classes[each] for each in ends})
        union = sum((of_class[part] for part in parts), Counter[int]())
        joining = sum(_most(of_class[part]) for part in parts) - _most(union)
        blanking = PARAMETERS.blanking_cost * rows[band] if of_band[band] else 0
        if round(joining, 3) > blanking and _most(of_band[band]) < CHECK:
            blanked.append(band)
        else:
            for part in parts:
                classes.merge(parts[0], part)
            of_class[classes[parts[0]]] = union + of_band[band]
    joined = np.arange(len(component))
    joined[list(of_class)] = [classes[each] for each in of_class]
    return joined[component], blanked


def _most(weights: Counter[int]) -> float:
    return max(weights.values(), default=0)
