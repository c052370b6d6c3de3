"""The tied columns while they are made to obey, and their way back into a partition's own numbers and spellings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.fusion import spelling
from verifuse.fusion.beliefs import Reason, Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.rules.coding import CodedRule, Rulebook
from verifuse.fusion.rules.equivalence import CHECK
from verifuse.inference.partitions import Partitions


@dataclass(frozen=True)
class RepairState:
    decided: Decided
    verdicts: Mapping[int, Verdict]
    """Of the tied columns, in the values' shared numbers."""
    changes: int = 0
    """Made by the last step."""

    def values(self, columns: Sequence[int]) -> pl.DataFrame:
        return pl.DataFrame({str(column): self.verdicts[column].value for column in columns})

    def bands(self, rules: Sequence[CodedRule]) -> pl.DataFrame:
        """Each row's `item`, group under each rule, `value` and `weight`; rows outside all rules are left out."""
        verdict = self.verdicts[rules[0].right]
        rows = pl.DataFrame({f"g{rule.number}": rule.groups(self.values(rule.left)) for rule in rules})
        weight = np.where(verdict.reason == Reason.CHECKED, CHECK, np.maximum(verdict.confidence, 0.01))
        inside = pl.any_horizontal(pl.col("^g.*$").is_not_null()) & ~pl.Series(verdict.emptied)
        return rows.with_columns(value=verdict.value, weight=weight).with_row_index("item").filter(inside)

    def banded(self, rules: Sequence[CodedRule], settled: pl.DataFrame) -> pl.DataFrame:
        """The same, beside what was settled for each row's band."""
        return self.bands(rules).join(settled, on=[f"g{rule.number}" for rule in rules], nulls_equal=True)


def finish(states: Partitions[RepairState], settled: Mapping[int, pl.DataFrame], book: Rulebook) -> Partitions[Decided]:
    """Cells that must share a value also share its spelling."""
    decided = states.derive(_localise, book)
    for column, bands in settled.items():
        if book.varied[column]:
            into = book.into(column)
            counts = pl.concat(decided.gather(_count_spellings, into, bands))
            counts = counts.group_by("component", "text", "awkward").agg(pl.col("len").sum())
            best = spelling.commonest(counts, "component", book.profiles[column])
            decided = decided.derive(_spell, into, bands.join(best, on="component"))
    return decided.derive(_finish)


def _localise(state: RepairState, book: Rulebook) -> tuple[RepairState, Decided]:
    """Number the values as the partition's claims do again, with those that it lacks after its own."""
    verdicts = {}
    for column, joint in state.verdicts.items():
        alone = state.decided.verdicts[column]
        local = book.local_codes(column, alone)
        item, value = joint.belief.item, local[joint.belief.value]
        order = np.argsort(item.astype(np.int64) << 32 | value, kind="stable")
        belief = replace(joint.belief, value=value[order], score=joint.belief.score[order])
        verdict = replace(
            joint, belief=belief, values=pl.concat([alone.values, joint.values]), value=local[joint.value]
        )
        moved = np.flatnonzero(joint.value != book.codes(column, alone)[alone.value])
        verdicts[column] = verdict.spelled(moved, joint.names(joint.value[moved]))
    return state, state.decided.revised(verdicts)


def _count_spellings(
    both: tuple[RepairState, Decided], rules: Sequence[CodedRule], bands: pl.DataFrame
) -> pl.DataFrame:
    """The spellings that each component's rows offer: a check's above all, then their claims', then the usual one."""
    state, decided = both
    column, verdict = decided.claims.columns[rules[0].right], decided.verdicts[rules[0].right]
    rows = state.banded(rules, bands).filter(pl.col("value") >= 0).select("item", "component", "weight")
    claimed = spelling.supporters(column, verdict).cast({"item": pl.UInt32}).join(rows, on="item")
    claimed = claimed.group_by("component", "spelling", "awkward").agg(len=pl.len().cast(pl.Int64))
    claimed = claimed.select("component", "awkward", "len", text=column.meanings.spellings.gather(claimed["spelling"]))
    checked = pl.col("weight") >= CHECK
    others = rows.with_columns(text=verdict.text.gather(rows["item"])).drop_nulls("text")
    others = others.select("component", awkward=~checked, len=checked.cast(pl.Int64) * int(CHECK), text="text")
    return pl.concat([claimed, others.unique()])


def _spell(
    both: tuple[RepairState, Decided], rules: Sequence[CodedRule], bands: pl.DataFrame
) -> tuple[RepairState, Decided]:
    state, decided = both
    rows, column = state.banded(rules, bands), rules[0].right
    return state, decided.revised({column: decided.verdicts[column].spelled(rows["item"].to_numpy(), rows["text"])})


def _finish(both: tuple[RepairState, Decided]) -> Decided:
    return both[1]
