"""Making the table obey every rule, at the least cost in believed cells.

Rows that are in the same group under each rule for a column form a band. Bands that share a group must share a
value. Where that would join groups that firmly disagree, the band between them is left blank instead.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.fusion import spelling
from verifuse.fusion.beliefs import Reason, Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.tied.bands import CHECK, Clash, settle
from verifuse.fusion.tied.coding import Tie, Ties
from verifuse.fusion.tied.propagation import Evidence, belief
from verifuse.trust.ballots import Options
from verifuse.trust.partitions import Partitions

PASSES = 4
"""Cycles of rules get this many passes to settle. After that, cells that still break a rule are only blanked."""


@dataclass(frozen=True)
class Draft:
    decided: Decided
    verdicts: Mapping[int, Verdict]
    """Of the tied columns, in the values' shared numbers."""
    changes: int = 0

    def values(self, columns: Sequence[int]) -> pl.DataFrame:
        return pl.DataFrame({str(column): self.verdicts[column].value for column in columns})

    def bands(self, ties: Sequence[Tie]) -> pl.DataFrame:
        """Each row's `item`, group under each rule, `value` and `weight`; rows outside all of the rules are left out."""
        verdict = self.verdicts[ties[0].right]
        rows = pl.DataFrame({f"g{tie.number}": tie.groups(self.values(tie.left)) for tie in ties})
        weight = np.where(verdict.reason == Reason.CHECKED, CHECK, np.maximum(verdict.confidence, 0.01))
        emptied = (verdict.value < 0) & (verdict.reason != Reason.SOURCES)
        inside = pl.any_horizontal(pl.col("^g.*$").is_not_null()) & ~pl.Series(emptied)
        return rows.with_columns(value=verdict.value, weight=weight).with_row_index("item").filter(inside)


def enforce(evidence: Partitions[Evidence], ties: Ties) -> Partitions[Decided]:
    drafts, passes, done = evidence.derive(_draft, ties), 0, 0
    while True:
        settled = {}
        for column in ties.order:
            into = ties.into(column)
            try:
                settled[column] = settle(pl.concat(drafts.gather(_count, into)), into, blank_only=passes >= PASSES)
            except Clash as clash:
                raise _refusal(clash, drafts, into) from None
            drafts = drafts.derive(_obey, into, settled[column])
        before, done, passes = done, sum(drafts.gather(_changes)), passes + 1
        if done == before:
            break
    decided = drafts.derive(_localise, ties)
    for column, bands in settled.items():
        into = ties.into(column)
        counts = pl.concat(decided.gather(_count_spellings, into, bands))
        counts = counts.group_by("component", "text", "awkward").agg(pl.col("len").sum())
        decided = decided.derive(_spell, into, bands.join(spelling.commonest(counts, "component"), on="component"))
    return decided.derive(_finish)


def _draft(evidence: Evidence, ties: Ties) -> Draft:
    verdicts = {}
    for column, values in ties.values.items():
        alone, joint = evidence.decided.verdicts[column], belief(evidence, column, ties)
        before = ties.codes(column, alone)[alone.value]
        verdict = replace(alone, belief=joint, values=values, value=before)
        best, tie = joint.best(joint.score)
        value, chance = np.append(joint.value, -1)[best], np.exp(np.append(joint.score, -np.inf)[best])
        # A blank is filled only by a value that is likely, and what a person or a policy set is left to `_obey`.
        item = np.flatnonzero((alone.reason < Reason.POLICY) & ((before >= 0) | (chance > 0.5)))
        tie_of = ties.into(column) or [tie for tie in ties.ties if column in tie.left]
        reason = np.where(value == before, alone.reason, Reason.RULE + tie_of[0].number)
        verdicts[column] = verdict.overruled(item, value[item], reason[item], chance[item], tie[item])
    return Draft(evidence.decided, verdicts)


def _count(draft: Draft, ties: Sequence[Tie]) -> pl.DataFrame:
    return draft.bands(ties).group_by(pl.exclude("item", "weight")).agg(pl.col("weight").sum(), rows=pl.len())


def _joined(draft: Draft, ties: Sequence[Tie], bands: pl.DataFrame) -> pl.DataFrame:
    return draft.bands(ties).join(bands, on=[f"g{tie.number}" for tie in ties], nulls_equal=True)


