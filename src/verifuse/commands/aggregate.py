"""Deciding plain crowd labels."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import polars as pl

from verifuse import cluster, runs
from verifuse.arguments import as_texts, one_of
from verifuse.commands.spread import Share, Spread, save_spread
from verifuse.crowd import baselines
from verifuse.crowd.content import is_task_list
from verifuse.errors import VerifuseError
from verifuse.feedback import read_feedback
from verifuse.pipeline.aggregate import AggregateOptions, Aggregation, on_cluster, on_one_machine
from verifuse.results import Result, Run
from verifuse.tables import Inputs, read_all

METHODS = ("joint", *baselines.METHODS)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Aggregated(Result):
    labels: pl.DataFrame
    """`task`, `label`, `confidence`, `tie`, `answers`, `checked`."""
    workers: pl.DataFrame
    """`worker`, `answers`, `reliability`, `spammer`, `group`, and the `evidence` against spammers and copiers."""

    def confidences(self) -> pl.DataFrame:
        return self.labels.with_row_index("row").select("row", column=pl.lit("label"), confidence="confidence")


def aggregate(
    answers: Inputs = None,
    *,
    tasks: Inputs = None,
    label: str | Sequence[str | int] | None = None,
    instructions: str | None = None,
    show: str | Sequence[str] | None = None,
    checked: Inputs = None,
    method: str = "joint",
    ask: int = 0,
    scheduler: cluster.Scheduler = None,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Aggregated | Spread:
    """Decide each task's label from rows of `task`, `worker` and `label`, and judge the workers.

    `tasks` lists tasks with their content, answered or not. For `review`, `label` gives the labels to choose from,
    `instructions` a text for the workers, and `show` the columns that they see.
    `checked` has `task` and `label` for what is certain. `method` is "joint", "dawid-skene" or "vote".
    With a `scheduler` (an address, a Dask client or "local") the workers read, decide and write into `out`.

    >>> import polars as pl
    >>> said = pl.DataFrame({"task": ["t1"] * 3, "worker": ["ann", "bo", "cy"], "label": ["cat", "Cat", "dog"]})
    >>> aggregate(said).labels.select("task", "label").rows()
    [('t1', 'Cat')]
    """
    one_of("method", method, METHODS)
    offered = [str(each).strip() for each in ([label] if isinstance(label, str) else label or [])]
    if not all(offered):
        raise VerifuseError("A label to choose from cannot be blank.")
    options = AggregateOptions(method, ask, list(dict.fromkeys(offered)), instructions, as_texts(show))
    if scheduler is None:
        runs.check_formats(formats, out)
        given, known = runs.feedback(answers, checked, out)
        said = [table for table in given if not is_task_list(table)]
        listed = [*read_all(tasks, "tasks"), *filter(is_task_list, given)]
        found = on_one_machine(said, known, listed, options)
        run = Run("aggregate", asdict(options), {"answers": said, "checked": known, "tasks": listed})
        labels = pl.concat(share.tables["labels"] for share in found.decisions.tasks.gather(_share)).sort("task")
        workers = found.decisions.worker_report.workers
        result = Aggregated(run=run, labels=labels, workers=workers, **_fields(found))
        return runs.save(result, out, formats)

    one_of("cluster method", method, ["joint"])
    if answers is None or tasks is not None or options.show:
        raise VerifuseError(
            "A run on a cluster keeps no content of tasks. Give answers, and leave out --tasks and --show."
        )
    said, known = runs.feedback(None, checked, out)
    feedback = read_feedback(said, known, ["tasks"])
    run = Run("aggregate", asdict(options), {"answers": said, "checked": known})
    with cluster.open_pieces(answers, scheduler, out, formats) as pieces:
        found = on_cluster(pieces, feedback, options)
        spread = Spread(run=run, small={"workers": found.decisions.worker_report.workers}, **_fields(found))
        return save_spread(spread, found.decisions.tasks.derive(_share), pieces, out, formats)


def _share(tasks: pl.DataFrame) -> Share:
    return Share({"labels": tasks.drop("gain")})


def _fields(found: Aggregation) -> dict[str, Any]:
    """The arguments that a result takes beside its tables."""
    return {
        "summary": found.summary,
        "expected_errors": found.expected_errors,
        "questions": found.questions,
        "details": {"copying": found.decisions.worker_report.copying},
        "evidence": found.evidence,
    }
