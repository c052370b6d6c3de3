"""Judging a result by whatever truth the user has. A file's columns tell which kind of truth it is."""

from contextlib import suppress

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.evaluation import pairs, true_tables
from verifuse.evaluation.decisions import CELL, Clustering, Decisions
from verifuse.evaluation.equality import right_cells, right_labels
from verifuse.evaluation.groups import judge_groups
from verifuse.evaluation.references import record_numbers, unknown
from verifuse.evaluation.scores import Evaluation, Score, calibration_error
from verifuse.feedback import read_feedback
from verifuse.phrases import listed
from verifuse.tables import Table
from verifuse.tables.names import locate

ENTITY = ("entity", "entity_id", "cluster", "cluster_id")
OUTPUT_COLUMN = ("merged", "target")
LAYOUTS = {
    "merge": "source, row, entity; left_source, left, right_source, right; source, column, merged; key, column, value; "
    "or some of the table's own columns",
    "match": "left_source, left, right_source, right; or source, column, merged",
    "reconcile": "left and right",
    "aggregate": "task and label",
}


def judge(decisions: Decisions, truth: Table) -> Evaluation:
    has_pairs = decisions.columns is not None or decisions.matches is not None
    if has_pairs and (ends := pairs.end_headers(truth)):
        return pairs.judge_pairs(decisions, truth, ends)
    if decisions.labels is not None and truth.find("task") and truth.find("label"):
        return _labels(decisions.labels, truth)
    is_mapping = decisions.columns is not None and truth.find("source") and truth.find("column")
    if is_mapping and (name := truth.find(*OUTPUT_COLUMN)):
        return pairs.judge_output_columns(decisions, truth, name)
    if decisions.cells is not None and all(map(truth.find, (*CELL, "value"))):
        given = read_feedback([], [truth], ["cells"]).cells.select(*CELL, truth="value")
        return _cells(decisions, truth, true_tables.listed_cells(decisions, given))
    if decisions.records and (name := truth.find(*ENTITY) or (truth.find("record") and truth.find("key"))):
        return _groups(decisions.records, truth, name, record_numbers(decisions, truth, name))
    if decisions.cells is not None and (cells := true_tables.table_cells(decisions, truth)) is not None:
        return _cells(decisions, truth, cells)
    if has_pairs and len(columns := pairs.unlabelled_headers(truth)) == 2:
        with suppress(VerifuseError):  # two columns that name no records are no pairs
            return pairs.judge_pairs(decisions, truth, columns)
    layouts = LAYOUTS.get(decisions.command, "key, column, value; or the key and some of the table's own columns")
    raise VerifuseError(
        f"{truth.origin} is no truth about a run of {decisions.command}. Give the columns {layouts}. "
        f"Its columns are {listed(truth.frame.columns)}."
    )


def _groups(groups: Clustering, truth: Table, name: str, numbers: pl.Series) -> Evaluation:
    """The column `name` has the true group of the members with these `numbers`. One with a blank is alone."""
    alone = "\0" + numbers.cast(pl.String)
    found = numbers.is_not_null()
    entity = pl.repeat(None, groups.members.height, dtype=pl.String, eager=True)
    entity = entity.scatter(numbers.filter(found), truth.text(name).fill_null(alone).filter(found))
    return Evaluation.together([judge_groups(groups, entity), unknown(truth, found)])


def _labels(labels: pl.DataFrame, truth: Table) -> Evaluation:
    given = read_feedback([], [truth], ["tasks"]).tasks
    place = locate(given["task"], labels["task"])
    judged = labels[place.drop_nulls()].select("task", "confidence", decided="value")
    judged = judged.with_columns(truth=given["label"].filter(place.is_not_null()))
    return Evaluation.together([_values("labels", right_labels(judged)), unknown(truth, place.is_not_null())])


def _cells(decisions: Decisions, truth: Table, given: pl.DataFrame) -> Evaluation:
    """A cell that the result leaves blank, though the truth has a value, is wrong."""
    is_known = given["row"].is_not_null() & given["column"].is_not_null()
    left_out = unknown(truth, is_known)
    judged = right_cells(true_tables.decided_cells(decisions, given.filter(is_known)))
    return Evaluation.together([_values("cells", judged), left_out])


def _values(subject: str, judged: pl.DataFrame) -> Evaluation:
    rated = judged.drop_nulls("confidence")
    calibration = calibration_error(rated["confidence"].to_numpy(), rated["correct"].to_numpy())
    scores = [
        Score(subject, "accuracy", int(judged["correct"].sum()) / max(judged.height, 1), None, None, judged.height),
        Score(subject, "calibration error", calibration, None, None, judged.height),
    ]
    return Evaluation.of(scores, [judged.filter(~pl.col("correct")).with_columns(subject=pl.lit(subject))])
