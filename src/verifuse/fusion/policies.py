"""The user's own way to choose a column's value, in place of inference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.fusion.beliefs import Reason, Verdict
from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.computed import means, unions
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.sources.models import ErrorModel
from verifuse.inference.arrays import Floats
from verifuse.phrases import listed
from verifuse.tables.names import find_name
from verifuse.values import constant_meanings

NAMES = ("newest", "largest", "smallest", "mean", "union", "priority:SOURCE,...")
KINDS_NEEDED = {"largest": ("number", "date", "time"), "smallest": ("number", "date", "time"), "mean": ("number",)}


@dataclass(frozen=True)
class Policy:
    name: str
    column: str
    sources: Sequence[int] = ()
    """For `priority`: the preferred sources, best first."""

    @classmethod
    def parse(cls, text: str, number: int, encoding: Encoding) -> Self:
        name, _, sources = (part.strip() for part in text.partition(":"))
        name = name.lower()
        column = encoding.layout.columns[number]
        kind = encoding.profiles[number].kind
        if name == "priority" and sources:
            return cls(name, column, [source_number(source.strip(), encoding) for source in sources.split(",")])
        if name not in NAMES:
            raise VerifuseError(f"{column!r} has the policy {text!r}. Use one of: {', '.join(NAMES)}.")
        if name == "newest" and not encoding.layout.time:
            raise VerifuseError(f"The policy 'newest' of {column!r} needs to know each row's time. Add --time COL.")
        if kind not in KINDS_NEEDED.get(name, (kind,)):
            raise VerifuseError(
                f"The policy {name!r} needs numbers, but {column!r} is read as {kind}. "
                f"Choose another, or state --kind '{column}=number'."
            )
        return cls(name, column)


def source_number(name: str, encoding: Encoding) -> int:
    names = encoding.sources.to_list()
    if (found := find_name(name, names, "the sources")) is None:
        raise VerifuseError(f"There is no source {name!r}. The sources are {listed(names)}.")
    return names.index(found)


def apply(policy: Policy, claims: Claims, number: int, verdict: Verdict, model: ErrorModel) -> Verdict:
    """Where the policy leaves several claims equal, or none, inference decides."""
    column = claims.columns[number]
    rows = _claims(claims, column, verdict)
    if policy.name in KINDS_NEEDED:
        rows = _with_amounts(rows, column)
        _refuse_mixed_units(policy, rows, claims, column)
    if policy.name == "mean":
        weight = model.weights(number)[rows["source"].to_numpy()]
        return _computed(verdict, means(rows.with_columns(weight=weight), column.meanings), column)
    if policy.name == "union":
        return _computed(verdict, unions(rows, column.meanings), column)
    rows = rows.with_columns(merit=pl.Series(_merit(policy, claims, rows), nan_to_null=True))
    best = rows.drop_nulls("merit").filter(pl.col("merit") == pl.col("merit").max().over("item"))
    best = best.unique(["item", "value"]).filter(pl.col("chance") == pl.col("chance").max().over("item"))
    chosen = best.group_by("item").agg(pl.col("value").min(), pl.col("chance").first(), tie=pl.len() > 1)
    item, value, chance, tie = (column.to_numpy() for column in chosen)
    return verdict.overruled(item, value, Reason.POLICY, chance, tie)


def from_one_record(group: Sequence[int], claims: Claims, verdicts: Sequence[Verdict]) -> dict[int, Verdict]:
    """Take the group's columns from each key's best row: one that policies chose, and then the most believed."""
    merit = np.zeros(len(claims.key))
    for number in group:
        claimed = claims.columns[number].value
        verdict = verdicts[number]
        pinned = (verdict.reason >= Reason.POLICY)[claims.key] & (verdict.value[claims.key] == claimed)
        merit += verdict.belief.chance(claims.key, claimed) + len(group) * pinned
    rows = pl.DataFrame({str(number): claims.columns[number].value for number in group})
    rows = rows.with_columns(key=claims.key, merit=merit.round(9)).unique()
    rows = rows.filter(pl.col("merit") == pl.col("merit").max().over("key")).with_columns(tie=pl.len().over("key") > 1)
    best = rows.sort(pl.all()).unique("key", keep="first")
    return {number: _taken(verdicts[number], best.select("key", str(number), "tie")) for number in group}


def _taken(verdict: Verdict, best: pl.DataFrame) -> Verdict:
    """With the value of each key's best row, unless the cell is checked or blank."""
    keys = best["key"].to_numpy()
    is_free = (verdict.reason[keys] != Reason.CHECKED) & (verdict.value[keys] >= 0)
    item, value, tie = (column.to_numpy() for column in best.filter(is_free))
    chance = np.where(value >= 0, verdict.belief.chance(item, value), np.exp(verdict.belief.rest[item]))
    return verdict.overruled(item, value, Reason.POLICY, chance, tie & verdict.tie[item])


