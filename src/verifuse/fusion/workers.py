"""Workers' answers about cells, weighed by the crowd's model with the sources' verdict as its prior."""

from dataclasses import replace

import numpy as np
import polars as pl

from verifuse.crowd.answer_matrix import FEW_LABELS, AnswerMatrix
from verifuse.crowd.priors import weigh_under_prior
from verifuse.crowd.worker_report import WorkerReport
from verifuse.inference.encoding import encode
from verifuse.inference.votes import VoteMatrix

COINCIDENCE = np.log(4)
"""The log-odds that each further worker adds by typing the same value, which no list offered. A round figure."""


def weigh_answers(rivals: pl.DataFrame, answers: pl.DataFrame) -> tuple[pl.DataFrame, WorkerReport]:
    """Set the `lift` of each rival (`cell`, `value`, `score`, `checked`, `typed`): the log-odds that answers add."""
    listed = _labelled(rivals, answers)
    cell, label, certain = (listed[name].to_numpy() for name in ("cell", "label", "checked"))
    prior = np.full((cell.max() + 1, label.max() + 1), 1e-9)
    np.add.at(prior, (cell, label), np.exp(listed["score"].to_numpy()))
    checked = np.full(len(prior), -1)
    checked[cell[certain]] = label[certain]
    votes = answers.join(listed, on=["cell", "value"])
    names, worker = encode(votes["worker"])
    said = votes["cell"].to_numpy(), votes["label"].to_numpy(), worker
    matrix = AnswerMatrix.of(VoteMatrix.cast(*said, items=len(prior), voters=len(names)), prior.shape[1], checked)
    lift, report = weigh_under_prior(replace(matrix, prior=np.log(prior)), names)
    against_others = lift - lift[:, -1:]
    further_typists = listed.select((pl.col("workers").fill_null(1) - 1) * pl.col("typed")).to_series()
    return rivals.with_columns(lift=COINCIDENCE * further_typists + against_others[cell, label]), report


def _labelled(rivals: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """A cell's labels are the values that workers named and the sources' two best. All others share the last label."""
    named = answers.group_by("cell", "value").agg(workers=pl.col("worker").n_unique())
    listed = rivals.join(named, on=["cell", "value"], how="left", maintain_order="left")
    leading = pl.col("score").round(9).rank("ordinal", descending=True).over("cell") <= 2
    own = (pl.col("workers").is_not_null() | leading) & (pl.col("value") != -1)
    place = own.cum_sum().over("cell").cast(pl.Int64) - 1
    listed = listed.with_columns(label=pl.when(own & (place < FEW_LABELS - 1)).then(place))
    return listed.with_columns(pl.col("label").fill_null(pl.col("label").max() + 1))
