"""Belief propagation between cells and the groups of rules.

Under `x -> a`, each value of x has one true a. Rows tell their group what they claim for a; the group tells each row
what the other rows claim; and a row's a tells its x which groups it would fit. All evidence is a frame of `item`,
`value` and `odds`: the log-odds of that value against any one value that is not listed.
"""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.fusion import grouping
from verifuse.fusion.beliefs import Belief, Reason, Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.tied.coding import Tie, Ties
from verifuse.trust.ballots import Options
from verifuse.trust.partitions import Partitions

log = logging.getLogger(__name__)

ROUNDS = 3
CERTAIN = 60.0
"""The odds of a check or a stated fact. Those of a group's claims stop at half of this."""
PINNED = 10.0
"""The odds of a policy's choice: only a rule's other rows can overturn it."""
LEADERS = 4
"""A group speaks for this many of its values."""
HOMES = 16
"""A row that does not fit its group is offered the groups that it would fit, unless there are more than this."""
UPROOTING = np.log(0.3)
"""The odds of such an offer: of two equal explanations, a wrong right side is preferred to a wrong left side."""
UNLIKELY = 1e-4
ODDS, VALUE = pl.col("odds"), pl.col("value")
SCHEMA = {"item": pl.Int64, "value": pl.Int64, "odds": pl.Float64}


@dataclass(frozen=True)
class Evidence:
    """What one partition knows of the tied columns."""

    decided: Decided
    own: Mapping[int, pl.DataFrame]
    messages: Mapping[tuple[int, int], pl.DataFrame]
    """By rule and receiving column."""

    def about(self, column: int, ties: Ties, without: Tie | None = None) -> pl.DataFrame:
        """All evidence on a column, less what came from the columns of one rule. Mutual rules say the same thing."""
        parts = [self.own[column]]
        for (number, receiver), message in self.messages.items():
            columns = _columns(ties.ties[number])
            if receiver == column and (without is None or columns != _columns(without)):
                twins = sum(_columns(tie) == columns and not tie.conditions for tie in ties.ties)
                parts.append(message.with_columns(ODDS / max(twins, 1)))
        every = pl.concat(parts).group_by("item", "value").agg(ODDS.sum()) if len(parts) > 1 else parts[0]
        verdict = self.decided.verdicts[column]
        emptied = np.flatnonzero((verdict.value < 0) & (verdict.reason != Reason.SOURCES))
        return every.filter(~pl.col("item").is_in(emptied)) if len(emptied) else every


def propagate(decided: Partitions[Decided], ties: Ties, rounds: int = ROUNDS) -> Partitions[Evidence]:
    state = decided.derive(_start, ties)
    for round_ in range(rounds):
        log.info("Applying the rules, round %d", round_ + 1)
        for tie in (tie for column in ties.order for tie in ties.into(column)):
            placed = state.derive(_place, tie, ties)
            tally = pl.concat(placed.gather(_tally)).group_by("group", "value").agg(pl.col("total").sum())
            state = placed.derive(_send, tie, ties, _leaders(tally), offer=round_ == 0)
    return state


def belief(evidence: Evidence, column: int, ties: Ties) -> Belief:
    items = evidence.decided.verdicts[column].belief.items
    item, value, odds = (series.to_numpy() for series in evidence.about(column, ties).sort("item", "value"))
    return Belief.at_odds(Options(item, items, value), odds, _domain(ties, column))


def _columns(tie: Tie) -> set[int]:
    return {*tie.left, tie.right}


def _domain(ties: Ties, column: int) -> int:
    """The number of values that a column could take: those seen, and one more."""
    return ties.values[column].height + 1


def _start(decided: Decided, ties: Ties) -> Evidence:
    own = {}
    for column in ties.values:
        verdict = decided.verdicts[column]
        domain = grouping.domain(decided.claims.columns[column]) if decided.voting.ungrouped else _domain(ties, column)
        own[column] = _own(verdict, ties.codes(column, verdict), domain)
    return Evidence(decided, own, {})


def _own(verdict: Verdict, codes: np.ndarray, domain: int) -> pl.DataFrame:
    belief = verdict.belief
    free = ~np.isin(verdict.reason, (Reason.POLICY, Reason.CHECKED))
    claimed = pl.DataFrame([belief.item, codes[belief.value], np.minimum(belief.odds(domain), CERTAIN / 2)], SCHEMA)
    item = np.flatnonzero(~free & (verdict.value >= 0))
    strength = np.where(verdict.reason[item] == Reason.CHECKED, 2 * CERTAIN, PINNED)
    return pl.concat(
        [claimed.filter(free[belief.item]), pl.DataFrame([item, codes[verdict.value[item]], strength], SCHEMA)]
    )


def _chances(evidence: pl.DataFrame, domain: int) -> pl.DataFrame:
    weight = ODDS.clip(-CERTAIN, 4 * CERTAIN).exp()
    return evidence.with_columns(chance=weight / (domain + (weight - 1).sum().over("item")).clip(1))


@dataclass(frozen=True)
class _Placed:
    evidence: Evidence
    rows: pl.DataFrame
    """`item`, `group`, the `chance` of being in it, and each left column's value and chance."""
    claimed: pl.DataFrame
    """`item`, `group`, `value`, and what the row adds to the group's `total` for that value."""


