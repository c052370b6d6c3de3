"""Schema-decomposing truth discovery (Sun, Li, Gao and Wang). Numbers in comments are the paper's equations.

Each claim becomes a triple of source, key and value. Under a rule the key is the row's left side, so rows about
different objects vote together; any other claim's key is its cell.
"""

from collections.abc import Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import combinations

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.fusion.beliefs import Reason, Verdict
from verifuse.fusion.decided import Decided
from verifuse.fusion.rules.coding import Rulebook
from verifuse.inference.arrays import Floats, Ints

EPSILON = 0.01
"""The paper keeps each chance this far from 0 and 1."""
REST = -1
"""The `rule` of a triple that no rule covers."""
KEY = ("column", "rule", "key")


def discover(decided: Decided, book: Rulebook, averaged: Sequence[int], iterations: int) -> tuple[Decided, Floats]:
    """Algorithm 2. The `averaged` columns get weighted means, as section 4.2.6 proposes for numbers."""
    _refuse_undefined(book, averaged)
    triples = discounted(decompose(decided, book), book)
    weights = starting_weights(triples, decided.claims.voters.count)
    averaging = pl.col("column").is_in(averaged) & pl.col("fact").is_null() & pl.col("number").is_not_null()
    for _ in range(iterations):
        chance = pl.Series(weights[triples["source"].to_numpy()]) * triples["discount"]  # (7)
        triples = triples.with_columns(chance=chance.clip(EPSILON, 1 - EPSILON))
        truths = _truths(triples)
        judged = triples.join(truths, on=KEY, suffix="_true")
        error = (pl.col("number") - pl.col("mean")) / pl.col("number").std(ddof=0).over(KEY).clip(1e-12)
        right = pl.when(averaging).then((-(error**2) / 2).exp()).otherwise(pl.col("value") == pl.col("value_true"))
        weights = _share(judged.with_columns(right=right), len(weights))  # (3)
    return _compose(decided, book, truths, averaged), weights


def decompose(decided: Decided, book: Rulebook) -> pl.DataFrame:
    """Rules 1 to 4. The super source's value is each triple's `fact`, and `width` counts its key's attributes."""
    claims = decided.claims
    values = pl.DataFrame({str(n): _codes(decided, book, n)[c.value] for n, c in enumerate(claims.columns)})
    triples = []
    for number, column in enumerate(claims.columns):
        numbers = column.meanings.values["number"].extend_constant(None, 1).gather(column.value)
        rows = pl.DataFrame({"source": claims.voters.source, "value": values[str(number)], "number": numbers})
        rows = rows.with_row_index("row").with_columns(column=number, fact=pl.lit(None, pl.Int64))
        covered = np.zeros(rows.height, dtype=bool)
        for rule in book.into(number):
            key = rule.groups(values)
            fact = pl.lit(rule.constant, pl.Int64)
            triples.append(rows.with_columns(rule=rule.number, key=key, width=len(rule.left), fact=fact))
            covered |= key.is_not_null().to_numpy()
        triples.append(rows.with_columns(rule=REST, key=claims.key.astype(np.int64), width=1).filter(~covered))
    return pl.concat(triples).drop_nulls("key").filter(pl.col("value") >= 0)


def discounted(triples: pl.DataFrame, book: Rulebook) -> pl.DataFrame:
    """A source that contradicts itself casts doubt on every entry in the conflict, on the left side too."""
    share = pl.len().over(*KEY, "source", "value") / pl.len().over(*KEY, "source")
    share = pl.when(pl.col("fact").is_null()).then(share).otherwise(pl.col("value") == pl.col("fact"))
    conflicts = triples.with_columns(factor=share + (1 - share) * pl.col("width") / (pl.col("width") + 1))  # (6)
    conflicts = conflicts.filter(pl.col("factor") < 1)
    entries = [conflicts.select("row", "column", "factor")]
    for rule in book.rules:
        entries += [conflicts.filter(rule=rule.number).select("row", column=c, factor="factor") for c in rule.left]
    discounts = pl.concat(entries).group_by("row", "column").agg(discount=pl.col("factor").product())
    return triples.join(discounts, on=["row", "column"], how="left").with_columns(pl.col("discount").fill_null(1))


def starting_weights(triples: pl.DataFrame, sources: int) -> Floats:
    """The largest share of a source's claims that can be right (1, 2)."""
    hoped = pl.col("fact").fill_null(pl.col("value").mode().min().over(*KEY, "source"))
    return _share(triples.with_columns(right=pl.col("value") == hoped), sources)


def _share(triples: pl.DataFrame, sources: int) -> Floats:
    source = triples["source"].to_numpy()
    right = triples["right"].cast(float).to_numpy()
    return np.bincount(source, right, sources) / np.maximum(np.bincount(source, minlength=sources), 1)


