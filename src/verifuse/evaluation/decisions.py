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
from verifuse.linkage.register.ids import as_ids
from verifuse.runs.draft import is_untouched
from verifuse.runs.register import input_tables
from verifuse.runs.stored import StoredRun
from verifuse.schema.mapping import SchemaMapping
from verifuse.schema.naming import resolver
from verifuse.tables import Table, find_name
from verifuse.tables.writing import unguard

EVALUABLE = ("merge", "fuse", "repair", "match", "reconcile", "aggregate")
CELL = ("key", "column")


@dataclass(frozen=True)
class Clustering:
    """Records in entities."""

    members: pl.DataFrame
    """For each row of the input: `source`, `row`, `name` (its record), `group` and `confidence`."""

    @cached_property
    def items(self) -> Items:
        return Items(self.members.select("source", "name"))

    def subject(self, same_source: pl.Expr) -> pl.Expr:
        """What a pair counts towards. Duplicates within one of several sources are measured apart from the links."""
        if self.members["source"].n_unique() == 1:
            return pl.lit("links")
        return pl.when(same_source).then(pl.lit("duplicates")).otherwise(pl.lit("links"))


class Decisions:
    """The results in an output folder. Each is read on first use, and is None if the command has none."""

    def __init__(self, out: runs.Out) -> None:
        self.out: Path = runs.as_path(out)
        self._stored = StoredRun.open(out)
        self.command = self._stored.command
        if self.command not in EVALUABLE:
            raise VerifuseError(f"{out} holds a run of {self.command}. Evaluate one of {', '.join(EVALUABLE)}.")

    @cached_property
    def records(self) -> Clustering | None:
        if self.command != "merge":
            return None
        rows = self._stored_records() if self._stored.has("row_records") else self._written("records")
        members = rows.select(
            "source", pl.col("row").cast(pl.Int64), pl.col("confidence").cast(pl.Float64), name="record", group="key"
        )
        unkeyed = pl.concat_str("source", "name", separator="\0")
        return Clustering(members.with_columns(pl.col("group").fill_null(unkeyed)))

    @cached_property
    def columns(self) -> pl.DataFrame | None:
        """`source`, `column`, `merged` and `confidence`, for each output column that a source's column goes into."""
        return self._stored.evidence("headers") if self.command in ("merge", "match") else None

    @cached_property
    def column_items(self) -> Items:
        assert self.columns is not None
        return Items(self.columns.select("source", name="column").unique(maintain_order=True))

    @cached_property
    def mapping(self) -> SchemaMapping | None:
        stored = self._stored.model("mapping")
        return None if stored is None else SchemaMapping.from_stored(stored)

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
    def task_content(self) -> pl.DataFrame | None:
        """What workers are shown of each task: `task`, `column` and `text`."""
        return self._stored.evidence("content").filter("shown") if self._stored.has("content") else None

    @cached_property
    def table(self) -> pl.DataFrame:
        """The output table as text."""
        return self._written("table")

    @cached_property
    def keys(self) -> pl.Series:
        """Of the table's rows."""
        return pl.concat(runs.evidence(self.out, f"{part}keys")["key"] for part in runs.partitions(self.out))

    @cached_property
    def sources(self) -> Sequence[Table]:
        """Of a merge."""
        return input_tables(self._stored)

    def output_named(self, name: str) -> str | None:
        return find_name(name, self.table.columns, "The result")

    def column_named(self, name: str) -> str | None:
        """The output column for its own name or, after a merge, for a source's header."""
        if self.columns is None:
            return self.output_named(name)
        try:
            return resolver(self.columns)(name)
        except VerifuseError:
            return None

    def compared_records(self) -> pl.DataFrame:
        """The pairs that the linker weighed: their numbers among the members, `one` and `other`, and `probability`."""
        assert self.records is not None
        found = [pl.DataFrame(schema={"one": pl.UInt32, "other": pl.UInt32, "probability": pl.Float64})]
        parts = [part for part in self._stored.partitions() if self._stored.has(f"{part}pairs")]
        if not parts and (self.out / "links.csv").exists():
            raise VerifuseError(f"The run in {self.out} does not keep the pairs that it compared. Merge again.")
        members = self.records.members.select(record="name").with_row_index("member").unique("record", keep="first")
        for part in parts:
            ids = as_ids(self._stored.evidence(f"{part}register", ["record"])["record"]).to_frame()
            member = ids.join(members, on="record", how="left", maintain_order="left")["member"]
            pairs = self._stored.evidence(f"{part}pairs", ["left_number", "right_number", "probability"])
            ends = {"one": member[pairs["left_number"]], "other": member[pairs["right_number"]]}
            found.append(pairs.select(**ends, probability=pl.col("probability").cast(float)))
        return pl.concat(found)

    def claims(self, cells: pl.DataFrame) -> pl.DataFrame:
        """The evidence on these cells, as `explain` gives it."""

        def traced(part: str) -> pl.DataFrame:
            return evidence.trace(lambda name: runs.evidence(self.out, part + name).lazy(), cells)

        return pl.concat(map(traced, runs.partitions(self.out)))

    def _stored_records(self) -> pl.DataFrame:
        """As `records.csv` was written. The user may since have corrected that file, to give it as the truth."""
        rows = self._stored.evidence("row_records")
        records = self._stored.evidence("register")[rows["place"]]
        number = pl.int_range(1, pl.len() + 1).over("source")
        confidence = rows["confidence"].cast(pl.Float64).round(4)
        return records.select("source", "key", as_ids(records["record"]), confidence, row=number)

    def _written(self, name: str) -> pl.DataFrame:
        path = self.out / f"{name}.csv"
        if not is_untouched(path):
            raise VerifuseError(
                f"{path} is missing or was edited, so it does not tell what the run decided. Run the command again "
                "into another folder, and evaluate that."
            )
        frame = pl.read_csv(path, infer_schema=False, glob=False)
        return pl.DataFrame([unguard(column) for column in frame])
