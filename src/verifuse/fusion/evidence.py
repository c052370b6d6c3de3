"""Why each cell has its value: kept in compact, numbered tables, and spelled out on request."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.fusion.beliefs import Verdict
from verifuse.fusion.claims import ClaimColumn
from verifuse.fusion.decided import Decided
from verifuse.fusion.stacking import Arrays, stacked
from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.tables import find_name, missing_name
from verifuse.tables.names import locate

Lookup = Callable[[str], pl.LazyFrame]
"""Gives a table of the evidence by name: those of `record`, and `cells`, `columns` and `sources`."""


def record(decided: Decided, weights: Sequence[Floats]) -> dict[str, pl.DataFrame]:
    """The evidence tables of a partition.

    `rows` has each row's place and, for each column, the numbers of its claim's spelling (`s0`, ...) and value
    (`v0`, ...). `spellings` and `names` have the texts behind those numbers. `options` has each value's probability,
    `votes` the votes that count less than one, and `weights` those of the sources.
    """
    claims = decided.claims
    numbers = {f"v{n}": column.value for n, column in enumerate(claims.columns)}
    numbers |= {f"s{n}": column.meanings.spelling[: len(claims.key)] for n, column in enumerate(claims.columns)}
    places = {"item": claims.key.astype(np.int32, copy=False), "source": claims.voters.source}
    options = claims.each(lambda _, number: _options(decided.verdicts[number]))
    return {
        "keys": claims.keys.to_frame("key"),
        "rows": claims.places.hstack(pl.DataFrame(places | numbers)),
        "options": pl.concat(map(stacked, zip(*options, strict=True))),
        "names": _numbered([verdict.values["name"] for verdict in decided.verdicts], "value", "name"),
        "spellings": _numbered([column.meanings.spellings for column in claims.columns], "spelling", "text"),
        "votes": stacked(claims.each(lambda column, _: _lesser_votes(column))),
        "weights": stacked(list(map(_weights, claims.columns, weights or [np.empty(0)]))),
    }


def _numbered(texts: Sequence[pl.Series], number: str, name: str) -> pl.DataFrame:
    numbers = stacked([{number: np.arange(len(each), dtype=np.int32)} for each in texts])
    return numbers.insert_column(1, pl.concat(texts).alias(name))


def _options(verdict: Verdict) -> tuple[Arrays, Arrays]:
    """The belief's options, and the chosen values that were none, such as means."""
    belief = verdict.belief
    is_chosen = verdict.value[belief.item] == belief.value
    is_unlisted = verdict.value >= 0
    is_unlisted[belief.item[is_chosen]] = False
    other = np.flatnonzero(is_unlisted)

    def arrays(item: Ints, value: Ints, probability: Floats, chosen: Bools) -> Arrays:
        numbers = {"item": item.astype(np.int32, copy=False), "value": value.astype(np.int32, copy=False)}
        return {**numbers, "probability": probability.astype(np.float32, copy=False), "chosen": chosen}

    listed = arrays(belief.item, belief.value, np.exp(belief.score), is_chosen)
    return listed, arrays(other, verdict.value[other], verdict.confidence[other], is_unlisted[other])


def _lesser_votes(column: ClaimColumn) -> Arrays:
    less = np.flatnonzero(column.own.data < 1)
    option = column.ballots.option_of_vote()[less] if len(less) else less
    share = column.ballots.votes.data[less]
    return {
        "item": column.ballots.item[option].astype(np.int32),
        "value": column.ballots.value[option].astype(np.int32),
        "source": column.own.indices[less].astype(np.int32),
        "share": share,
        "discount": 1 - column.own.data[less] / share,
    }


def _weights(column: ClaimColumn, weights: Floats) -> Arrays:
    source = np.flatnonzero(np.bincount(column.own.indices)[: len(weights)]).astype(np.int32)
    return {"source": source, "weight": weights[source]}


def cells_named(lookup: Lookup, key: str | None, column: str | None) -> pl.DataFrame:
    """The cells of a key and a column, as a user types them. None stands for all."""
    keys = lookup("keys").collect()
    columns = lookup("columns").collect()
    if key is not None:
        keys = keys[locate(pl.Series([key.strip()]), keys["key"]).drop_nulls()]
        if keys.is_empty():
            raise VerifuseError(f"The result has no key {key!r}. Write it as the column 'key' of cells.csv does.")
    if column is not None:
        names = columns["column"].to_list()
        if (found := find_name(column, names, "the result")) is None:
            raise missing_name(column, names, "the result")
        columns = columns.filter(column=found)
    return keys.join(columns, how="cross", maintain_order="left_right")