def _place(evidence: Evidence, tie: Tie, ties: Ties) -> _Placed:
    """The groups that each row may be in."""
    rows = None
    for column in tie.left:
        options = _chances(evidence.about(column, ties, tie), _domain(ties, column))
        options = options.filter(
            (pl.col("chance") > UNLIKELY) | (ODDS < 0) if len(tie.left) == 1 else pl.col("chance") > 0.01
        )
        options = options.select("item", VALUE.alias(str(column)), pl.col("chance").alias(f"chance{column}"))
        rows = (
            options if rows is None else rows.join(options, on="item").filter(_joint(rows.columns, column) > UNLIKELY)
        )
    assert rows is not None
    rows = rows.with_columns(tie.groups(rows), chance=_product(f"chance{c}" for c in tie.left)).drop_nulls("group")
    claimed = rows.select("item", "group", "chance").join(evidence.own[tie.right].filter(ODDS > 0), on="item")
    return _Placed(evidence, rows, claimed.select("item", "group", "value", total=pl.col("chance") * ODDS))


def _joint(names: Iterable[str], column: int) -> pl.Expr:
    return _product([*(name for name in names if name.startswith("chance")), f"chance{column}"])


def _product(names: Iterable[str]) -> pl.Expr:
    return pl.reduce(lambda a, b: a * b, [pl.col(name) for name in names])


def _tally(placed: _Placed) -> pl.DataFrame:
    return placed.claimed.group_by("group", "value").agg(pl.col("total").sum())


def _leaders(tally: pl.DataFrame) -> pl.DataFrame:
    """Each group's best values, as far as one row's leaving could make them matter."""
    total = pl.col("total")
    ranked = tally.with_columns(total.round(6)).sort("group", "total", "value", descending=[False, True, False])
    place = pl.int_range(pl.len()).over("group")
    return ranked.with_columns(place=place).filter(
        pl.col("place") < LEADERS, total > total.max().over("group") - 3 * CERTAIN
    )


def _send(placed: _Placed, tie: Tie, ties: Ties, leaders: pl.DataFrame, *, offer: bool) -> Evidence:
    evidence, domain = placed.evidence, _domain(ties, tie.right)
    said = _others_say(placed, tie, leaders, domain)
    weight, chance = pl.col("weight"), pl.col("chance")

    # To the right side: the mixture over the row's groups, in which any other group leaves all values equal.
    rows = said.select("item", "group", "chance", "sum").unique(["item", "group"])
    unlisted = rows.group_by("item").agg(base=(chance / pl.col("sum")).sum() + (1 - chance.sum()).clip(1e-12) / domain)
    forward = (
        said.group_by("item", "value").agg(extra=(chance * (weight - 1) / pl.col("sum")).sum()).join(unlisted, "item")
    )
    forward = forward.select("item", "value", odds=(pl.col("extra") / pl.col("base")).log1p()).filter(ODDS > 0.01)

    # To the left side: how much better the row's right side fits each group than it would fit an unknown one.
    right = evidence.about(tie.right, ties, tie).with_columns(liking=ODDS.clip(-CERTAIN, 4 * CERTAIN).exp())
    average = right.group_by("item").agg(average=(1 + (pl.col("liking") - 1).sum() / domain).clip(1 / domain))
    liked = right.select("item", "value", "liking")
    fits = said.join(liked, on=["item", "value"], how="left").with_columns(pl.col("liking").fill_null(1))
    fit = ((weight - 1) * pl.col("liking")).sum() + domain * pl.col("average").first()
    fits = (
        fits.join(average, on="item")
        .group_by("item", "group")
        .agg(fit=fit / pl.col("sum").first() / pl.col("average").first())
    )
    fits = placed.rows.join(fits, on=["item", "group"])
    messages = {**evidence.messages, (tie.number, tie.right): forward}
    for column in tie.left:
        others = chance / pl.col(f"chance{column}")
        backward = fits.group_by("item", value=str(column)).agg(
            odds=((others * pl.col("fit")).sum() + (1 - others.sum()).clip(0)).clip(1e-100).log()
        )
        messages[tie.number, column] = backward.filter(ODDS.abs() > 0.01)
    own = evidence.own
    if offer and len(tie.left) == 1 and not tie.conditions:
        [column] = tie.left
        own = {**own, column: _with_homes(own[column], fits, evidence.own[tie.right], leaders)}
    return replace(evidence, own=own, messages=messages)


def _others_say(placed: _Placed, tie: Tie, leaders: pl.DataFrame, domain: int) -> pl.DataFrame:
    """For each row and group: the `weight` of its leading values without the row's own part, and all weights' `sum`."""
    rows = placed.rows.select("item", "group", "chance")
    if tie.constant is not None:
        said = rows.with_columns(value=pl.lit(tie.constant, pl.Int64), total=CERTAIN)
    else:
        said = rows.join(leaders, on="group").join(placed.claimed, on=["item", "group", "value"], how="left")
        total = pl.col("total") - pl.col("total_right").fill_null(0)
        said = said.with_columns(total=total - (total.max().over("item", "group") - CERTAIN / 2).clip(0))
        said = said.filter(pl.col("total") > 1e-4)
    said = said.with_columns(weight=pl.col("total").exp())
    return said.select(
        "item", "group", "chance", "value", "weight", sum=domain + (pl.col("weight") - 1).sum().over("item", "group")
    )


def _with_homes(left: pl.DataFrame, fits: pl.DataFrame, right: pl.DataFrame, leaders: pl.DataFrame) -> pl.DataFrame:
    """Offer each misfit the groups whose best value is the one that it claims."""
    fit = (pl.col("chance") * pl.col("fit")).sum() + (1 - pl.col("chance").sum())
    misfits = fits.group_by("item").agg(fit=fit).filter(pl.col("fit") < 0.5)
    wanted = right.join(misfits, on="item", how="semi").filter(ODDS > 0, ODDS.max().over("item") <= ODDS)
    homes = leaders.filter(pl.col("place") == 0).filter(pl.len().over("value") <= HOMES)
    offers = wanted.join(homes, on="value").select("item", value="group", odds=pl.lit(UPROOTING)).unique()
    return pl.concat([left, offers.join(left, on=["item", "value"], how="anti")])
