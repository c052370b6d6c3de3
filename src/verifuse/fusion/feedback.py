"""What people said about cells. Checks are certain and answers are weighed; both then teach the `correction`.

An answered cell's posterior is the sources' probability times the likelihood ratio of its answers (see `workers`).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.crowd.worker_report import WorkerReport
from verifuse.fusion import traits
from verifuse.fusion.beliefs import Belief, Reason, Verdict
from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.correction import Correction, fit_correction
from verifuse.fusion.sources.models import ErrorModel
from verifuse.fusion.workers import weigh_answers
from verifuse.inference.arrays import Choices, Floats
from verifuse.inference.partitions import Partitions
from verifuse.inference.regression import ConditionalLogit

UNNAMED = -1
"""The value that stands for any that nobody named."""
EMPTY = -2
"""The value of an answer that says that the cell is empty."""
CELL = ("part", "column", "item")
OPTION_SCHEMA = {"column": pl.Int64, "item": pl.Int64, "value": pl.Int32, "score": pl.Float64, "plain": pl.Float64}


@dataclass(frozen=True)
class AnswerParameters:
    """Round figures, checked on simulated workers."""

    typed_share: float = 0.2
    """The share of a cell's unclaimed probability that goes to a value that someone typed."""
    least_chance: float = 0.05
    """No value that a person names starts less likely than this, so that a few answers can overturn the sources."""


PARAMETERS = AnswerParameters()


@dataclass(frozen=True)
class CellFeedback:
    learned: Correction
    worker_report: WorkerReport | None
    answers: pl.DataFrame
    """For each `entry` that a worker gave, the `lift`: the log-odds that all answers add to the value it names."""


class _SpokenCells(NamedTuple):
    """One partition's cells that people spoke about."""

    options: pl.DataFrame
    features: sparse.csr_array
    said: pl.DataFrame


def weigh_feedback(claims: Partitions[Claims], model: ErrorModel, sources: int) -> CellFeedback:
    parts = claims.gather(_spoken_cells, model)
    said = _with_part([part.said for part in parts])
    if said.is_empty():
        return CellFeedback(Correction.none(model), None, pl.DataFrame(schema={"entry": pl.UInt32, "lift": pl.Float64}))
    options = _with_part([part.options for part in parts])
    cells = options.select(CELL).unique(maintain_order=True).with_row_index("cell")
    options = options.join(cells, on=CELL, maintain_order="left")
    said = said.join(cells, on=CELL, maintain_order="left")

    named = said.group_by("cell", "value").agg(checked=pl.col("worker").is_null().any())
    rivals = _with_typed(options.select("cell", "value", "score"), named)
    rivals = rivals.with_columns(pl.col("checked").fill_null(False), lift=0.0)
    answers = said.drop_nulls("worker")
    worker_report = None
    if answers.height:
        rivals, worker_report = weigh_answers(rivals, answers)

    known = ConditionalLogit(
        choices=Choices(options["cell"].to_numpy(), cells.height),
        features=sparse.vstack([part.features for part in parts], format="csr"),
        offset=options["score"].to_numpy(),
        target=_posterior(options, rivals, cells.height),
    )
    learned = fit_correction(known, options["plain"].to_numpy(), model, sources)
    return CellFeedback(learned, worker_report, answers.join(rivals, on=["cell", "value"]).select("entry", "lift"))


def _posterior(options: pl.DataFrame, rivals: pl.DataFrame, cells: int) -> Floats:
    """Each option's probability given what people said. A typed value counts as the one that no source named."""
    has_check = pl.col("checked").any().over("cell")
    score = pl.when(has_check).then(pl.col("checked").cast(float).log()).otherwise(pl.col("score") + pl.col("lift"))
    chance = Choices(rivals["cell"].to_numpy(), cells).softmax(rivals.select(score).to_series().to_numpy())
    listed = rivals.select("cell", value=pl.when("typed").then(UNNAMED).otherwise("value"), chance=chance)
    summed = listed.group_by("cell", "value").sum()
    return options.join(summed, on=["cell", "value"], how="left", maintain_order="left")["chance"].to_numpy()