def _claims(claims: Claims, column: ClaimColumn, verdict: Verdict) -> pl.DataFrame:
    """Each claim's `row`, `item`, `value`, `source` and `spelling`, and the `chance` of its value."""
    row = np.flatnonzero(column.value >= 0)
    item = column.item[row]
    value = column.value[row]
    return pl.DataFrame(
        {
            "row": row,
            "item": item,
            "value": value,
            "source": claims.voters.source[row],
            "spelling": column.meanings.spelling[row],
            "chance": verdict.belief.chance(item, value).round(9),
        }
    )


def _with_amounts(rows: pl.DataFrame, column: ClaimColumn) -> pl.DataFrame:
    """With each claim's `amount`, and its `unit` if that is a currency or not the column's."""
    values = column.meanings.values
    if "amount" not in values.columns:
        values = values.with_columns(amount="number", unit=pl.lit(None, pl.String))
    return rows.hstack(values.select("amount", "unit")[rows["value"]])


def _refuse_mixed_units(policy: Policy, rows: pl.DataFrame, claims: Claims, column: ClaimColumn) -> None:
    """A bare number is in its cell's currency, but in the column's unit."""
    unit = pl.col("unit")
    if getattr(column.meanings.profile.parser, "unit", None):
        unit = unit.fill_null("")
    amounts = rows.drop_nulls("amount").with_columns(unit)
    mixed = amounts.filter(pl.col("unit").drop_nulls().n_unique().over("item") > 1).drop_nulls("unit")
    if mixed.height:
        first = mixed.filter(pl.col("item") == pl.col("item").min()).sort("spelling").unique("unit", keep="first")
        texts = column.meanings.spellings.gather(first["spelling"].sort())
        raise VerifuseError(
            f"The policy {policy.name!r} cannot compare {listed(texts)}, which {policy.column!r} has for the key "
            f"{claims.keys[first['item'][0]]!r}: their currencies or units differ "
            f"({', '.join(sorted(filter(None, first['unit'])))}). Convert them first, or choose another policy."
        )


def _merit(policy: Policy, claims: Claims, rows: pl.DataFrame) -> Floats:
    """For each claim; the highest wins, and NaN takes no part."""
    if policy.name == "priority":
        rank = np.full(claims.voters.count, np.nan)
        rank[list(policy.sources)] = -np.arange(len(policy.sources))
        return rank[rows["source"].to_numpy()]
    if policy.name == "newest" and claims.time is not None:
        return claims.time[rows["row"].to_numpy()]
    amount = rows["amount"].to_numpy()
    return amount if policy.name == "largest" else -amount


def _computed(verdict: Verdict, cells: pl.DataFrame, column: ClaimColumn) -> Verdict:
    """With each of these cells' `text` as a new value."""
    meanings = constant_meanings(cells["text"], column.meanings.profile, column.meanings.conventions)
    item = cells["item"].to_numpy()
    value = verdict.values.height + np.arange(cells.height)
    verdict = replace(
        verdict, values=pl.concat([verdict.values, pl.DataFrame({"meaning": meanings, "name": cells["text"]})])
    )
    return verdict.overruled(item, value, Reason.POLICY, cells["confidence"].to_numpy()).spelled(item, cells["text"])
