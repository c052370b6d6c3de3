"""What a stored run decided, in the three forms that can be judged: groups, pairs and values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from verifuse import runs
from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR
from verifuse.feedback.items import Items
from verifuse.fusion import evidence
from verifuse.schema.naming import resolver
from verifuse.tables import Table, find_name
from verifuse.tables.writing import unguard

EVALUABLE = ("merge", "fuse", "repair", "match", "reconcile", "aggregate")
CELL = ("key", "column")


@dataclass(frozen=True)
class Groups:
    """Records in entities, or columns in output columns."""

    kind: str
    """`records` or `columns`, as in questions.csv."""
    members: pl.DataFrame
    """`source`, `name`, `group` and `confidence`. Records also have their `row`."""

    @cached_property
    def items(self) -> Items:
        return Items(self.members.select("source", "name"))

    def subject(self, same_source: pl.Expr) -> pl.Expr:
        """What a pair counts towards. Duplicates within one of several sources are measured apart from the links."""
        if self.kind == "columns":
            return pl.when(~same_source).then(pl.lit("columns"))
        if self.members["source"].n_unique() == 1:
            return pl.lit("links")
        return pl.when(same_source).then(pl.lit("duplicates")).otherwise(pl.lit("links"))


class Decisions:
    """The results in an output folder. Each is read on first use, and is None if the command has none."""

    def __init__(self, out: runs.Out) -> None:
        self.out: Path = runs.as_path(out)
        self.command = runs.command(out)
        if self.command not in EVALUABLE:
            raise VerifuseError(f"{out} holds a run of {self.command}. Evaluate one of {', '.join(EVALUABLE)}.")

    @cached_property
    def records(self) -> Groups | None:
        if self.command != "merge":
            return None
        rows = self._written("records")
        members = rows.select("source", "row", pl.col("confidence").cast(pl.Float64), name="record", group="key")
        unkeyed = pl.concat_str("source", "name", separator="\0")
        return Groups("records", members.with_columns(pl.col("group").fill_null(unkeyed)))

    @cached_property
    def columns(self) -> Groups | None:
        if self.command not in ("merge", "match"):
            return None
        headers = runs.evidence(self.out, "headers").unique(["source", "column"], keep="first", maintain_order=True)
        return Groups("columns", headers.select("source", "confidence", name="column", group="merged"))

    @cached_property
    def matches(self) -> pl.DataFrame | None:
        """PAIR, `match` and `probability`."""
        if self.command not in ("match", "reconcile"):
            return None
        pairs = self._written("matches")
        return pairs.select(pl.col(PAIR).fill_null(""), pl.col("match") == "true", pl.col("probability").cast(float))

    @cached_property
    def cells(self) -> pl.DataFrame | None:
        """`key`, `column`, `value` and `confidence`. A cell that is not listed is blank."""
        if self.command not in ("merge", "fuse", "repair"):
            return None
        parts = (runs.evidence(self.out, f"{part}cells") for part in runs.partitions(self.out))
        return pl.concat(part.select(*CELL, "value", "confidence") for part in parts)

    @cached_property
    def labels(self) -> pl.DataFrame | None:
        """`task`, `value` and `confidence`."""
        if self.command != "aggregate":
            return None
        return self._written("labels").select("task", pl.col("confidence").cast(float), value="label")

    @cached_property
    def table(self) -> pl.DataFrame:
        """The output table as text, with each row's key under the header "\\0key"."""
        keys = pl.concat(runs.evidence(self.out, f"{part}keys")["key"] for part in runs.partitions(self.out))
        return self._written("table").with_columns(keys.alias("\0key"))

    @cached_property
    def sources(self) -> Sequence[Table]:
        return runs.load(self.out).inputs.get("files", ())

    def column_named(self, name: str) -> str | None:
        """The output column for its own name or, after a merge, for a source's header."""
        if self.command != "merge":
            return find_name(name, self.table.columns, "The result")
        try:
            return resolver(runs.evidence(self.out, "headers"))(name)
        except VerifuseError:
            return None

    def compared_records(self) -> pl.DataFrame:
        """Pairs that the linker weighed, as `one`, `other` and `probability`."""
        assert self.records is not None
        links = self._written("links").with_columns(pl.col("probability").cast(float))
        return self.records.items.numbered(links).select("one", "other", "probability")

    def compared_columns(self) -> pl.DataFrame:
        """The same for any two output columns. They may be one only as far as both are in doubt."""
        assert self.columns is not None
        members = self.columns.members.with_row_index("one")
        groups = members.group_by("group").agg(pl.col("one").min(), doubt=1 - pl.col("confidence").min())
        pairs = groups.join(groups, how="cross").filter(pl.col("one") < pl.col("one_right"))
        return pairs.select("one", other="one_right", probability=pl.min_horizontal("doubt", "doubt_right"))

    def claims(self, cells: pl.DataFrame) -> pl.DataFrame:
        """The evidence on these cells, as `explain` gives it."""

        def traced(part: str) -> pl.DataFrame:
            return evidence.trace(lambda name: runs.evidence(self.out, part + name).lazy(), cells)

        return pl.concat(map(traced, runs.partitions(self.out)))

    def _written(self, name: str) -> pl.DataFrame:
        try:
            frame = pl.read_csv(self.out / f"{name}.csv", infer_schema=False, glob=False)
        except (OSError, pl.exceptions.PolarsError):
            raise VerifuseError(f"{self.out / name}.csv is missing or changed. Run the command again.") from None
        return pl.DataFrame([unguard(column) for column in frame])