def with_answers(belief: Belief, column: ClaimColumn, answers: pl.DataFrame) -> Verdict:
    if not column.said["worker"].count():
        return Verdict.of(belief, column)
    said = _marking_empty(column.said).join(answers, on="entry")
    lifts = said.select("value", "lift", cell="item").unique(["cell", "value"])
    if lifts.is_empty():
        return Verdict.of(belief, column)
    items = lifts["cell"].unique().sort().to_numpy()
    claimed = belief.frame().filter(pl.col("item").is_in(items)).rename({"item": "cell"})
    unnamed = pl.DataFrame({"cell": items, "value": UNNAMED, "score": belief.rest[items]}, schema=claimed.schema)
    score = pl.col("score")
    after = _with_typed(pl.concat([claimed, unnamed]), lifts)
    after = after.with_columns(score + pl.col("lift").fill_null(0), item="cell")
    with_values = after.group_by("item", pl.col("value").clip(UNNAMED)).agg(score.max())
    verdict = Verdict.of(belief.revised(with_values), column)
    verdict.reason[items] = Reason.ANSWERS

    is_best = score == score.filter(pl.col("value") != UNNAMED).max().over("item")
    chance_of_best = 1 / (score - score.max()).exp().sum().over("item")
    empty = after.with_columns(chance=chance_of_best).filter(is_best, pl.col("value") == EMPTY)
    return verdict.overruled(empty["item"].to_numpy(), -1, Reason.ANSWERS, empty["chance"].to_numpy())


def with_checks(verdict: Verdict, column: ClaimColumn) -> Verdict:
    if not column.said["worker"].has_nulls():
        return verdict
    checks = column.said.filter(pl.col("worker").is_null()).sort("text").unique("item", keep="first")
    item, value = (checks[name].to_numpy() for name in ("item", "value"))
    verdict = replace(verdict, belief=verdict.belief.revised(checks.with_columns(score=0.0)))
    if column.meanings.profile.parser.conventions:  # a spreadsheet rewrites numbers and dates; a source does not
        checks = checks.filter(column.ballots.find(item, value) < 0)
    return verdict.overruled(item, value, Reason.CHECKED, 1.0).spelled(checks["item"].to_numpy(), checks["text"])


def _with_part(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frame.with_columns(part=pl.lit(number)) for number, frame in enumerate(parts))


def _marking_empty(said: pl.DataFrame) -> pl.DataFrame:
    """In what people said, no value means an empty cell."""
    return said.with_columns(pl.col("value").cast(pl.Int32).replace(-1, EMPTY))


def _spoken_cells(claims: Claims, model: ErrorModel) -> _SpokenCells:
    options = [pl.DataFrame(schema=OPTION_SCHEMA)]
    features = [sparse.csr_array((0, traits.width(claims)))]
    for number, column in enumerate(claims.columns):
        if column.said.height:
            found = traits.examples(claims, number, model, column.said["item"].unique().sort().to_numpy())
            arrays = [np.full(len(found.item), number), found.item, found.value, found.score, found.plain]
            options.append(pl.DataFrame(arrays, OPTION_SCHEMA))
            features.append(found.features)
    said = _marking_empty(pl.concat(column.said for column in claims.columns))
    return _SpokenCells(pl.concat(options), sparse.vstack(features, format="csr"), said)


def _with_typed(options: pl.DataFrame, named: pl.DataFrame) -> pl.DataFrame:
    """The options (`cell`, `value`, `score`), and any value that a person named and no source did."""
    named = named.with_columns(floor=np.log(PARAMETERS.least_chance))
    every = options.join(named, on=["cell", "value"], how="full", coalesce=True).sort("cell", "value")
    score = pl.col("score")
    if_typed = score.filter(pl.col("value") == UNNAMED).first().over("cell") + np.log(PARAMETERS.typed_share)
    return every.with_columns(typed=score.is_null(), score=pl.max_horizontal(score.fill_null(if_typed), "floor"))
