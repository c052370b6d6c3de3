"""What people said about cells. Checks are certain and answers are weighed; both then teach."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.crowd.worker_report import WorkerReport
from verifuse.fusion import correction, traits
from verifuse.fusion.beliefs import Belief, Reason, Verdict
from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.sources.models import ErrorModel
from verifuse.fusion.workers import weigh_answers
from verifuse.inference.arrays import Choices
from verifuse.inference.partitions import Partitions
from verifuse.inference.regression import ConditionalLogit

EMPTY = -2
"""The value of an answer that says that the cell is empty. The value -1 is any that nobody named."""
TYPED = np.log(0.2)
"""The share of a cell's unclaimed probability that goes to a value that someone typed."""
OPEN_MIND = np.log(0.05)
"""No value that a person names starts less likely than this, so that a few answers can overturn the sources."""
CELL = ("part", "column", "item")


@dataclass(frozen=True)
class CellFeedback:
    learned: correction.Correction
    worker_report: WorkerReport | None
    answers: pl.DataFrame
    """For each `entry` that a worker gave, the `lift`: the log-odds that all answers add to the value it names."""


def weigh_feedback(claims: Partitions[Claims], model: ErrorModel, sources: int) -> CellFeedback:
    listed, spoken, features = zip(*claims.gather(_examples, model), strict=True)
    options, said = _stacked(listed), _stacked(spoken)
    if said.is_empty():
        return CellFeedback(
            correction.Correction.none(model), None, pl.DataFrame(schema={"entry": pl.UInt32, "lift": pl.Float64})
        )
    cells = options.select(CELL).unique(maintain_order=True).with_row_index("cell")
    options, said = (frame.join(cells, on=CELL, maintain_order="left") for frame in (options, said))
    named = said.group_by("cell", "value").agg(checked=pl.col("worker").is_null().any())
    rivals = _with_typed(options.select("cell", "value", "score"), named)
    rivals, worker_report = rivals.with_columns(pl.col("checked").fill_null(False), lift=0.0), None
    if said["worker"].count():
        rivals, worker_report = weigh_answers(rivals, said.drop_nulls("worker"))
    score = pl.when(pl.col("checked").any().over("cell")).then(pl.col("checked").cast(float).log())
    rivals = rivals.with_columns(score=score.otherwise(pl.col("score") + pl.col("lift")))
    truth = Choices(rivals["cell"].to_numpy(), cells.height).softmax(rivals["score"].to_numpy())
    targets = rivals.with_columns(target=truth, value=pl.when("typed").then(-1).otherwise("value"))
    targets = targets.group_by("cell", "value").agg(pl.col("target").sum())
    options = options.join(targets, on=["cell", "value"], how="left", maintain_order="left")
    cell, prior, plain, target = (options[name].to_numpy() for name in ("cell", "score", "plain", "target"))
    known = ConditionalLogit(Choices(cell, cells.height), sparse.vstack(features, format="csr"), prior, target)
    lifts = said.drop_nulls("worker").join(rivals, on=["cell", "value"]).select("entry", "lift")
    learned = correction.fit_correction(known, plain, model, sources)
    return CellFeedback(learned, worker_report, lifts)


def with_answers(belief: Belief, column: ClaimColumn, answers: pl.DataFrame) -> Verdict:
    if not column.said["worker"].count():
        return Verdict.of(belief, column)
    said = _said(column.said).join(answers, on="entry").select("value", "lift", cell="item").unique(["cell", "value"])
    if said.is_empty():
        return Verdict.of(belief, column)
    items = said["cell"].unique().sort().to_numpy()
    before = belief.frame().filter(pl.col("item").is_in(items)).rename({"item": "cell"})
    rest = pl.DataFrame({"cell": items, "value": -1, "score": belief.rest[items]}, schema=before.schema)
    after = _with_typed(pl.concat([before, rest]), said)
    after = after.with_columns(score=pl.col("score") + pl.col("lift").fill_null(0), item="cell")
    is_best = pl.col("score") == pl.col("score").filter(pl.col("value") != -1).max().over("item")
    total = (pl.col("score") - pl.col("score").max()).exp().sum().over("item")
    empty = after.with_columns(sure=1 / total).filter(is_best).filter(pl.col("value") == EMPTY)
    merged = after.group_by("item", pl.col("value").clip(-1)).agg(pl.col("score").max())
    verdict = Verdict.of(belief.revised(merged), column)
    verdict.reason[items] = Reason.ANSWERS
    return verdict.overruled(empty["item"].to_numpy(), -1, Reason.ANSWERS, empty["sure"].to_numpy())


def with_checks(verdict: Verdict, column: ClaimColumn) -> Verdict:
    if not column.said["worker"].has_nulls():
        return verdict
    checks = column.said.filter(pl.col("worker").is_null()).sort("text").unique("item", keep="first")
    item, value = checks["item"].to_numpy(), checks["value"].to_numpy()
    verdict = replace(verdict, belief=verdict.belief.revised(checks.with_columns(score=0.0)))
    if column.meanings.profile.parser.conventions:  # a spreadsheet rewrites numbers and dates; a source does not
        checks = checks.filter(column.ballots.find(item, value) < 0)
    return verdict.overruled(item, value, Reason.CHECKED, 1.0).spelled(checks["item"].to_numpy(), checks["text"])


def _stacked(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frame.with_columns(part=pl.lit(number)) for number, frame in enumerate(parts))


def _said(said: pl.DataFrame) -> pl.DataFrame:
    return said.with_columns(pl.col("value").cast(pl.Int32).replace(-1, EMPTY))


def _examples(claims: Claims, model: ErrorModel) -> tuple[pl.DataFrame, pl.DataFrame, sparse.csr_array]:
    """The options of the cells that people spoke about, what they said, and the options' features."""
    schema = {"column": pl.Int64, "item": pl.Int64, "value": pl.Int32, "score": pl.Float64, "plain": pl.Float64}
    options = [pl.DataFrame(schema=schema)]
    features = [sparse.csr_array((0, traits.width(claims)))]
    for number, column in enumerate(claims.columns):
        if column.said.height:
            found = traits.examples(claims, number, model, column.said["item"].unique().sort().to_numpy())
            options.append(
                pl.DataFrame(
                    [np.full(len(found.item), number), found.item, found.value, found.score, found.plain], schema
                )
            )
            features.append(found.features)
    return (
        pl.concat(options),
        _said(pl.concat(column.said for column in claims.columns)),
        sparse.vstack(features, format="csr"),
    )


def _with_typed(options: pl.DataFrame, named: pl.DataFrame) -> pl.DataFrame:
    """The options (`cell`, `value`, `score`), and any value that a person named and no source did."""
    named = named.with_columns(floor=OPEN_MIND)
    every = options.join(named, on=["cell", "value"], how="full", coalesce=True).sort("cell", "value")
    unclaimed = pl.col("score").filter(pl.col("value") == -1).first().over("cell")
    return every.with_columns(
        typed=pl.col("score").is_null(), score=pl.max_horizontal(pl.col("score").fill_null(unclaimed + TYPED), "floor")
    )
