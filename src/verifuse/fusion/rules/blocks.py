"""The verdicts on the tied columns, a block of items at a time and in the values' shared numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np

from verifuse.fusion.beliefs import Belief, Reason, Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.rules.coding import Rulebook
from verifuse.fusion.rules.odds import Odds, choices, in_order, summed
from verifuse.fusion.rules.parameters import PARAMETERS
from verifuse.fusion.rules.state import RepairState
from verifuse.inference.arrays import TIE, Floats, Ints
from verifuse.inference.memory import release_freed_memory
from verifuse.inference.partitions import map_slices
from verifuse.inference.votes import CandidateValues

A = ParamSpec("A")
R = TypeVar("R")

Block = Mapping[int, Verdict]
"""By column."""

BLOCK = 80_000
"""Items that are worked on together. Their arrays stay in the processor's cache."""


def gather(
    decided: Decided, book: Rulebook, step: Callable[Concatenate[Block, Rulebook, A], R], *args: A.args, **kw: A.kwargs
) -> list[R]:
    """Apply a step to each block of a partition."""
    codes = {column: book.codes(column, decided.verdicts[column]) for column in book.values}

    def of_block(rows: slice) -> R:
        block = {
            column: replace(_cut(decided.verdicts[column], rows, codes[column]), values=book.values[column])
            for column in codes
        }
        return step(block, book, *args, **kw)

    return map_slices(of_block, len(decided.claims.keys), BLOCK)


def revise(
    decided: Decided,
    book: Rulebook,
    step: Callable[Concatenate[Block, Rulebook, A], Block],
    *args: A.args,
    **kw: A.kwargs,
) -> RepairState:
    """Apply a step that gives new verdicts, and put the blocks together again."""

    def compacted(block: Block, book: Rulebook) -> dict[int, Verdict]:
        return {column: _compact(verdict) for column, verdict in step(block, book, *args, **kw).items()}

    revised = gather(decided, book, compacted)
    verdicts = {}
    for column in book.values:
        verdicts[column] = _joined(decided.verdicts[column], [each.pop(column) for each in revised])
        release_freed_memory()
    return RepairState.of(decided, verdicts)


def as_decided(block: Block, book: Rulebook) -> Block:
    """The step that changes no cell."""
    return {column: replace(block[column], belief=belief_at(odds)) for column, odds in own_odds(block, book).items()}


def own_odds(block: Block, book: Rulebook) -> dict[int, Odds]:
    return {column: _own_odds(verdict, book.domain(column)) for column, verdict in block.items()}


def _own_odds(verdict: Verdict, domain: int) -> Odds:
    """From a cell's claims, or from the check or policy that has set it."""
    belief = verdict.belief
    is_set = (verdict.reason == Reason.POLICY) | (verdict.reason == Reason.CHECKED)
    is_claimed = ~is_set[belief.item]
    claimed = np.minimum(belief.odds(domain)[is_claimed], PARAMETERS.claim_odds)
    claimed[claimed == 0] = TIE / 10  # a sparse sum drops zeros
    if not is_set.any():
        return in_order(belief, belief.value, claimed, domain)
    item = np.flatnonzero(is_set & (verdict.value >= 0))
    fixed = np.where(verdict.reason[item] == Reason.CHECKED, PARAMETERS.check_odds, PARAMETERS.policy_odds)
    value = np.append(belief.value[is_claimed], verdict.value[item])
    return summed(np.append(belief.item[is_claimed], item), value, np.append(claimed, fixed), (belief.items, domain))


def belief_at(odds: Odds) -> Belief:
    """Without the values that are too unlikely to matter."""
    items, domain = odds.shape
    belief = Belief.at_odds(
        CandidateValues(choices(odds).item.astype(np.int32), items, odds.indices), odds.data, domain
    )
    is_likely = (belief.score > np.log(PARAMETERS.least_chance)) | (
        belief.score > belief.highest(belief.score)[belief.item] - 1
    )
    return Belief(belief.item[is_likely], items, belief.value[is_likely], belief.score[is_likely], belief.rest)


def _cut(verdict: Verdict, rows: slice, codes: Ints) -> Verdict:
    """The belief's values are no longer ascending within an item, so it is only fit for `own_odds`."""
    belief = verdict.belief
    options = slice(*np.searchsorted(belief.item, np.array([rows.start, rows.stop], dtype=belief.item.dtype)))
    rest = belief.rest[rows].astype(float)
    score = belief.score[options].astype(float)
    return replace(
        verdict,
        belief=Belief(belief.item[options] - rows.start, len(rest), codes[belief.value[options]], score, rest),
        value=codes[verdict.value[rows]],
        confidence=verdict.confidence[rows],
        tie=verdict.tie[rows],
        reason=verdict.reason[rows],
    )


def _compact(verdict: Verdict) -> Verdict:
    """These are the largest arrays of a run, and nothing is inferred from them any more: single precision will do."""
    belief = verdict.belief.scored(verdict.belief.score.astype(np.float32), _unknown(verdict.belief.items))
    return replace(verdict, belief=belief, confidence=verdict.confidence.astype(np.float32))


def _unknown(items: int) -> Floats:
    """In place of the chance of an unlisted value, which no result shows. It takes no memory."""
    return np.broadcast_to(np.nan, items)


def _joined(whole: Verdict, parts: Sequence[Verdict]) -> Verdict:
    items = len(whole.value)
    belief = Belief(
        item=np.concatenate([part.belief.item + number * BLOCK for number, part in enumerate(parts)]),
        items=items,
        value=np.concatenate([part.belief.value for part in parts]),
        score=np.concatenate([part.belief.score for part in parts]),
        rest=_unknown(items),
    )
    return replace(
        whole,
        belief=belief,
        values=parts[0].values,
        value=np.concatenate([part.value for part in parts]),
        confidence=np.concatenate([part.confidence for part in parts]),
        tie=np.concatenate([part.tie for part in parts]),
        reason=np.concatenate([part.reason for part in parts]),
    )
