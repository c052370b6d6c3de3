"""Refusing a rule that the sources themselves speak against."""

from collections.abc import Collection

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.fusion.decided import Decided
from verifuse.fusion.tied.coding import Tie, Ties
from verifuse.trust.partitions import Partitions

MOST_OVERTURNED = 0.2
MOST_REPAIRED, FEW = 0.75, 20
EXAMPLES = 3


def refuse_implausible(decided: Partitions[Decided], ties: Ties, key: Collection[str]) -> None:
    """Stop if a rule would overturn too many of the cells on which two or more sources all agree, or, in a table
    without a key, nearly all of its cells."""
    judged = [tie for tie in ties.ties if tie.rule.right not in key]
    found = (_fault(pl.concat(decided.gather(_count, tie, ties, bool(key))), tie, ties, bool(key)) for tie in judged)
    faults = list(filter(None, found))
    if faults:
        raise VerifuseError("\n".join([*faults, "Remove or narrow the rule, or insist with --force-rules."]))


def _count(decided: Decided, tie: Tie, ties: Ties, keyed: bool) -> pl.DataFrame:
    verdicts = {column: decided.verdicts[column] for column in (*tie.left, tie.right)}
    values = pl.DataFrame({str(c): ties.codes(c, verdict)[verdict.value] for c, verdict in verdicts.items()})
    ballots = decided.claims.columns[tie.right].ballots
    agreed = (ballots.sizes == 1) & (ballots.total(np.diff(ballots.votes.indptr).astype(float)) > keyed)
    rows = pl.DataFrame({"group": tie.groups(values), "value": values[str(tie.right)], "agreed": agreed})
    rows = rows.with_columns(key=decided.claims.keys).drop_nulls("group").filter(pl.col("value") >= 0)
    return rows.group_by("group", "value").agg(pl.len(), pl.col("agreed").sum(), pl.col("key").filter("agreed").min())


def _fault(counts: pl.DataFrame, tie: Tie, ties: Ties, keyed: bool) -> str | None:
    counts = counts.group_by("group", "value").agg(pl.col("len", "agreed").sum(), pl.col("key").min())
    usual = pl.col("value").sort_by("len", "agreed", "value", descending=True).first().over("group")
    counts = counts.with_columns(usual=usual if tie.constant is None else tie.constant)
    overturned = counts.filter(pl.col("value") != pl.col("usual"), pl.col("agreed") > 0).sort("key")
    lost, agreed = overturned["agreed"].sum(), counts["agreed"].sum()
    if lost <= (MOST_OVERTURNED * float(agreed) if keyed else max(MOST_REPAIRED * float(agreed), FEW)):
        return None
    names = ties.values[tie.right]["name"]
    examples = (
        f"  {key if keyed else f'row {key}'}: the input says {names[value]!r}, and the rule would make it {names[other]!r}"
        for key, value, other in overturned.select("key", "value", "usual").head(EXAMPLES).iter_rows()
    )
    heading = f"The rule {tie.rule.cited} is probably false: it overturns {lost:,} of {agreed:,} undisputed cells."
    return "\n".join([heading, *examples])
