"""What `fuse`, `merge` and `repair` share: their options, and the way from rows to verdicts."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import polars as pl

from verifuse.arguments import one_of
from verifuse.constraints import Rule, read_rules
from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.fusion import baselines, joint, outcome
from verifuse.fusion.encoding import Encoding, encode_claims
from verifuse.fusion.feedback import conflicts
from verifuse.fusion.rows import Doubt, Layout, Rows
from verifuse.inference.partitions import Partitions
from verifuse.runs.stored import REVIEW
from verifuse.tables import NOTE_SCHEMA, Table

METHODS = ("joint", *baselines.METHODS)

Resolve = Callable[[str], str]
"""Gives the header that a user's name for a column means, or raises."""


@dataclass(frozen=True)
class FusionOptions:
    """The options of `fuse` that concern cells, as plain JSON values under their parameters' names."""

    rule: Sequence[str] = ()
    force_rules: bool = False
    method: str = "joint"
    iterations: int = 3
    kind: Mapping[str, str] = field(default_factory=dict)
    policy: Mapping[str, str] = field(default_factory=dict)
    together: Sequence[Sequence[str]] = ()
    trust: Mapping[str, float] = field(default_factory=dict)
    time: str | None = None
    ask: int = 0

    @classmethod
    def read(
        cls, resolve: Resolve, rules: str | os.PathLike[str] | None, rule: str | Sequence[str] | None, **given: Any
    ) -> tuple[Self, list[Rule]]:
        """Check what the user gave (None for a default), and put each column under its header."""
        parsed = read_rules(rules, rule, resolve)
        options = {name: value for name, value in given.items() if value is not None}
        for name in options.keys() & {"kind", "policy"}:
            options[name] = {resolve(column): value for column, value in options[name].items()}
        if "time" in options:
            options["time"] = resolve(options["time"])
        together = [each] if isinstance(each := options.pop("together", ()), str) else each
        groups = (group.split(",") if isinstance(group, str) else group for group in together)
        self = cls([str(r) for r in parsed], together=[[resolve(c.strip()) for c in g] for g in groups], **options)
        one_of("method", self.method, METHODS)
        if self.ask < 0 or self.iterations < 1:
            raise VerifuseError("The number of questions must be 0 or more, and that of iterations 1 or more.")
        return self, parsed

    def stored(self, *without: str) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name not in without}

    def layout(self, table: Table, key: Sequence[str], source: str | None, rules: Sequence[Rule]) -> Layout:
        ruled = {name for rule in rules for name in rule.columns}
        columns = [
            name
            for name in table.frame.columns
            if name not in (source, self.time) and (name not in key or name in ruled)
        ]
        chosen = {*self.policy, *(name for group in self.together for name in group)}
        if barred := ((ruled | chosen) - set(columns)) | (chosen & set(key)):
            raise VerifuseError(
                f"{min(barred)!r} identifies, sources or dates the rows, so it can have no such rule or policy."
            )
        if source in key:
            raise VerifuseError(f"{source!r} is given as both the key and the source. Name two different columns.")
        if not set(columns) - set(key):
            raise VerifuseError(f"{table.origin} has no column to decide besides its key and source.")
        if table.frame.is_empty():
            raise VerifuseError(f"{table.origin} has a header but no rows.")
        return Layout(table.origin, key, source, columns, self.time)


@dataclass(frozen=True)
class Fusion:
    """The decided partitions, and all that is known of the whole."""

    judgement: joint.Judgement
    encoding: Encoding
    labels: outcome.CellLabels
    unheard: pl.DataFrame
    """Notes on the checks and answers that are about no key of the input."""


def decide(
    parts: Partitions[Rows],
    layout: Layout,
    options: FusionOptions,
    rules: Sequence[Rule],
    feedback: Feedback,
    resolve: Resolve,
    doubt: Doubt | None = None,
) -> Fusion:
    said = _said(feedback, layout, resolve)
    claims, found = encode_claims(parts, layout, options.kind, said, rules)
    for first, second in (pair for pairs in claims.gather(conflicts) for pair in pairs):
        raise VerifuseError(
            f"{feedback.where(first)} and {feedback.where(second)} check one cell with different values. Keep one."
        )
    unheard = feedback.cells.filter(~pl.col("entry").is_in(found.heard.implode()))
    if unheard.height and found.heard.is_empty() and not all(table.origin == REVIEW for table in feedback.tables):
        raise VerifuseError(
            f"{feedback.where(unheard['entry'][0])}: the input has no key {unheard['key'][0]!r} with a column "
            f"{unheard['column'][0]!r}, nor any other of the cells named there. Write them as cells.csv does."
        )
    plan = joint.Plan(
        rules, options.force_rules, options.policy, options.together, options.trust, options.ask, options.iterations
    )
    if options.method == "joint":
        judgement = joint.judge(claims, found, plan)
    else:
        judgement = baselines.judge(options.method, claims, found, plan)
    shown = [number for number, name in enumerate(layout.columns) if name not in layout.key]
    reasons = [*outcome.REASONS, *(f"rule {rule}" for rule in judgement.rules)]
    sure = doubt.by_column(layout.columns, found.sources) if doubt else None
    notes = [(feedback.where(entry), None, None, "the input has no such cell") for entry in unheard["entry"]]
    labels = outcome.CellLabels(layout.columns, shown, reasons, sure)
    return Fusion(judgement, found, labels, pl.DataFrame(notes, NOTE_SCHEMA, orient="row"))


def _said(feedback: Feedback, layout: Layout, resolve: Resolve) -> pl.DataFrame:
    """What people said about the columns that are decided."""
    numbers = {}
    for name in feedback.cells["column"].unique():
        try:
            numbers[name] = layout.columns.index(header) if (header := resolve(name)) not in layout.key else None
        except (VerifuseError, ValueError):
            numbers[name] = None  # listed with the other cells that the input lacks
    column = pl.col("column").replace_strict(numbers, default=None, return_dtype=pl.Int64)
    return feedback.cells.select("key", column, "worker", "entry", text="value").drop_nulls("column")


Options = FusionOptions