def _truths(triples: pl.DataFrame) -> pl.DataFrame:
    """Each key's value of highest summed log-odds (12), with its posterior (10)."""
    chance, score, mass = map(pl.col, ("chance", "score", "mass"))
    values = triples.group_by(*KEY, "value", "fact").agg(
        pl.col("number").first(), score=(chance / (1 - chance)).log().sum().round(9), mass=chance.sum()
    )
    return (
        values.sort("value")
        .group_by(KEY)
        .agg(
            value=pl.col("fact").first().fill_null(pl.col("value").get(score.arg_max())),
            confidence=1 / (score - score.max()).exp().sum(),
            tie=(score == score.max()).sum() > 1,
            mean=(pl.col("number") * mass).sum() / mass.filter(pl.col("number").is_not_null()).sum(),
        )
    )


def _compose(decided: Decided, book: Rulebook, truths: pl.DataFrame, averaged: Sequence[int]) -> Decided:
    """Algorithm 1. A left side that nobody claimed has no truth, and leaves its cell blank."""
    items = len(decided.claims.keys)
    filled: dict[str, pl.Series] = {}
    verdicts = {}
    free = [number for number in range(len(decided.verdicts)) if number not in book.order]
    for number in [*free, *book.order]:
        keys = pl.DataFrame({"key": np.arange(items)}).with_columns(rule=REST, fact=pl.lit(None, pl.Int64))
        for rule in sorted(book.into(number), key=lambda rule: rule.constant is not None):
            group = rule.groups(pl.DataFrame(filled))
            covered = {"key": pl.lit(group), "rule": pl.lit(rule.number), "fact": pl.lit(rule.constant)}
            keys = keys.with_columns(
                **{n: pl.when(group.is_not_null()).then(v).otherwise(n) for n, v in covered.items()}
            )
        found = keys.join(truths.filter(column=number), on=["rule", "key"], how="left", maintain_order="left")
        stated = pl.col("fact").is_not_null()
        found = found.with_columns(
            value=pl.coalesce("fact", "value", -1),
            confidence=pl.when(stated).then(1).otherwise(pl.col("confidence").fill_null(0)),
            tie=pl.col("tie").fill_null(False) & ~stated,
        )
        filled[str(number)] = found["value"]
        verdicts[number] = _verdict(decided, book, number, found, number in averaged)
    return decided.revised(verdicts)


def _verdict(decided: Decided, book: Rulebook, number: int, found: pl.DataFrame, averaged: bool) -> Verdict:
    verdict = decided.verdicts[number]
    item = np.arange(found.height)
    value, rule = (found[name].to_numpy() for name in ("value", "rule"))
    is_as_voted = value == _codes(decided, book, number)[verdict.value]
    reason = np.where((rule == REST) | is_as_voted, Reason.SOURCES, Reason.RULE + rule)
    if number in book.values:
        verdict = verdict.spelled(item, book.values[number]["name"].extend_constant(None, 1).gather(value))
        value = book.local_codes(number, verdict)[value]
        verdict = replace(verdict, values=pl.concat([verdict.values, book.values[number]]))
    if averaged:
        mean = pl.when(pl.col("fact").is_null()).then(pl.col("mean").fill_nan(None).round_sig_figs(10).cast(pl.String))
        text = found.select(mean.str.strip_suffix(".0")).to_series()
        verdict = verdict.spelled(item, text.fill_null(verdict.text))
    return verdict.overruled(item, value, reason, found["confidence"].to_numpy(), found["tie"].to_numpy())


def _codes(decided: Decided, book: Rulebook, number: int) -> Ints:
    verdict = decided.verdicts[number]
    return book.codes(number, verdict) if number in book.values else np.append(np.arange(verdict.values.height), -1)


def _refuse_undefined(book: Rulebook, averaged: Sequence[int]) -> None:
    def refusal(what: str) -> VerifuseError:
        return VerifuseError(f"The method sdtd does not define {what}. The default method does.")

    for first, second in combinations((rule for rule in book.rules if rule.constant is None), 2):
        exclusive = any(second.conditions.get(column, value) != value for column, value in first.conditions.items())
        if first.right == second.right and not exclusive:
            raise refusal(f"two rules for one column, as in {first.given.cited} and {second.given.cited}")
    for rule in (rule for rule in book.rules if set(rule.left) & set(averaged)):
        raise refusal(f"a mean on the left side of {rule.given.cited}")
    try:
        TopologicalSorter({c: [left for rule in book.into(c) for left in rule.left] for c in book.order}).prepare()
    except CycleError as error:
        cycle = [
            rule.given.cited
            for rule in book.rules
            if rule.right in error.args[1] and set(rule.left) & set(error.args[1])
        ]
        raise refusal(f"a cycle of rules, as in {' and '.join(cycle)}") from None
