"""The tied columns while they are made to obey, and their way back into a partition's own numbers and spellings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.fusion import spelling
from verifuse.fusion.beliefs import Reason, Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.tied.bands import CHECK
from verifuse.fusion.tied.coding import Tie, Ties
from verifuse.trust.partitions import Partitions


@dataclass(frozen=True)
class Draft:
    decided: Decided
    verdicts: Mapping[int, Verdict]
    """Of the tied columns, in the values' shared numbers."""
    changes: int = 0
    """Made by the last step."""

    def values(self, columns: Sequence[int]) -> pl.DataFrame:
        return pl.DataFrame({str(column): self.verdicts[column].value for column in columns})

    def bands(self, ties: Sequence[Tie]) -> pl.DataFrame:
        """Each row's `item`, group under each rule, `value` and `weight`; rows outside all rules are left out."""
        verdict = self.verdicts[ties[0].right]
        rows = pl.DataFrame({f"g{tie.number}": tie.groups(self.values(tie.left)) for tie in ties})
        weight = np.where(verdict.reason == Reason.CHECKED, CHECK, np.maximum(verdict.confidence, 0.01))
        inside = pl.any_horizontal(pl.col("^g.*$").is_not_null()) & ~pl.Series(verdict.emptied)
        return rows.with_columns(value=verdict.value, weight=weight).with_row_index("item").filter(inside)

    def banded(self, ties: Sequence[Tie], settled: pl.DataFrame) -> pl.DataFrame:
        """The same, beside what was settled for each row's band."""
        return self.bands(ties).join(settled, on=[f"g{tie.number}" for tie in ties], nulls_equal=True)


def finish(drafts: Partitions[Draft], settled: Mapping[int, pl.DataFrame], ties: Ties) -> Partitions[Decided]:
    """Cells that must share a value also share its spelling."""
    decided = drafts.derive(_localise, ties)
    for column, bands in settled.items():
        if ties.varied[column]:
            into = ties.into(column)
            counts = pl.concat(decided.gather(_count_spellings, into, bands))
            counts = counts.group_by("component", "text", "awkward").agg(pl.col("len").sum())
            decided = decided.derive(
                _spell, into, bands.join(spelling.commonest(counts, "component", ties.readings[column]), on="component")
            )
    return decided.derive(_finish)


def _localise(draft: Draft, ties: Ties) -> tuple[Draft, Decided]:
    """Number the values as the partition's claims do again, with those that it lacks after its own."""
    verdicts = {}
    for column, joint in draft.verdicts.items():
        alone = draft.decided.verdicts[column]
        local = ties.local_codes(column, alone)
        item, value = joint.belief.item, local[joint.belief.value]
        order = np.argsort(item.astype(np.int64) << 32 | value, kind="stable")
        belief = replace(joint.belief, value=value[order], score=joint.belief.score[order])
        verdict = replace(
            joint, belief=belief, values=pl.concat([alone.values, joint.values]), value=local[joint.value]
        )
        moved = np.flatnonzero(joint.value != ties.codes(column, alone)[alone.value])
        names = joint.values["name"].extend_constant(None, 1)
        verdicts[column] = verdict.spelled(moved, names.gather(joint.value[moved]))
    return draft, draft.decided.revised(verdicts)


def _count_spellings(state: tuple[Draft, Decided], ties: Sequence[Tie], bands: pl.DataFrame) -> pl.DataFrame:
    """The spellings that each component's rows offer: a check's above all, then their claims', then the usual one."""
    draft, decided = state
    column, verdict = decided.claims.columns[ties[0].right], decided.verdicts[ties[0].right]
    rows = draft.banded(ties, bands).filter(pl.col("value") >= 0).select("item", "component", "weight")
    claimed = spelling.supporters(column, verdict).cast({"item": pl.UInt32}).join(rows, on="item")
    claimed = claimed.group_by("component", "spelling", "awkward").agg(len=pl.len().cast(pl.Int64))
    claimed = claimed.select("component", "awkward", "len", text=column.meanings.spellings.gather(claimed["spelling"]))
    checked = pl.col("weight") >= CHECK
    others = rows.with_columns(text=verdict.text.gather(rows["item"])).drop_nulls("text")
    others = others.select("component", awkward=~checked, len=checked.cast(pl.Int64) * int(CHECK), text="text")
    return pl.concat([claimed, others.unique()])


def _spell(state: tuple[Draft, Decided], ties: Sequence[Tie], bands: pl.DataFrame) -> tuple[Draft, Decided]:
    draft, decided = state
    rows, column = draft.banded(ties, bands), ties[0].right
    return draft, decided.revised({column: decided.verdicts[column].spelled(rows["item"].to_numpy(), rows["text"])})


def _finish(state: tuple[Draft, Decided]) -> Decided:
    return state[1]
