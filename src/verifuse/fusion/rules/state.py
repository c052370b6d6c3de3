"""The tied columns while they are made to obey, and their way back into a partition's own numbers and spellings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np
import polars as pl

from verifuse.fusion import spelling
from verifuse.fusion.beliefs import Belief, Reason, Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.rules.coding import Rulebook
from verifuse.fusion.rules.equivalence import CHECK, group_names
from verifuse.fusion.rules.parameters import PARAMETERS
from verifuse.fusion.rules.tableaux import Tableau
from verifuse.inference.arrays import Ints
from verifuse.inference.partitions import Partitions


@dataclass(frozen=True)
class RepairState:
    decided: Decided
    verdicts: Mapping[int, Verdict]
    """Of the tied columns, in the values' shared numbers."""
    changes: int = 0
    """Made by the last step."""

    @classmethod
    def of(cls, decided: Decided, verdicts: Mapping[int, Verdict]) -> Self:
        """Of the earlier verdicts only the values are needed any more, and the rest is large."""
        earlier = {
            c: replace(new, values=decided.verdicts[c].values, value=decided.verdicts[c].value)
            for c, new in verdicts.items()
        }
        return cls(decided.revised(earlier), verdicts)

    def rows(self, into: Sequence[Tableau]) -> pl.DataFrame:
        """Each row's `item`, group under each tableau, `value` and `weight`. Rows outside all rules are left out."""
        verdict = self.verdicts[into[0].right]
        values = {column: each.value for column, each in self.verdicts.items()}
        groups = {name: tableau.groups(values) for name, tableau in zip(group_names(into), into, strict=True)}
        weight = np.maximum(verdict.confidence, PARAMETERS.least_weight, dtype=float)
        weight[verdict.reason == Reason.CHECKED] = CHECK
        is_inside = (reduce(np.maximum, groups.values()) >= 0) & ~verdict.emptied
        rows = pl.DataFrame({**groups, "value": verdict.value, "weight": weight})
        return rows.with_row_index("item").filter(is_inside)

    def rows_with(self, into: Sequence[Tableau], bands: pl.DataFrame) -> pl.DataFrame:
        """The same, beside what was resolved for each row's band."""
        return self.rows(into).join(bands, on=group_names(into))

    def rules_met(self, into: Sequence[Tableau], item: Ints) -> Ints:
        """Tableaux by these items: the number of the rule that the item meets, or -1."""
        values = {column: verdict.value[item] for column, verdict in self.verdicts.items()}
        return np.array([np.append(tableau.numbers, -1)[tableau.patterns(values)] for tableau in into])


def finish(
    states: Partitions[RepairState], resolved: Mapping[int, pl.DataFrame], book: Rulebook
) -> Partitions[Decided]:
    """Cells that must share a value also share its spelling."""
    decided = states.derive(_localise, book)
    for column, bands in resolved.items():
        if book.varied[column]:
            into = [book.tableaux[number] for number in book.tableaux_into(column)]
            counts = pl.concat(decided.gather(_count_spellings, into, bands))
            counts = counts.group_by("component", "text", "awkward").agg(pl.col("len").sum())
            best = spelling.commonest(counts, "component")
            decided = decided.derive(_spell, into, bands.join(best, on="component"))
    return decided.derive(_finish)


def _localise(state: RepairState, book: Rulebook) -> tuple[RepairState, Decided]:
    """Number the values as the partition's claims do again, with those that it lacks after its own."""
    verdicts = {}
    for column, joint in state.verdicts.items():
        alone = state.decided.verdicts[column]
        local = book.local_codes(column, alone)
        codes = book.codes(column, alone)
        named = alone.values.with_columns(pl.col("name").fill_null(joint.names(codes[:-1])))
        verdict = replace(joint, values=pl.concat([named, joint.values]))
        if (local[:-1] != np.arange(len(local) - 1)).any():
            verdict = replace(verdict, belief=_renumbered(joint.belief, local), value=local[joint.value])
        if book.varied[column] or joint.text.count():
            moved = np.flatnonzero(joint.value != codes[alone.value])
            verdict = verdict.spelled(moved, joint.names(joint.value[moved]))
        verdicts[column] = verdict
    return state, state.decided.revised(verdicts)


def _renumbered(belief: Belief, number: Ints) -> Belief:
    value = number[belief.value]
    is_out_of_order = (value[1:] < value[:-1]) & (belief.item[1:] == belief.item[:-1])
    if not is_out_of_order.any():
        return replace(belief, value=value)
    order = np.argsort(belief.item.astype(np.int64) << 32 | value, kind="stable")
    return replace(belief, value=value[order], score=belief.score[order])


def _count_spellings(both: tuple[RepairState, Decided], into: Sequence[Tableau], bands: pl.DataFrame) -> pl.DataFrame:
    """The spellings that each component's rows offer: a check's above all, then their claims', then the usual one."""
    state, decided = both
    column = decided.claims.columns[into[0].right]
    verdict = decided.verdicts[into[0].right]
    rows = state.rows_with(into, bands).filter(pl.col("value") >= 0).select("item", "component", "weight")
    claimed = spelling.supporters(column, verdict).cast({"item": pl.UInt32}).join(rows, on="item")
    claimed = claimed.group_by("component", "spelling", "awkward").agg(len=pl.len().cast(pl.Int64))
    claimed = claimed.select("component", "awkward", "len", text=column.meanings.spellings.gather(claimed["spelling"]))
    checked = pl.col("weight") >= CHECK
    others = rows.with_columns(text=verdict.text.gather(rows["item"])).drop_nulls("text")
    others = others.select("component", awkward=~checked, len=checked.cast(pl.Int64) * int(CHECK), text="text")
    return pl.concat([claimed, others.unique()])


def _spell(
    both: tuple[RepairState, Decided], into: Sequence[Tableau], bands: pl.DataFrame
) -> tuple[RepairState, Decided]:
    state, decided = both
    rows = state.rows_with(into, bands)
    column = into[0].right
    return state, decided.revised({column: decided.verdicts[column].spelled(rows["item"].to_numpy(), rows["text"])})


def _finish(both: tuple[RepairState, Decided]) -> Decided:
    return both[1]