def trace(lookup: Lookup, wanted: pl.DataFrame) -> pl.DataFrame:
    """For the wanted cells (`key`, `column`), in their order: one row for each claim, and for each unclaimed value."""
    cells = _numbered_cells(lookup, wanted)
    items = cells["item"].unique().implode()
    claims = _claims(lookup, items, cells["number"].unique().to_list())
    rows = (
        _about(lookup, "options", items)
        .join(claims, ["item", "number", "value"], "full", coalesce=True)
        .join(cells.lazy(), ["item", "number"])
        .join(lookup("names").rename({"column": "number"}), ["number", "value"], "left")
    )
    is_value = pl.col("value") >= 0
    is_chosen = pl.col("chosen").fill_null(False)
    rows = rows.with_columns(
        shown=pl.coalesce(pl.when(is_chosen).then("decided"), _usual("text"), "name").str.strip_chars(),
        probability=pl.coalesce(pl.when(is_chosen).then("confidence"), pl.col("probability").cast(pl.Float64)),
    )
    order = "place", ~is_chosen, ~is_value, -pl.col("probability").round(6), "shown", "who", "file", "row"
    traced = rows.sort(order, nulls_last=True).select(
        "key",
        "column",
        value=pl.when(is_value).then("shown"),
        probability=pl.when(is_value).then(pl.col("probability").fill_null(0).round(4)),
        chosen=is_chosen,
        source="who",
        text="text",
        file="file",
        sheet="sheet",
        row="row",
        weight=pl.when(is_value).then(pl.col("weight") * pl.col("share").fill_null(1)).round(3),
        discount=pl.when(is_value & pl.col("who").is_not_null()).then(pl.col("discount").fill_null(0)).round(3),
        reason=pl.col("reason").fill_null("sources"),
    )
    return traced.collect()


def _numbered_cells(lookup: Lookup, wanted: pl.DataFrame) -> pl.DataFrame:
    """The wanted cells with their `place` among these, their `item`, their column's `number`, and what was decided."""
    keys = lookup("keys").with_row_index("item").cast({"item": pl.Int32})
    columns = lookup("columns").with_row_index("number").cast({"number": pl.UInt16})
    decided = lookup("cells").select("key", "column", "confidence", "reason", decided="value")
    cells = wanted.lazy().select("key", "column").with_row_index("place")
    return cells.join(keys, on="key").join(columns, on="column").join(decided, ["key", "column"], "left").collect()


def rivals(traced: pl.DataFrame) -> pl.DataFrame:
    """The values of traced cells, each with its `probability` and its `sources`."""
    sources = pl.col("source").drop_nulls().unique(maintain_order=True).str.join(", ")
    values = traced.drop_nulls("value").group_by("key", "column", "value", maintain_order=True)
    return values.agg(pl.col("probability").first().fill_null(0), sources=sources)


def _about(lookup: Lookup, name: str, items: pl.Series) -> pl.LazyFrame:
    return lookup(name).filter(pl.col("item").is_in(items)).rename({"column": "number"}, strict=False)


def _claims(lookup: Lookup, items: pl.Series, numbers: Sequence[int]) -> pl.LazyFrame:
    """Each claim about these items in these columns, with its text, its weight and `who` made it."""
    rows = _about(lookup, "rows", items).collect()
    numbers = numbers or [0]
    written = pl.concat([rows.select("item", "source", "file", "sheet", "row")] * len(numbers)).with_columns(
        spelling=pl.concat(rows[f"s{n}"] for n in numbers),
        value=pl.concat(rows[f"v{n}"] for n in numbers),
        number=np.repeat(np.array(numbers, np.uint16), rows.height),
    )
    return (
        written.lazy()
        .join(lookup("spellings").rename({"column": "number"}), ["number", "spelling"])
        .join(_about(lookup, "votes", items), ["item", "number", "value", "source"], "left")
        .join(lookup("weights").rename({"column": "number"}), ["number", "source"], "left")
        .join(lookup("sources").select(who="source").with_row_index("source").cast({"source": pl.Int32}), "source")
    )


def _usual(name: str) -> pl.Expr:
    return pl.col(name).drop_nulls().mode().min().over("item", "number", "value")
