"""Checks that clash under a rule. A check always wins, so what put its row under the rule must be wrong.

Under `zip -> city`, one row's city is checked as Bonn and another's as Berlin, and both have the zip 10115. Belief
propagation has found no other zip for either. The group keeps the value that weighs more, and the other row's zip is
left blank. Where the left sides are certain too, nothing can give way, and `equivalence` reports the conflict.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from verifuse.fusion.beliefs import Reason
from verifuse.fusion.rules.equivalence import CHECK, FACT, heaviest
from verifuse.fusion.rules.state import RepairState
from verifuse.fusion.rules.tableaux import Tableau
from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.partitions import Partitions

PINNED = (CHECK * FACT) ** 0.5
"""The weight of a check whose left side is certain too: far above other checks, and far below a rule's constant."""


def release(states: Partitions[RepairState], tableau: Tableau) -> Partitions[RepairState]:
    """Take the rows whose checks lose out of their groups. Each state's `changes` are the cells blanked."""
    weights = pl.concat(states.gather(_weights, tableau))
    winners = heaviest(weights, "group").select("group", "resolved")
    if tableau.constants is not None:
        winners = winners.with_columns(resolved=tableau.constants[winners["group"].to_numpy()])
    return states.derive(_released, tableau, winners)


def _rows(state: RepairState, tableau: Tableau) -> pl.DataFrame:
    return state.rows([tableau]).rename({"group0": "group"}).filter(pl.col("value") >= 0)


def _weights(state: RepairState, tableau: Tableau) -> pl.DataFrame:
    """Of checks with equal support, the one with the surer left side wins."""
    rows = _rows(state, tableau)
    left = _left_confidence(state, tableau, rows["item"].to_numpy()).min(axis=0)
    weight = rows["weight"].to_numpy()
    weight = np.where(weight < CHECK, weight, np.where(np.isinf(left), PINNED, CHECK + left))
    return rows.with_columns(weight=weight).group_by("group", "value").agg(pl.col("weight").sum())


def _released(state: RepairState, tableau: Tableau, winners: pl.DataFrame) -> RepairState:
    """Each losing row gives up its most doubtful left cell."""
    checked = _rows(state, tableau).filter(pl.col("weight") >= CHECK).join(winners, on="group")
    losers = checked.filter(pl.col("value") != pl.col("resolved"))["item"].to_numpy()
    confidence = _left_confidence(state, tableau, losers)
    can_give_way = np.isfinite(confidence.min(axis=0))
    verdicts = dict(state.verdicts)
    for place, column in enumerate(sorted(tableau.left)):
        item = losers[can_give_way & (confidence.argmin(axis=0) == place)]
        if len(item):
            verdicts[column] = verdicts[column].overruled(item, -1, Reason.IMPOSSIBLE, 0.0)
    return replace(state, verdicts=verdicts, changes=int(can_give_way.sum()))


def _left_confidence(state: RepairState, tableau: Tableau, item: Ints) -> Floats:
    """Left columns by these items; infinite for a check or a key."""
    verdicts = [state.verdicts[column] for column in sorted(tableau.left)]
    confidence = np.array([verdict.confidence[item] for verdict in verdicts], dtype=float)
    return np.where([verdict.reason[item] == Reason.CHECKED for verdict in verdicts], np.inf, confidence)