def _obey(draft: Draft, ties: Sequence[Tie], bands: pl.DataFrame) -> Draft:
    column = ties[0].right
    rows = _joined(draft, ties, bands).filter(pl.col("weight") < CHECK)
    even = rows.filter("even")["item"].to_numpy()
    rows = rows.filter(pl.col("value") != pl.col("settled"), ~pl.col("lenient") | (pl.col("value") >= 0))
    verdict, item = draft.verdicts[column], rows["item"].to_numpy()
    value = np.where(rows["lenient"].to_numpy(), -1, rows["settled"].to_numpy())
    rule = rows.select(pl.coalesce(pl.when(pl.col(f"g{t.number}").is_not_null()).then(t.number) for t in ties))
    reason = np.where(value < 0, Reason.IMPOSSIBLE, Reason.RULE + rule.to_series().to_numpy())
    verdict = verdict.overruled(item, value, reason, verdict.belief.chance(item, value))
    halved = np.minimum(verdict.confidence[even], 0.5)
    verdicts = {
        **draft.verdicts,
        column: verdict.overruled(even, verdict.value[even], verdict.reason[even], halved, True),
    }
    return Draft(draft.decided, verdicts, draft.changes + rows.height)


def _changes(draft: Draft) -> int:
    return draft.changes


def _refusal(clash: Clash, drafts: Partitions[Draft], ties: Sequence[Tie]) -> VerifuseError:
    keys = sorted(key for found in drafts.gather(_checked_keys, ties, clash.groups) for key in found)[:4]
    rules = " and ".join(tie.rule.cited for tie in ties if any(number == tie.number for number, _ in clash.groups))
    return VerifuseError(
        f"What is certain about {ties[0].rule.right!r} for {', '.join(map(repr, keys))} contradicts {rules}. "
        "Correct the checked cells, or change the rule."
    )


def _checked_keys(draft: Draft, ties: Sequence[Tie], groups: Sequence[tuple[int, int]]) -> list[str]:
    inside = pl.any_horizontal(pl.col(f"g{number}") == group for number, group in groups)
    rows = draft.bands(ties).filter(inside, pl.col("weight") >= CHECK).unique("value", keep="first")
    return draft.decided.claims.keys.gather(rows["item"]).to_list()


def _localise(draft: Draft, ties: Ties) -> tuple[Draft, Decided]:
    """Number the values as the partition's claims do again, with those that it lacks after its own."""
    verdicts = {}
    for column, joint in draft.verdicts.items():
        alone = draft.decided.verdicts[column]
        local = ties.local_codes(column, alone)
        item, value = joint.belief.item, local[joint.belief.value]
        order = np.lexsort((value, item))
        options = Options(item, joint.belief.items, value[order])
        verdict = replace(
            joint,
            belief=joint.belief.of(options, joint.belief.score[order], joint.belief.rest),
            values=pl.concat([alone.values, joint.values]),
            value=local[joint.value],
        )
        moved = np.flatnonzero(joint.value != ties.codes(column, alone)[alone.value])
        names = joint.values["name"].extend_constant(None, 1)
        verdicts[column] = verdict.spelled(moved, names.gather(joint.value[moved]))
    return draft, draft.decided.revised(verdicts)


def _count_spellings(state: tuple[Draft, Decided], ties: Sequence[Tie], bands: pl.DataFrame) -> pl.DataFrame:
    """The spellings that each component's rows offer: a check's above all, then their claims', then the usual one."""
    draft, decided = state
    column, verdict = decided.claims.columns[ties[0].right], decided.verdicts[ties[0].right]
    rows = _joined(draft, ties, bands).filter(pl.col("value") >= 0).select("item", "component", "weight")
    claimed = spelling.supporters(column, verdict).cast({"item": pl.UInt32}).join(rows, on="item")
    claimed = claimed.group_by("component", "spelling", "awkward").agg(len=pl.len().cast(pl.Int64))
    claimed = claimed.select("component", "awkward", "len", text=column.meanings.spellings.gather(claimed["spelling"]))
    checked = pl.col("weight") >= CHECK
    others = rows.with_columns(text=verdict.text.gather(rows["item"])).drop_nulls("text")
    others = others.select("component", awkward=~checked, len=checked.cast(pl.Int64) * int(CHECK), text="text")
    return pl.concat([claimed, others.unique()])


def _spell(state: tuple[Draft, Decided], ties: Sequence[Tie], bands: pl.DataFrame) -> tuple[Draft, Decided]:
    draft, decided = state
    rows, column = _joined(draft, ties, bands), ties[0].right
    return draft, decided.revised({column: decided.verdicts[column].spelled(rows["item"].to_numpy(), rows["text"])})


def _finish(state: tuple[Draft, Decided]) -> Decided:
    return state[1]
