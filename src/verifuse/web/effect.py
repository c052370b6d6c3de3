"""What the stored answers have changed: a result beside the same run without them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from verifuse.feedback import PAIR
from verifuse.phrases import count
from verifuse.report.captions import captions
from verifuse.results import Result

MOST_CHANGES = 50
Change = tuple[str, str | None, str | None]
"""Where, what it was, and what it is."""


@dataclass(frozen=True)
class AnswerEffect:
    unit: str
    changed: int
    """Decisions that differ, apart from those that the owner checked."""
    changes: Sequence[Change]
    regrouped: Sequence[str] = field(default_factory=list)
    """Such as `2 rows parted`."""

    def __str__(self) -> str:
        return ", ".join([*self.regrouped, f"{count(self.changed, f'other {self.unit}')} changed"])


def measure(before: Result, result: Result, checked: pl.DataFrame) -> AnswerEffect:
    tables = result.tables()
    if "table" in tables:
        return _on_table(before, result, checked)
    name, unit, on = ("labels", "label", ["task"]) if "labels" in tables else ("matches", "pair", list(PAIR))
    decision = (
        pl.col("label") if name == "labels" else pl.col("match").replace_strict({True: "same", False: "different"})
    )
    old = before.tables()[name].select(*on, before=decision)
    both = tables[name].select(*on, now=decision).join(old, on=on, nulls_equal=True)
    differing = both.filter(pl.col("now").ne_missing(pl.col("before"))).with_columns(pl.col(on).replace("", None))
    differing = differing.join(checked, on=on, how="anti", nulls_equal=True)
    changes = differing.select(pl.concat_str(on, separator=" · ", ignore_nulls=True), "before", "now").sort(pl.nth(0))
    return AnswerEffect(unit, changes.height, changes.head(MOST_CHANGES).rows())


def _on_table(before: Result, result: Result, checked: pl.DataFrame) -> AnswerEffect:
    """Each row and column is compared with the earlier one from which most of it comes, so a filled cell counts."""
    if result is before:
        return AnswerEffect("cell", 0, [])
    keys = result.evidence["keys"]["key"]
    names = result.evidence["columns"]["column"]
    rows = _flows(before, result, "records", ["source", "row"], "key")
    columns = _flows(before, result, "columns", ["source", "column"], "merged")
    old_row = _origins(before.evidence["keys"]["key"], keys, rows)
    old_table, new_table = before.tables()["table"], result.tables()["table"]
    parts = [pl.DataFrame(schema=dict.fromkeys(["key", "column", "before", "now"], pl.String))]
    old_names = dict(_main(columns).rows())
    for name in names.sort():
        old_name = old_names.get(name, name)
        if name in new_table.columns and old_name in old_table.columns:
            old = old_table.get_column(old_name).gather(old_row).cast(pl.String)
            new = new_table.get_column(name).cast(pl.String)
            cells = pl.DataFrame({"key": keys, "before": old, "now": new}).filter(old.ne_missing(new))
            parts.append(cells.select("key", pl.lit(name).alias("column"), "before", "now"))
    differing = pl.concat(parts).join(checked, on=["key", "column"], how="anti", maintain_order="left")
    shown = differing.head(MOST_CHANGES)
    named = captions(result, shown["key"])
    changes = [(f"{named[key]} · {column}", old, new) for key, column, old, new in shown.iter_rows()]
    regrouped = [*_regrouped(rows, "row", "joined"), *_regrouped(columns, "column", "merged")]
    return AnswerEffect("cell", differing.height, changes, regrouped)


def _flows(before: Result, result: Result, table: str, member: list[str], group: str) -> pl.DataFrame:
    """How many members each group has `now` from each group `before`. Groups that stay as they were are left out."""
    if table not in result.tables():
        return pl.DataFrame(schema={"now": pl.String, "before": pl.String, "len": pl.UInt32})
    old, new = (each.tables()[table].select(*member, group) for each in (before, result))
    if table == "records" and old.select(member).equals(new.select(member)):  # spares a long join
        moves = pl.DataFrame({"now": new[group], "before": old[group]})
    else:
        moves = new.rename({group: "now"}).join(old.rename({group: "before"}), member).select("now", "before")
    moved = moves.filter(pl.col("now") != pl.col("before"))
    touched = pl.any_horizontal(pl.col(side).is_in(moved[side].implode()) for side in ("now", "before"))
    return moves.filter(touched).group_by("now", "before").len()


def _origins(old_keys: pl.Series, keys: pl.Series, flows: pl.DataFrame) -> pl.Series:
    """For each row, the number of the earlier row from which most of it comes."""
    if flows.is_empty() and keys.equals(old_keys):
        return pl.int_range(len(keys), eager=True)
    main = _main(flows)
    origins = keys.replace(main["now"], main["before"]).to_frame("key")
    return origins.join(old_keys.to_frame("key").with_row_index("row"), "key", "left", maintain_order="left")["row"]


def _main(flows: pl.DataFrame) -> pl.DataFrame:
    ranked = flows.sort(pl.col("now") == pl.col("before"), "len", "before", descending=True)
    return ranked.unique("now", keep="first").select("now", "before")


def _regrouped(flows: pl.DataFrame, noun: str, verb: str) -> list[str]:
    joined = flows.filter(pl.col("now").is_duplicated())["before"].n_unique()
    parted = flows.filter(pl.col("before").is_duplicated())["before"].n_unique()
    return [f"{count(number, noun)} {done}" for number, done in [(joined, verb), (parted, "parted")] if number]
