"""Workers' answers about items on which another model has a prior: fused cells, or pairs."""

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


def with_log_odds(answers: AnswerMatrix, log_odds: Floats) -> AnswerMatrix:
    """Answers with the labels 0 and 1, under these prior log-odds of a 1."""
    return replace(answers, prior=-softplus(np.column_stack([log_odds, -log_odds])))
