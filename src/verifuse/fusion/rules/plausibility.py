"""Refusing a rule that the sources themselves speak against."""

from collections.abc import Collection

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.fusion.decided import Decided
from verifuse.fusion.rules.coding import CodedRule, Rulebook
from verifuse.inference.partitions import Partitions

MAX_OVERTURNED = 0.2
"""The share of the undisputed cells that a rule may change."""
MAX_REPAIRED, FEW = 0.75, 20
"""The same for a repair, which may always change a few."""
EXAMPLES = 3


def refuse_implausible(decided: Partitions[Decided], book: Rulebook, key: Collection[str]) -> None:
    """Stop if a rule would overturn too many of the cells on which two or more sources all agree, or, in a table
    without a key, nearly all of its cells."""
    judged = [rule for rule in book.rules if rule.given.right not in key]
    found = (_fault(pl.concat(decided.gather(_count, rule, book, bool(key))), rule, book, bool(key)) for rule in judged)
    faults = list(filter(None, found))
    if faults:
        raise VerifuseError("\n".join([*faults, "Remove or narrow the rule, or insist with --force-rules."]))


def _count(decided: Decided, rule: CodedRule, book: Rulebook, keyed: bool) -> pl.DataFrame:
    verdicts = {column: decided.verdicts[column] for column in (*rule.left, rule.right)}
    values = pl.DataFrame({str(c): book.codes(c, verdict)[verdict.value] for c, verdict in verdicts.items()})
    ballots = decided.claims.columns[rule.right].ballots
    agreed = (ballots.sizes == 1) & (ballots.turnout() >= (2 if keyed else 1))
    rows = pl.DataFrame({"group": rule.groups(values), "value": values[str(rule.right)], "agreed": agreed})
    rows = rows.with_columns(key=decided.claims.keys).drop_nulls("group").filter(pl.col("value") >= 0)
    return rows.group_by("group", "value").agg(pl.len(), pl.col("agreed").sum(), pl.col("key").filter("agreed").min())


def _fault(counts: pl.DataFrame, rule: CodedRule, book: Rulebook, keyed: bool) -> str | None:
    counts = counts.group_by("group", "value").agg(pl.col("len", "agreed").sum(), pl.col("key").min())
    usual = pl.col("value").sort_by("len", "agreed", "value", descending=True).first().over("group")
    counts = counts.with_columns(usual=usual if rule.constant is None else rule.constant)
    overturned = counts.filter(pl.col("value") != pl.col("usual"), pl.col("agreed") > 0).sort("key")
    lost, agreed = overturned["agreed"].sum(), counts["agreed"].sum()
    if lost <= (MAX_OVERTURNED * float(agreed) if keyed else max(MAX_REPAIRED * float(agreed), FEW)):
        return None
    names, noun = book.values[rule.right]["name"], "" if keyed else "row "
    examples = (
        f"  {noun}{key}: the input says {names[value]!r}, and the rule would make it {names[other]!r}"
        for key, value, other in overturned.select("key", "value", "usual").head(EXAMPLES).iter_rows()
    )
    heading = f"The rule {rule.given.cited} is probably false: it overturns {lost:,} of {agreed:,} undisputed cells."
    return "\n".join([heading, *examples])
