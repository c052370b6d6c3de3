"""The user's own way to choose a column's value, in place of inference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.fusion.beliefs import Reason, Verdict
from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.sources.models import ErrorModel
from verifuse.inference.arrays import Floats
from verifuse.phrases import listed
from verifuse.tables.names import find_name
from verifuse.values import Reading
from verifuse.values.text import items

NAMES = ("newest", "largest", "smallest", "mean", "union", "priority:SOURCE,...")
MEAN_DIGITS = 8


@dataclass(frozen=True)
class Policy:
    name: str
    sources: Sequence[int] = ()
    """For `priority`: the preferred sources, best first."""

    @classmethod
    def parse(cls, text: str, number: int, encoding: Encoding) -> Self:
        name, _, sources = (part.strip() for part in text.partition(":"))
        name, column, kind = name.lower(), encoding.layout.columns[number], encoding.profiles[number].kind
        if name == "priority" and sources:
            return cls(name, [source_number(source.strip(), encoding) for source in sources.split(",")])
        if name not in NAMES:
            raise VerifuseError(f"{column!r} has the policy {text!r}. Use one of: {', '.join(NAMES)}.")
        if name == "newest" and not encoding.layout.time:
            raise VerifuseError(f"The policy 'newest' of {column!r} needs to know each row's time. Add --time COL.")
        needs = {"largest": ("number", "date", "time"), "smallest": ("number", "date", "time"), "mean": ("number",)}
        if kind not in needs.get(name, (kind,)):
            raise VerifuseError(
                f"The policy {name!r} needs numbers, but {column!r} is read as {kind}. "
                f"Choose another, or state --kind '{column}=number'."
            )
        return cls(name)


def source_number(name: str, encoding: Encoding) -> int:
    names = encoding.sources.to_list()
    if (found := find_name(name, names, "the sources")) is None:
        raise VerifuseError(f"There is no source {name!r}. The sources are {listed(names)}.")
    return names.index(found)


def apply(policy: Policy, claims: Claims, number: int, verdict: Verdict, model: ErrorModel, european: bool) -> Verdict:
    """Where the policy leaves several claims equal, or none, inference decides."""
    column = claims.columns[number]
    rows, reading = _claims(claims, column, verdict), column.meanings.reading
    if policy.name == "mean":
        rows = rows.with_columns(weight=(model.weights(number)[claims.voters.source])[rows["row"].to_numpy()])
        return _computed(verdict, _means(rows, column, european), reading, european)
    if policy.name == "union":
        return _computed(verdict, _unions(rows, column), reading, european)
    rows = rows.with_columns(merit=pl.Series(_merit(policy, claims, column)[rows["row"].to_numpy()], nan_to_null=True))
    best = rows.drop_nulls("merit").filter(pl.col("merit") == pl.col("merit").max().over("item"))
    best = best.unique(["item", "value"]).filter(pl.col("chance") == pl.col("chance").max().over("item"))
    chosen = best.group_by("item").agg(pl.col("value").min(), pl.col("chance").first(), tie=pl.len() > 1)
    item, value, chance, tie = (column.to_numpy() for column in chosen)
    return verdict.overruled(item, value, Reason.POLICY, chance, tie)


def from_one_record(group: Sequence[int], claims: Claims, verdicts: Sequence[Verdict]) -> dict[int, Verdict]:
    """Take the group's columns from each key's best row: one that policies chose, and then the most believed."""
    merit, columns = np.zeros(len(claims.key)), [claims.columns[number] for number in group]
    for number, column in zip(group, columns, strict=True):
        verdict = verdicts[number]
        pinned = (verdict.reason >= Reason.POLICY)[claims.key] & (verdict.value[claims.key] == column.value)
        merit += verdict.belief.chance(claims.key, column.value) + len(group) * pinned
    rows = pl.DataFrame({f"v{n}": column.value for n, column in enumerate(columns)})
    rows = rows.with_columns(key=claims.key, merit=merit.round(9)).unique()
    rows = rows.filter(pl.col("merit") == pl.col("merit").max().over("key")).with_columns(tie=pl.len().over("key") > 1)
    best = rows.sort(pl.all()).unique("key", keep="first")
    taken = {}
    for n, number in enumerate(group):
        verdict, item, value = verdicts[number], best["key"].to_numpy(), best[f"v{n}"].to_numpy()
        free = (verdict.reason[item] != Reason.CHECKED) & (verdict.value[item] >= 0)
        item, value, tie = item[free], value[free], best["tie"].to_numpy()[free]
        chance = np.where(value >= 0, verdict.belief.chance(item, value), np.exp(verdict.belief.rest[item]))
        taken[number] = verdict.overruled(item, value, Reason.POLICY, chance, tie & verdict.tie[item])
    return taken


def _claims(claims: Claims, column: ClaimColumn, verdict: Verdict) -> pl.DataFrame:
    row = np.flatnonzero(column.value >= 0)
    item, value = column.item[row], column.value[row]
    chance = verdict.belief.chance(item, value).round(9)
    return pl.DataFrame(
        {"row": row, "item": item, "value": value, "chance": chance, "source": claims.voters.source[row]}
    )


def _merit(policy: Policy, claims: Claims, column: ClaimColumn) -> Floats:
    """For each row; the highest wins, and NaN takes no part."""
    if policy.name == "priority":
        rank = np.full(claims.voters.count, np.nan)
        rank[list(policy.sources)] = -np.arange(len(policy.sources))
        return rank[claims.voters.source]
    if policy.name == "newest" and claims.time is not None:
        return claims.time
    number = np.append(column.meanings.values["number"].to_numpy(), np.nan)[column.value]
    return number if policy.name == "largest" else -number


def _means(rows: pl.DataFrame, column: ClaimColumn, european: bool) -> pl.DataFrame:
    """Each source counts once, by its weight, and only in the commonest currency. The mean is as sure as the claims
    within a hundredth of it."""
    amounts = column.meanings.values.select("number", currency=pl.col("meaning").str.extract(r"~(\w+)$"))
    rows = rows.hstack(amounts[rows["value"]]).drop_nulls("number")
    rows = rows.with_columns(usual=pl.col("currency").drop_nulls().mode().min().over("item"))
    rows = rows.filter((pl.col("currency") == pl.col("usual")).fill_null(True))
    rows = rows.unique(["item", "source", "value"]).with_columns(pl.col("weight") / pl.len().over("item", "source"))
    mean = (pl.col("number") * pl.col("weight")).sum() / pl.col("weight").sum()
    mean = pl.when(mean.abs() < 10**MEAN_DIGITS).then(mean.round_sig_figs(MEAN_DIGITS)).otherwise(mean.round())
    rows = rows.with_columns(mean=mean.over("item")).unique(["item", "value"])
    near = (pl.col("number") - pl.col("mean")).abs() <= pl.col("mean").abs() / 100
    amount = pl.col("mean").first().cast(pl.String).str.strip_suffix(".0")
    amount = amount.str.replace(".", ",", literal=True) if european else amount
    text = pl.concat_str(
        amount,
        pl.col("usual").first().str.to_uppercase(),
        pl.lit(column.meanings.reading.unit, pl.String),
        separator=" ",
        ignore_nulls=True,
    )
    text = text.str.replace(r"^(\S+) USD$", "$$${1}")
    return rows.group_by("item").agg(text=text, confidence=pl.col("chance").filter(near).sum())


def _unions(rows: pl.DataFrame, column: ClaimColumn) -> pl.DataFrame:
    """A union holds the truth if any of its lists does."""
    rows = rows.with_columns(spelling=column.meanings.spelling[rows["row"].to_numpy()])
    parts = items(column.meanings.spellings, people=column.meanings.kind == "people")
    members = rows.join(parts.select("core", part="item", spelling="row"), on="spelling")
    members = members.group_by("item", "core").agg(pl.col("part").mode().min()).sort("item", "core")
    unions = members.group_by("item").agg(text=pl.col("part").str.join("; "))
    return unions.join(rows.unique(["item", "value"]).group_by("item").agg(confidence=pl.col("chance").sum()), "item")


def _computed(verdict: Verdict, cells: pl.DataFrame, reading: Reading, european: bool) -> Verdict:
    values = pl.DataFrame({"meaning": reading.parse(cells["text"], european=european)["core"], "name": cells["text"]})
    item, value = cells["item"].to_numpy(), verdict.values.height + np.arange(cells.height)
    verdict = replace(verdict, values=pl.concat([verdict.values, values]))
    return verdict.overruled(item, value, Reason.POLICY, cells["confidence"].to_numpy()).spelled(item, cells["text"])
