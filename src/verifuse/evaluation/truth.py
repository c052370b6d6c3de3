"""Judging a result by whatever truth the user has. A file's columns tell which kind of truth it is."""

from collections.abc import Sequence

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.evaluation.decisions import CELL, Decisions, Groups
from verifuse.evaluation.equality import right_cells, right_labels
from verifuse.evaluation.groups import judge_groups
from verifuse.evaluation.pairs import judge_pairs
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
    if truth.find("left") and truth.find("right") and (decisions.columns or decisions.matches is not None):
        return judge_pairs(decisions, truth)
    if decisions.labels is not None and truth.find("task") and truth.find("label"):
        return _labels(decisions.labels, truth)
    if decisions.columns and truth.find("source") and truth.find("column") and (name := truth.find(*OUTPUT_COLUMN)):
        numbers = decisions.columns.items.numbers(truth.text("source"), truth.text("column"))
        return _groups(decisions.columns, truth, name, numbers)
    if decisions.cells is not None and all(map(truth.find, (*CELL, "value"))):
        given = read_feedback([], [truth], ["cells"]).cells
        return _cells(decisions, truth, given.select(*CELL, truth="value"))
    if decisions.records and (name := truth.find(*ENTITY) or (truth.find("record") and truth.find("key"))):
        return _groups(decisions.records, truth, name, record_numbers(decisions, truth, name))
    if decisions.cells is not None and (cells := _as_cells(decisions, truth)) is not None:
        return _cells(decisions, truth, cells)
    layouts = LAYOUTS.get(decisions.command, "key, column, value; or the key and some of the table's own columns")
    raise VerifuseError(
        f"{truth.origin} is no truth about a run of {decisions.command}. Give the columns {layouts}. "
        f"Its columns are {listed(truth.frame.columns)}."
    )


def _groups(groups: Groups, truth: Table, name: str, numbers: pl.Series) -> Evaluation:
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
    assert decisions.cells is not None
    table = decisions.table
    names = {name: decisions.column_named(name) for name in given["column"].unique()}
    given = given.with_columns(
        pl.col("column").replace_strict(names, default=None, return_dtype=pl.String),
        row=locate(given["key"], table["\0key"]),
    )
    judged = [
        cells.with_columns(key=table["\0key"][cells["row"]], decided=table[cells["column"][0]][cells["row"]])
        for cells in given.drop_nulls(["row", "column"]).partition_by("column")
    ]
    left_out = unknown(truth, given["row"].is_not_null() & given["column"].is_not_null())
    cells = pl.concat(judged).join(decisions.cells.drop("value"), CELL, "left")
    return Evaluation.together([_values("cells", right_cells(cells)), left_out])


def _as_cells(decisions: Decisions, truth: Table) -> pl.DataFrame | None:
    """A true table as cells. Its blanks say nothing."""
    shared = {name: output for name in truth.frame.columns if (output := decisions.column_named(name))}
    shared = {name: output for name, output in shared.items() if output in decisions.table.columns}
    if decisions.command == "repair" and truth.frame.height == decisions.table.height:
        by, keys = [], decisions.table["\0key"]
    else:
        by = _identifying(decisions, truth, shared)
        rows = locate(_joined(truth.frame, by), _joined(decisions.table, [shared[name] for name in by])) if by else None
        if rows is None:
            return None
        keys = decisions.table["\0key"].gather(rows).fill_null("\0")
    columns = [
        pl.DataFrame({"key": keys, "column": name, "truth": truth.text(name)}) for name in shared if name not in by
    ]
    return pl.concat(columns).drop_nulls("truth") if columns else None


def _identifying(decisions: Decisions, truth: Table, shared: dict[str, str]) -> list[str]:
    """The truth's columns by which its rows are found: the result's key, or else the column that finds the most."""
    assert decisions.cells is not None
    key = [name for name in decisions.table.columns[:-1] if name not in set(decisions.cells["column"].unique())]
    given = [name for name, output in shared.items() if output in key and decisions.table[output].count()]
    if given and _joined(truth.frame, given).is_unique().all():
        return given
    distinct = [name for name in shared if truth.text(name).drop_nulls().is_unique().all()]
    finds = {name: locate(truth.text(name), decisions.table[shared[name]]).count() for name in distinct}
    return [max(finds, key=finds.__getitem__)] if finds else []


def _joined(frame: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    return pl.select(pl.concat_str([frame[name].str.strip_chars() for name in names], separator="\0")).to_series()


def _values(subject: str, judged: pl.DataFrame) -> Evaluation:
    rated = judged.drop_nulls("confidence")
    calibration = calibration_error(rated["confidence"].to_numpy(), rated["correct"].to_numpy())
    scores = [
        Score(subject, "accuracy", int(judged["correct"].sum()) / max(judged.height, 1), None, None, judged.height),
        Score(subject, "calibration error", calibration, None, None, judged.height),
    ]
    return Evaluation.of(scores, [judged.filter(~pl.col("correct")).with_columns(subject=pl.lit(subject))])
