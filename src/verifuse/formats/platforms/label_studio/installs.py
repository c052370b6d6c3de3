"""Several exports together. Label Studio numbers its tasks, workers and annotations from 1 in each install.

So worker 1 of two exports may be two people, task 1 may be two tasks, and one task has a new number in each project.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from hashlib import blake2b
from itertools import combinations
from pathlib import PurePath
from typing import Any

import polars as pl

from verifuse.formats.platforms.responses import Response
from verifuse.tables import Note, Table
from verifuse.tables.frames import object_as_text

_HIDDEN = {name: f"\0{name}" for name in ("number", "content", "annotation", "made")}
"""The columns that carry an answer's provenance from its reader to `align_exports`."""
_UPLOAD = re.compile(r"^/data/upload/(\d+/)?([0-9a-f]{8}-)?")
"""What an install puts before the name of an uploaded file."""


def with_provenance(response: Response, annotation: Any, created: Any) -> Response:
    texts = ((name, object_as_text(value)) for name, value in response.shown.items() if name != "id")
    content = sorted((name, _UPLOAD.sub("", text)) for name, text in texts if text)
    digest = blake2b(ascii(content).encode(), digest_size=12).hexdigest()
    hidden = zip(_HIDDEN.values(), (response.task, digest, annotation, created), strict=True)
    return response._replace(shown={**response.shown, **dict(hidden)})


def align_exports(tables: Sequence[Table]) -> list[Table]:
    """The same tables, with one name for each task and each person throughout Label Studio's exports among them."""
    exports = sorted((table for table in tables if _HIDDEN["number"] in table.frame.columns), key=lambda t: t.origin)
    aligned: dict[Table, Table] = {}
    if exports:
        answers = pl.concat(_provenance(table, number) for number, table in enumerate(exports))
        answers = _with_workers_apart(_with_tasks_by_content(_with_short_files(answers)))
        for number, table in enumerate(exports):
            aligned[table] = _renamed(table, answers.filter(export=number))
    return [aligned.get(table, table) for table in tables]


def _provenance(table: Table, number: int) -> pl.DataFrame:
    """A folder's table holds several exports, so `file` and `export` may differ."""
    return table.frame.select("task", "worker", **_HIDDEN).with_columns(file=table.places["file"], export=number)


def _with_short_files(answers: pl.DataFrame) -> pl.DataFrame:
    """Files are called by their stems, where those differ."""
    stems = {file: PurePath(file).stem for file in answers["file"].unique()}
    return answers.with_columns(pl.col("file").replace(stems)) if len(set(stems.values())) == len(stems) else answers


def _with_tasks_by_content(answers: pl.DataFrame) -> pl.DataFrame:
    """Tasks with equal data take the first file's number; a number that is taken gets its file's name before it."""
    tasks = answers.select("file", "number", "content").unique(maintain_order=True)
    tasks = tasks.with_columns(copy=pl.int_range(pl.len()).over("file", "content"))
    firsts = tasks.unique(["content", "copy"], keep="first", maintain_order=True)
    name = pl.when(pl.col("number").is_first_distinct()).then("number").otherwise(pl.format("{}:{}", "file", "number"))
    names = tasks.join(firsts.select("content", "copy", name=name), on=["content", "copy"]).drop("copy")
    named = answers.join(names, on=["file", "number", "content"], how="left", maintain_order="left")
    task = pl.col("task")
    is_numbered = (task == pl.col("number")) | task.str.starts_with(pl.col("number") + " [")  # a span of it
    renamed = pl.col("name") + task.str.strip_prefix(pl.col("number"))
    return named.with_columns(task=pl.when(is_numbered).then(renamed).otherwise(task))


def _with_workers_apart(answers: pl.DataFrame) -> pl.DataFrame:
    """Where some exports are of separate installs, a worker's number gets the name of its install's first file."""
    files = {str(file): rows for (file,), rows in answers.partition_by("file", as_dict=True).items()}
    installs = {file: file for file in files}
    are_separate = False
    for one, other in combinations(files, 2):
        if _share(files[one], files[other], "annotation", "made", "content"):
            installs[other] = min(installs[other], installs[one])
        else:
            are_separate |= _clash(files[one], files[other])
    worker = pl.col("worker")
    qualified = pl.format("{}:{}", pl.col("file").replace_strict(installs), worker)
    return answers.with_columns(
        worker=pl.when(worker.str.contains(r"^\d+$"), are_separate).then(qualified).otherwise(worker)
    )


def _clash(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    """Whether two exports use one number for two annotations or two tasks, or have one worker label a task anew."""
    tasks = [rows.select("number", "name").unique() for rows in (one, other)]
    reuses_a_number = not tasks[0].join(tasks[1], on="number").filter(pl.col("name") != pl.col("name_right")).is_empty()
    return reuses_a_number or _share(one, other, "annotation") or _share(one, other, "name", "worker")


def _share(one: pl.DataFrame, other: pl.DataFrame, *names: str) -> bool:
    return not one.join(other, on=names, how="semi").is_empty()


def _renamed(table: Table, answers: pl.DataFrame) -> Table:
    reasons = {
        "task": "its tasks are matched with those of the other exports by their data, not by their numbers",
        "worker": "taken for an install of its own, so its workers' numbers bear a file's name",
    }
    changed = [reason for name, reason in reasons.items() if not answers[name].equals(table.frame[name])]
    frame = table.frame.drop(_HIDDEN.values()).with_columns(answers["task"], answers["worker"])
    return replace(table, frame=frame).noting(*(Note(table.origin, None, None, reason) for reason in changed))
