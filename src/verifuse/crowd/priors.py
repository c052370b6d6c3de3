"""Workers' answers about items on which another model has a prior: fused cells, or linked records."""

from dataclasses import replace

import numpy as np
import polars as pl

from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.crowd.model import CrowdModel
from verifuse.crowd.worker_report import WorkerReport
from verifuse.inference.arrays import Floats, softplus
from verifuse.inference.partitions import Local


def weigh_under_prior(answers: AnswerMatrix, workers: pl.Series) -> tuple[Floats, WorkerReport]:
    """Tasks by options: the log-likelihood of the answers, whose workers are judged with the help of the prior."""
    crowd = CrowdModel.start(Local([answers]), answers.workers).learn().with_copiers().learn()
    return crowd.log_likelihood(), WorkerReport.judged(workers, crowd)


def weigh_yes_or_no(rows: pl.DataFrame, log_odds: Floats) -> tuple[Floats, WorkerReport]:
    """The log-likelihood ratio of the answers on each item, for the prior `log_odds`.

    `rows` has the item's number as `task`, a boolean `label`, and a `worker` who is null for a check. Checks judge the
    workers, but are no part of the ratio.
    """
    workers = rows["worker"].drop_nulls().unique().sort()
    if workers.is_empty():
        return np.zeros(len(log_odds)), WorkerReport.judged(workers, None)
    answers = AnswerMatrix.from_rows(rows, len(log_odds), workers, 2)
    log_likelihood, report = weigh_under_prior(with_log_odds(answers, log_odds), workers)
    return log_likelihood[:, 1] - log_likelihood[:, 0], report


def with_log_odds(answers: AnswerMatrix, log_odds: Floats) -> AnswerMatrix:
    """Answers with the labels 0 and 1, under these prior log-odds of a 1."""
    return replace(answers, prior=-softplus(np.column_stack([log_odds, -log_odds])))
